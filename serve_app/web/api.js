// Calls the server's HTTP routes, and stores the API key.

const KEY_ITEM = "onset-api-key";

/** Routes are resolved relative to this file, so that a proxy may put the server under a prefix. */
export const urlOf = (route) => new URL(`..${route}`, import.meta.url).href;

export class ServerError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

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

export const get = (route) => call(route, {});

export async function post(route, body, signal) {
  if (/[^ -~]/.test(key)) throw new ServerError("An API key has only ASCII characters.", 401);
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  return call(route, { method: "POST", headers, body: JSON.stringify(body), signal });
}

async function call(route, options) {
  const response = await fetch(urlOf(route), options).catch((error) => {
    throw options.signal?.aborted ? error : new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  // An error from a proxy is an HTML page, not JSON.
  const body = await response.json().catch(() => null);
  const message = body?.error?.message ?? `The server answered with status ${response.status}.`;
  throw new ServerError(message, response.status);
}
