// The voice browser: the list, its filters, previews, and picking voices for a blend.

import { call } from "./api.js";
import { byId, make, write } from "./dom.js";
import { keep } from "./draft.js";
import { baseOf, languageName, tagsOf } from "./languages.js";
import { localBlends } from "./local-blends.js";
import { changes, choose, chosen, firstVoice, requestName, supports } from "./options.js";
import { previewButton } from "./preview.js";
import { rove } from "./roving.js";
import { Utterance } from "./utterance.js";
import { matcherFor } from "./voice-search.js";

const MOST_BLENDED = 8;
const SAMPLES = {
  de: "Hallo! So klingt meine Stimme.",
  en: "Hello! This is how I sound.",
  es: "¡Hola! Así suena mi voz.",
  fr: "Bonjour ! Voici ma voix.",
  hi: "नमस्ते! यह मेरी आवाज़ है।",
  it: "Ciao! Questa è la mia voce.",
  ja: "こんにちは。これが私の声です。",
  ko: "안녕하세요. 제 목소리입니다.",
  pt: "Olá! Esta é a minha voz.",
  zh: "你好！这是我的声音。",
};
/** The sample for any other language, since every language can read digits. */
const COUNTING = "1, 2, 3, 4, 5.";

const [list, blendBox, languageMenu] = ["voice-list", "blend", "voice-language"].map(byId);
const refreshTabStop = rove(list, ".voice", (control) => control.type === "radio" && control.click());
let rows = [];
/** Whether the voice is only the default, or was out of sight when Blend was ticked. */
let isLeftOver = true;

const kept = keep("voices", () => selection());
/** What is chosen, or until the list has loaded, what was chosen before the page was left. */
function selection() {
  if (!rows.length) return kept ?? { weights: [], language: "", isLeftOver };
  const weights = [...chosen].map(([{ id }, weight]) => [id, weight]);
  return { weights, language: languageMenu.value, isLeftOver };
}

const languagesOf = (voice) => tagsOf(voice).map(baseOf);
const rowOf = (id) => rows.find((row) => row.voice.id === id);
const isHidden = (voice) => rowOf(voice.id).element.hidden;
const canBlend = (voice) => supports("blends", [voice]) && !voice.blend;

export const hasVoice = (name) => rows.some((row) => row.voice.id.toLowerCase() === name);
export const focusVoices = () => (list.querySelector("[tabindex='0']") ?? byId("voice-search")).focus();

/** Fetches the list. The choice stays as it is, unless `id` names a voice to choose and show. */
export async function loadVoices(id) {
  const { voices: served } = await call("/v1/audio/voices");
  const voices = [...served, ...localBlends(served)];
  if (JSON.stringify(voices) !== JSON.stringify(rows.map((row) => row.voice))) showVoices(voices);
  if (!rowOf(id)) return;
  byId("voice-search").value = languageMenu.value = "";
  isLeftOver = false;
  choose([rowOf(id).voice]);
  filter();
}

function showVoices(voices) {
  const before = selection();
  rows = voices.map(rowFor);
  // The operator's own voices come first, or they would be below dozens of others.
  const ordered = rows.toSorted((a, b) => Boolean(b.voice.is_own) - Boolean(a.voice.is_own));
  list.replaceChildren(...ordered.map((row) => row.element));
  const options = [...new Set(voices.flatMap(languagesOf))].map(
    (tag) => new Option(languageName(tag), tag, false, tag === before.language),
  );
  languageMenu.replaceChildren(languageMenu.options[0], ...options.sort((a, b) => a.text.localeCompare(b.text)));
  const remaining = before.weights.map(([id]) => rowOf(id)?.voice).filter(Boolean);
  isLeftOver = before.isLeftOver || !remaining.length;
  choose(remaining.length ? remaining : voices.slice(0, 1), Object.fromEntries(before.weights));
  filter();
}

function rowFor(voice) {
  const others = new Set(languagesOf(voice)).size - 1;
  const about = [
    languageName(voice.language) + (others ? ` and ${others} more` : ""),
    voice.blend ? "blend" : voice.gender !== "unknown" && voice.gender,
    voice.is_own && !voice.blend && "own voice",
  ];
  // The inputs share no name, or Tab would skip them all while the checked one is filtered out.
  const input = make("input", { type: "radio", value: voice.id, autocomplete: "off" });
  input.onclick = () => toggle(voice);
  const title = [make("b", {}, voice.name), " ", make("code", {}, voice.id)];
  const details = make("small", {}, about.filter(Boolean).join(" · "));
  const label = make("label", {}, input, make("span", {}, ...title, details));
  const button = previewButton(`Preview ${voice.id}`, (playback) => preview(voice, playback));
  const element = make("div", { className: "voice" }, label, button);
  return { voice, element, input, matches: matcherFor(voice) };
}

function toggle(voice) {
  const startsAnew = !blendBox.checked || (isLeftOver && isHidden(firstVoice()));
  const rest = startsAnew ? [] : [...chosen.keys()].filter((other) => other !== voice);
  isLeftOver = false;
  // The last voice cannot be deselected.
  choose(chosen.has(voice) && rest.length ? rest : [...rest, voice]);
}

function showChoice() {
  byId("blend-field").hidden = !canBlend(firstVoice());
  blendBox.checked &&= canBlend(firstVoice());
  list.setAttribute("role", blendBox.checked ? "group" : "radiogroup");
  for (const { voice, input } of rows) {
    const fits = canBlend(voice) && voice.engine === firstVoice().engine;
    input.type = blendBox.checked ? "checkbox" : "radio";
    input.checked = chosen.has(voice);
    input.disabled = blendBox.checked && !input.checked && !(fits && chosen.size < MOST_BLENDED);
  }
  refreshTabStop(document.activeElement.closest(".voice") ?? rowOf(firstVoice().id).element);
}

function filter() {
  const [search, language] = [byId("voice-search").value, languageMenu.value];
  for (const { voice, element, matches } of rows) {
    element.hidden = !matches(search) || Boolean(language && !languagesOf(voice).includes(language));
  }
  const count = rows.filter((row) => !row.element.hidden).length;
  write("voice-count", count === rows.length ? String(count) : `${count || "None"} of ${rows.length}`);
  refreshTabStop(rowOf(firstVoice()?.id)?.element);
}

function preview(voice, playback) {
  const fields = { voice: requestName(voice), language: voice.language };
  new Utterance(playback, fields, { timed: false }).write(SAMPLES[baseOf(voice.language)] ?? COUNTING).finish();
}

byId("voice-search").oninput = languageMenu.onchange = filter;
blendBox.onchange = () => {
  isLeftOver ||= blendBox.checked && isHidden(firstVoice());
  choose([firstVoice()]);
};
changes.addEventListener("change", showChoice);
