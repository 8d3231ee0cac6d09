// The voice browser: the list, its filters, previews, and picking voices for a blend.

import { get } from "./api.js";
import { choose, chosen, supports } from "./options.js";
import { beginPlayback } from "./playback-panel.js";
import { byId, make, playButton, write } from "./dom.js";
import { Utterance } from "./utterance.js";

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

const names = new Intl.DisplayNames(["en"], { type: "language" });
const baseOf = (tag) => tag.split(/[-_]/)[0].toLowerCase();
const languagesOf = (voice) => (voice.languages ?? [voice.language]).map(baseOf);

let rows = [];

export async function loadVoices() {
  const { voices } = await (await get("/v1/audio/voices")).json();
  rows = voices.map(rowFor);
  byId("voice-list").replaceChildren(...rows.map((row) => row.element));
  const languages = [...new Set(voices.flatMap(languagesOf))];
  const options = languages.map((tag) => new Option(nameOf(tag), tag));
  byId("voice-language").append(...options.sort((a, b) => a.text.localeCompare(b.text)));
  pick(voices.slice(0, 1));
  filter();
}

function nameOf(tag) {
  try {
    return names.of(tag.replace("_", "-"));
  } catch {
    return tag;
  }
}

function rowFor(voice) {
  const others = new Set(languagesOf(voice)).size - 1;
  const language = nameOf(voice.language) + (others ? ` and ${others} more` : "");
  const about = voice.gender === "unknown" ? language : `${language} · ${voice.gender}`;
  const input = make("input", { type: "radio", name: "voice", value: voice.id });
  input.onchange = () => {
    const rest = byId("blend").checked ? [...chosen.keys()].filter((v) => v !== voice) : [];
    // The last voice cannot be deselected.
    pick(input.checked || !rest.length ? [...rest, voice] : rest);
  };
  const title = [make("b", {}, voice.name), " ", make("code", {}, voice.id)];
  const label = make("label", {}, input, make("span", {}, ...title, make("small", {}, about)));
  const button = playButton(`Preview ${voice.id}`, (event) => preview(voice, event));
  const element = make("div", { className: "voice" }, label, button);
  const tags = languagesOf(voice).map(nameOf);
  const words = [voice.id, voice.name, voice.engine, about, ...tags].join(" ").toLowerCase();
  return { voice, element, input, button, words };
}

function pick(voices) {
  choose(voices);
  const isBlending = byId("blend").checked;
  byId("blend-field").hidden = !supports("blends");
  for (const { voice, input, button } of rows) {
    const fits = supports("blends", [voice]) && voice.engine === voices[0].engine;
    input.type = isBlending ? "checkbox" : "radio";
    input.checked = chosen.has(voice);
    input.disabled = isBlending && !input.checked && !(fits && chosen.size < MOST_BLENDED);
    // Arrow keys move among the voices, and Tab should not stop at every one of them.
    button.tabIndex = input.checked ? 0 : -1;
  }
}

function filter() {
  const terms = byId("voice-search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const language = byId("voice-language").value;
  for (const { voice, element, words } of rows) {
    // A search for "male" must not match "female".
    const has = (term) => (term === "male" ? voice.gender === term : words.includes(term));
    element.hidden = !terms.every(has) || Boolean(language && !languagesOf(voice).includes(language));
  }
  const count = rows.filter((row) => !row.element.hidden).length;
  write("voice-count", count === rows.length ? String(count) : `${count} of ${rows.length}`);
}

function preview(voice, event) {
  const fields = { voice: voice.id, language: voice.language };
  new Utterance(beginPlayback("", event), fields, { timed: supports("timings", [voice]) })
    .write(SAMPLES[baseOf(voice.language)] ?? COUNTING)
    .finish();
}

byId("voice-search").oninput = byId("voice-language").onchange = filter;
byId("blend").onchange = () => pick([...chosen.keys()].slice(0, 1));
