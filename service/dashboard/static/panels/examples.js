// The battles that one click starts: the showcases, the smaller examples, and an empty field.
import { MusterError } from "../muster/index.js";
import { createNamed } from "../net/api.js";
import { button, byId, plain, render } from "./dom.js";

/** @typedef {[name: string, title: string, caption: string, about: string]} Example */

/** @type {Example[]} */
const SHOWCASES = [
  [
    "ambush",
    "Ambush",
    "Cover, grenades and nerve",
    "Riflemen lie in wait for a patrol that must reach the bridge. " +
      "They duck behind cover, throw grenades and fall back when morale breaks.",
  ],
  [
    "regiments",
    "Regiments",
    "Ranks, a charge and a rout",
    "Spears keep ranks below a hill of archers, while cavalry rides round to charge a flank. " +
      "A regiment routs when its morale is gone.",
  ],
  [
    "siege",
    "Siege",
    "20,000 against a castle",
    "A horde breaks through two rings of walls to reach the keep on the hill. " +
      "Wyverns fly over them, and the garrison buys guards with its gold.",
  ],
];
/** @type {Example[]} */
const EXAMPLES = [
  [
    "frontier",
    "Frontier",
    "A war without end",
    "Each side's tree sends reinforcements to whichever of three fronts runs short. " +
      "Agents that you spawn join the nearest fight.",
  ],
  [
    "ford",
    "Ford",
    "A skirmish at a river",
    "Two armies under one plan meet in the shallows, the only place where the river can be crossed.",
  ],
  [
    "focus-fire",
    "Focus fire",
    "Archers pick off the officers",
    "Team 2's officers double the damage of the archers near them. " +
      "Team 1 wins by shooting them first, and then the wounded. If it shoots the nearest instead, it loses.",
  ],
  [
    "healers",
    "Healers",
    "Medics pick whom to save",
    "Team 1 has fewer fighters, but its surgeons go to whoever is worst hurt.",
  ],
  [
    "cover-points",
    "Cover points",
    "The best cover for everyone",
    "The planner shares the marked places out. Wide cover takes two, ruined cover nobody, and those left over rally.",
  ],
  [
    "state-tree",
    "State tree",
    "Advance, engage, fall back",
    "A tree sends the raid in, and calls it off at half strength. Follow it under Behaviour.",
  ],
  [
    "lanes",
    "Lanes",
    "Crowds queue at bridges",
    "Two crowds cross a river town. The footbridge fills, and both bridges shut from 20 s to 35 s.",
  ],
  [
    "legions",
    "Legions",
    "100,000 agents at once",
    "Two armies of 50,000. Agents far from the focus point think less often.",
  ],
];
/** A stored world has a past for the timeline, but these are not worth the disk. */
const EPHEMERAL = ["legions", "siege"];
const EMPTY_FIELD = {
  pauseWhenDecided: true,
  terrain: { width: 120, height: 80 },
  labels: { about: "Spawn two teams, and draw walls and hills. Then, under Design, run a plan for each team." },
};

export function renderExamples() {
  /** @param {Example[]} examples @param {2 | 3} text Which of an example's texts to show. */
  const buttons = (examples, text) =>
    examples.map((each) =>
      plain("li", button("button", "example", each[0], plain("b", each[1]), plain("small", each[text]))),
    );
  render(byId("showcases"), buttons(SHOWCASES, 2));
  render(byId("examples"), buttons(EXAMPLES, 2));
  render(byId("welcome"), buttons(SHOWCASES, 3));
}

/** @param {string} name */
export async function createExample(name) {
  const scenario = await fetch(`examples/${name}.json`)
    .then((response) => response.json())
    .catch(() => {
      throw new MusterError("UNAVAILABLE", "The server cannot be reached.");
    });
  const labels = { about: [...SHOWCASES, ...EXAMPLES].find(([each]) => each === name)?.[3] };
  const settings = { labels, running: true, pauseWhenDecided: true, ephemeral: EPHEMERAL.includes(name) };
  return createNamed(name, "worlds", { ...scenario, ...settings });
}

export function createEmptyField() {
  return createNamed("battle", "worlds", EMPTY_FIELD);
}
