// Colours that the map and the panels share. Most are Okabe and Ito's, which colour-blind users can tell apart.

const TEAMS = ["#b8c0cc", "#56b4e9", "#e69f00", "#1fbf92", "#cc79a7", "#f0e442", "#e5484d", "#8f6bff"];
/** For buffs, and for the cores of templates that would otherwise look alike. */
const ACCENTS = ["#ffffff", "#7dffc9", "#ff8fd0", "#f0e442", "#b9a3ff", "#ff8a5c"];

/** Each batch has a pattern as well as a colour: pixels of dash, then of gap. */
const BATCHES = [
  { colour: "#f0e442", dash: 0, gap: 0 },
  { colour: "#1fbf92", dash: 7, gap: 3 },
  { colour: "#cc79a7", dash: 2, gap: 3 },
  { colour: "#b8c0cc", dash: 12, gap: 5 },
  { colour: "#56b4e9", dash: 4, gap: 6 },
  { colour: "#e2691b", dash: 2, gap: 8 },
];

export const SERIES = ["#3b8fd4", "#1fbf92", "#f0e442", "#cc79a7", "#e2691b", "#77828f"];

/** @param {number} team */
export function teamColour(team) {
  return TEAMS[team % TEAMS.length];
}

/** @param {number} index */
export function accentColour(index) {
  return ACCENTS[index % ACCENTS.length];
}

/** The styles that batches have taken in the world on show. @type {Map<string | number, (typeof BATCHES)[number]>} */
const taken = new Map();

/** Batches of one name look alike, and others differ for as long as the styles last.
 * @param {number} batch Its place in its plan. @param {string} name
 */
export function batchStyle(batch, name) {
  const known = taken.get(name || batch);
  if (known) return known;
  const usual = BATCHES[batch % BATCHES.length];
  if (taken.size === BATCHES.length) return usual;
  const free = [usual, ...BATCHES].find((style) => ![...taken.values()].includes(style)) ?? usual;
  taken.set(name || batch, free);
  return free;
}

export function forgetBatchStyles() {
  taken.clear();
}
