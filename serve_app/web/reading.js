// What the server would say for the text, with each word's phonemes. A word opens its correction.

import { call } from "./api.js";
import { editCorrection } from "./corrections.js";
import { byId, make, write } from "./dom.js";
import { explain } from "./errors.js";
import { baseOf, languageName } from "./languages.js";
import { correctionOf, corrections } from "./lexicon.js";
import { speechFields } from "./options.js";
import { rove } from "./roving.js";

const PAUSE_MS = 300;
/** The server's limit for a preview, which it counts in code points, as this pattern does. */
const FIRST_PART = /^.{0,10000}/su;
/** Up to the last sentence end or, failing that, the last space, if one is near the end. */
const CUTS = [/^.*[.!?。！？\n](?=.{0,500}$)/s, /^.*\s(?=.{0,500}$)/s];

const [toggle, section, list] = ["reading-toggle", "pronunciation", "reading"].map(byId);
const refreshTabStop = rove(list, ".word");

/** Returns a function to call when the text or the options have changed. */
export function watchReading(textOf) {
  let timer, asking;
  /** The request whose answer is shown or awaited. */
  let asked = null;

  async function refresh() {
    // A preview costs the server some work, so request one only while it is visible.
    if (section.hidden) return;
    const text = textOf();
    const body = { input: firstPart(text), ...speechFields() };
    const wanted = JSON.stringify([body, body.input === text]);
    if (wanted === asked) return;
    asked = wanted;
    asking?.abort();
    if (!body.input.trim()) return show([], "There is no text.");
    const { signal } = (asking = new AbortController());
    write("reading-note", "Reading the text…");
    try {
      const { segments } = await call("/v1/text/preview", { body, signal });
      const length = [...body.input].length.toLocaleString("en");
      const notes = [
        body.input !== text && `These are the first ${length} characters.`,
        segments.some((segment) => segment.words.length) && "Choose a word to correct how it is said.",
      ];
      show(segments, notes.filter(Boolean).join(" "));
    } catch (error) {
      if (signal.aborted) return;
      asked = null;
      show([], "");
      list.append(make("li", { className: "failure" }, explain(error)));
    }
  }

  toggle.onclick = () => {
    section.hidden = !section.hidden;
    toggle.setAttribute("aria-expanded", !section.hidden);
    refresh();
  };
  return () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, PAUSE_MS);
  };
}

function firstPart(text) {
  const [part] = text.match(FIRST_PART);
  if (part === text) return text;
  return CUTS.map((cut) => part.match(cut)?.[0]).find(Boolean) ?? part;
}

function show(segments, note) {
  const hadFocus = list.contains(document.activeElement);
  const start = tabStop()?.dataset.start;
  const entries = corrections();
  list.replaceChildren(...segments.map((segment) => rowFor(segment, entries)));
  refreshTabStop(list.querySelector(`[data-start="${start}"]`));
  if (hadFocus) returnFocus();
  write("reading-note", note);
}

const tabStop = () => list.querySelector("[tabindex='0']");
const returnFocus = () => (tabStop() ?? toggle).focus();

function rowFor({ spoken, language, words, skipped }, entries) {
  const name = make("span", { className: "hint" }, languageName(language));
  const row = make("li", {}, make("p", { dir: "auto" }, spoken, " ", name));
  const buttons = words.map((word) => buttonFor(word, baseOf(language), entries));
  if (words.length) row.append(make("div", { className: "words", dir: "auto" }, ...buttons));
  const unsaid = skipped.map((part) => part.text).join(", ");
  if (unsaid) row.append(make("p", { className: "failure" }, `This voice cannot say: ${unsaid}`));
  return row;
}

function buttonFor({ text, text_start: start, phonemes, pinyin }, language, entries) {
  const sounds = [pinyin, phonemes].filter(Boolean).map((line) => make("small", {}, line));
  const button = make("button", { className: "word" }, make("span", {}, text), ...sounds);
  button.dataset.start = start;
  button.toggleAttribute("data-corrected", Boolean(correctionOf(text, language, entries)));
  button.onclick = () => {
    // Safari does not focus a button that is clicked.
    refreshTabStop(button);
    const asSaid = { word: text, say: `/${pinyin ?? phonemes}/`, language };
    editCorrection(correctionOf(text, language) ?? asSaid, returnFocus);
  };
  return button;
}
