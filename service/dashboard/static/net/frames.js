// Reads a Frame, from protobuf or from JSON, into typed columns.

/** @typedef {Float32Array | Uint32Array} Column */
/**
 * Agents, projectiles or loot. A column that the frame lacks is filled with a plain value.
 * @typedef {Record<"id" | "x" | "y" | "z" | "vx" | "vy" | "vz" | "yaw" | "healthFraction" | "team" | "template" |
 *   "status" | "radius", Column> & {scale?: Column}} Bodies
 * @typedef {Record<"id" | "kind" | "startTick" | "endTick" | "parent" | "x" | "y" | "yaw" | "size" | "team" |
 *   "template" | "rule", Column>} Effects
 * @typedef {{uid: string, epoch: number, tick: number, sequence: number, agentCount: number, tickRate: number,
 *   templates: string[], agents: Bodies, projectiles: Bodies, loot: Bodies, effects: Effects, placed: boolean,
 *   bytes: number}} Frame
 */

/** Field names by number, as in frames.proto. */
const FRAME = [
  "",
  "",
  "uid",
  "epoch",
  "tick",
  "sequence",
  "",
  "agentCount",
  "templates",
  "agents",
  "projectiles",
  "loot",
  "effects",
  "",
  "",
  "tickRate",
];
/** @type {Record<string, string[]>} */
const TABLES = {
  agents: Object.assign(
    ["", "id", "x", "y", "z", "vx", "vy", "yaw", "healthFraction", "team", "template", "status", "radius"],
    { 21: "scale", 22: "vz" },
  ),
  projectiles: ["", "id", "x", "y", "z", "vx", "vy", "vz", "team", "template"],
  loot: ["", "id", "x", "y", "template"],
  effects: ["", "id", "kind", "startTick", "endTick", "parent", "x", "y", "yaw", "size", "team", "template", "rule"],
};
const FIXED = new Set(["id", "parent"]);
const VARINTS = new Set(["team", "template", "status", "kind", "startTick", "endTick", "rule"]);
const BODY_COLUMNS = TABLES.agents.filter((name) => name && name !== "scale");
/** @type {Record<string, number>} */
const FILLERS = { healthFraction: 1, radius: 0.4 };

const utf8 = new TextDecoder();

class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  varint() {
    let value = 0;
    for (let unit = 1; ; unit *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * unit;
      if (!(byte & 128)) return value;
    }
  }

  /** @param {number} length */
  take(length) {
    return this.bytes.subarray(this.at, (this.at += length));
  }

  /** @returns {Generator<[number, number | Uint8Array]>} */
  *fields() {
    while (this.at < this.bytes.length) {
      const key = this.varint(),
        type = key & 7;
      yield [key >> 3, type === 0 ? this.varint() : this.take(type === 2 ? this.varint() : type === 1 ? 8 : 4)];
    }
  }
}

/** @param {string} name */
function columnType(name) {
  return FIXED.has(name) || VARINTS.has(name) ? Uint32Array : Float32Array;
}

/** @param {string} name @param {Uint8Array} bytes @param {number} rows */
function unpack(name, bytes, rows) {
  if (!VARINTS.has(name)) return new (columnType(name))(bytes.slice().buffer);
  if (bytes.length === rows) return new Uint32Array(bytes);
  const column = new Uint32Array(rows),
    reader = new Reader(bytes);
  for (let row = 0; row < rows; row++) column[row] = reader.varint();
  return column;
}

/** @param {string[]} names @param {Uint8Array} bytes */
function unpackTable(names, bytes) {
  /** @type {Record<string, Column>} */
  const table = {};
  for (const [number, value] of new Reader(bytes).fields())
    if (names[number] && typeof value !== "number")
      table[names[number]] = unpack(names[number], value, table.id?.length ?? 0);
  return table;
}

/** Every table gets the same members in the same order, which keeps the loops over them fast.
 * @param {string[]} names @param {Record<string, ArrayLike<number>>} given
 */
function complete(names, given = {}) {
  const rows = given.id?.length ?? 0;
  /** @type {Record<string, Column | undefined>} */
  const table = {};
  for (const name of names) {
    const Type = columnType(name),
      column = given[name];
    if (column instanceof Type) table[name] = column;
    else table[name] = column?.length ? Type.from(column) : new Type(rows).fill(FILLERS[name] ?? 0);
  }
  table.scale = given.scale?.length ? new Float32Array(given.scale) : undefined;
  return table;
}

/** @param {any} message A Frame as JSON has it. @returns {Frame} */
export function frameFrom(message) {
  const { uid = "", epoch = 0, tick = 0, sequence = 0, agentCount = 0, tickRate = 30, templates = [] } = message;
  /** @type {any} */
  const tables = {
    agents: complete(BODY_COLUMNS, message.agents),
    projectiles: complete(BODY_COLUMNS, message.projectiles),
    loot: complete(BODY_COLUMNS, message.loot),
    effects: complete(TABLES.effects.slice(1), message.effects),
  };
  const { id, x, y } = message.agents ?? {};
  const placed = !id?.length || (x?.length > 0 && y?.length > 0);
  const bytes = Object.values(tables)
    .flatMap(Object.values)
    .reduce((sum, each) => sum + (each?.byteLength ?? 0), 0);
  return { uid, epoch, tick, sequence, agentCount, tickRate, templates, ...tables, placed, bytes };
}

/** @param {Uint8Array} bytes A Frame as protobuf has it. */
export function decodeFrame(bytes) {
  /** @type {Record<string, unknown> & {templates: string[]}} */
  const message = { templates: [] };
  for (const [number, value] of new Reader(bytes).fields()) {
    const name = FRAME[number];
    if (!name) continue;
    if (typeof value === "number") message[name] = value;
    else if (name === "templates") message.templates.push(utf8.decode(value));
    else message[name] = name in TABLES ? unpackTable(TABLES[name], value) : utf8.decode(value);
  }
  return frameFrom(message);
}
