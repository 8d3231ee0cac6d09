// Says what went wrong and what to do about it, and removes the message once it no longer holds.

import { ConnectionError, ProtocolError } from "../client/index.js";
import { apiKey } from "./api.js";
import { byId, write } from "./dom.js";

/** A mistake in what was entered, which the page itself noticed. */
export class InputError extends Error {}

const MESSAGE_TOO_BIG = 1009;
const NO_ANSWER =
  "The server is not answering. It may have stopped, or the network may be down. " +
  "Try again once the top of this page says Connected.";
/** By the error's code. The server's own message is for programmers and operators. */
const ADVICE = {
  invalid_api_key: () =>
    apiKey()
      ? "The API key is not valid. Correct it at the top of this page."
      : "This server needs an API key. Enter one at the top of this page.",
  overloaded: (error) => `The server is busy with other speech. Try again ${when(error)}.`,
  rate_limit_exceeded: (error) => `${error.message} Try again ${when(error)}.`,
  unavailable: (error) => `The server is starting, restarting or too busy. Try again ${when(error)}.`,
  timeout: () => "The server took too long to make the speech. It may be busy, so try again later.",
  socket_not_opened: () =>
    "The server answers, but its WebSocket does not open. If that lasts, a proxy is probably " +
    "blocking it. Single and Batch work without it.",
};

const when = ({ retryAfterS }) => (retryAfterS > 2 ? `in ${retryAfterS} seconds` : "in a moment");
/** A proxy gives these statuses, with no code, when the server behind it has gone. */
const isFromProxy = (error) => !error.code && [502, 503, 504].includes(error.status);

export function explain(error) {
  if (Object.hasOwn(ADVICE, error.code)) return ADVICE[error.code](error);
  if (error.closeCode === MESSAGE_TOO_BIG) return "The text is too long for this server. Shorten it.";
  if (error instanceof ConnectionError || isFromProxy(error)) return NO_ANSWER;
  if (error instanceof ProtocolError) return "The speech was damaged on its way here. Try again.";
  return error.message;
}

let shown = null;

export function showError(error) {
  shown = error;
  write("error", error ? explain(error) : "");
  if (error) byId("error").scrollIntoView({ block: "nearest" });
}

/** To be called when the server can be reached again. */
export function clearConnectionError() {
  if (shown instanceof ConnectionError || [401, 502, 503].includes(shown?.status)) showError(null);
}

/** To be called when the text or an option has changed. */
export function clearInputError() {
  if (shown instanceof InputError || [404, 413, 422].includes(shown?.status)) showError(null);
}
