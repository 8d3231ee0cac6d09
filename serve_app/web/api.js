// Calls the server's HTTP routes, and stores the API key.

import { ConnectionError, OnsetError, request } from "../client/index.js";

const KEY_ITEM = "onset-api-key";
const [PROBE_EVERY_MS, PROBE_TIMEOUT_MS] = [2000, 6000];

/** Routes are resolved relative to this file, so that a proxy may put the server under a prefix. */
export const urlOf = (route) => new URL(`..${route}`, import.meta.url).href;

let key = "";
try {
  key = sessionStorage.getItem(KEY_ITEM) ?? "";
} catch {
  // Storage is blocked, so a key lasts as long as the page.
}

export const apiKey = () => key;

export function setApiKey(value) {
  key = value;
  try {
    sessionStorage.setItem(KEY_ITEM, key);
  } catch {
    // Storage is blocked, so the key stays only in memory.
  }
}

/**
 * Returns what `read` makes of a route's response. A long text may rightly take minutes, so there
 * is no time limit. Instead the call fails once the server stops answering its health route.
 */
export async function call(route, { body, method, signal, read = (response) => response.json() } = {}) {
  const calling = new AbortController();
  const abort = () => calling.abort();
  signal?.addEventListener("abort", abort);
  const timer = setInterval(async () => (await isFrozen()) && abort(), PROBE_EVERY_MS);
  try {
    return await read(await request(urlOf(route), { apiKey: key, body, method, signal: calling.signal }));
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof OnsetError ? error : new ConnectionError("The response did not arrive.");
  } finally {
    clearInterval(timer);
    signal?.removeEventListener("abort", abort);
  }
}

/** A refusal does not count, since a server that is shutting down still finishes its responses. */
function isFrozen() {
  const options = { cache: "no-store", signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) };
  return fetch(urlOf("/health/live"), options).then(() => false, () => options.signal.aborted);
}
