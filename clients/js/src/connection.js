// One world's socket, kept open: frames and events come down it, and orders go up.
import { FrameDecoder } from "./decoder.js";
import { MusterError, damaged, errorFrom } from "./errors.js";
import { decode, encode } from "./protobuf.js";

/** @import * as messages from "./generated/messages.js" */
/** @typedef {import("./frames.js").TypedFrame} TypedFrame */
/**
 * @typedef {object} ConnectOptions
 * @property {string} world The world's id.
 * @property {messages.ViewInit} [view] What frames show.
 * @property {Omit<messages.WatchEventsRequestInit, "world">} [events] Asks for events; `{}` is all of them from now on.
 * @property {boolean} [reconnect] Whether to come back after a failure that may pass. True by default.
 * @property {number} [callTimeoutMs] How long an order may wait for its result, across reconnections: 10,000.
 * @property {number} [silenceMs] How long the server may be silent before the socket counts as dead: 6,000.
 */
/** @typedef {"connecting" | "open" | "reconnecting" | "closed"} ConnectionState */
/**
 * A frame is acknowledged when its listeners have returned, and their promises have settled.
 * @typedef {object} Listeners
 * @property {(frame: TypedFrame) => unknown} frame
 * @property {(batch: messages.EventBatch) => unknown} events
 * @property {(state: ConnectionState, error?: MusterError) => unknown} state
 */
/**
 * @typedef {{bytes: Uint8Array, resolve: (result: messages.ConnectResult) => void,
 *   reject: (error: MusterError) => void, timer: ReturnType<typeof setTimeout>}} PendingCall
 */

const ROUTE = { verb: "GET", path: "/v1/worlds/{world}:connect", body: "view" };
const FIRST_RETRY_MS = 200,
  LONGEST_RETRY_MS = 3000;
const PINGS_PER_SILENCE = 3;
const MAX_MESSAGE_BYTES = 128 << 10;
const UPGRADE_REQUIRED = 426;
const NORMAL_CLOSURE = 1000;
/** The number of a call that only measures the delay. */
const PING_ID = 0;

/** @param {import("./transport.js").ClientOptions} options @returns {Promise<new (url: string) => WebSocket>} */
async function socketClass(options) {
  const inOlderNode = "ws";
  return options.WebSocket ?? globalThis.WebSocket ?? (await import(/* @vite-ignore */ inOlderNode)).WebSocket;
}

/** @param {messages.ConnectRequestInit} request */
function encodeRequest(request) {
  const bytes = encode("ConnectRequest", request);
  if (bytes.length > MAX_MESSAGE_BYTES)
    throw new MusterError("INVALID_ARGUMENT", `a message on the socket may have at most ${MAX_MESSAGE_BYTES} bytes`);
  return bytes;
}

/** A listener's mistake is shown as any uncaught one is, and does not stop the connection. @param {unknown} error */
function rethrow(error) {
  setTimeout(() => {
    throw error;
  });
}

/** Made by `Muster.connect`. */
export class Connection {
  /** @type {ConnectionState} */
  state = "connecting";
  /** Why it is reconnecting or closed, unless `close` was called. @type {MusterError | undefined} */
  error;
  /** The latest frame. @type {TypedFrame | undefined} */
  frame;
  /** The latest round trip to the server, in milliseconds; NaN until one has been measured. */
  latencyMs = NaN;
  /** Resolves when it has closed for good, with `error`. @type {Promise<MusterError | undefined>} */
  closed;

  #client;
  #options;
  /** @type {{[Name in keyof Listeners]: Set<Listeners[Name]>}} */
  #listeners = { frame: new Set(), events: new Set(), state: new Set() };
  #closing = new AbortController();
  /** The socket, while it is open. @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, PendingCall>} */
  #calls = new Map();
  #lastCall = PING_ID;
  /** Makes this connection's idempotency keys its own. */
  #keyPrefix = `${Date.now().toString(36)}${Math.random().toString(36).slice(2)}`;
  #pingedAt = NaN;
  /** The world that the events' `after` and `epoch` belong to. */
  #eventsUid = "";

  /** @param {import("./transport.js").Transport} client @param {ConnectOptions} options */
  constructor(client, options) {
    this.#client = client;
    this.#options = { reconnect: true, callTimeoutMs: 10000, silenceMs: 6000, ...options };
    encodeRequest({ view: options.view, events: options.events });
    this.closed = this.#run();
  }

  /**
   * Adds a listener, and returns a function that removes it.
   * @template {keyof Listeners} Name @param {Name} name @param {Listeners[Name]} listener
   */
  on(name, listener) {
    this.#listeners[name].add(listener);
    return () => void this.#listeners[name].delete(listener);
  }

  /** Changes what frames show. It is cheap enough to call as the camera moves. @param {messages.ViewInit} view */
  setView(view) {
    const bytes = encodeRequest({ view });
    this.#options.view = view;
    this.#socket?.send(bytes);
  }

