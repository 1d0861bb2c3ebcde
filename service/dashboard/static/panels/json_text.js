// Prints JSON for editing, and finds a field's place in what was typed.

const LINE_LENGTH = 44;
const TOKENS = /"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s{}[\],:"]+/g;
/** Fields for which 0 is not the default, so it has to stay. */
const MEANT_ZEROS = new Set(["multiplier"]);

/** Leaves out the defaults that the server writes. @param {string} key @param {unknown} value */
function withoutDefaults(key, value) {
  const empty = value === "" || value === false || (value === 0 && !MEANT_ZEROS.has(key));
  return empty || (Array.isArray(value) && value.length === 0) ? undefined : value;
}

/** @param {unknown} value @param {string} indent @returns {string} */
function layOut(value, indent) {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = `${indent}  `,
    list = Array.isArray(value),
    [open, close] = list ? "[]" : "{}";
  const members = Object.entries(value).map(
    ([key, member]) => (list ? "" : `${JSON.stringify(key)}: `) + layOut(member, inner),
  );
  const line = members.join(", ");
  if (inner.length + line.length <= LINE_LENGTH - 12 && !line.includes("\n")) return open + line + close;
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${indent}${close}`;
}

/** @param {object} message */
export function printJson(message) {
  return layOut(JSON.parse(JSON.stringify(message, withoutDefaults)), "");
}

/** The server takes `keep_bonus` for `keepBonus`. @param {string} path */
const normal = (path) => path.replaceAll("_", "").toLowerCase();

/**
 * Where a path such as `batches[1].intent` is in some JSON. For a missing field, it is what should hold it.
 * @param {string} text @param {string} path @returns {{start: number, end: number}}
 */
export function locateField(text, path) {
  /** @type {{path: string, index?: number}[]} */
  const open = [];
  const wanted = `.${normal(path)}.`;
  let best = { start: 0, end: 1, length: -1 },
    here = "",
    keyStart = -1,
    previous = { token: "", start: 0 };
  for (const { 0: token, index: start = 0 } of text.matchAll(TOKENS)) {
    const around = open.at(-1);
    if (token === ":") {
      here = `${around?.path}.${normal(previous.token.slice(1, -1))}`;
      keyStart = previous.start;
    } else if (token === "}" || token === "]") {
      open.pop();
    } else if (token !== "," && (!around || around.index !== undefined || previous.token === ":")) {
      if (around?.index !== undefined) [here, keyStart] = [`${around.path}[${around.index++}]`, -1];
      const leadsThere = wanted.startsWith(`${here}.`) || wanted.startsWith(`${here}[`);
      if (leadsThere && here.length > best.length)
        best = { start: keyStart < 0 ? start : keyStart, end: start + token.length, length: here.length };
      if (token === "{" || token === "[") open.push({ path: here, index: token === "[" ? 0 : undefined });
    }
    previous = { token, start };
  }
  return { start: best.start, end: best.end };
}

/** @param {string} text @param {number} line From 1. */
export function locateLine(text, line) {
  const lines = text.split("\n"),
    index = Math.min(line, lines.length) - 1;
  const start = lines.slice(0, index).reduce((sum, each) => sum + each.length + 1, 0);
  return { start, end: start + lines[index].length };
}
