// Everything that a button or a key can do. A button names its action in `data-action`.
import { ZOOM_STEP } from "./map/gestures.js";
import { attempt, byId } from "./panels/dom.js";
import { askForToken } from "./panels/status.js";
import { createExample } from "./panels/worlds.js";

/** @typedef {import("./main.js").App} App */

/** In a narrow window the list of worlds lies over the map, when it is asked for. @param {boolean} open */
function showDrawer(open) {
  byId("menu").ariaExpanded = String(open);
  byId("drawer").classList.toggle("open", open);
}

/** @type {Record<string, (app: App, value: string) => unknown>} */
const ACTIONS = {
  play: (app) => app.timeline.toggle(),
  step: (app) => app.timeline.step(),
  fork: (app) => app.timeline.fork(),
  present: (app) => app.timeline.present(),
  tool: (app, tool) => app.tools.choose(tool),
  layer: (app, name) => app.toggleLayer(name),
  zoom: (app, power) => app.map.camera.zoomBy(ZOOM_STEP ** Number(power)),
  fit: (app) => app.map.fit(),
  visit: (app, id) => app.visit(Number(id)),
  cycle: (app, direction) => app.tools.cycle(direction === "1" ? 1 : -1),
  tab: (app, name) => app.tabs.open(name),
  "save-plan": (app) => app.tabs.editor.save(),
  "start-plan": (app) => app.tabs.editor.start(),
  "edit-plan": (app, name) => {
    app.tabs.open("plans");
    app.tabs.editor.open(name);
  },
  escape: (app) => {
    showDrawer(false);
    app.tools.choose("select");
    app.select([]);
  },
  example: async (app, name) => {
    await createExample(name);
    await app.readList();
  },
  restart: async ({ watch }) => {
    if (watch && confirm(`Take ${watch.id} back to its start? Its history will be lost.`))
      watch.noteWorld(await watch.change("POST", ":reset"));
  },
  delete: async (app) => {
    if (!app.watch || !confirm(`Delete ${app.watch.id} and all that is stored of it?`)) return;
    await app.watch.change("DELETE", "");
    location.hash = "";
    await app.readList();
  },
  menu: () => showDrawer(byId("menu").ariaExpanded !== "true"),
  token: () => askForToken(),
  help: () => byId("help", HTMLDialogElement).showModal(),
  close: () => byId("help", HTMLDialogElement).close(),
};

/** @type {Record<string, string[]>} */
const KEYS = {
  " ": ["play"],
  ".": ["step"],
  1: ["tool", "select"],
  2: ["tool", "order"],
  3: ["tool", "spawn"],
  "+": ["zoom", "1"],
  "=": ["zoom", "1"],
  "-": ["zoom", "-1"],
  f: ["fit"],
  n: ["cycle", "1"],
  p: ["cycle", "-1"],
  "?": ["help"],
  Escape: ["escape"],
};

/** @param {App} app */
export function listenForActions(app) {
  document.addEventListener("click", ({ target }) => {
    const pressed = target instanceof Element && target.closest("button");
    const { action, value = "" } = pressed ? pressed.dataset : {};
    if (action !== "menu" && !(target instanceof HTMLInputElement)) showDrawer(false);
    if (action) void attempt(() => ACTIONS[action](app, value));
  });
  document.addEventListener("keydown", (event) => {
    const [action, value] = KEYS[event.key] ?? [];
    const takers = `input:not([type=range]), textarea, select, dialog${event.key === " " ? ", button" : ""}`;
    const taken = event.target instanceof Element && event.target.closest(takers);
    if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    void attempt(() => ACTIONS[action](app, value));
  });
}
