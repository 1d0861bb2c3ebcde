// The JavaScript decoder, against the real server's plain frames.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { deflateSync, inflateSync } from "node:zlib";

import { FrameDecoder, MusterError, rowOf } from "../../clients/js/src/index.js";
import { decode, encode } from "../../clients/js/src/protobuf.js";
import { eventually, serve } from "./server.js";

/** @import { Frame, InputInit, Muster, TypedFrame, ViewInit } from "../../clients/js/src/index.js" */

const SCENARIO = JSON.parse(readFileSync(new URL("../support/compact.json", import.meta.url), "utf8"));
const SEEDS = Number(process.env.MUSTER_COMPACT_SEEDS ?? 2);
const TABLES = /** @type {const} */ (["agents", "projectiles", "loot", "effects"]);
const world = SCENARIO.id;

class Dice {
  /** @param {number} seed */
  constructor(seed) {
    this.state = Math.imul(seed, 0x9e3779b9);
  }

  /** @param {number} bound */
  below(bound) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * bound);
  }

  /** @template T @param {T[]} choices */
  any(choices) {
    return choices[this.below(choices.length)];
  }
}

/** @param {Dice} dice @returns {ViewInit} */
function randomView(dice) {
  const every = ["default", "vz", "target", "cooldown", "health", "kills", "rotation", "scale"];
  /** @type {ViewInit[]} */
  const rows = [
    {},
    { visibleTo: 1 },
    { visibleTo: 2 },
    { maxAgents: 7 },
    { region: { circle: { center: { x: 28, y: 30 }, radius: 4 } } },
    { include: ["PROJECTILES", "LOOT"] },
    { includeVisuals: true },
  ];
  return {
    precision: dice.any([0.0625, 0.0625, 0.001, 0.3, 16]),
    columns: dice.any([[], [], ["x", "y"], ["id"], every, ["default", "squad", "attributes", "buffs.rage"]]),
    ...dice.any(rows),
  };
}

/** Spawns, deaths, orders, resets and ticks. @param {Muster} muster @param {Dice} dice */
async function disturb(muster, dice) {
  const team = 1 + dice.below(2),
    at = { x: 15 + dice.below(30), y: 30 },
    agents = { all: true, team };
  /** @type {InputInit[]} */
  const inputs = [
    { spawn: { template: dice.any(["looter", "seeker", "mortar", "archer"]), team, count: 4, at } },
    { damage: { agents, amount: 9 } },
    { order: { agents, command: "attackMove", target: { location: at } } },
    { putTemplate: { id: `kind${team}`, visual: { cullDistance: at.x } } },
  ];
  if (dice.below(40) === 0) await muster.resetWorld({ world });
  const ticks = 1 + dice.below(dice.below(12) === 0 ? 40 : 4);
  await muster.stepWorld({ world, ticks, inputs: dice.below(3) === 0 ? [dice.any(inputs)] : [] });
}

/** What docs/compact.md promises. @param {string} table @param {string} column @param {number} precision */
function toleranceOf(table, column, precision) {
  if (column.length === 1) return table === "projectiles" ? precision : precision / 2;
  if (/^v.$/.test(column)) return precision;
  return {
    yaw: Math.min(precision * 11.25, 360 / 128),
    healthFraction: 1 / 512,
    cooldown: 1 / 256,
    rotation: 1 / 2048,
  }[column];
}

/**
 * @param {string} table @param {string} name @param {number[]} real @param {ArrayLike<number>} seen
 * @param {number[]} rows The decoded row of each true one. @param {number} precision
 */
function assertColumn(table, name, real, seen, rows, precision) {
  const width = real.length / rows.length,
    tolerance = toleranceOf(table, name, precision);
  assert.equal(seen.length, real.length, `${table}.${name}`);
  for (const [at, value] of real.entries()) {
    const exact = seen instanceof Float32Array ? Math.fround(value) : value;
    const error = Math.abs(exact - seen[rows[Math.floor(at / width)] * width + (at % width)]);
    const least = name === "yaw" ? Math.min(error, 360 - error) : error;
    assert.ok(least <= (tolerance ? tolerance + 1e-4 : 0), `${table}.${name} is out by ${least} at ${precision}`);
  }
}

/** @param {Frame} truth @param {TypedFrame} frame @param {ViewInit} view @param {Record<string, number>} rowsSeen */
function assertFrame(truth, frame, { precision = 0.0625 }, rowsSeen) {
  for (const name of /** @type {const} */ (["tick", "epoch", "sequence", "agentCount", "templates", "squads"]))
    assert.deepEqual(frame[name], truth[name]);
  assert.equal(frame.visuals.length, truth.visuals.length);
  for (const table of TABLES) {
    const real = /** @type {Record<string, any>} */ (truth[table]),
      seen = /** @type {Record<string, any>} */ (frame[table]);
    const rows = real.id.map((/** @type {number} */ id) => rowOf(frame[table], id));
    rowsSeen[table] = (rowsSeen[table] ?? 0) + rows.length;
    assert.equal(seen.id.length, rows.length);
    for (const [name, column] of rows.length > 0 ? Object.entries(real) : []) {
      if (!Array.isArray(seen[name])) assertColumn(table, name, column, seen[name], rows, precision);
      else
        for (const [index, { id, values }] of column.entries()) {
          assert.equal(seen[name][index].id, id);
          assertColumn(table, `${name}.${id}`, values, seen[name][index].values, rows, precision);
        }
    }
  }
}

