// The key to the map: the shape of each template that is on it, the line of each batch, and the gem of each buff.
import { looksOf } from "../map/looks.js";
import { Relief } from "../map/relief.js";
import { SHAPES } from "../map/shaders.js";
import { accentColour } from "../palette.js";
import { MAX_ROWS } from "../watch/readings.js";
import { element, plain, whole } from "./dom.js";
import { batchLabel, section, swatch } from "./parts.js";

/** @typedef {import("../watch/watch.js").Watch} Watch */

const MOST_ENTRIES = 12;
/** @type {Record<string, string>} */
const OUTLINES = {
  DISC: "M0 0L4.5 2.2A5 5 0 1 1 4.5-2.2Z",
  SQUARE: "M-5-5H5V5H-5Z",
  TRIANGLE: "M6 0L-5 5L-3 0L-5-5Z",
  DIAMOND: "M6 0L0 6L-6 0L0-6Z",
  CROSS: "M-2-5H2V-2H5V2H2V5H-2V2H-5V-2H-2Z",
};

/** @param {import("../map/looks.js").Look} look */
function shapeOf({ shape, tint }) {
  const d = OUTLINES[SHAPES[shape]];
  const fill = `rgb(${tint & 255} ${(tint >> 8) & 255} ${(tint >> 16) & 255})`;
  return element(
    "svg.shape",
    { viewBox: "-6 -6 12 12", "aria-hidden": true },
    element("path", { d }),
    tint !== 0 && element("path", { d, fill, transform: "scale(.55)" }),
  );
}

/** @param {Watch} watch */
function bodies({ shown: { frame, readings } }) {
  if (!frame) return [];
  const looks = looksOf(frame.templates, readings.appearance),
    present = new Uint8Array(looks.length);
  for (const template of frame.agents.template) present[template] = 1;
  const shown = frame.templates.flatMap((name, index) =>
    present[index] && looks[index].enabled ? { name, look: looks[index] } : [],
  );
  return [...new Map(shown.map(({ name, look }) => [name, look]))].map(([name, look]) =>
    plain("li", shapeOf(look), name, look.flies && plain("small", "flies")),
  );
}

/** @param {Watch} watch */
function marks({ shown: { frame, readings } }) {
  const relief = Relief.of(readings.terrain);
  const buffs = (frame?.agents.buffs ?? []).map(({ id }, index) => plain("li", swatch(accentColour(index + 2)), id));
  return relief ? [...buffs, plain("li", plain("small", `contour lines every ${relief.contourStep} m`))] : buffs;
}

/** @param {Watch} watch */
function lines({ showing, shown: { readings } }) {
  if (!showing.has("assignments")) return [];
  const batches = readings.sessions.flatMap(({ report }) => [...(report?.batches ?? []).entries()]);
  const distinct = new Map(batches.map(([index, { debugName }]) => [debugName || index, { index, debugName }]));
  const labels = [...distinct.values()].map(({ index, debugName }) => plain("li", batchLabel(index, debugName)));
  if (readings.assignments.length < MAX_ROWS) return labels;
  return [
    ...labels.slice(0, MOST_ENTRIES - 1),
    plain("li", plain("small", `only the first ${whole(MAX_ROWS)} are drawn`)),
  ];
}

/** @param {Watch} watch */
export function mapKey(watch) {
  const lists = [bodies(watch), lines(watch), marks(watch)].filter((entries) => entries.length > 0);
  return (
    lists.length > 0 &&
    section(
      "On the map",
      lists.map((entries) => plain("ul.key", entries.slice(0, MOST_ENTRIES))),
    )
  );
}
