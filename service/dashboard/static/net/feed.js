// Keeps one world's frames and statistics coming: from its NNG WebSocket, or else as server-sent events.
import { call, codeOf, request, sleep, token, worldPath } from "./api.js";
import { decodeFrame, frameFrom } from "./frames.js";

/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {import("./messages.js").World} World */

const RETRY_MS = 1000;
/** A firewall can leave a socket opening for minutes, so events are read in the meantime. */
const HEAD_START_MS = 2000;
/** Statistics come each second, so a connection that is quiet for this long is dead. */
const SILENCE_MS = 6000;
/** JSON costs far more than protobuf, so without a socket a large world is sampled, and sent less often. */
const SAMPLE_AGENTS = 20000,
  AGENTS_A_SECOND = 60000;
const SPACE = 32;

const utf8 = new TextDecoder();

export class Feed {
  /** @type {"connecting" | "live" | "disconnected" | "missing" | "refused" | "failed"} */
  state = "connecting";
  transport = "";
  /** The share of recent frames that were never shown. */
  dropped = 0;

  #path;
  #onWorld;
  #onState;
  #closing = new AbortController();
  #socketIsUseless = false;
  /** Only the newest frame is kept, and it is not decoded until it is wanted. @type {(() => Frame) | undefined} */
  #waiting;
  #arrived = 0;
  #lastTick = Infinity;
  #stride = Infinity;
  /** Ends the present connection. */
  #line = new AbortController();

  /** @param {string} id @param {(world: World) => void} onWorld @param {() => void} onState */
  constructor(id, onWorld, onState) {
    this.#path = worldPath(id);
    this.#onWorld = onWorld;
    this.#onState = onState;
    document.addEventListener("visibilitychange", () => document.hidden && this.#redial(), {
      signal: this.#closing.signal,
    });
    void this.#run();
  }

  close() {
    this.#closing.abort();
    this.#line.abort();
  }

  /** The newest frame, if one has come since the last call. @param {boolean} running */
  take(running) {
    const frame = this.#waiting?.();
    this.#waiting = undefined;
    if (!frame) return undefined;
    if (!frame.placed) {
      this.#socketIsUseless = true;
      this.#redial();
      return undefined;
    }
    this.#countDrops(frame.tick, running);
    return frame;
  }

  /** A lost frame shows as a longer stride. @param {number} tick @param {boolean} running */
  #countDrops(tick, running) {
    const gap = tick - this.#lastTick;
    if (running && gap > 0) {
      this.#stride = Math.min(this.#stride, gap / this.#arrived);
      this.dropped += (1 - this.#stride / gap - this.dropped) * Math.min(gap / this.#stride / 60, 0.3);
    } else {
      this.dropped = 0;
      this.#stride = Infinity;
    }
    this.#lastTick = running ? tick : Infinity;
    this.#arrived = 0;
  }

  /** @param {Feed["state"]} state */
  #enter(state, transport = "") {
    if (state === this.state && transport === this.transport) return;
    this.state = state;
    this.transport = transport;
    this.#onState();
  }

  /** @param {() => Frame} decode @param {string} transport */
  #offer(decode, transport) {
    this.#waiting = decode;
    this.#arrived++;
    this.#enter("live", transport);
  }

  #redial() {
    if (this.state === "live") this.#enter("connecting");
    this.#line.abort();
  }

  /** A hidden tab stays unconnected, so that the server encodes no frames for it. */
  async #run() {
    for (await visible(); !this.#closing.signal.aborted; await visible()) {
      const line = (this.#line = new AbortController());
      try {
        await this.#connect(line.signal);
        if (this.state === "live") this.#enter("disconnected");
      } catch (error) {
        const code = codeOf(error);
        if (!line.signal.aborted)
          this.#enter(code === 404 ? "missing" : code === 401 || code === 403 ? "refused" : "disconnected");
      }
      line.abort();
      await sleep(RETRY_MS);
    }
  }

  /** Returns when the connection ends. @param {AbortSignal} ended */
  async #connect(ended) {
    /** @type {World} */
    const world = await call("GET", this.#path, undefined, ended);
    this.#onWorld(world);
    if (world.state === "FAILED") return this.#enter("failed");

    const events = new AbortController();
    let heard = false;
    ended.addEventListener("abort", () => events.abort());
    const listening = listen(this.#socketIsUseless ? "" : (world.streams?.websocket ?? ""), ended, (message) => {
      heard = true;
      events.abort();
      this.#hear(message);
    }).catch(console.warn); // A browser may refuse the URL outright.
    await Promise.race([listening, sleep(HEAD_START_MS)]);
    try {
      await this.#readEvents(world, events);
    } catch (error) {
      if (!heard) throw error;
    }
    if (heard) await listening;
  }

  /** @param {Uint8Array} message */
  #hear(message) {
    const space = message.indexOf(SPACE);
    const topic = utf8.decode(message.subarray(0, space)),
      payload = message.subarray(space + 1);
    if (topic.startsWith("frame/")) this.#offer(() => decodeFrame(payload), "WebSocket");
    if (topic.startsWith("stats/")) this.#onWorld(JSON.parse(utf8.decode(payload)));
  }

  /** @param {World} world @param {AbortController} events */
  async #readEvents(world, events) {
    const route = `${this.#path}/frames:watch?maxAgents=${SAMPLE_AGENTS}&everyTicks=${strideFor(world)}`;
    const { body } = await request("GET", route, undefined, events.signal);
    void this.#poll(strideFor(world), events);
    for await (const line of linesOf(body)) {
      if (line.startsWith("event:")) break; // Only an error has a name.
      if (line.startsWith("data:")) this.#offer(() => frameFrom(JSON.parse(line.slice(5))), "server-sent events");
    }
  }

  /** Events bring no statistics, and a paused world's are silent, so only asking shows that the server is there.
   * @param {number} stride @param {AbortController} events
   */
  async #poll(stride, events) {
    for (await sleep(RETRY_MS); !events.signal.aborted; await sleep(RETRY_MS)) {
      const world = await call("GET", this.#path, undefined, AbortSignal.timeout(SILENCE_MS)).catch(
        (error) => void codeOf(error),
      );
      if (!world || events.signal.aborted) return events.abort();
      this.#onWorld(world);
      if (strideFor(world) > 2 * stride || 2 * strideFor(world) < stride) this.#redial();
    }
  }
}

