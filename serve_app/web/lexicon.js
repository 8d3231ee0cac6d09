// The user's corrections, which the browser stores. Each is a lexicon entry: `word`, `say`, `language`.

import { InputError } from "./errors.js";
import { isStored, load, store } from "./storage.js";

const ITEM = "onset-lexicon";
/** The most that the server takes in a request. */
const MOST_ENTRIES = 200;

/** Fires `change` when the corrections change, here or in another of the browser's tabs. */
export const lexiconChanges = new EventTarget();
export const corrections = () => load("localStorage", ITEM) ?? [];
export const isLexiconStored = () => isStored(ITEM);

/** The correction that the server would apply to a word. One in lower case matches in any case. */
export function correctionOf(word, language, entries = corrections()) {
  const find = (wanted) => entries.find((entry) => isSame(entry, { word: wanted, language }));
  return find(word) ?? find(word.toLowerCase());
}

/** `replaced` is the entry that was being edited, if any. */
export function addCorrection(entry, replaced) {
  const others = corrections().filter((other) => !isSame(other, entry) && !isSame(other, replaced));
  if (others.length >= MOST_ENTRIES) {
    const advice = "Export them for the server's `lexicon` setting, and remove them here.";
    throw new InputError(`The studio takes ${MOST_ENTRIES} corrections. ${advice}`);
  }
  replaceAll([...others, entry]);
}

export const removeCorrection = (entry) => replaceAll(corrections().filter((other) => !isSame(other, entry)));

export function lexiconFile() {
  const cell = (text = "") => `"${text.replaceAll('"', '""')}"`;
  const rows = corrections().map(({ word, say, language }) => [word, say, language].map(cell).join(","));
  // Without the byte-order mark, Excel would misread the phonemes.
  return new File([`\ufeffword,say,language\n${rows.join("\n")}\n`], "lexicon.csv", { type: "text/csv" });
}

const isSame = (one, other) => one.word === other?.word && one.language === other.language;
const announce = () => lexiconChanges.dispatchEvent(new Event("change"));

function replaceAll(entries) {
  store("localStorage", ITEM, entries);
  announce();
}

addEventListener("storage", ({ key }) => [ITEM, null].includes(key) && announce());
