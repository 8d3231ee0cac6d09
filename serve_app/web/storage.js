// Values that the browser stores, as JSON. If its storage is blocked or full, they last as long as
// the page.

const unstored = new Map();

/** `area` is `sessionStorage` or `localStorage`, by name, since even reading either may throw. */
export function load(area, name) {
  if (unstored.has(name)) return unstored.get(name);
  try {
    return JSON.parse(window[area].getItem(name));
  } catch {
    return null;
  }
}

export function store(area, name, value) {
  try {
    window[area].setItem(name, JSON.stringify(value));
    unstored.delete(name);
  } catch {
    unstored.set(name, value);
  }
}

/** False if the browser refused the last `store`. */
export const isStored = (name) => !unstored.has(name);
