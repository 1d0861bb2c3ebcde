// What frames do not carry, and is read over REST: a row for each, with when it is worth reading again.
import { codeOf } from "../net/api.js";
import { EVENT_KINDS, NO_EVENTS, NOTABLE, readTail } from "./events.js";

/** @import * as api from "../muster/index.js" */
/** @typedef {{templates: string[], visuals: api.Visual[], definitions: api.Template[]}} Appearance */
/**
 * What a reading is made from: the world itself, or a fork of its past.
 * @typedef {object} Source
 * @property {import("./watch.js").Watch} watch For what the user has chosen to see.
 * @property {import("../net/frames.js").Frame} frame
 * @property {Readings} into
 * @property {(route: string) => Promise<any>} get
 */

export const MAX_ROWS = 2000;
const MAX_EXPLAINED = 32;
const MAX_NOTABLE_EVENTS = 1000,
  MAX_LISTED_EVENTS = 150;
/** With more squads or members than these, only the selected agent's squad shows its slots. */
const MAX_SLOTTED_SQUADS = 16,
  MAX_SLOTS = 2000;

export class Readings {
  /** @type {api.GetTerrainResponse | undefined} */ terrain;
  /** @type {Appearance} */ appearance = { templates: [], visuals: [], definitions: [] };
  /** @type {api.Command[]} */ commands = [];
  /** @type {api.Buff[]} */ buffs = [];
  /** @type {api.Plan[]} */ plans = [];
  /** @type {api.Session[]} */ sessions = [];
  /** @type {api.Assignment[]} */ assignments = [];
  /** @type {api.Reservation[]} */ reservations = [];
  /** @type {api.StateTree[]} */ stateTrees = [];
  /** @type {api.Objective[]} */ objectives = [];
  /** @type {api.Squad[]} */ squads = [];
  /** Some squads, with their slots. @type {api.Squad[]} */ formations = [];
  /** @type {api.Lane[]} */ lanes = [];
  /** @type {api.Lod | undefined} */ lod;
  notable = NO_EVENTS;
  /** What the Events tab shows. */ listed = { ...NO_EVENTS, kind: "" };
  /** The selected agent; null if it is not there. @type {api.Agent | null | undefined} */ agent;
  /** @type {api.AgentExplanation | undefined} */ explanation;
  /** What each session would next decide for it. @type {[string, api.ExplainSessionResponse][]} */ forecasts = [];
  unexplainedSessions = 0;
  terrainChanges = 0;
  /** The readings that this token may not make. @type {Set<string>} */ forbidden = new Set();
  /** Each reading's key when it was last made. @type {Map<string, unknown>} */ keys = new Map();

  get templates() {
    return this.appearance.definitions;
  }

  forgetAgent() {
    this.agent = this.explanation = undefined;
    this.forecasts = [];
    this.keys.delete("agent");
  }
}

/** @param {Source} source */
const fog = ({ watch }) => (watch.viewer === undefined ? "" : `visibleTo=${watch.viewer}`);

/** @param {Source} source @param {string} kind */
function eventQuery(source, kind) {
  return [...EVENT_KINDS[kind].map((type) => `type=${type}`), fog(source)].filter(Boolean).join("&");
}

/** @param {Source} source */
async function readNotableEvents(source) {
  const { watch, into, get, frame } = source,
    first = !into.keys.has("notable");
  const { added, skipped, ...tail } = await readTail(
    get,
    eventQuery(source, NOTABLE),
    into.notable,
    MAX_NOTABLE_EVENTS,
  );
  if (!first && (skipped || added.some((event) => event.type === "TERRAIN_CHANGED"))) into.terrainChanges++;
  if (first && into === watch.readings) watch.history.backfill(tail.events, frame.tickRate);
  if (added.length > 0 || tail.lastIndex !== into.notable.lastIndex) into.notable = tail;
}

/** @param {Source} source */
async function readListedEvents(source) {
  const { into, get } = source,
    kind = source.watch.choices.eventKind;
  const before = into.listed.kind === kind ? into.listed : NO_EVENTS;
  into.listed = { ...(await readTail(get, eventQuery(source, kind), before, MAX_LISTED_EVENTS)), kind };
}

/** @param {Source} source */
async function readTerrain({ into, get }) {
  const before = into.terrain,
    terrain = await get(`/terrain?omitElevations=${Boolean(before)}`);
  into.terrain = { ...terrain, elevations: before?.elevations ?? terrain.elevations };
}

/** @param {Source} source */
async function readAppearance({ into, get }) {
  const [{ templates, visuals }, listed] = await Promise.all([
    get("/frame?includeVisuals=true&maxAgents=1"),
    get(`/templates?pageSize=${MAX_ROWS}`),
  ]);
  const appearance = { templates, visuals, definitions: listed.templates };
  if (JSON.stringify(appearance) !== JSON.stringify(into.appearance)) into.appearance = appearance;
}

/** Nothing, if it is gone or may not be read. @param {Promise<any>} answer */
async function optional(answer) {
  try {
    return await answer;
  } catch (error) {
    if (![403, 404].includes(codeOf(error))) throw error;
  }
}

/**
 * The sessions that may bear on an agent, with the one that holds it first.
 * @param {api.Session[]} sessions @param {api.Agent} agent @param {string | undefined} holder
 */
function sessionsFor(sessions, agent, holder) {
  const isForAnother = (/** @type {api.Session} */ { contextAgent, assigneeSources }) =>
    contextAgent > 0 && contextAgent !== agent.id && assigneeSources.every((each) => each.self);
  const others = sessions.filter((each) => each.id !== holder && each.team === agent.team && !isForAnother(each));
  return [...(holder ? [holder] : []), ...others.map(({ id }) => id)];
}