/** The ticks between two frames that come as JSON. @param {World} world */
function strideFor({ agentCount, tickRate }) {
  return Math.ceil((Math.min(agentCount, SAMPLE_AGENTS) * tickRate) / AGENTS_A_SECOND) || 1;
}

async function visible() {
  while (document.hidden)
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/**
 * Subscribes to an NNG WebSocket, and returns when it closes, falls silent or cannot be had.
 * @param {string} url @param {AbortSignal} ended @param {(message: Uint8Array) => void} onMessage
 */
async function listen(url, ended, onMessage) {
  // A secure page may not open a plain socket, as behind a proxy that ends TLS.
  if (ended.aborted || !url.startsWith(location.protocol === "https:" ? "wss:" : "ws")) return;
  const socket = new WebSocket(token() ? `${url}?token=${encodeURIComponent(token())}` : url, "pub.sp.nanomsg.org");
  let watchdog = 0;
  socket.binaryType = "arraybuffer";
  await new Promise((resolve) => {
    ended.addEventListener("abort", resolve);
    socket.onclose = resolve;
    socket.onmessage = ({ data }) => {
      clearTimeout(watchdog);
      watchdog = window.setTimeout(resolve, SILENCE_MS);
      onMessage(new Uint8Array(data));
    };
  });
  clearTimeout(watchdog);
  socket.onmessage = null;
  socket.close();
}

/** Ends when the stream does, or breaks. @param {Response["body"]} body */
async function* linesOf(body) {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (
    let piece;
    (piece = await reader?.read().then(
      ({ value }) => value,
      () => undefined,
    )) !== undefined;
  ) {
    const lines = piece.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
}
