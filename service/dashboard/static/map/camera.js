// Which part of the ground the map shows. North, +y, is up.

/** @typedef {import("../presentation/stage.js").Box} Box */

const LEAST_ZOOM = 0.002,
  MOST_ZOOM = 160;
/** The map is flat, but levels of detail need a distance: the eye is where a lens of this many pixels would be. */
const FOCAL_LENGTH = 900;
/** Pixels kept clear round what is fitted. */
const SIDE_MARGIN = 12,
  TOOLS_MARGIN = 54;

export class Camera {
  x = 0;
  y = 0;
  /** CSS pixels to a metre. */
  zoom = 1;
  width = 1;
  height = 1;
  /** What to keep in view as the window changes, until the user moves the map. @type {Box | undefined} */
  #fitted;

  /** Changes whenever the view does. */
  get key() {
    return `${this.x} ${this.y} ${this.zoom} ${this.width} ${this.height}`;
  }

  /** Its region is wider than the view, so that lines to things just outside can be drawn. */
  get eye() {
    const { x, y } = this,
      across = this.width / this.zoom,
      up = this.height / this.zoom;
    return {
      x,
      y,
      z: FOCAL_LENGTH / this.zoom,
      region: { minX: x - across, minY: y - up, maxX: x + across, maxY: y + up },
    };
  }

  /** @param {number} width @param {number} height */
  resize(width, height) {
    this.width = Math.max(width, 1);
    this.height = Math.max(height, 1);
    if (this.#fitted) this.fit(this.#fitted);
  }

  /** @param {Box} box */
  fit(box) {
    this.#fitted = box;
    this.x = (box.minX + box.maxX) / 2;
    this.y = (box.minY + box.maxY) / 2;
    const across = Math.max(this.width - 2 * SIDE_MARGIN, 1),
      up = Math.max(this.height - 2 * TOOLS_MARGIN, this.height * 0.8);
    this.zoom = Math.min(across / (box.maxX - box.minX), up / (box.maxY - box.minY), MOST_ZOOM);
  }

  /** @param {{x: number, y: number}} place */
  centreOn({ x, y }) {
    this.#fitted = undefined;
    this.x = x;
    this.y = y;
  }

  /** Moves the ground by some pixels. @param {number} right @param {number} down */
  pan(right, down) {
    this.centreOn({ x: this.x - right / this.zoom, y: this.y + down / this.zoom });
  }

  /** Keeps what is under a pixel where it is. @param {number} factor */
  zoomBy(factor, left = this.width / 2, top = this.height / 2) {
    const before = this.placeAt(left, top);
    this.zoom = Math.min(Math.max(this.zoom * factor, LEAST_ZOOM), MOST_ZOOM);
    const after = this.placeAt(left, top);
    this.centreOn({ x: this.x + before.x - after.x, y: this.y + before.y - after.y });
  }

  /** @param {number} left @param {number} top */
  placeAt(left, top) {
    return { x: this.x + (left - this.width / 2) / this.zoom, y: this.y - (top - this.height / 2) / this.zoom };
  }
}
