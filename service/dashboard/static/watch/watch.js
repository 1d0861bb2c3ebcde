// All that is known of the world on show. The map and the panels draw from it, and act through it.
import { call, worldPath } from "../net/api.js";
import { Feed } from "../net/feed.js";
import { forgetBatchStyles } from "../palette.js";
import { History } from "./history.js";
import { Past } from "./past.js";
import { readDue, Readings } from "./readings.js";

/** @typedef {import("../net/frames.js").Frame} Frame */
/** @typedef {import("../muster/index.js").World} World */
/** @typedef {{world?: World, frame?: Frame, readings: Readings}} Moment */
/**
 * What the user has chosen to see, in whichever world.
 * @typedef {object} Choices
 * @property {Set<string>} showing The open tab, and the layers that are on.
 * @property {string} eventKind One of EVENT_KINDS.
 */

/** The rest between rounds of reading grows with their cost, so that a large world is not kept busy. */
const LEAST_REST_MS = 400,
  MOST_REST_MS = 3000,
  REST_FACTOR = 3;

export class Watch {
  /** These three are the present's, even while the past is shown. @type {World | undefined} */ world;
  /** @type {Frame | undefined} */ live;
  readings = new Readings();
  /** Set while the timeline is turned back. @type {Past | undefined} */ past;
  /** Agents' ids. @type {number[]} */ selection = [];
  history = new History();

  #onChange;
  #closed = false;
  #timeline = "";
  #wake = () => {};
  #woken = false;

  /**
   * @param {string} id @param {number | undefined} viewer The team whose fog of war to keep to.
   * @param {Choices} choices @param {() => void} onChange
   */
  constructor(id, viewer, choices, onChange) {
    this.id = id;
    this.viewer = viewer;
    this.choices = choices;
    this.showing = choices.showing;
    this.#onChange = onChange;
    forgetBatchStyles();
    this.feed = new Feed(id, viewer, (world) => this.noteWorld(world), onChange);
    void this.#keepReading();
  }

  /** What the map and the panels show. @returns {Moment} */
  get shown() {
    return this.past ?? { world: this.world, frame: this.live, readings: this.readings };
  }

  get running() {
    return this.world?.state === "RUNNING" && this.feed.state === "live";
  }

  close() {
    this.#closed = true;
    this.past = undefined;
    this.feed.close();
  }

  /** @param {string} route */
  get(route) {
    return call("GET", worldPath(this.id) + route);
  }

  /** @param {string} method @param {string} route @param {object | string} [body] */
  async change(method, route, body) {
    const answer = await call(method, worldPath(this.id) + route, body);
    this.feed.noteChange();
    this.refresh();
    return answer;
  }

  /** @param {number[]} ids */
  select(ids) {
    this.selection = ids;
    this.readings.forgetAgent();
    this.past?.readings.forgetAgent();
    this.refresh();
  }

  /** @param {number | undefined} tick Undefined for the present. */
  turnTo(tick) {
    if (tick === this.past?.tick) return;
    this.past = tick === undefined ? undefined : new Past(this, tick, this.#onChange);
    this.#onChange();
  }

  /** Reads what is due without waiting for the next round. */
  refresh() {
    this.#woken = true;
    this.#wake();
    void this.past?.read();
    this.#onChange();
  }

  /** @param {World} world */
  noteWorld(world) {
    this.#noteTimeline(world);
    this.world = world;
    this.history.noteWorld(world);
    this.#onChange();
  }

  /** Takes the newest frame from the feed. Call it once for each drawn frame. */
  pump() {
    const frame = this.feed.take(this.running);
    if (frame) this.#noteFrame(frame);
    const { terrain, appearance } = this.readings;
    if (this.live && terrain) this.history.keep({ frame: this.live, terrain, appearance });
  }

  /** @param {Frame} frame */
  #noteFrame(frame) {
    this.#noteTimeline(frame);
    const before = this.live;
    if (frame.tick === before?.tick && frame.sequence === before.sequence) return;
    this.live = frame;
    if (before && this.running) return;
    this.#woken = true;
    this.#wake();
    this.#onChange();
  }

  /** After a reset, a recovery or a new world of the same name, nothing known still holds.
   * @param {{uid: string, epoch: number}} news
   */
  #noteTimeline({ uid, epoch }) {
    if (this.#timeline === `${uid} ${epoch}`) return;
    this.#timeline = `${uid} ${epoch}`;
    this.live = this.past = undefined;
    this.readings = new Readings();
    this.history = new History();
    this.select([]);
  }

  async #keepReading() {
    const get = (/** @type {string} */ route) => this.get(route);
    while (!this.#closed) {
      const started = performance.now();
      this.#woken = false;
      if (this.feed.state === "live" && this.live && !document.hidden)
        await readDue({ watch: this, frame: this.live, into: this.readings, get }, this.#onChange);
      const rest = Math.min(Math.max((performance.now() - started) * REST_FACTOR, LEAST_REST_MS), MOST_REST_MS);
      await new Promise((resolve) => setTimeout((this.#wake = () => resolve(undefined)), this.#woken ? 0 : rest));
    }
  }
}
