// The page's client of the duplex socket. It stays connected so that no utterance waits for a
// handshake, and the header shows its state.

import { Client } from "../client/index.js";
import { apiKey, urlOf } from "./api.js";
import { byId, write } from "./dom.js";
import { clearConnectionError, showError } from "./errors.js";

/** Someone is watching the page, and should soon be told of a failure that does not pass. */
const TIMING = { patienceS: 4, pingS: 2 };
const STATES = {
  open: ["open", "Connected"],
  lost: ["opening", "Reconnecting"],
  offline: ["closed", "Offline"],
  refused: ["refused", "Refused"],
};

export let client = null;
/** Fires `open` each time that the socket opens. */
export const connection = new EventTarget();

/** Makes a new client, with the current key. */
export function reconnect() {
  client?.close(new Error("The API key changed."));
  client = new Client(urlOf("/"), { apiKey: apiKey(), ...TIMING, onState: showState });
  client.stayConnected();
}

function showState(state, error) {
  const [style, text] = STATES[state];
  // Having no key yet is not the user's mistake.
  const lacksKey = error?.status === 401 && !apiKey();
  byId("link").dataset.state = style;
  write("link", lacksKey ? "Needs a key" : text);
  if (state === "refused" && !lacksKey) showError(error);
  if (state !== "open") return;
  clearConnectionError();
  connection.dispatchEvent(new Event("open"));
}
