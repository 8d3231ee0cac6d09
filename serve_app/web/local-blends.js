// Named blends that this browser stores, because the key may not save them on the server.

import { isStored, load, store } from "./storage.js";

const ITEM = "onset-blends";

const stored = () => load("localStorage", ITEM) ?? [];
const without = (id) => stored().filter((blend) => blend.id !== id);

export const areBlendsStored = () => isStored(ITEM);
export const addLocalBlend = (id, blend) => store("localStorage", ITEM, [...without(id), { id, blend }]);
export const removeLocalBlend = (id) => store("localStorage", ITEM, without(id));

/** The stored blends, in the form of the server's `voices`. A name that the server has is its own. */
export function localBlends(voices) {
  const byName = new Map(voices.map((voice) => [voice.id, voice]));
  return stored().flatMap(({ id, blend }) => {
    const first = byName.get(blend.split("(")[0]);
    if (!first || byName.has(id)) return [];
    return { ...first, id, name: id, blend, is_own: true, isLocal: true };
  });
}
