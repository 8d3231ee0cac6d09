// The duplex socket, kept open so that no utterance waits for a handshake.

import { apiKey, post, urlOf } from "./api.js";
import { byId, showError, write } from "./dom.js";

const KEY_PROTOCOL = "openai-insecure-api-key.";
/** The characters that a WebSocket subprotocol name may contain. */
const TOKEN = /^[\w!#$%&'*+.^`|~-]*$/;
const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [200, 10_000];

let current = null;
let retry = null;
let waitMs = FIRST_WAIT_MS;

/** The open connection, or one that is opening. */
export const connection = () => current ?? reconnect();

export function reconnect() {
  clearTimeout(retry);
  const old = current;
  current = new Connection();
  old?.close(new Error("The API key changed."));
  return current;
}

function showState(state, text) {
  byId("link").dataset.state = state;
  write("link", text);
}

class Connection {
  /** The utterance in progress, which has `onMessage` and `onLoss`, or null. */
  listener = null;
  #socket = null;
  #unsent = [];
  #wasOpen = false;
  #pongsDue = 0;

  constructor() {
    const key = apiKey();
    if (!TOKEN.test(key)) {
      const message = "Stream and Live cannot send a key that has spaces or any of / = : , ; @ ?";
      queueMicrotask(() => this.#handleLoss(Object.assign(new Error(message), { status: 401 })));
      return;
    }
    // Offering "onset" lets the server choose that subprotocol instead of echoing the key.
    const protocols = key ? ["onset", KEY_PROTOCOL + key] : [];
    const url = urlOf("/v1/audio/speech/stream").replace(/^http/, "ws");
    this.#socket = Object.assign(new WebSocket(url, protocols), {
      binaryType: "arraybuffer",
      onopen: () => this.#open(),
      onmessage: ({ data }) => this.#receive(data),
      onclose: async (event) => this.#handleLoss(this.#wasOpen ? closing(event) : await refusal()),
    });
  }

  send(type, fields = {}) {
    const message = JSON.stringify({ type, ...fields });
    if (!this.#wasOpen) this.#unsent.push(message);
    else if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  /** Replies come in order, so everything before the pong belongs to the cancelled utterance. */
  cancel() {
    this.listener = null;
    this.#pongsDue += 1;
    this.send("input.cancel");
    this.send("ping");
  }

  close(error) {
    this.listener?.onLoss(error);
    if (!this.#socket) return;
    this.#socket.onclose = null;
    this.#socket.onopen = () => this.#socket.close();
    if (this.#wasOpen) this.#socket.close();
  }

  #open() {
    this.#wasOpen = true;
    waitMs = FIRST_WAIT_MS;
    showState("open", "Connected");
    for (const message of this.#unsent.splice(0)) this.#socket.send(message);
  }

  #receive(data) {
    const message = typeof data === "string" ? JSON.parse(data) : { type: "binary", data };
    if (message.type === "pong") this.#pongsDue -= 1;
    else if (!this.#pongsDue) this.listener?.onMessage(message);
  }

  #handleLoss(error) {
    this.listener?.onLoss(error);
    if (current !== this) return;
    current = null;
    if (error.status === 401 || error.status === 403) {
      // Trying again would not help. Having no key yet is not the user's mistake.
      const lacksKey = error.status === 401 && !apiKey();
      showState("refused", lacksKey ? "Needs a key" : "Refused");
      if (!lacksKey) showError(error);
      return;
    }
    showState(this.#wasOpen ? "opening" : "closed", this.#wasOpen ? "Connecting" : "Offline");
    retry = setTimeout(reconnect, waitMs);
    waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS);
  }
}

const closing = ({ code, reason }) => new Error(reason || `The connection closed (${code}).`);

/** A browser hides why a handshake failed, so this learns why from an empty HTTP request. */
async function refusal() {
  const error = await post("/v1/text/preview", {}).catch((thrown) => thrown);
  const saysWhy = error instanceof Error && error.status !== 422;
  return saysWhy ? error : new Error("The server answers, but its socket did not open.");
}
