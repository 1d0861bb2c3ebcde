// The teams' strength, objectives and squads, the key to the map, and what a tick costs.
import { SERIES, teamColour } from "../palette.js";
import { plain, whole } from "./dom.js";
import { eventLog } from "./events.js";
import { objectivesSection, squadsSection } from "./forces.js";
import { mapKey } from "./key.js";
import { chips, note, section, swatch, table, teamLabel, unknownPast } from "./parts.js";
import { plot } from "./plots.js";

/** @typedef {import("../watch/watch.js").Watch} Watch */
/** @typedef {import("../muster/index.js").World} World */
/** @typedef {import("../watch/history.js").Sample} Sample */

const MOST_TEAMS = 16;

/** @param {number} value */
const milliseconds = (value) => `${value.toFixed(value < 1 ? 3 : 1)} ms`;

/** @param {Sample[]} samples @param {Watch} watch */
function untilShown(samples, { past }) {
  return past ? samples.filter(({ tick }) => tick <= (past.frame?.tick ?? past.tick)) : samples;
}

/** A kept frame has only the living. @param {import("../net/frames.js").Frame} frame */
function keptStrength({ agents }) {
  const alive = new Uint32Array(256);
  for (const team of agents.team) alive[team]++;
  const rows = [...alive.entries()].filter(([, count]) => count > 0).slice(0, MOST_TEAMS);
  return section(
    "Team strength",
    table(
      ["", "Alive"],
      rows.map(([team, count]) => [teamLabel(team), plain("strong", whole(count))]),
    ),
  );
}

/** @param {Watch} watch @param {World} world */
function strength(watch, { teams, tickRate }) {
  if (teams.length === 0) return section("Team strength", note("Nobody is here yet. Choose Spawn, and click the map."));
  const shown = teams.slice(0, MOST_TEAMS),
    hasLoot = shown.some(({ collected }) => Number(collected) > 0);
  const series = shown.map(({ team }) => ({
    colour: teamColour(team),
    label: String(team),
    value: (/** @type {Sample} */ sample) => sample.values.get(String(team)) ?? 0,
  }));
  return section(
    "Team strength",
    plot(untilShown(watch.history.strength, watch), series, {
      title: "Living agents of each team over time",
      tickRate,
    }),
    table(
      ["", "Alive", "Kills", "Losses", ...(hasLoot ? ["Loot"] : [])],
      shown.map(({ team, alive, kills, losses, collected }) => [
        teamLabel(team),
        plain("strong", whole(alive)),
        whole(kills),
        whole(losses),
        ...(hasLoot ? [whole(collected)] : []),
      ]),
    ),
    shown.map(({ team, attributes }) => {
      const held = chips(attributes);
      return held && plain("p", teamLabel(team), " ", held);
    }),
    teams.length > shown.length && note(`And ${teams.length - shown.length} more teams.`),
  );
}

/** @param {Watch} watch @param {World} world */
function cost({ history }, { timing, tickRate }) {
  const latest = history.timing.at(-1);
  if (!timing || !latest) return section("Tick time", note("No tick has been timed yet."));
  const names = [...timing.processors].sort((a, b) => b.meanMs - a.meanMs).map(({ name }) => name);
  const groups = SERIES.map((colour, index) => {
    const last = index === SERIES.length - 1,
      members = names.slice(index, last ? undefined : index + 1);
    const value = (/** @type {Sample} */ { values }) => members.reduce((sum, name) => sum + (values.get(name) ?? 0), 0);
    return { colour, name: last ? "the rest" : members[0], value };
  }).filter(({ name }) => name);
  return section(
    ["Tick time", plain("small", `mean ${milliseconds(timing.meanTickMs)}, p99 ${milliseconds(timing.p99TickMs)}`)],
    plot(history.timing, groups, { title: "Milliseconds a tick, by processor", tickRate, stacked: true }),
    plain(
      "ul.legend",
      groups.map(({ colour, name, value }) =>
        plain("li", swatch(colour), plain("span", name), plain("small", milliseconds(value(latest)))),
      ),
    ),
  );
}

/** @param {Watch} watch */
export function overviewPanel(watch) {
  const { world, frame, readings } = watch.shown,
    about = watch.world?.labels.about;
  return [
    about && plain("p.about", about),
    world ? strength(watch, world) : frame && keptStrength(frame),
    unknownPast(watch),
    objectivesSection(watch),
    squadsSection(watch),
    mapKey(watch),
    world && !watch.past && cost(watch, world),
    frame && section("Latest", eventLog(readings.notable.events.slice(-5), frame.tickRate)),
  ];
}
