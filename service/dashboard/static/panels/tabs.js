// The side panel's tabs. Only the open one is drawn, and only what it needs is read.
import { agentPanel } from "./agent.js";
import { behaviourPanel } from "./behaviour.js";
import { byId, render } from "./dom.js";
import { eventsPanel } from "./events.js";
import { overviewPanel } from "./overview.js";
import { PlanEditor } from "./plans.js";
import { tacticsPanel } from "./tactics.js";

/** @typedef {import("../watch/watch.js").Watch} Watch */

/** In the order of the tabs. The plan editor keeps its own page.
 * @type {Record<string, ((watch: Watch) => import("./dom.js").Content) | undefined>}
 */
const PANELS = {
  overview: overviewPanel,
  agent: agentPanel,
  tactics: tacticsPanel,
  plans: undefined,
  behaviour: behaviourPanel,
  events: eventsPanel,
};
const NAMES = Object.keys(PANELS);

export class Tabs {
  editor = new PlanEditor();
  #app;
  #open = "overview";

  /** @param {import("../main.js").App} app */
  constructor(app) {
    this.#app = app;
    app.showing.add(this.#open);
    byId("tabs").addEventListener("keydown", (event) => {
      const direction = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
      if (direction === 0) return;
      this.open(NAMES[(NAMES.indexOf(this.#open) + direction + NAMES.length) % NAMES.length]);
      byId(`tab-${this.#open}`).focus();
    });
  }

  /** @param {string} name */
  open(name) {
    const { showing, watch } = this.#app;
    showing.delete(this.#open);
    showing.add((this.#open = name));
    for (const each of NAMES) {
      Object.assign(byId(`tab-${each}`), { ariaSelected: String(each === name), tabIndex: each === name ? 0 : -1 });
      byId(`panel-${each}`).hidden = each !== name;
    }
    if (!watch) return;
    this.render(watch);
    watch.refresh();
  }

  /** @param {Watch} watch */
  render(watch) {
    const panel = PANELS[this.#open];
    if (panel) render(byId(this.#open), panel(watch));
    else this.editor.render(watch);
  }
}
