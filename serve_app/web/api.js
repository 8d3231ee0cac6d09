// Calls the server's HTTP routes, and stores the API key.

import { request } from "../client/index.js";

const KEY_ITEM = "onset-api-key";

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

export const get = (route) => request(urlOf(route));

export const post = (route, body, signal) => request(urlOf(route), { apiKey: key, body, signal });
