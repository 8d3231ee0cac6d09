// The client. It keeps one socket open between utterances, and reconnects if that is lost.

import { Checker } from "./checker.js";
import { Connection } from "./connection.js";
import { OnsetError, ServerError } from "./errors.js";
import { TextBuffer } from "./text.js";
import { abortable, sleep } from "./waiting.js";

/** @import { SocketConstructor } from "./connection.js" */
/** @import { SpeechEvent } from "./events.js" */

/**
 * The fields of `session.config`.
 * @typedef {object} Config
 * @property {string} [voice]
 * @property {string} [language]
 * @property {number} [speed]
 * @property {string} [instructions]
 * @property {number} [sample_rate]
 * @property {string} [response_format] `pcm` by default.
 * @property {boolean} [stream_audio] True by default.
 * @property {boolean} [word_timestamps]
 * @property {"clause" | "sentence" | "none"} [split_granularity]
 * @property {number} [flush_after_ms]
 * @property {boolean} [cache]
 * @property {Record<string, unknown>} [text_options]
 * @property {unknown} [lexicon]
 */

/**
 * `lost` is an open socket that ended, `offline` one that did not open, and `refused` one that did
 * not open for a reason that a retry cannot fix, such as a wrong key.
 * @typedef {"open" | "lost" | "offline" | "refused"} ConnectionState
 */

/**
 * @typedef {object} ClientOptions
 * @property {string | null} [apiKey]
 * @property {Config} [config]
 * @property {SocketConstructor} [WebSocket] Needed where there is no global one, as in Node 20.
 * @property {number} [patienceS] Retries end this long after a failure, unless a sentence finishes.
 * @property {number} [pingS] After this much silence it pings, and after as much again reconnects.
 * @property {(state: ConnectionState, error?: Error) => void} [onState]
 */

const [FIRST_WAIT_S, LONGEST_WAIT_S] = [0.05, 2];
/** The waits of `stayConnected`, which are longer since no listener is waiting. */
const [FIRST_IDLE_WAIT_S, LONGEST_IDLE_WAIT_S] = [0.2, 10];
/** How long tokens are gathered into one message, once they come too fast to be sent singly. */
const GATHER_S = 0.01;
/** The server refuses a report beyond these. */
const [MOST_FIRST_PLAYBACK_S, MOST_UNDERRUNS] = [600, 10_000];

export class Client {
  #baseUrl;
  #options;
  /** @type {Connection | null} */
  #connection = null;
  #hasConnected = false;
  #staysConnected = false;
  #idleWaitS = FIRST_IDLE_WAIT_S;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #idleTimer;
  #closing = new AbortController();
  /**
   * One for each utterance that is speaking or waiting. Aborting it ends the utterance.
   * @type {Set<AbortController>}
   */
  #utterances = new Set();
  /** @type {Promise<unknown>} */
  #lastTurn = Promise.resolve();

