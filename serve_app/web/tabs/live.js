// The Live tab: text that is spoken while a person, or a simulated LLM, is still writing it.

import { speechFields, supports } from "../options.js";
import { beginPlayback } from "../playback-panel.js";
import { byId } from "../dom.js";
import { pythonOverSocket } from "../snippets.js";
import { finishTyping } from "../typing.js";
import { Utterance } from "../utterance.js";

/** A word with the space before it, as an LLM sends them, or two characters of an unspaced script. */
const TOKENS = /\s*(?:[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]{1,2}|[^\s\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+)/gu;

const isTyping = () => byId("live-type").checked;

export const labels = () => [isTyping() ? "Finish" : "Speak", "Interrupt"];
export const text = () => byId(isTyping() ? "live-typed" : "live-text").value;
export const snippets = () => ({ python: pythonOverSocket(text(), speechFields()) });
export const run = (event) => (isTyping() ? finishTyping(event) : simulate(event));

function simulate(event) {
  const playback = beginPlayback("", event);
  const utterance = new Utterance(playback, speechFields(), { timed: supports("timings") });
  const tokens = text().match(TOKENS);
  const rate = Math.min(Math.max(byId("live-rate").valueAsNumber || 1, 1), 200);
  byId("live-rate").value = rate;
  let sent = 0;

  (function writeWhatIsDue() {
    if (playback.signal.aborted) return;
    // Count by elapsed time, since timers run late, and only once a second in a hidden tab.
    const due = 1 + Math.floor(((performance.now() - event.timeStamp) / 1000) * rate);
    for (; sent < Math.min(due, tokens.length); sent++) utterance.write(tokens[sent]);
    if (sent < tokens.length) setTimeout(writeWhatIsDue, 1000 / rate);
    else utterance.finish();
  })();
}

function showSource() {
  byId("live-typed").hidden = byId("live-note").hidden = !isTyping();
  byId("live-text").hidden = byId("live-pace").hidden = isTyping();
}

byId("live-type").onchange = byId("live-simulate").onchange = showSource;
showSource();
