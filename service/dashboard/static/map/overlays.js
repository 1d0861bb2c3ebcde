// What the map shows besides the frame: a layer for each switch, and the selection.
import { batchStyle } from "../palette.js";
import { squadsOf } from "../watch/squads.js";
import { faded, packColour } from "./batch.js";
import { TEAM_COLOURS } from "./looks.js";
import { goalsOf, postsOf } from "./places.js";
import { MARKS } from "./shaders.js";

/** @typedef {import("./batch.js").Picture} Picture */
/** @typedef {Partial<Pick<import("../muster/index.js").Target, "agent" | "location">>} Target */
/** @typedef {import("../watch/watch.js").Watch} Watch */
/** @typedef {{picture: Picture, agents: import("./crowd.js").Crowd, zoom: number, watch: Watch}} Canvas */
/** @typedef {import("../watch/readings.js").Readings} Readings */

const WHITE = packColour("#ffffff"),
  STREET = packColour("#8fa3ba"),
  JAM = packColour("#e2691b");
const FADING_IN = 200 << 16;

/**
 * @param {Canvas} canvas @param {Target | undefined} target
 * @returns {{x: number, y: number, radius?: number} | undefined}
 */
function placeOf({ agents }, target) {
  return target?.agent ? agents.find(target.agent) : target?.location;
}

/**
 * Under fog of war, what another team's agent has been told is not shown.
 * @param {Canvas} canvas @param {number} row
 */
function isHidden({ agents, watch: { viewer } }, row) {
  return viewer !== undefined && agents.bodies.team[row] !== viewer;
}

/** A lane's share of its capacity. @param {import("../muster/index.js").Lane} lane */
export function loadOf({ occupancy, capacity, length, width = 4 }) {
  return Math.min(occupancy / (capacity ?? Math.max((length * width) / 3, 1)), 1);
}

/** @param {Canvas} canvas @param {Readings} readings */
function drawLanes({ picture: { lines } }, { lanes }) {
  for (const lane of lanes) {
    const { from, to, width = 4, closed, full, oneWay } = lane;
    const surface = faded(closed || full ? JAM : STREET, closed ? 0.4 : 0.1 + 0.22 * loadOf(lane));
    lines.add(from.x, from.y, to.x, to.y, width, surface, closed ? 4 | (6 << 8) : 0);
    lines.add(from.x, from.y, to.x, to.y, oneWay ? -2.5 : -1, faded(STREET, 0.55), oneWay ? FADING_IN : 8 | (8 << 8));
  }
}

/** @param {Canvas} canvas @param {Readings} readings */
function drawLod(canvas, { lod }) {
  for (const focus of lod?.focus ?? []) {
    const centre = placeOf(canvas, focus);
    if (!centre) continue;
    canvas.picture.marks.add(centre.x, centre.y, 0, 7 / canvas.zoom, MARKS.gem, faded(WHITE, 0.8));
    for (const { distance } of lod?.levels.slice(0, -1) ?? [])
      canvas.picture.marks.add(centre.x, centre.y, 0, distance, MARKS.bound, faded(WHITE, 0.45));
  }
}

/** @param {Canvas} canvas @param {Readings} readings */
function drawAssignments(canvas, { assignments }) {
  for (const { agent, batch, debugName, resolvedTarget } of assignments) {
    const from = canvas.agents.find(agent),
      to = placeOf(canvas, resolvedTarget);
    if (!from || !to || isHidden(canvas, from.row)) continue;
    // Long lines are fainter, so that those of an army on the march do not bury the fight.
    const alpha = Math.min(0.16 + 26 / (Math.hypot(to.x - from.x, to.y - from.y) * canvas.zoom + 1), 0.7);
    const { colour, dash, gap } = batchStyle(batch, debugName);
    canvas.picture.lines.add(
      from.x,
      from.y,
      to.x,
      to.y,
      -1,
      faded(packColour(colour), alpha),
      dash | (gap << 8) | FADING_IN,
    );
  }
}

/** @param {Canvas} canvas @param {Readings} readings */
function drawReservations(canvas, { assignments, reservations }) {
  const own = assignments.filter(({ agent }) => !isHidden(canvas, canvas.agents.find(agent)?.row ?? -1));
  const targets = new Map(own.map((assignment) => [assignment.reservation, assignment.resolvedTarget]));
  for (const { key, claims, maxAssignees } of reservations) {
    const place = placeOf(canvas, targets.get(key)),
      filled = maxAssignees ? Math.min(claims / maxAssignees, 1) : 1;
    if (place)
      canvas.picture.marks.add(
        place.x,
        place.y,
        0,
        (place.radius ?? 0.4) * 1.7,
        MARKS.gauge,
        faded(WHITE, 0.7),
        filled * 255,
      );
  }
}

