// The JavaScript client's calls, its connection and its playback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import test from "node:test";
import { WebSocket } from "ws";

import { Muster, Playback, typedFrame } from "../../clients/js/src/index.js";
import { eventually, serve } from "./server.js";

const world = "w";
const scenario = { id: world, spawns: [{ template: "soldier", team: 1, count: 4, at: { x: 20, y: 20 } }] };
const MOVE = { agents: { all: true }, command: "move", target: { location: { x: 5, y: 5 } } };

/** A loopback relay that can stop passing answers down, and cut its connections.
 * @param {import("node:test").TestContext} context @param {string} url
 */
async function relayTo(context, url) {
  /** @type {import("node:net").Socket[]} */
  const open = [];
  const listener = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    near.on("error", () => {}).pipe(far);
    far.on("error", () => {}).on("data", (bytes) => relay.muted || near.write(bytes));
    open.push(near, far);
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (listener.address());
  const relay = {
    muted: false,
    muster: new Muster({ url: `http://127.0.0.1:${port}`, WebSocket }),
    cut: () => open.splice(0).forEach((socket) => socket.destroy()),
  };
  context.after(() => (relay.cut(), listener.close()));
  return relay;
}

test("each kind of route works: a body, a query, an id in the body, bytes and a stream", async (context) => {
  const { muster } = await serve(context);
  assert.ok((await muster.getServer()).version);
  const made = await muster.createWorld({ scenario: { ...scenario, seed: 2n ** 60n }, requestId: "once" });
  assert.equal(made.seed, String(2n ** 60n));
  await muster.putStateTree({ world, stateTree: { id: "tree", states: [{ name: "only" }] } });
  assert.equal((await muster.getStateTree({ world, id: "tree" })).states[0].name, "only");
  const region = { circle: { center: { x: 20, y: 20 }, radius: 9 } };
  const frame = typedFrame(await muster.getFrame({ world, view: { region, columns: ["x", "y"], maxAgents: 3 } }));
  assert.deepEqual([frame.agents.x.length, frame.agents.yaw.length], [3, 0]);

  const { hash } = await muster.getWorld({ world });
  assert.equal((await muster.importSnapshot({ id: "copy", data: await muster.exportSnapshot({ world }) })).hash, hash);
  const events = muster.watchEvents({ world, after: 0 });
  assert.equal((await events.next()).value?.events[0].type, "AGENTS_SPAWNED");
  await muster.deleteWorld({ world });
  await assert.rejects(events.next(), { status: "NOT_FOUND", code: 404 });
});

test("a refusal names its field, and nothing doubtful is sent", async (context) => {
  const { muster } = await serve(context);
  await muster.createWorld({ scenario });
  const wrong = muster.orderAgents({ world, order: { ...MOVE, command: "mvoe" } });
  await assert.rejects(wrong, { name: "MusterError", status: "INVALID_ARGUMENT", field: "command", transient: false });
  await assert.rejects(muster.deleteTemplate({ world, id: ".." }), /id: is required/);
  await assert.rejects(muster.stepWorld({ world, ticks: NaN }), /ticks: must be a finite number/);
  await assert.rejects(muster.getServer({}, { signal: AbortSignal.abort() }), { name: "AbortError" });

  assert.equal((await muster.connect({ world: "nowhere" }).closed)?.status, "NOT_FOUND");
  assert.match(String(await muster.connect({ world, view: { columns: ["helth"] } }).closed), /did you mean "health"/);
  const connection = muster.connect({ world });
  await assert.rejects(connection.order({ ...MOVE, command: "mvoe" }), /order.command/);
  await assert.rejects(connection.order({ ...MOVE, command: "mvoe" }), {
    field: "order.command",
    description: /^there is no command/,
  });
  assert.equal((await connection.submit([{ order: MOVE }]))[0].count, 4);
  connection.setView({ precision: 99 });
  assert.equal((await connection.closed)?.field, "view.precision");
  await assert.rejects(connection.order(MOVE), { field: "view.precision" });
});

