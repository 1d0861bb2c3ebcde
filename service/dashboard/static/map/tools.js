// What a click on the map does: select, order or spawn.
import { attempt, byId, element, notify, plural, render, valueOf } from "../panels/dom.js";

/** @typedef {import("./gestures.js").Place} Place */
/** @typedef {import("../main.js").App} App */

const MOST_SELECTED = 5000;
const COMMANDS_ON_AGENTS = new Set(["attack", "heal", "follow"]);
/** @type {Record<string, string>} */
const HINTS = {
  select: "Click an agent to see what it does, and why. Shift-drag selects many.",
  selected: "Right-click the ground to go there, or an enemy to attack it.",
  order: "Click where the selected agents should go, or whom they should act on.",
  spawn: "Click the ground to put new agents there.",
};

export class Tools {
  #app;
  #tool = "select";

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
  }

  /** @param {string} tool */
  choose(tool) {
    this.#tool = tool;
    this.#app.refresh();
  }

  render() {
    const { watch, map } = this.#app;
    for (const button of document.querySelectorAll("[data-action=tool]"))
      button.ariaPressed = String(button.getAttribute("data-value") === this.#tool);
    byId("spawn-options").hidden = this.#tool !== "spawn";
    byId("order-options").hidden = this.#tool !== "order";
    map.canvas.dataset.tool = this.#tool;
    render(byId("hint"), HINTS[this.#tool === "select" && watch?.selection.length ? "selected" : this.#tool]);
    render(
      byId("spawn-template"),
      watch?.readings.templates.map((id) => element("option", { value: id }, id)),
    );
  }

  /** @param {Place} place */
  click(place) {
    if (this.#tool === "spawn") return this.#spawn(place);
    if (this.#tool === "order") return this.order(place, valueOf("order-command"));
    const id = this.#app.map.agentAt(place);
    this.#app.select(id ? [id] : []);
  }

  /** @param {Place} from @param {Place} to */
  box(from, to) {
    const agents = this.#app.map.scene?.agents;
    if (!agents) return;
    const inside = [...agents].filter(({ x, y }) => (x - from.x) * (x - to.x) <= 0 && (y - from.y) * (y - to.y) <= 0);
    this.#app.select(inside.slice(0, MOST_SELECTED).map(({ row }) => agents.bodies.id[row]));
  }

  /** Selects the agent with the next id up or down, and looks at it. @param {1 | -1} direction */
  cycle(direction) {
    const { watch } = this.#app,
      ids = watch?.frame?.agents.id.slice().sort();
    if (!watch || !ids?.length) return;
    if (direction < 0) ids.reverse();
    this.#app.visit(ids.find((id) => (id - (watch.selection[0] ?? 0)) * direction > 0) ?? ids[0]);
  }

  /** @param {Place} place @param {string} [chosen] By default, attack another team's agent, or else move. */
  order(place, chosen) {
    const { watch, map } = this.#app;
    if (!watch?.frame || !this.#inPresent()) return;
    const { id, team } = watch.frame.agents,
      living = new Set(id),
      ids = watch.selection.filter((each) => living.has(each));
    if (ids.length === 0) return notify("Select some agents first: click one, or Shift-drag round many.");
    const agent = map.agentAt(place);
    const command = chosen ?? (agent && team[id.indexOf(agent)] !== team[id.indexOf(ids[0])] ? "attack" : "move");
    if (COMMANDS_ON_AGENTS.has(command) && !agent) return notify(`Click on an agent to ${command} it.`);
    const target = COMMANDS_ON_AGENTS.has(command) ? { agent } : command === "stop" ? undefined : { location: place };
    void attempt(async () => {
      const { count, refused } = await watch.change("POST", "/agents:order", { agents: { ids }, command, target });
      notify(`Ordered ${plural(count, "agent")} to ${command}.${refused ? ` ${refused} could not obey.` : ""}`);
    });
  }

  /** @param {Place} at */
  #spawn(at) {
    const { watch } = this.#app,
      template = valueOf("spawn-template");
    if (!watch || !this.#inPresent()) return;
    void attempt(async () => {
      const spawn = { template, team: valueOf("spawn-team"), count: valueOf("spawn-count"), at, jitter: 0.1 };
      notify(`Spawned ${plural((await watch.change("POST", "/agents:spawn", spawn)).count, template)}.`);
    });
  }

  #inPresent() {
    if (this.#app.watch?.past) notify("The past cannot be changed. Go back to the present, or fork from here.");
    return !this.#app.watch?.past;
  }
}