  /**
   * Orders agents. If the socket breaks meanwhile, the order is sent again, and still takes effect only once.
   * @param {messages.OrderInit} order
   */
  async order(order) {
    return /** @type {messages.OrderAgentsResponse} */ ((await this.#call({ order })).order);
  }

  /** Makes agents, in the same way. A player needs the right `SPAWN`. @param {messages.SpawnInit} spawn */
  async spawn(spawn) {
    return /** @type {messages.SpawnAgentsResponse} */ ((await this.#call({ spawn })).spawn);
  }

  /** Changes agents. A player needs `DRIVE` or `SQUADS`. @param {messages.UpdateInit} update */
  async update(update) {
    return /** @type {messages.ChangeAgentsResponse} */ ((await this.#call({ update })).update);
  }

  /** Adds or replaces a squad. A player needs `SQUADS`. @param {messages.SquadInit} squad */
  async putSquad(squad) {
    return /** @type {messages.Squad} */ ((await this.#call({ squad })).squad);
  }

  /** Starts a plan running. A player needs `SESSIONS`. @param {messages.SessionInit} session */
  async startSession(session) {
    return /** @type {messages.Session} */ ((await this.#call({ session })).session);
  }

  /** Applies inputs. Each has a result of its own. @param {readonly messages.InputInit[]} inputs */
  async submit(inputs) {
    return (await this.#call({ inputs })).inputs?.results ?? [];
  }

  close() {
    this.#closing.abort();
  }

  /** @param {messages.ConnectCallInit} call @returns {Promise<messages.ConnectResult>} */
  #call(call) {
    if (this.#closing.signal.aborted) throw this.#whyClosed();
    const id = ++this.#lastCall;
    const bytes = encodeRequest({ call: { ...call, id, requestId: `${this.#keyPrefix}-${id}` } });
    return new Promise((resolve, reject) => {
      const late = new MusterError("DEADLINE_EXCEEDED", "no result came in time; the call may or may not have worked");
      const timer = setTimeout(() => this.#takeCall(id)?.reject(late), this.#options.callTimeoutMs);
      this.#calls.set(id, { bytes, resolve, reject, timer });
      this.#socket?.send(bytes);
    });
  }

  /** @param {number} id */
  #takeCall(id) {
    const call = this.#calls.get(id);
    clearTimeout(call?.timer);
    this.#calls.delete(id);
    return call;
  }

  #whyClosed() {
    return this.error ?? new MusterError("CANCELLED", "the connection is closed");
  }

  /** @template {keyof Listeners} Name @param {Name} name @param {Parameters<Listeners[Name]>} values */
  async #emit(name, ...values) {
    const listeners = /** @type {((...values: unknown[]) => unknown)[]} */ ([...this.#listeners[name]]);
    await Promise.all(listeners.map((listener) => (async () => listener(...values))().catch(rethrow)));
  }

  /** @param {ConnectionState} state @param {MusterError} [error] */
  #enter(state, error) {
    this.state = state;
    this.error = error;
    void this.#emit("state", state, error);
  }

  async #run() {
    const { signal } = this.#closing;
    let error;
    for (let waitMs = FIRST_RETRY_MS; !signal.aborted; waitMs = Math.min(waitMs * 2, LONGEST_RETRY_MS)) {
      const began = performance.now();
      error = await this.#connect().catch((cause) =>
        cause instanceof MusterError ? cause : new MusterError("UNAVAILABLE", String(cause), { cause }),
      );
      if (signal.aborted || !error.transient || !this.#options.reconnect) break;
      if (this.state === "open" && performance.now() - began > LONGEST_RETRY_MS) waitMs = FIRST_RETRY_MS;
      this.#enter("reconnecting", error);
      await this.#pause(waitMs * (0.5 + Math.random() / 2)); // So that a server's players do not all return at once.
    }
    this.#enter("closed", signal.aborted ? undefined : error);
    this.#closing.abort();
    for (const id of this.#calls.keys()) this.#takeCall(id)?.reject(this.#whyClosed());
    return this.error;
  }

  /** Ends early if the connection is closed. @param {number} milliseconds */
  #pause(milliseconds) {
    const { signal } = this.#closing;
    return new Promise((resolve) => {
      const timer = setTimeout(end, signal.aborted ? 0 : milliseconds);
      function end() {
        clearTimeout(timer);
        signal.removeEventListener("abort", end);
        resolve(undefined);
      }
      signal.addEventListener("abort", end);
    });
  }

  /** Returns why the socket ended, or could not be opened. */
  async #connect() {
    const { world, view } = this.#options;
    const [Socket, token] = await Promise.all([socketClass(this.#client.options), this.#client.token()]);
    const plain = this.#client.locate(ROUTE, { world, view }).url,
      url = new URL(plain);
    if (token) url.searchParams.set("token", token); // A browser can give a socket no header.
    this.#closing.signal.throwIfAborted();
    const error = await this.#serve(new Socket(url.href.replace(/^http/, "ws")), view);
    if (error) return error;

    // A browser does not say why a socket was refused. The same request without the upgrade gets the same refusal.
    const refusal = await this.#client
      .request("GET", plain, undefined, { signal: AbortSignal.timeout(this.#options.silenceMs) })
      .catch((cause) => cause);
    if (refusal instanceof MusterError && refusal.code !== UPGRADE_REQUIRED) return refusal;
    return new MusterError("UNAVAILABLE", "the socket did not open; a proxy on the way may not pass WebSockets", {
      code: refusal.code === UPGRADE_REQUIRED ? UPGRADE_REQUIRED : 0,
    });
  }

  /**
   * Resolves when the socket ends: with why, or with nothing if it never opened.
   * @param {WebSocket} socket @param {messages.ViewInit | undefined} view The one in its URL.
   * @returns {Promise<MusterError | undefined>}
   */
  #serve(socket, view) {
    const over = new AbortController(),
      decoder = new FrameDecoder();
    let opened = false,
      silentChecks = 0,
      work = Promise.resolve();
    socket.binaryType = "arraybuffer";
    return new Promise((resolve) => {
      /** @param {string} why */
      const lost = (why) => end(opened ? new MusterError("UNAVAILABLE", why) : undefined);
      /** @param {MusterError | undefined} error */
      const end = (error) => {
        if (over.signal.aborted) return;
        over.abort();
        clearInterval(watchdog);
        this.#socket = undefined;
        socket.close(NORMAL_CLOSURE);
        resolve(error);
      };
      // It counts checks, and not time, so that a page that was asleep does not blame the server.
      const watchdog = setInterval(() => {
        if (++silentChecks > PINGS_PER_SILENCE) lost("the server has fallen silent");
        else this.#ping();
      }, this.#options.silenceMs / PINGS_PER_SILENCE);

      this.#closing.signal.addEventListener("abort", () => end(this.#whyClosed()), { signal: over.signal });
      socket.onerror = () => opened || end(undefined);
      socket.onclose = ({ code, reason }) =>
        work.then(() => lost(`the socket closed with code ${code}${reason && `: ${reason}`}`));
      socket.onopen = () => {
        opened = true;
        silentChecks = 0;
        if (!over.signal.aborted) this.#begin(socket, view);
      };
      socket.onmessage = ({ data }) => {
        silentChecks = 0;
        work = work.then(() => this.#receive(socket, decoder, data)).catch(end);
      };
    });
  }

  /** @param {WebSocket} socket @param {messages.ViewInit | undefined} view */
  #begin(socket, view) {
    this.#socket = socket;
    this.#pingedAt = NaN;
    socket.send(
      encodeRequest({
        events: this.#options.events,
        view: view === this.#options.view ? undefined : this.#options.view,
      }),
    );
    for (const { bytes } of this.#calls.values()) socket.send(bytes);
    this.#ping();
    this.#enter("open");
  }

  #ping() {
    if (!this.#socket || !Number.isNaN(this.#pingedAt)) return;
    this.#pingedAt = performance.now();
    this.#socket.send(encodeRequest({ call: { id: PING_ID } }));
  }

  /** Throws to end the socket. @param {WebSocket} socket @param {FrameDecoder} decoder @param {unknown} data */
  async #receive(socket, decoder, data) {
    if (socket !== this.#socket) return;
    if (typeof data === "string") throw errorFrom(data);
    /** @type {messages.ConnectResponse} */
    const { frame, events, result } = decode("ConnectResponse", new Uint8Array(/** @type {ArrayBuffer} */ (data)));
    if (result) this.#takeResult(result);
    if (events) this.#takeEvents(events);
    if (!frame) return;
    const decoded = await decoder.decode(frame);
    if (!decoded) throw damaged("a frame's base never came");
    if (socket !== this.#socket) return;
    this.frame = decoded;
    // Results and events do not wait for a slow listener.
    void this.#emit("frame", decoded).then(() => {
      if (socket === this.#socket) socket.send(encodeRequest({ acknowledge: frame.compact?.number }));
    });
  }

  /** @param {messages.ConnectResult} result */
  #takeResult(result) {
    const { id, error, errorField: field } = result;
    if (id === PING_ID) {
      this.latencyMs = performance.now() - this.#pingedAt;
      this.#pingedAt = NaN;
    } else if (error?.status === "UNAVAILABLE") {
      void this.#pause(FIRST_RETRY_MS).then(() => {
        const call = this.#calls.get(id);
        if (call) this.#socket?.send(call.bytes);
      });
    } else if (error) {
      const description = error.message.replace(field && `${field}: `, "");
      this.#takeCall(id)?.reject(new MusterError(error.status, error.message, { field, description }));
    } else {
      this.#takeCall(id)?.resolve(result);
    }
  }

  /** @param {messages.EventBatch} batch */
  #takeEvents(batch) {
    // A new world of the same id counts its events from 1, so where this connection had got to means nothing in it.
    const replaced = this.#eventsUid !== "" && this.#eventsUid !== batch.uid;
    const resumed = this.#options.events;
    this.#eventsUid = batch.uid;
    if (replaced) {
      this.#options.events = { ...resumed, after: 0, epoch: batch.epoch };
      throw new MusterError("UNAVAILABLE", "the world has been replaced by another of the same id");
    }
    this.#options.events = { ...resumed, after: batch.lastIndex, epoch: batch.epoch };
    void this.#emit("events", batch);
  }
}
