// The Live tab: text that is spoken while a person, or a simulated LLM, is still writing it.

import { speechFields, supports } from "../options.js";
import { beginPlayback } from "../playback-panel.js";
import { byId } from "../dom.js";
import { pythonOverSocket } from "../snippets.js";
import { Utterance } from "../utterance.js";

/** A word with the space before it, as an LLM sends them, or two characters of an unspaced script. */
const TOKENS = /\s*(?:[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]{1,2}|[^\s\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+)/gu;
const FINISHED_WORDS = /^.*[\s，。！？；、]/su;

const box = byId("live-typed");
const isTyping = () => byId("live-type").checked;
/** The utterance that is being typed, and the part of the box's text that has been sent. */
let typed = null;

export const labels = () => [isTyping() ? "Finish" : "Speak", "Interrupt"];
export const text = () => (isTyping() ? box.value : byId("live-text").value);
export const snippets = () => ({ python: pythonOverSocket(text(), speechFields()) });
export const run = (event) => (isTyping() ? finishTyping(event) : simulate(event));

function simulate(event) {
  const playback = beginPlayback("", event);
  const utterance = new Utterance(playback, speechFields(), { timed: supports("timings") });
  const tokens = text().match(TOKENS);
  const rate = Math.min(Math.max(byId("live-rate").valueAsNumber || 1, 1), 200);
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

function sendUpTo(written, event) {
  if (!written.trim()) return;
  if (!typed) {
    const playback = beginPlayback("", event, { typed: true });
    const options = { timed: supports("timings"), typed: true };
    const own = (typed = { utterance: new Utterance(playback, speechFields(), options), sent: "" });
    playback.signal.addEventListener("abort", () => typed === own && forgetTyping());
  }
  if (written.length <= typed.sent.length) return;
  typed.utterance.write(written.slice(typed.sent.length));
  typed.sent = written;
}

function finishTyping(event) {
  sendUpTo(box.value, event);
  typed?.utterance.finish();
  forgetTyping();
}

function forgetTyping() {
  box.value = box.value.slice(typed?.sent.length ?? 0);
  typed = null;
}

function onTyping(event) {
  if (event.isComposing) return;
  // What has been sent cannot be taken back.
  if (typed && !box.value.startsWith(typed.sent)) box.value = typed.sent;
  sendUpTo(box.value.match(FINISHED_WORDS)?.[0] ?? "", event);
}

function showSource() {
  box.hidden = !isTyping();
  byId("live-text").hidden = byId("live-pace").hidden = isTyping();
}

box.addEventListener("input", onTyping);
box.addEventListener("compositionend", onTyping);
box.onkeydown = (event) => {
  const isModified = event.shiftKey || event.ctrlKey || event.metaKey;
  if (event.key !== "Enter" || isModified || event.isComposing) return;
  event.preventDefault();
  finishTyping(event);
};
byId("live-type").onchange = byId("live-simulate").onchange = showSource;
showSource();
