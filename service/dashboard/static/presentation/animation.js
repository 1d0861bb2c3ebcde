// Three blended animation slots, advanced at each drawn frame, as mu_animate does.
import { AIRBORNE, SLEEPING, WINDING_UP } from "./status.js";

/** @typedef {"IDLE" | "MOVE" | "ATTACK" | "SLEEP" | "FALL"} Activity */
/**
 * @typedef {{activity: Activity, firstFrame: number, lastFrame: number, sampleRate: number, playRate: number,
 *   blendTime: number}} Clip
 */

const SLOTS = 3;
const WALKING_SPEED = 0.1; // metres a second
const FLIP_PAUSE = 0.15; // seconds

/** @param {number} status @param {number} vx @param {number} vy @returns {Activity} */
export function activityOf(status, vx, vy) {
  if (status & AIRBORNE) return "FALL";
  if (status & SLEEPING) return "SLEEP";
  if (status & WINDING_UP) return "ATTACK";
  return vx * vx + vy * vy > WALKING_SPEED * WALKING_SPEED ? "MOVE" : "IDLE";
}

export class Animator {
  /** Newest first. The weights add up to 1. @type {{clip: Clip, frame: number, weight: number}[]} */
  slots = [];
  #headingX = 0;
  #headingY = 0;
  #pause = 0;

  /**
   * @param {Clip[]} clips @param {Activity} activity @param {number} vx @param {number} vy @param {number} seconds
   */
  advance(clips, activity, vx, vy, seconds) {
    const clip = clips.find((each) => each.activity === activity) ?? clips.find((each) => each.activity === "IDLE");
    if (clip) this.#play(clip);
    if (this.slots.length === 0) return;
    this.#blend(seconds);
    const playing = this.#secondsToPlay(vx, vy, seconds);
    for (const slot of this.slots) {
      const { firstFrame, lastFrame, sampleRate, playRate } = slot.clip;
      const into = Math.max(slot.frame - firstFrame, 0) + playing * sampleRate * playRate;
      slot.frame = firstFrame + (lastFrame > firstFrame ? into % (lastFrame - firstFrame) : 0);
    }
  }

  /** A clip that is still fading out carries on from where it is. @param {Clip} clip */
  #play(clip) {
    const at = this.slots.findIndex((slot) => slot.clip.activity === clip.activity);
    if (at > 0) this.slots.unshift(...this.slots.splice(at, 1));
    if (at < 0) this.slots = [{ clip, frame: clip.firstFrame, weight: 0 }, ...this.slots.slice(0, SLOTS - 1)];
    this.slots[0].clip = clip;
  }

  /** @param {number} seconds */
  #blend(seconds) {
    const { slots } = this;
    const { blendTime } = slots[0].clip;
    const others = (slots[1]?.weight ?? 0) + (slots[2]?.weight ?? 0);
    const weight = others > 0 && blendTime > 0 ? Math.min(slots[0].weight + seconds / blendTime, 1) : 1;
    slots[0].weight = weight;
    if (weight === 1) slots.length = 1;
    for (let at = 1; at < slots.length; at++) slots[at].weight *= (1 - weight) / others;
  }

  /** @param {number} vx @param {number} vy @param {number} seconds */
  #secondsToPlay(vx, vy, seconds) {
    if (vx * vx + vy * vy > WALKING_SPEED * WALKING_SPEED) {
      if (vx * this.#headingX + vy * this.#headingY < 0) this.#pause = FLIP_PAUSE;
      this.#headingX = vx;
      this.#headingY = vy;
    }
    const paused = Math.min(this.#pause, seconds);
    this.#pause -= paused;
    return seconds - paused;
  }
}