test("an order whose result is lost takes effect once, and events go on with no gap", async (context) => {
  const { muster, url } = await serve(context);
  const relay = await relayTo(context, url);
  const { sequence } = await muster.createWorld({ scenario });
  const connection = relay.muster.connect({ world, events: { type: ["AGENTS_SPAWNED"] }, silenceMs: 900 });
  context.after(() => connection.close());
  /** @type {(number | undefined)[]} */
  const spawned = [];
  let batches = 0;
  connection.on("events", ({ events }) => (batches++, spawned.push(...events.map((event) => event.count))));
  await eventually(() => batches && connection.latencyMs >= 0);

  relay.muted = true;
  const result = connection.order(MOVE);
  await eventually(async () => (await muster.getWorld({ world })).sequence > sequence);
  await muster.spawnAgents({ world, spawn: { template: "archer", count: 2 } });
  await eventually(() => connection.state === "reconnecting");
  assert.match(String(connection.error), /silent/);
  connection.setView({ maxAgents: 5 });
  relay.muted = false;
  relay.cut();
  assert.equal((await result).stamp?.sequence, sequence + 1);
  await muster.spawnAgents({ world, spawn: { template: "archer", count: 3 } });
  await eventually(() => connection.frame?.agentCount === 9 && spawned.length === 2);
  assert.deepEqual([spawned, connection.frame?.agents.id.length], [[2, 3], 5]);
  assert.equal((await muster.getWorld({ world })).sequence, sequence + 3);
});

test("it comes back after a restart, and an order given meanwhile waits for that", async (context) => {
  const folder = mkdtempSync(`${tmpdir()}/muster-`);
  context.after(() => rmSync(folder, { recursive: true, force: true }));
  const store = ["--store", `${folder}/muster.db`];
  const first = await serve(context, ...store);
  await first.muster.createWorld({ scenario });
  const connection = first.muster.connect({ world, callTimeoutMs: 60000 });
  context.after(() => connection.close());
  await eventually(() => connection.frame);
  first.child.kill("SIGTERM");
  await once(first.child, "exit");
  await eventually(() => connection.state === "reconnecting");
  const result = connection.order(MOVE);
  const second = await serve(context, ...store, "--http", new URL(first.url).host);
  assert.equal((await result).count, 4);
  await second.muster.stepWorld({ world, ticks: 5 });
  await eventually(() => connection.frame?.tick === 5);
  connection.close();
  assert.deepEqual([await connection.closed, connection.state], [undefined, "closed"]);
});

/** One agent, walking a metre a tick and turning through south. @param {number} tick */
function frameAt(tick, epoch = 1, x = tick) {
  const agents = { id: [7], x: [x], y: [0], yaw: [tick % 2 === 0 ? 170 : -170] };
  return typedFrame(/** @type {any} */ ({ uid: "u", epoch, tick, tickRate: 30, agents }));
}

test("playback moves evenly though frames come unevenly, and stops at the last", () => {
  const playback = new Playback(),
    places = [];
  assert.equal(playback.sample(0), undefined);
  for (let now = 0, sent = 0; now < 6000; now += 10) {
    if (sent <= 40 && now >= sent * 100 + ((sent * 37) % 40)) playback.push(frameAt(3 * sent++), now);
    const { x, yaw } = playback.sample(now)?.agents ?? { x: [NaN], yaw: [NaN] };
    assert.ok(Math.abs(yaw[0]) >= 170);
    places.push(x[0]);
  }
  for (let at = 150; at < 390; at++) assert.ok(Math.abs(places[at + 1] - places[at] - 0.3) < 0.05, `at ${at}`);
  assert.equal(places.at(-1), 120);
});

test("playback jumps at a new epoch, and with an agent that was moved far", () => {
  const playback = new Playback();
  playback.push(frameAt(90), 0);
  playback.push(frameAt(0, 2), 100);
  assert.equal(playback.sample(100)?.tick, 0);
  playback.push(frameAt(3, 2, 500), 200);
  for (let now = 200; now < 600; now += 10) assert.ok([0, 500].includes(playback.sample(now)?.agents.x[0] ?? NaN));
});