/** @param {Source} source */
async function readAgent(source) {
  const { watch, into, get } = source,
    [id] = watch.selection;
  /** @type {[api.Agent | undefined, api.AgentExplanation | undefined]} */
  const [agent, explanation] = await Promise.all([
    optional(get(`/agents/${id}?${fog(source)}`)),
    optional(get(`/agents/${id}:explain?${fog(source)}`)),
  ]);
  const holder = explanation?.source === "SESSION" ? explanation.sourceId : undefined;
  const sessions = agent && explanation && watch.showing.has("agent") ? sessionsFor(into.sessions, agent, holder) : [];
  /** @type {Readings["forecasts"]} */
  const forecasts = [];
  for (const session of sessions.slice(0, MAX_EXPLAINED)) {
    const told = await optional(get(`/sessions/${session}:explain?agent=${id}`));
    if (told) forecasts.push([session, told]);
  }
  const unexplainedSessions = Math.max(sessions.length - MAX_EXPLAINED, 0);
  if (watch.selection[0] === id)
    Object.assign(into, { agent: agent ?? null, explanation, forecasts, unexplainedSessions });
}

/** @param {Source} source */
async function readFormations({ into, get }) {
  const marching = into.squads.filter((squad) => squad.center);
  const members = marching.reduce((sum, squad) => sum + squad.memberCount, 0);
  const few = marching.length <= MAX_SLOTTED_SQUADS && members <= MAX_SLOTS;
  const wanted = marching.filter((squad) => few || squad.id === into.agent?.squad);
  into.formations = (await Promise.all(wanted.map(({ id }) => optional(get(`/squads/${id}`))))).filter(Boolean);
}

/**
 * `key` is false while the reading is not wanted, and otherwise changes when it should be made again.
 * @typedef {{key: (source: Source) => unknown, read: (source: Source) => Promise<unknown>}} Reading
 */

/**
 * @param {"plans" | "commands" | "buffs" | "sessions" | "assignments" | "reservations" | "stateTrees" | "objectives" |
 *   "squads" | "lanes"} name
 * @param {Reading["key"]} key @param {(source: Source) => string} query @returns {Reading}
 */
function list(name, key, query = () => "") {
  return {
    key,
    read: async (source) => {
      source.into[name] = (await source.get(`/${name}?pageSize=${MAX_ROWS}&${query(source)}`))[name];
    },
  };
}

/** @param {Source} source */
const moment = ({ frame }) => `${frame.tick} ${frame.sequence}`;
/** Inputs define things, and a scheduled one can apply at any tick. @param {Source} source */
const definitions = ({ frame }) => `${frame.sequence} ${Math.floor(frame.tick / 150)}`;
/** @param {Source} source @param {string[]} names */
const whileShowing = (source, ...names) => names.some((name) => source.watch.showing.has(name)) && moment(source);
/**
 * For what changes at every tick, in a world that has any.
 * @param {Source} source @param {unknown[] | undefined} rows
 */
const whileAny = (source, rows) => (rows?.length ? moment(source) : definitions(source));

/** @param {Source} source */
function agentKey(source) {
  const { watch, into } = source;
  const depth = `${watch.showing.has("agent")} ${into.sessions.length}`;
  return watch.selection.length > 0 && `${watch.selection[0]} ${depth} ${moment(source)}`;
}

/** @type {Record<string, Reading>} */
const READINGS = {
  terrain: { key: ({ into }) => into.terrainChanges, read: readTerrain },
  appearance: { key: (source) => `${definitions(source)} ${source.frame.templates}`, read: readAppearance },
  notable: { key: moment, read: readNotableEvents },
  listed: {
    key: (source) => whileShowing(source, "events") && `${source.watch.choices.eventKind} ${moment(source)}`,
    read: readListedEvents,
  },
  agent: { key: agentKey, read: readAgent },
  formations: {
    key: (source) =>
      whileShowing(source, "squads") && `${source.into.squads.length} ${source.into.agent?.squad} ${moment(source)}`,
    read: readFormations,
  },
  lod: {
    key: (source) => whileAny(source, source.into.lod?.levels),
    read: async ({ into, get }) => (into.lod = await get("/lod")),
  },
  sessions: list("sessions", moment),
  assignments: list("assignments", (source) => whileShowing(source, "assignments", "reservations")),
  reservations: list("reservations", (source) => whileShowing(source, "reservations", "tactics")),
  stateTrees: list("stateTrees", (source) => whileAny(source, source.into.stateTrees)),
  objectives: list("objectives", (source) => whileAny(source, source.into.objectives), fog),
  squads: list("squads", (source) => whileAny(source, source.into.squads)),
  lanes: list("lanes", (source) => whileAny(source, source.into.lanes)),
  plans: list("plans", definitions),
  commands: list("commands", definitions),
  buffs: list("buffs", definitions),
};

/** The readings that are out of date, each with its new key. @param {Source} source */
export function dueReadings(source) {
  const { keys, forbidden } = source.into;
  return Object.entries(READINGS)
    .map(([name, { key, read }]) => ({ name, key: key(source), read }))
    .filter(({ name, key }) => key !== false && key !== keys.get(name) && !forbidden.has(name));
}

/** Makes those that are due. One that fails stays due. @param {Source} source @param {() => void} onEach */
export async function readDue(source, onEach) {
  const { keys, forbidden } = source.into;
  const made = dueReadings(source).map(async ({ name, key, read }) => {
    try {
      await read(source);
      keys.set(name, key);
    } catch (error) {
      if (codeOf(error) === 403) forbidden.add(name);
    }
    onEach();
  });
  await Promise.all(made);
}
