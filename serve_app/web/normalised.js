// The normalised text: what the server would say for what is written.

import { post } from "./api.js";
import { speechFields } from "./options.js";
import { byId, make } from "./dom.js";

const PAUSE_MS = 300;

/** Returns a function to call when the text or the voice has changed. */
export function watchNormalised(textOf) {
  const [toggle, list] = [byId("reading-toggle"), byId("reading")];
  let timer, asking;

  async function refresh() {
    asking?.abort();
    // A preview costs the server some work, so request one only while it is visible.
    if (list.hidden) return;
    const input = textOf();
    if (!input.trim()) return list.replaceChildren();
    const { signal } = (asking = new AbortController());
    try {
      const response = await post("/v1/text/preview", { input, ...speechFields() }, signal);
      list.replaceChildren(...(await response.json()).segments.map(rowFor));
    } catch (error) {
      if (!signal.aborted) list.replaceChildren(make("li", { className: "failure" }, error.message));
    }
  }

  toggle.onclick = () => {
    list.hidden = !list.hidden;
    toggle.setAttribute("aria-expanded", !list.hidden);
    refresh();
  };
  return () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, PAUSE_MS);
  };
}

function rowFor({ spoken, language, phonemes }) {
  const sounds = make("p", { className: "hint" }, [language, phonemes].filter(Boolean).join(" · "));
  return make("li", {}, make("p", { dir: "auto" }, spoken), sounds);
}
