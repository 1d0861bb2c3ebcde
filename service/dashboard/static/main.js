// Puts the dashboard together, and runs its drawing loop. The URL's fragment names the world on show.
import { listenForActions } from "./actions.js";
import { listenToGestures } from "./map/gestures.js";
import { BattleMap } from "./map/map.js";
import { Tools } from "./map/tools.js";
import { sleep } from "./net/api.js";
import { byId } from "./panels/dom.js";
import { listenForTokens, renderStatus } from "./panels/status.js";
import { Tabs } from "./panels/tabs.js";
import { Timeline } from "./panels/timeline.js";
import { WorldList } from "./panels/worlds.js";
import { Watch } from "./watch/watch.js";

const LIST_EVERY_MS = 2000,
  PANELS_EVERY_MS = 120;
/** A longer gap between drawn frames means that the tab was hidden. */
const LONGEST_FRAME_SECONDS = 1;

export class App {
  /** @type {Watch | undefined} */ watch;
  /** The open tab, and the layers that are on. */
  showing = new Set(["assignments", "lanes", "lod"]);
  list = new WorldList();
  map = new BattleMap();
  /** @type {Tools} */ tools = new Tools(this);
  /** @type {Tabs} */ tabs = new Tabs(this);
  /** @type {Timeline} */ timeline = new Timeline(this);

  #stale = true;
  #renderedAt = 0;
  #drawnAt = 0;

  async run() {
    listenForActions(this);
    listenToGestures(this.map, this.tools);
    listenForTokens(() => {
      this.#openNamedWorld();
      void this.readList();
    });
    byId("event-filter").addEventListener("change", () => this.refresh());
    window.addEventListener("hashchange", () => this.#openNamedWorld());
    this.#openNamedWorld();
    requestAnimationFrame((now) => this.#draw(now));
    for (;;) {
      if (!document.hidden) await this.readList();
      await sleep(LIST_EVERY_MS);
    }
  }

  /** Has the panels drawn again soon. */
  refresh() {
    this.#stale = true;
  }

  async readList() {
    await this.list.read();
    const { worlds } = this.list,
      first = worlds.find((world) => world.state === "RUNNING") ?? worlds[0];
    if (location.hash.length <= 1 && first) location.replace(`#${encodeURIComponent(first.id)}`);
    this.refresh();
  }

  /** @param {number[]} ids */
  select(ids) {
    this.watch?.select(ids);
    if (ids.length > 0) this.tabs.open("agent");
  }

  /** Selects an agent, and puts it in the middle of the map. @param {number} id */
  visit(id) {
    const agents = this.watch?.frame?.agents,
      row = agents?.id.indexOf(id) ?? -1;
    if (agents && row >= 0) this.map.camera.centreOn({ x: agents.x[row], y: agents.y[row] });
    this.select([id]);
  }

  /** @param {string} name */
  toggleLayer(name) {
    if (!this.showing.delete(name)) this.showing.add(name);
    this.map.wake();
    this.watch?.refresh();
  }

  #openNamedWorld() {
    const id = location.hash.slice(1); // No character of a valid id is ever escaped.
    this.watch?.close();
    this.watch = id ? new Watch(id, this.showing, () => this.refresh()) : undefined;
    this.refresh();
  }

  /** @param {number} now */
  #draw(now) {
    requestAnimationFrame((next) => this.#draw(next));
    this.watch?.pump();
    this.map.draw(this.watch, Math.min((now - this.#drawnAt) / 1000, LONGEST_FRAME_SECONDS));
    this.timeline.renderClock();
    this.#drawnAt = now;
    if (!this.#stale || now - this.#renderedAt < PANELS_EVERY_MS) return;
    this.#stale = false;
    this.#renderedAt = now;
    this.#renderPanels();
  }

  #renderPanels() {
    const { watch } = this;
    renderStatus(this);
    this.list.render(watch);
    this.tools.render();
    if (!watch) return;
    this.timeline.render(watch);
    this.tabs.render(watch);
    for (const name of ["assignments", "reservations", "lanes", "lod"])
      byId(`layer-${name}`).ariaPressed = String(this.showing.has(name));
    byId("layer-lanes").hidden = watch.readings.lanes.length === 0;
    byId("layer-lod").hidden = !watch.readings.lod?.levels.length;
  }
}

void new App().run();
