// HTTP requests with an API key, and finding out why a socket's handshake was refused.

import { ConnectionError, ServerError } from "./errors.js";

/**
 * GETs a URL, or POSTs `body` to it as JSON. Throws `ServerError` or `ConnectionError` on failure.
 * @param {string} url
 * @param {{ apiKey?: string, body?: unknown, method?: string, signal?: AbortSignal }} [options]
 * @returns {Promise<Response>}
 */
export async function request(url, { apiKey = "", body, method, signal } = {}) {
  if (/[\0-\x08\n-\x1f\x7f]/.test(apiKey)) {
    const message = "An API key cannot have control characters.";
    throw new ServerError(message, 401, { code: "invalid_api_key" });
  }
  /** @type {Record<string, string>} */
  const headers = apiKey ? { Authorization: `Bearer ${utf8Bytes(apiKey)}` } : {};
  if (body !== undefined) headers["Content-Type"] = "application/json";
  method ??= body === undefined ? "GET" : "POST";
  const options = { method, headers, body: JSON.stringify(body), signal };
  const response = await fetch(url, options).catch((error) => {
    throw signal?.aborted ? error : unreachable();
  });
  if (response.ok) return response;
  // An error from a proxy is an HTML page, not JSON.
  const error = (await response.json().catch(() => null))?.error;
  const message = error?.message ?? `The server answered with status ${response.status}.`;
  const retryAfterS = Number(response.headers.get("Retry-After")) || null;
  throw new ServerError(message, response.status, { code: error?.code, retryAfterS });
}

/**
 * A browser hides why a handshake failed, so this learns why from an empty request. That passes
 * the same checks of origin, key and drain, and is then refused with 422 before any work.
 * @param {string} baseUrl
 * @param {{ apiKey: string, hasConnected: boolean, signal: AbortSignal }} options
 * @returns {Promise<ServerError | ConnectionError>}
 */
export async function explainRefusal(baseUrl, { apiKey, hasConnected, signal }) {
  try {
    await request(`${baseUrl}/v1/text/preview`, { apiKey, body: {}, signal });
  } catch (error) {
    if (error instanceof ServerError) {
      if (error.status !== 422) return error;
    } else if (!hasConnected && (await isBlockedByCors(baseUrl, signal))) {
      // After a connection has worked, the likelier cause is a proxy's error page, which passes.
      const message =
        "The server answers, but not to this page. " +
        `Check that ${location.origin} is in its \`origins\` setting.`;
      return new ServerError(message, 403, { code: "origin_not_allowed" });
    } else {
      return unreachable();
    }
  }
  const message = "The server answers, but its socket did not open.";
  return new ConnectionError(message, null, "socket_not_opened");
}

/**
 * A string with one character for each UTF-8 byte, which is what headers and `btoa` take.
 * @param {string} text
 */
export function utf8Bytes(text) {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

/**
 * Whether the server gives a response that this page is not allowed to read.
 * @param {string} baseUrl
 * @param {AbortSignal} signal
 */
async function isBlockedByCors(baseUrl, signal) {
  if (!globalThis.location || new URL(baseUrl).origin === location.origin) return false;
  /** @param {RequestMode} mode */
  const answers = (mode) =>
    fetch(`${baseUrl}/v1/health`, { mode, signal }).then(() => true, () => false);
  return (await answers("no-cors")) && !(await answers("cors")) && !signal.aborted;
}

const unreachable = () => new ConnectionError("The server cannot be reached.");