/** Where each squad is marching to, and its members' slots there. @param {Canvas} canvas @param {Readings} readings */
function drawSquads({ picture, agents, watch }, { formations, agent }) {
  for (const { squad, members } of squadsOf(watch.shown, watch.viewer !== undefined)) {
    if (!members || !squad.destination) continue;
    const colour = TEAM_COLOURS[members.team],
      { x, y } = squad.destination;
    if (!squad.arrived) picture.lines.add(members.x, members.y, x, y, -1.5, faded(colour, 0.45), 6 | (5 << 8));
    for (const slot of formations.find(({ id }) => id === squad.id)?.slots ?? []) {
      const member = agents.find(slot.agent),
        { destination, position } = slot;
      if (destination) picture.dots.add(destination.x, destination.y, 0, 0.22, 0, faded(colour, 0.3));
      if (squad.id !== agent?.squad || !member || !position) continue;
      picture.marks.add(position.x, position.y, 0, member.radius, MARKS.gauge, faded(WHITE, 0.35), 255);
      picture.lines.add(member.x, member.y, position.x, position.y, -1, faded(WHITE, 0.25));
    }
  }
}

/** @param {Canvas} canvas @param {Readings} readings */
function drawPlaces({ picture: { marks, lines }, watch }, { objectives, sessions }) {
  for (const { objective, box, circle } of goalsOf(objectives)) {
    const colour = faded(TEAM_COLOURS[objective.team ?? 0], objective.holding ? 1 : 0.7);
    if (circle) marks.add(circle.center.x, circle.center.y, 0, circle.radius, MARKS.bound, colour);
    if (!box) continue;
    const { min, max } = box;
    for (const y of [min.y, max.y]) lines.add(min.x, y, max.x, y, -1.2, colour, 8 | (6 << 8));
    for (const x of [min.x, max.x]) lines.add(x, min.y, x, max.y, -1.2, colour, 8 | (6 << 8));
  }
  for (const { x, y, team } of postsOf(sessions, watch.viewer)) {
    marks.add(x, y, 0, 1, MARKS.gauge, faded(TEAM_COLOURS[team], 0.8), 255);
    marks.add(x, y, 0, 0.25, MARKS.gem, faded(TEAM_COLOURS[team], 0.6));
  }
}

/** @param {Canvas} canvas @param {Readings} readings */
function drawSelection(canvas, { agent }) {
  const { picture, agents, zoom, watch } = canvas;
  for (const id of watch.selection) {
    const place = agents.find(id);
    if (place) picture.marks.add(place.x, place.y, 0, place.radius * 1.3 + 4 / zoom, MARKS.gauge, faded(WHITE, 1), 255);
  }
  if (!agent) return;
  const from = agents.find(agent.id),
    to = placeOf(canvas, agent.target ?? { agent: agent.engaged });
  if (from && to) picture.lines.add(from.x, from.y, to.x, to.y, -1.5, faded(WHITE, 0.9));
}

/**
 * By the name of the switch that shows them. A switch is offered while the world has something for it.
 * @type {Record<string, {title: string, draw: (canvas: Canvas, readings: Readings) => void,
 *   applies: (readings: Readings) => unknown}>}
 */
export const LAYERS = {
  lanes: { title: "Lanes", draw: drawLanes, applies: ({ lanes }) => lanes.length },
  lod: { title: "Detail", draw: drawLod, applies: ({ lod }) => lod?.levels.length },
  squads: { title: "Squads", draw: drawSquads, applies: ({ squads }) => squads.length },
  places: {
    title: "Places",
    draw: drawPlaces,
    applies: ({ objectives, sessions }) => goalsOf(objectives).length + postsOf(sessions, undefined).length,
  },
  assignments: { title: "Assignments", draw: drawAssignments, applies: ({ sessions }) => sessions.length },
  reservations: { title: "Reservations", draw: drawReservations, applies: ({ sessions }) => sessions.length },
};

/** @param {Canvas} canvas */
export function drawOverlays(canvas) {
  const { showing, shown } = canvas.watch;
  for (const [name, { draw }] of Object.entries(LAYERS)) if (showing.has(name)) draw(canvas, shown.readings);
  drawSelection(canvas, shown.readings);
}
