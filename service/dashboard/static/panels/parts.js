// Small pieces that several panels use.
import { batchStyle, teamColour } from "../palette.js";
import { button, element, plain } from "./dom.js";
import { amount, batchName, retell } from "./words.js";

/** @typedef {import("./dom.js").Content} Content */

/** @param {string} colour */
export function swatch(colour) {
  const dot = element("circle", { cx: 5, cy: 5, r: 4.5, fill: colour });
  return element("svg.swatch", { viewBox: "0 0 10 10", "aria-hidden": true }, dot);
}

/** @param {number} team */
export function teamLabel(team) {
  return plain("span.team", swatch(teamColour(team)), `Team ${team}`);
}

/** A batch's name, after a piece of its line on the map. @param {number} batch @param {string} name */
export function batchLabel(batch, name) {
  const { colour, dash, gap } = batchStyle(batch, name);
  const line = element("path", {
    d: "M0 5H22",
    stroke: colour,
    "stroke-width": 2,
    "stroke-dasharray": `${dash} ${gap}`,
  });
  return plain(
    "span.batch",
    element("svg", { viewBox: "0 0 22 10", "aria-hidden": true }, line),
    batchName(name, batch),
  );
}

/** @param {number} id */
export function agentLink(id) {
  return button("button.link", "visit", id, `#${id}`);
}

/** One of the server's sentences, with its agents as links. @param {string} sentence @param {string[]} [batches] */
export function told(sentence, batches) {
  return retell(sentence, batches).map((part) => (typeof part === "number" ? agentLink(part) : part));
}

/** Opens a definition in the editor. @param {string} kind @param {string} id */
export function editLink(kind, id, label = id) {
  return button("button.link", "edit", `${kind}/${id}`, label);
}

/** @param {number} share @param {string} label */
export function bar(share, label) {
  return element("progress", { max: 1, value: share.toFixed(3), "aria-label": label });
}

/** @param {Content} title @param {Content[]} content */
export function section(title, ...content) {
  return plain("section", plain("h3", title), content);
}

/** @param {Content[]} content */
export function note(...content) {
  return plain("p.note", content);
}

/** @param {string[]} headings @param {Content[][]} rows */
export function table(headings, rows) {
  return plain(
    "table",
    plain(
      "thead",
      plain(
        "tr",
        headings.map((heading) => element("th", { scope: "col" }, heading)),
      ),
    ),
    plain(
      "tbody",
      rows.map((cells) =>
        plain(
          "tr",
          cells.map((cell) => plain("td", cell)),
        ),
      ),
    ),
  );
}

export const FORBIDDEN = "This token may not read that.";

/**
 * What to show in place of a panel while the past has only its kept frame.
 * @param {import("../watch/watch.js").Watch} watch
 */
export function unknownPast({ past }) {
  if (!past || past.state === "exact") return false;
  return note(past.state === "loading" ? "Fetching this moment…" : "Only the map was kept of this moment.");
}

/** A chip for each entry, or false if there are none.
 * @param {Record<string, number>} values @param {(name: string, value: number) => string} word */
export function chips(values, word = (name, value) => `${name} ${amount(value)}`) {
  const entries = Object.entries(values);
  return entries.length > 0 && entries.map(([name, value]) => plain("span.chip", word(name, value)));
}