/** @param {Frame} truth @param {{epoch: number, tick: number} | undefined} frame */
function isOfMoment(truth, frame) {
  return frame?.epoch === truth.epoch && frame.tick === truth.tick;
}

test("the socket's frames are the true ones, to within the precision", async (context) => {
  const { muster } = await serve(context);
  /** @type {Record<string, number>} */
  const rowsSeen = {};
  for (let seed = 1; seed <= SEEDS; seed++) {
    const dice = new Dice(seed);
    await muster.createWorld({ scenario: SCENARIO });
    /** @type {ViewInit} */
    let view = {};
    /** @type {Promise<unknown> | undefined} */
    let busy;
    let count = 0;
    const connection = muster.connect({ world, reconnect: false });
    context.after(() => connection.close());
    connection.on("frame", () => (count++, busy));
    await eventually(() => count);
    for (let round = 0; round < 80; round++) {
      if (dice.below(6) === 0) {
        const before = count;
        connection.setView((view = randomView(dice)));
        await eventually(() => count > before);
      }
      // While its listener is busy, the page misses frames.
      if (dice.below(8) === 0)
        await (busy = Promise.all(Array.from({ length: 12 }, () => muster.stepWorld({ world }))));
      await disturb(muster, dice);
      const truth = await muster.getFrame({ world, view });
      await eventually(() => isOfMoment(truth, connection.frame));
      assertFrame(truth, /** @type {TypedFrame} */ (connection.frame), view, rowsSeen);
    }
    await muster.deleteWorld({ world });
    assert.equal((await connection.closed)?.status, "NOT_FOUND");
  }
  for (const table of TABLES) assert.ok(rowsSeen[table] > 50, `${table} had only ${rowsSeen[table]} rows`);
});

test("a lost frame harms nothing, and a lost key frame only those until the next", async (context) => {
  const { muster } = await serve(context);
  const dice = new Dice(SEEDS),
    decoder = new FrameDecoder();
  await muster.createWorld({ scenario: SCENARIO });
  const stream = muster.watchFrames({ world, view: { encoding: "COMPACT", precision: 0.3 } });
  let hasKey = false,
    compared = 0;
  // How many frames come, and so which are lost, depends on timing. Lost key frames can void most of 80 rounds.
  for (let round = 0; round < (compared > 20 ? 80 : 800); round++, await disturb(muster, dice)) {
    const truth = await muster.getFrame({ world });
    for (let message; !isOfMoment(truth, message);) {
      message = /** @type {Frame} */ ((await stream.next()).value);
      const lost = dice.below(4) === 0;
      if (message.compact?.base === 0) hasKey = !lost;
      if (lost) continue;
      const frame = await decoder.decode(message);
      assert.equal(frame !== undefined, hasKey);
      if (!frame || !isOfMoment(truth, frame)) continue;
      assertFrame(truth, frame, { precision: 0.3 }, {});
      compared++;
    }
  }
  await stream.return();
  assert.ok(compared > 20);
});

test("parts are joined, and damage is refused as such whatever it is", async (context) => {
  const { muster } = await serve(context);
  await muster.createWorld({ scenario: SCENARIO });
  await muster.stepWorld({ world, ticks: 45 });
  const stream = muster.watchFrames({ world, view: { encoding: "COMPACT" } });
  const key = /** @type {Required<Frame>} */ ((await stream.next()).value);
  await stream.return();
  const data = Buffer.from(key.compact.data, "base64"),
    whole = await new FrameDecoder().decode(key);
  /** @param {Uint8Array} bytes @param {object} [more] */
  const holding = (bytes, more) => encode("Frame", { ...key, ...more, compact: { ...key.compact, data: bytes } });

  const decoder = new FrameDecoder({ maxBytes: 1 << 20 });
  assert.equal(await decoder.decode(holding(data.subarray(0, 99), { partCount: 2 })), undefined);
  assert.deepEqual(
    (await decoder.decode(holding(data.subarray(99), { part: 1, partCount: 2 })))?.agents,
    whole?.agents,
  );

  const dice = new Dice(1),
    statuses = new Set();
  for (let round = 0; round < 300 * SEEDS; round++) {
    const inner = round % 2 === 0,
      bytes = inner ? inflateSync(data) : holding(data);
    bytes[dice.below(inner ? bytes.length : bytes.length - data.length)] = dice.below(256);
    await decoder.decode(inner ? holding(deflateSync(bytes)) : bytes).catch((error) => {
      assert.ok(error instanceof MusterError, error);
      statuses.add(error.status);
    });
  }
  assert.ok(statuses.has("DATA_LOSS"));
  const huge = { ...key.compact, tables: key.compact.tables.map((table) => ({ ...table, rows: 2 ** 31 })) };
  await assert.rejects(decoder.decode({ ...key, compact: huge }), /needs more than/);
});

test("protobuf keeps wide numbers and presence, and refuses a wrong field by its path", () => {
  const request = { events: { after: "18446744073709551615", visibleTo: 0, type: ["AGENT_DIED"] } };
  assert.deepEqual(decode("ConnectRequest", encode("ConnectRequest", request)).events, {
    ...request.events,
    world: "",
  });
  assert.throws(() => encode("ConnectRequest", { view: { maxAgent: 1 } }), /view.maxAgent: is not a field/);
  assert.throws(() => encode("ConnectRequest", { view: { maxAgents: -1 } }), /view.maxAgents: must be a whole/);
  assert.throws(() => encode("ConnectRequest", { view: { include: ["UNITS"] } }), /include\[0\]: must be one of/);
});
