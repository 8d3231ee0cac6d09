import { ConnectionError, ServerError } from "./errors.js";
/**
 * GETs a URL, or POSTs `body` to it as JSON. Throws `ServerError` or `ConnectionError` on failure.
 * @param {string} url
 * @param {{ apiKey?: string, body?: unknown, method?: string, signal?: AbortSignal }} [options]
 * @returns {Promise<Response>}
 */
export declare function request(url: string, { apiKey, body, method, signal }?: {
    apiKey?: string;
    body?: unknown;
    method?: string;
    signal?: AbortSignal;
}): Promise<Response>;
/**
 * A browser hides why a handshake failed, so this learns why from an empty request. That passes
 * the same checks of origin, key and drain, and is then refused with 422 before any work.
 * @param {string} baseUrl
 * @param {{ apiKey: string, hasConnected: boolean, signal: AbortSignal }} options
 * @returns {Promise<ServerError | ConnectionError>}
 */
export declare function explainRefusal(baseUrl: string, { apiKey, hasConnected, signal }: {
    apiKey: string;
    hasConnected: boolean;
    signal: AbortSignal;
}): Promise<ServerError | ConnectionError>;
/**
 * A string with one character for each UTF-8 byte, which is what headers and `btoa` take.
 * @param {string} text
 */
export declare function utf8Bytes(text: string): string;
