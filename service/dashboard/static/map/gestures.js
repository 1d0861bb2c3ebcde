// Moves the camera by mouse, touch and keyboard, and reports clicks and dragged boxes as places on the ground.
import { byId } from "../panels/dom.js";

/** @typedef {{x: number, y: number}} Place */
/** @typedef {{click(place: Place): void, order(place: Place): void, box(from: Place, to: Place): void}} Handlers */

const CLICK_PIXELS = 5,
  KEY_PIXELS = 40;
export const ZOOM_STEP = 1.4;

/** @param {Place} from @param {Place} to */
function showBox(from, to) {
  byId("marquee").hidden = false;
  Object.assign(byId("marquee").style, {
    left: `${Math.min(from.x, to.x)}px`,
    top: `${Math.min(from.y, to.y)}px`,
    width: `${Math.abs(to.x - from.x)}px`,
    height: `${Math.abs(to.y - from.y)}px`,
  });
}

/** @param {import("./map.js").BattleMap} map @param {Handlers} handlers */
function listenToPointers({ canvas, camera }, handlers) {
  /** In pixels. @type {Map<number, Place>} */
  const pointers = new Map();
  let start = { x: 0, y: 0 },
    dragged = false,
    boxing = false;

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    start = { x: event.offsetX, y: event.offsetY };
    pointers.set(event.pointerId, start);
    dragged = pointers.size > 1;
    boxing = event.shiftKey;
  });
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId),
      now = { x: event.offsetX, y: event.offsetY };
    dragged ||= Math.hypot(now.x - start.x, now.y - start.y) > CLICK_PIXELS;
    if (!before || !dragged) return;
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    pointers.set(event.pointerId, now);
    const apart = (/** @type {Place} */ from) => Math.hypot(from.x - (other?.x ?? 0), from.y - (other?.y ?? 0)) || 1;
    if (other) camera.zoomBy(apart(now) / apart(before), other.x, other.y);
    else if (boxing) showBox(start, now);
    else camera.pan(now.x - before.x, now.y - before.y);
  });
  canvas.addEventListener("pointerup", (event) => {
    const place = camera.placeAt(event.offsetX, event.offsetY);
    if (!pointers.has(event.pointerId)) return;
    if (!dragged) handlers[event.button === 2 ? "order" : "click"](place);
    else if (boxing) handlers.box(camera.placeAt(start.x, start.y), place);
  });
  canvas.addEventListener("lostpointercapture", (event) => {
    pointers.delete(event.pointerId);
    byId("marquee").hidden = true;
  });
}

/** @param {import("./map.js").BattleMap} map @param {Handlers} handlers */
export function listenToGestures(map, handlers) {
  const { canvas, camera } = map;
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => camera.pan(KEY_PIXELS, 0),
    ArrowRight: () => camera.pan(-KEY_PIXELS, 0),
    ArrowUp: () => camera.pan(0, KEY_PIXELS),
    ArrowDown: () => camera.pan(0, -KEY_PIXELS),
    Enter: () => handlers.click({ x: camera.x, y: camera.y }),
  };
  listenToPointers(map, handlers);
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      camera.zoomBy(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    },
    { passive: false },
  );
  canvas.addEventListener("keydown", (event) => {
    if (!(event.key in keys) || event.altKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}
