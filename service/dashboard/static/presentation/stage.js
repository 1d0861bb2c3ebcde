// One viewer's choice of what to draw and how: culling, levels of detail and render slots, as mu_stage makes it.
import { BOUND } from "./status.js";

export const HIGH = 0,
  MEDIUM = 1,
  LOW = 2,
  OFF = 3;
export const NO_SLOT = -1;
const HYSTERESIS = 0.1;

/** @typedef {{distance: number, cap: number}} Band The far edge of a level in metres, and its cap; 0 is no cap. */
/** @typedef {{minX: number, minY: number, maxX: number, maxY: number}} Box */
/** @typedef {{x: number, y: number, z: number, region?: Box}} Eye */
/** @typedef {{enabled: boolean, cullDistance: number}} Culling */
/** @typedef {Record<"id" | "x" | "y" | "z" | "status" | "template", ArrayLike<number>>} Sightings */

export class Stage {
  /** By row of the latest sightings. */
  slots = new Int32Array(0);
  levels = new Uint8Array(0);
  /** The slots that the latest update gave to somebody new. @type {number[]} */
  fresh = [];
  /** By slot. An identity is never used twice. @type {number[]} */
  identities = [];

  /** @type {Band[]} */ #bands;
  /** @type {Map<number, number>} */ #slotOfId = new Map();
  /** By slot; a free slot's owner is 0. @type {number[]} */ #owners = [];
  /** @type {number[]} */ #slotLevels = [];
  #distances = new Float32Array(0);
  #lastIdentity = 0;

  /** @param {Band[]} bands For HIGH, MEDIUM and LOW. */
  constructor(bands) {
    this.#bands = bands;
  }

  /** @param {number} id */
  slotOf(id) {
    return this.#slotOfId.get(id) ?? NO_SLOT;
  }

  /** @param {Sightings} seen @param {Culling[]} looks By template. @param {Eye} eye */
  update(seen, looks, eye) {
    const count = seen.id.length;
    this.#findSlots(seen.id);
    if (this.levels.length !== count) {
      this.levels = new Uint8Array(count);
      this.#distances = new Float32Array(count);
    }
    for (let row = 0; row < count; row++) this.levels[row] = this.#levelOf(seen, row, looks[seen.template[row]], eye);
    this.#bands.forEach((band, level) => this.#applyCap(seen, level, band.cap));
    this.#releaseSlots();
    this.#grantSlots(seen.id);
  }

  /** Rows mostly stay where they were, which saves a look-up. @param {ArrayLike<number>} ids */
  #findSlots(ids) {
    const before = this.slots;
    this.slots = new Int32Array(ids.length);
    for (let row = 0; row < ids.length; row++) {
      const guess = row < before.length ? before[row] : NO_SLOT;
      this.slots[row] = guess !== NO_SLOT && this.#owners[guess] === ids[row] ? guess : this.slotOf(ids[row]);
    }
  }

  /** @param {Sightings} seen @param {number} row @param {Culling} look @param {Eye} eye */
  #levelOf(seen, row, look, eye) {
    if (seen.status[row] & BOUND) return HIGH;
    const x = seen.x[row],
      y = seen.y[row],
      { region } = eye;
    if (!look.enabled || (region && (x < region.minX || x > region.maxX || y < region.minY || y > region.maxY)))
      return OFF;
    const dx = x - eye.x,
      dy = y - eye.y,
      dz = seen.z[row] - eye.z;
    const distance = (this.#distances[row] = Math.sqrt(dx * dx + dy * dy + dz * dz));
    if (look.cullDistance > 0 && distance > look.cullDistance) return OFF;
    const before = this.slots[row] === NO_SLOT ? OFF : this.#slotLevels[this.slots[row]];
    let level = HIGH;
    while (level < OFF && distance > this.#bands[level].distance * (level >= before ? 1 + HYSTERESIS : 1)) level++;
    return level;
  }

  /** A full level keeps its nearest. @param {Sightings} seen @param {number} level @param {number} cap */
  #applyCap(seen, level, cap) {
    if (cap === 0 || this.levels.length <= cap) return;
    const rows = [];
    for (let row = 0; row < this.levels.length; row++)
      if (this.levels[row] === level && !(seen.status[row] & BOUND)) rows.push(row);
    if (rows.length <= cap) return;
    const nearest = new Float32Array(rows.map((row) => this.#distances[row])).sort();
    const edge = nearest[cap - 1];
    let roomAtEdge = cap - nearest.indexOf(edge);
    for (const row of rows)
      if (this.#distances[row] > edge || (this.#distances[row] === edge && roomAtEdge-- <= 0)) this.levels[row]++;
  }

  #releaseSlots() {
    const kept = new Uint8Array(this.#owners.length);
    for (let row = 0; row < this.slots.length; row++) {
      if (this.levels[row] === OFF) this.slots[row] = NO_SLOT;
      else if (this.slots[row] !== NO_SLOT) kept[this.slots[row]] = 1;
    }
    for (let slot = 0; slot < kept.length; slot++) {
      if (kept[slot] || this.#owners[slot] === 0) continue;
      this.#slotOfId.delete(this.#owners[slot]);
      this.#owners[slot] = 0;
    }
  }

  /** @param {ArrayLike<number>} ids */
  #grantSlots(ids) {
    let free = 0;
    this.fresh = [];
    for (let row = 0; row < ids.length; row++) {
      if (this.levels[row] === OFF) continue;
      if (this.slots[row] === NO_SLOT) {
        while (free < this.#owners.length && this.#owners[free] !== 0) free++;
        this.slots[row] = free;
        this.#owners[free] = ids[row];
        this.#slotOfId.set(ids[row], free);
        this.identities[free] = ++this.#lastIdentity;
        this.fresh.push(free);
      }
      this.#slotLevels[this.slots[row]] = this.levels[row];
    }
  }
}
