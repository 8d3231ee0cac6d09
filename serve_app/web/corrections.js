// The form that corrects a word's pronunciation, and the list of corrections.

import { call } from "./api.js";
import { startAudio } from "./audio.js";
import { byId, iconButton, make, write } from "./dom.js";
import { InputError, explain } from "./errors.js";
import { save } from "./files.js";
import { languageName } from "./languages.js";
import * as lexicon from "./lexicon.js";
import { appliesToVoice, changes, speechFields, voiceLanguage } from "./options.js";
import { beginPreview, previewButton } from "./preview.js";
import { rove } from "./roving.js";
import { Utterance } from "./utterance.js";

const [form, list] = [byId("correction"), byId("corrections")];
const [wordField, sayField] = [byId("correction-word"), byId("correction-say")];
const refreshTabStop = rove(list, "li");
/** The `entry` that the form began with, and a function that returns the focus to where it was. */
let editing = null;

export function editCorrection(entry, returnFocus) {
  editing = { entry, returnFocus };
  [wordField.value, sayField.value, form.hidden] = [entry.word, entry.say, false];
  write("correction-error", "");
  (entry.word ? sayField : wordField).focus();
}

function close() {
  form.hidden = true;
  editing.returnFocus();
}

/** Alone, a word may be taken for another language than in its sentence, so the entry names none. */
const fieldsToHear = ({ word, say }) => ({ ...speechFields(), lexicon: [{ word, say }] });

function hear(entry, playback) {
  new Utterance(playback, fieldsToHear(entry), { timed: false }).write(entry.word).finish();
}

async function submit() {
  const { entry: began } = editing;
  const entry = { word: wordField.value.trim(), say: sayField.value.trim(), language: began.language };
  if (!entry.word || !entry.say) throw new InputError("Give both a word and how to say it.");
  if (entry.say.startsWith("/") !== entry.say.endsWith("/")) {
    throw new InputError("Phonemes need a slash at each end.");
  }
  // A faulty entry would make every later request fail, so the server checks it first.
  await call("/v1/text/preview", { body: { input: entry.word, ...fieldsToHear(entry) } });
  const isSameWord = entry.word.toLowerCase() === began.word.toLowerCase();
  lexicon.addCorrection(entry, isSameWord ? began : null);
  // The form stays open, since a pronunciation often takes several tries.
  editing.entry = entry;
  hear(entry, beginPreview());
}

function rowFor(entry) {
  const focusList = () => (list.querySelector("[tabindex='0']") ?? byId("correction-add")).focus();
  const edit = make("button", { className: "small", onclick: () => editCorrection(entry, focusList) }, "Edit");
  edit.setAttribute("aria-label", `Edit the correction of ${entry.word}`);
  const remove = iconButton("remove", `Remove the correction of ${entry.word}`, () => {
    lexicon.removeCorrection(entry);
    focusList();
  });
  const language = make("span", { className: "hint" }, entry.language ? languageName(entry.language) : "");
  const text = make("div", {}, make("bdi", {}, entry.word), " → ", make("bdi", {}, entry.say), " ", language);
  const play = previewButton(`Hear ${entry.word}`, (playback) => hear(entry, playback));
  if (!appliesToVoice(entry)) text.append(make("p", { className: "hint" }, "Not used: this voice takes no phonemes."));
  return make("li", {}, text, play, edit, remove);
}

function showCorrections() {
  const entries = lexicon.corrections();
  list.replaceChildren(...entries.map(rowFor));
  refreshTabStop();
  const warning = lexicon.isLexiconStored() ? "" : ". This browser is not storing them, so export them.";
  write("correction-count", `${entries.length || "None"}${warning}`);
  write("reading-toggle", entries.length ? `Pronunciation (${entries.length} corrected)` : "Pronunciation");
  byId("lexicon-export").disabled = !entries.length;
}

form.onsubmit = (event) => {
  event.preventDefault();
  startAudio();
  write("correction-error", "");
  submit().catch((error) => write("correction-error", explain(error)));
};
form.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && close());
byId("correction-close").onclick = close;
byId("correction-add").onclick = ({ target }) =>
  editCorrection({ word: "", say: "", language: voiceLanguage() }, () => target.focus());
byId("lexicon-export").onclick = () => save(lexicon.lexiconFile());
lexicon.lexiconChanges.addEventListener("change", showCorrections);
changes.addEventListener("change", showCorrections);
showCorrections();