  /**
   * @param {string | URL} [url] The server's address. In a page it may be relative.
   * @param {ClientOptions} [options]
   */
  constructor(url = "http://127.0.0.1:8000", options = {}) {
    const { WebSocket = globalThis.WebSocket, patienceS = 30, pingS = 3 } = options;
    if (!WebSocket) throw new TypeError("Pass a `WebSocket` option, such as the `ws` package's.");
    if (!(pingS > 0 && pingS <= 3600)) throw new RangeError("`pingS` must be in (0, 3600].");
    if (!(patienceS >= 0)) throw new RangeError("`patienceS` must be 0 or more.");
    const { protocol, host, pathname } = new URL(url, globalThis.location?.href);
    if (!/^(http|ws)s?:$/.test(protocol)) throw new TypeError("The URL must be http or https.");
    const prefix = pathname.replace(/(\/v1)?\/*$/, "");
    this.#baseUrl = `${protocol.replace("ws", "http")}//${host}${prefix}`;
    const apiKey = options.apiKey?.trim() ?? "";
    this.#options = { ...options, apiKey, WebSocket, patienceS, pingS };
  }

  /** Opens the socket now, so that `speak` need not. It tries once, and throws why it failed. */
  async connect() {
    this.#closing.signal.throwIfAborted();
    await this.#current().opened(this.#closing.signal);
  }

  /** Opens the socket, and opens it again after any loss, until it is refused or `close` is called. */
  stayConnected() {
    this.#closing.signal.throwIfAborted();
    this.#staysConnected = true;
    this.#current();
  }

  /**
   * Yields the events of one utterance. Utterances take turns, in the order in which their loops
   * begin. To interrupt one, leave its loop, or abort `signal`, whose reason the loop then throws.
   * @param {string | AsyncIterable<string>} text
   * @param {{ signal?: AbortSignal, config?: Config }} [options] `config` is laid over the client's.
   * @returns {AsyncGenerator<SpeechEvent, void, undefined>}
   */
  async *speak(text, { signal, config } = {}) {
    this.#closing.signal.throwIfAborted();
    signal?.throwIfAborted();
    const utterance = new AbortController();
    const source = new TextBuffer(text, utterance.signal);
    const interrupt = () => utterance.abort(signal?.reason);
    signal?.addEventListener("abort", interrupt);
    this.#utterances.add(utterance);
    // The turn passes on at the abort, even if this generator is never resumed.
    const turn = this.#lastTurn;
    const ended = new Promise((end) => utterance.signal.addEventListener("abort", end));
    this.#lastTurn = ended.then(() => (this.#utterances.delete(utterance), turn));
    const fields = { response_format: "pcm", stream_audio: true, ...this.#options.config, ...config };
    try {
      await abortable(turn, utterance.signal);
      yield* this.#retrying(source, fields, utterance.signal);
      if (source.failure) throw source.failure.error;
    } finally {
      signal?.removeEventListener("abort", interrupt);
      utterance.abort();
    }
  }

  /**
   * Sends an utterance's playback figures to the server's metrics. A `Player` has both fields.
   * @param {{ firstPlaybackS?: number | null, underruns?: number }} figures
   * @returns {boolean} False if the socket has gone, or each utterance on it has had its report.
   */
  report({ firstPlaybackS = null, underruns = 0 }) {
    if (!this.#connection?.reportsDue) return false;
    this.#connection.reportsDue -= 1;
    // A refusal of this message would be taken for an error of the utterance that is under way.
    const firstMs = firstPlaybackS && 1000 * clamp(firstPlaybackS, MOST_FIRST_PLAYBACK_S);
    const count = Math.round(clamp(underruns, MOST_UNDERRUNS));
    this.#connection.send("playback.report", { first_playback_ms: firstMs, underruns: count });
    return true;
  }

  /**
   * Closes the socket for good.
   * @param {Error} [reason] What each unfinished utterance throws.
   */
  close(reason = new OnsetError("The client is closed.")) {
    this.#closing.abort(reason);
    clearTimeout(this.#idleTimer);
    for (const utterance of this.#utterances) utterance.abort(reason);
    this.#connection?.close(reason);
  }

  /**
   * @param {TextBuffer} source
   * @param {Config} config
   * @param {AbortSignal} signal
   * @returns {AsyncGenerator<SpeechEvent, void, undefined>}
   */
  async *#retrying(source, config, signal) {
    let [origin, longestS, giveUpAtS] = [0, FIRST_WAIT_S, Infinity];
    for (;;) {
      const checker = new Checker(source.indexer(origin));
      try {
        for await (const event of this.#attempt(source, config, checker, signal)) {
          if (event.type === "sentenceDone") [longestS, giveUpAtS] = [FIRST_WAIT_S, Infinity];
          yield event;
        }
        return;
      } catch (error) {
        signal.throwIfAborted();
        if (checker.sentence) yield { type: "discard" };
        if (!(error instanceof OnsetError && error.isRetryable)) throw error;
        const askedS = error instanceof ServerError && error.retryAfterS;
        const [waitS, nowS] = [askedS || Math.random() * longestS, performance.now() / 1000];
        giveUpAtS = Math.min(giveUpAtS, nowS + this.#options.patienceS);
        if (nowS + waitS >= giveUpAtS) throw error;
        yield { type: "retry", error, waitS };
        await sleep(waitS, signal);
      }
      [origin, longestS] = [checker.finishedEnd, Math.min(2 * longestS, LONGEST_WAIT_S)];
    }
  }

  /**
   * @param {TextBuffer} source
   * @param {Config} config
   * @param {Checker} checker
   * @param {AbortSignal} signal
   * @returns {AsyncGenerator<SpeechEvent, void, undefined>}
   */
  async *#attempt(source, config, checker, signal) {
    signal.throwIfAborted();
    const connection = this.#current();
    await connection.opened(signal);
    signal.throwIfAborted();
    const writing = new AbortController();
    const end = () => {
      if (!writing.signal.aborted && !checker.isDone) connection.cancel();
      writing.abort();
    };
    // The server is told at once, and not when the caller next asks for an event.
    signal.addEventListener("abort", end);
    try {
      // If the server refuses this, its error comes before any audio, so there is no need to wait.
      connection.send("session.config", config);
      write(connection, source, checker.finishedEnd, writing.signal);
      while (!checker.isDone) yield* checker.read(await connection.next(signal));
    } finally {
      signal.removeEventListener("abort", end);
      end();
    }
  }

  /** The open connection, or one that is opening. */
  #current() {
    clearTimeout(this.#idleTimer);
    return (this.#connection ??= new Connection(this.#baseUrl, {
      ...this.#options,
      hasConnected: this.#hasConnected,
      onOpen: () => {
        this.#hasConnected = true;
        this.#idleWaitS = FIRST_IDLE_WAIT_S;
        this.#options.onState?.("open");
      },
      onLoss: (error, wasOpen) => this.#handleLoss(error, wasOpen),
    }));
  }

  /**
   * @param {Error} error
   * @param {boolean} wasOpen
   */
  #handleLoss(error, wasOpen) {
    this.#connection = null;
    if (this.#closing.signal.aborted) return;
    const isRefused = error instanceof ServerError && error.status < 500 && !error.isRetryable;
    if (this.#staysConnected && !isRefused) {
      // The jitter keeps the clients of a server that stopped from all returning at once.
      const waitS = this.#idleWaitS * (1 - Math.random() / 2);
      this.#idleTimer = setTimeout(() => this.#current(), waitS * 1000);
      this.#idleWaitS = Math.min(2 * this.#idleWaitS, LONGEST_IDLE_WAIT_S);
    }
    this.#options.onState?.(isRefused ? "refused" : wasOpen ? "lost" : "offline", error);
  }
}

/**
 * Sends the text from index `sent` on, as it is written, until it ends or `signal` is aborted.
 * @param {Connection} connection
 * @param {TextBuffer} source
 * @param {number} sent
 * @param {AbortSignal} signal
 */
async function write(connection, source, sent, signal) {
  let token = 0;
  try {
    while (sent < source.text.length || !source.isWhole) {
      if (sent === source.text.length) {
        await source.changed.wait(signal);
      } else {
        const gathers = connection.isOverRate;
        if (gathers) await sleep(GATHER_S, signal);
        signal.throwIfAborted();
        while (source.tokenEnds[token] <= sent) token += 1;
        const end = gathers ? source.text.length : source.tokenEnds[token];
        connection.send("input.text", { text: source.text.slice(sent, end) });
        sent = end;
      }
    }
    if (!signal.aborted) connection.send("input.done");
  } catch (error) {
    if (!signal.aborted) connection.close(/** @type {Error} */ (error));
  }
}

/**
 * @param {number} value
 * @param {number} most
 */
const clamp = (value, most) => Math.min(Math.max(value || 0, 0), most);
