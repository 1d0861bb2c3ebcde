// Keeps one world's frames and statistics coming: from its NNG WebSocket, or else as server-sent events.
import { call, codeOf, request, sleep, token, worldPath } from "./api.js";
import { decodeFrame, frameFrom } from "./frames.js";

/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {import("./messages.js").World} World */

const RETRY_MS = 1000;
/** Statistics come each second, so a socket that is quiet for this long is dead. */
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
  #hangUp = () => {};

  /** @param {string} id @param {(world: World) => void} onWorld @param {() => void} onState */
  constructor(id, onWorld, onState) {
    this.#path = worldPath(id);
    this.#onWorld = onWorld;
    this.#onState = onState;
    void this.#run();
  }

  close() {
    this.#closing.abort();
    this.#hangUp();
  }

  /** The newest frame, if one has come since the last call. @param {boolean} running */
  take(running) {
    const frame = this.#waiting?.();
    this.#waiting = undefined;
    if (!frame) return undefined;
    if (!frame.placed) {
      this.#socketIsUseless = true;
      this.#hangUp();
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

  async #run() {
    while (!this.#closing.signal.aborted) {
      try {
        await this.#connect();
        if (this.state === "live") this.#enter("disconnected");
      } catch (error) {
        const code = codeOf(error);
        this.#enter(code === 404 ? "missing" : code === 401 || code === 403 ? "refused" : "disconnected");
      }
      await sleep(RETRY_MS);
    }
  }

  /** Returns when the connection ends. */
  async #connect() {
    /** @type {World} */
    const world = await call("GET", this.#path);
    const url = world.streams?.websocket;
    if (this.#closing.signal.aborted) return;
    this.#onWorld(world);
    if (world.state === "FAILED") return this.#enter("failed");
    const heard = url && !this.#socketIsUseless && (await this.#listen(url));
    if (!heard || this.#socketIsUseless) await this.#readEvents(world);
  }

  /** @param {string} url @returns {Promise<boolean>} Whether anything came before the socket closed. */
  #listen(url) {
    // A secure page may not open a plain socket, as behind a proxy that ends TLS.
    if (location.protocol === "https:" && !url.startsWith("wss:")) return Promise.resolve(false);
    const socket = new WebSocket(token() ? `${url}?token=${token()}` : url, "pub.sp.nanomsg.org");
    socket.binaryType = "arraybuffer";
    return new Promise((resolve) => {
      let heard = false;
      const hangUp = () => {
        clearTimeout(watchdog);
        socket.onmessage = socket.onclose = null;
        socket.close();
        resolve(heard);
      };
      let watchdog = setTimeout(hangUp, SILENCE_MS);
      socket.onclose = this.#hangUp = hangUp;
      socket.onmessage = (message) => {
        heard = true;
        clearTimeout(watchdog);
        watchdog = setTimeout(hangUp, SILENCE_MS);
        this.#hear(new Uint8Array(message.data));
      };
    });
  }

  /** @param {Uint8Array} message */
  #hear(message) {
    const space = message.indexOf(SPACE);
    const topic = utf8.decode(message.subarray(0, space)),
      payload = message.subarray(space + 1);
    if (topic.startsWith("frame/")) this.#offer(() => decodeFrame(payload), "WebSocket");
    if (topic.startsWith("stats/")) this.#onWorld(JSON.parse(utf8.decode(payload)));
  }

  /** @param {World} world */
  async #readEvents(world) {
    const everyTicks = Math.ceil((Math.min(world.agentCount, SAMPLE_AGENTS) * world.tickRate) / AGENTS_A_SECOND) || 1;
    const route = `${this.#path}/frames:watch?maxAgents=${SAMPLE_AGENTS}&everyTicks=${everyTicks}`;
    const { body } = await request("GET", route, undefined, this.#closing.signal);
    const poller = setInterval(() => call("GET", this.#path).then(this.#onWorld, codeOf), RETRY_MS);
    try {
      for await (const line of linesOf(body)) {
        if (line.startsWith("event:")) break; // Only an error has a name.
        if (line.startsWith("data:")) this.#offer(() => frameFrom(JSON.parse(line.slice(5))), "server-sent events");
      }
    } finally {
      clearInterval(poller);
    }
  }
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
