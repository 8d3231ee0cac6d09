// One WebSocket, from its handshake to its loss: the key, pings, and a queue of its messages.

import { ConnectionError, ProtocolError } from "./errors.js";
import { explainRefusal, utf8Bytes } from "./http.js";
import { Condition } from "./waiting.js";

/** @import { Message } from "./checker.js" */

/**
 * The part of a WebSocket that the client uses. Browsers and the `ws` package both have it.
 * @typedef {object} Socket
 * @property {string} binaryType
 * @property {(type: "open" | "message" | "error" | "close", listener: (event: any) => void) => void} addEventListener
 * @property {(data: string) => void} send
 * @property {(code?: number) => void} close
 * @property {() => void} [terminate]
 */

/** @typedef {new (url: string, protocols: string[]) => Socket} SocketConstructor */

/**
 * @typedef {object} ConnectionOptions
 * @property {string} apiKey
 * @property {SocketConstructor} WebSocket
 * @property {number} pingS
 * @property {boolean} hasConnected Whether an earlier connection to this server opened.
 * @property {() => void} onOpen
 * @property {(error: Error, wasOpen: boolean) => void} onLoss
 */

/** Silence is counted in timer ticks, so that a blocked event loop is not taken for a dead server. */
const TICKS_PER_PING = 3;
/** Well within the server's 500 messages a second, and its burst of 5,000. */
const MESSAGES_A_SECOND = 200;
const MESSAGE_BURST = 1000;
const CLOSE_MS = 1000;

export class Connection {
  /** The server takes one playback report for each utterance that it has begun on this socket. */
  reportsDue = 0;
  #socket;
  #options;
  #isOpen = false;
  /** Aborted with the cause when the connection ends. */
  #ending = new AbortController();
  /** @type {Message[]} */
  #inbox = [];
  #changed = new Condition();
  #timer;
  #silentTicks = 0;
  #pings = 0;
  #pongs = 0;
  /** Messages are dropped until this many pongs have come. */
  #staleUntilPong = 0;
  #lastUtterance = -1;
  #allowance = MESSAGE_BURST;
  #countedAtMs = performance.now();

  /**
   * @param {string} baseUrl
   * @param {ConnectionOptions} options
   */
  constructor(baseUrl, options) {
    this.#options = options;
    const url = `${baseUrl.replace(/^http/, "ws")}/v1/audio/speech/stream`;
    const socket = (this.#socket = new options.WebSocket(url, protocolsFor(options.apiKey)));
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => this.#open());
    socket.addEventListener("message", ({ data }) => this.#receive(data));
    // `close` always follows, but `ws` throws an error that has no listener.
    socket.addEventListener("error", () => {});
    socket.addEventListener("close", async ({ code, reason }) => {
      const { signal } = this.#ending;
      if (signal.aborted) return;
      this.#silentTicks = 0;
      if (!this.#isOpen) this.close(await explainRefusal(baseUrl, { ...options, signal }));
      else this.close(new ConnectionError(reason || `The connection closed (${code}).`, code));
    });
    this.#timer = setInterval(() => this.#tick(), (options.pingS * 1000) / TICKS_PER_PING);
  }

  /** Whether so many messages have been sent of late that the next should wait. */
  get isOverRate() {
    return this.#allowance < 1;
  }

  /**
   * Resolves once the socket is open, or throws why it did not open.
   * @param {AbortSignal} signal
   */
  async opened(signal) {
    while (!this.#isOpen) {
      this.#ending.signal.throwIfAborted();
      await this.#changed.wait(signal);
    }
  }

  /**
   * The next message. Those that came before a loss are given first, and then its cause is thrown.
   * @param {AbortSignal} signal
   * @returns {Promise<Message>}
   */
  async next(signal) {
    for (;;) {
      signal.throwIfAborted();
      const message = this.#inbox.shift();
      if (message) return message;
      this.#ending.signal.throwIfAborted();
      await this.#changed.wait(signal);
    }
  }

  /**
   * Does nothing after a loss, which `next` reports.
   * @param {string} type
   * @param {object} [fields]
   */
  send(type, fields = {}) {
    if (!this.#isOpen || this.#ending.signal.aborted) return;
    const nowMs = performance.now();
    const earned = ((nowMs - this.#countedAtMs) / 1000) * MESSAGES_A_SECOND;
    this.#allowance = Math.min(this.#allowance + earned, MESSAGE_BURST) - 1;
    this.#countedAtMs = nowMs;
    this.#socket.send(JSON.stringify({ ...fields, type }));
  }

  /** Replies come in order, so everything before the pong belongs to the cancelled utterance. */
  cancel() {
    this.#inbox = [];
    this.send("input.cancel");
    this.#ping();
    this.#staleUntilPong = this.#pings;
  }

  /** @param {Error} cause */
  close(cause) {
    if (this.#ending.signal.aborted) return;
    this.#ending.abort(cause);
    clearInterval(this.#timer);
    this.#socket.close(1000);
    // `ws` would keep the process alive for 30 s, waiting for a dead server to answer the close.
    /** @type {any} */
    const timer = setTimeout(() => this.#socket.terminate?.(), CLOSE_MS);
    timer.unref?.();
    this.#changed.notify();
    this.#options.onLoss(cause, this.#isOpen);
  }

  #open() {
    this.#isOpen = true;
    this.#silentTicks = 0;
    this.#changed.notify();
    this.#options.onOpen();
  }

  /** @param {string | ArrayBuffer} data */
  #receive(data) {
    if (this.#ending.signal.aborted) return;
    this.#silentTicks = 0;
    const message = parse(data);
    if (typeof message?.type !== "string") {
      this.close(new ProtocolError("The server sent a malformed message."));
      return;
    }
    if (message.utterance_index > this.#lastUtterance) {
      this.#lastUtterance = message.utterance_index;
      this.reportsDue += 1;
    }
    if (message.type === "pong") {
      this.#pongs += 1;
    } else if (this.#pongs >= this.#staleUntilPong) {
      this.#inbox.push(message);
      this.#changed.notify();
    }
  }

  /** A browser cannot send ping frames, so this uses the protocol's own `ping` message. */
  #ping() {
    this.#pings += 1;
    this.send("ping");
  }

  #tick() {
    this.#silentTicks += 1;
    if (this.#silentTicks === TICKS_PER_PING && this.#isOpen) this.#ping();
    if (this.#silentTicks < 2 * TICKS_PER_PING) return;
    this.close(new ConnectionError(`The server did not answer for ${2 * this.#options.pingS} s.`));
  }
}

/**
 * A browser cannot set a socket's headers, so the key goes in a subprotocol, in base64url because
 * few characters are allowed there. The server accepts "onset", and so does not echo the key.
 * @param {string} apiKey
 */
function protocolsFor(apiKey) {
  const encoded = btoa(utf8Bytes(apiKey)).replaceAll("+", "-").replaceAll("/", "_");
  return apiKey ? ["onset", `onset-api-key.${encoded.replaceAll("=", "")}`] : [];
}

/**
 * @param {string | ArrayBuffer} data
 * @returns {Message | null}
 */
function parse(data) {
  if (typeof data !== "string") return { type: "binary", data: new Uint8Array(data) };
  try {
    return JSON.parse(data);
  } catch {
    return null;
  }
}
