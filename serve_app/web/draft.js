// Keeps the texts and the options through a reload, or a visit to another page.

import { load, store } from "./storage.js";

const ITEM = "onset-draft";
const draft = load("sessionStorage", ITEM) ?? {};
const readers = [];

/** Returns what `read` gave when the page was last left, if it has been. */
export function keep(name, read) {
  readers.push([name, read]);
  return draft[name];
}

function save() {
  store("sessionStorage", ITEM, Object.fromEntries(readers.map(([name, read]) => [name, read()])));
}

// A browser would restore the controls itself, but with no event, so their labels would be wrong.
for (const control of document.querySelectorAll("input, select, textarea")) control.autocomplete = "off";
for (const control of document.querySelectorAll("[data-draft]")) {
  const field = ["checkbox", "radio"].includes(control.type) ? "checked" : "value";
  control[field] = keep(control.id, () => control[field]) ?? control[field];
}
addEventListener("pagehide", save);
// A phone may discard a hidden page with no further event.
document.addEventListener("visibilitychange", save);
