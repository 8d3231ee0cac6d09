// Speaks the Live tab's text as it is typed. Whatever is not heard returns to the box.

import { byId, write } from "./dom.js";
import { speechFields, supports } from "./options.js";
import { beginPlayback } from "./playback-panel.js";
import { Utterance } from "./utterance.js";

const FINISHED_WORDS = /^.*[\s，。！？；、]/su;

const box = byId("live-typed");
/** The playbacks that have not ended, in the order in which they speak. */
const playbacks = [];
/** The utterance that is being typed, and its playback, whose text is the start of the box's. */
let open = null;
let lastValue = box.value;
/** After a failure or an interruption, typing sends nothing until Enter or an empty box. */
let isHeld = false;

export function finishTyping(event) {
  hold(false);
  sendUpTo(box.value, event);
  open?.utterance.finish();
  open = null;
  setValue("");
}

function sendUpTo(written, event) {
  if (!written.trim()) return;
  if (!open) {
    const playback = beginPlayback("", event, { typed: true, after: playbacks.at(-1) });
    const options = { timed: supports("timings"), typed: true };
    open = { playback, utterance: new Utterance(playback, speechFields(), options) };
    playbacks.push(playback);
    playback.signal.addEventListener("abort", () => onEnd(playback));
  }
  const unsent = written.slice(open.playback.text.length);
  if (unsent) open.utterance.write(unsent);
}

function onEnd(playback) {
  const index = playbacks.indexOf(playback);
  if (index < 0) return;
  if (playback.state === "done") return void playbacks.splice(index, 1);

  // Those that were waiting for it end too, or the text would be heard out of order.
  const ended = playbacks.splice(index);
  for (const each of ended) each.stop();
  const finished = ended.filter((each) => each !== open?.playback);
  const unheard = finished.map(({ text, heardEnd }) => text.slice(heardEnd).trim()).filter(Boolean);
  const rest = box.value.slice(open?.playback.heardEnd ?? 0).trimStart();
  open = null;
  setValue([...unheard, rest].join("\n"));
  hold(box.value !== "");
}

function hold(value) {
  isHeld = value;
  write("live-note", isHeld ? "This text was not heard. Press Enter to speak it, or delete it." : "");
}

function setValue(value) {
  box.value = lastValue = value;
}

function onTyping(event) {
  if (event.isComposing) return;
  if (open && !box.value.startsWith(open.playback.text)) {
    write("live-note", "Words that have been sent cannot be changed. Press Escape to take back those not yet heard.");
    return setValue(lastValue);
  }
  lastValue = box.value;
  hold(isHeld && box.value !== "");
  if (!isHeld) sendUpTo(box.value.match(FINISHED_WORDS)?.[0] ?? "", event);
}

box.addEventListener("input", onTyping);
box.addEventListener("compositionend", onTyping);
box.onkeydown = (event) => {
  const isModified = event.shiftKey || event.ctrlKey || event.metaKey;
  if (event.key !== "Enter" || isModified || event.isComposing) return;
  event.preventDefault();
  finishTyping(event);
};
