// The speech options: a voice or a blend, the speed, the loudness, instructions and corrections.

import { byId, iconButton, make, write } from "./dom.js";
import { baseOf, languageName } from "./languages.js";
import { corrections } from "./lexicon.js";

const FIRST_WEIGHT = 5;

/** Each chosen voice, with its weight. The first decides the language. */
export const chosen = new Map();
/** Fires `change` when the voices or their weights change. */
export const changes = new EventTarget();

export const firstVoice = () => chosen.keys().next().value;
export const voiceLanguage = () => firstVoice() && baseOf(firstVoice().language);

export const supports = (feature, voices = [...chosen.keys()]) =>
  voices.length > 0 && voices.every((voice) => voice.supports?.includes(feature));

/** What a request calls a voice. The server does not know a name that only this browser keeps. */
export const requestName = (voice) => (voice.isLocal ? voice.blend : voice.id);

export function voiceName() {
  if (chosen.size === 1) return requestName(firstVoice());
  return [...chosen].map(([{ id }, weight]) => `${id}(${weight})`).join("+");
}

/** The server refuses a request with phonemes in its lexicon if the voice does not take them. */
export const appliesToVoice = ({ say }) => !chosen.size || supports("phonemes") || !say.startsWith("/");

/** The fields that every route shares, leaving out those at their defaults. */
export function speechFields() {
  const speed = byId("speed").valueAsNumber;
  const loudness = Number(byId("loudness").value);
  const instructions = supports("instructions") && byId("instructions").value.trim();
  const lexicon = corrections().filter(appliesToVoice);
  return {
    ...(chosen.size && { voice: voiceName() }),
    ...(speed !== 1 && { speed }),
    ...(loudness && { loudness }),
    ...(instructions && { instructions }),
    ...(lexicon.length && { lexicon }),
  };
}

/** A voice keeps its weight, unless `weights` has one for its id. */
export function choose(voices, weights = {}) {
  const weighted = voices.map((voice) => [voice, weights[voice.id] ?? chosen.get(voice) ?? FIRST_WEIGHT]);
  chosen.clear();
  for (const [voice, weight] of weighted) chosen.set(voice, weight);
  byId("instructions-field").hidden = !supports("instructions");
  byId("blending").hidden = chosen.size < 2;
  byId("weights").replaceChildren(...voices.map(weightRow));
  write("blend-language", `Speaks ${languageName(voices[0].language)}, as its first voice does.`);
  showWeights();
}

function weightRow(voice) {
  const slider = make("input", { type: "range", min: 1, max: 10, value: chosen.get(voice), autocomplete: "off" });
  slider.setAttribute("aria-label", `Weight of ${voice.id}`);
  slider.oninput = () => {
    chosen.set(voice, slider.valueAsNumber);
    showWeights();
  };
  const remove = iconButton("remove", `Remove ${voice.id} from the blend`, () => {
    choose([...chosen.keys()].filter((other) => other !== voice));
    (chosen.size > 1 ? byId("weights").querySelector("input") : byId("blend")).focus();
  });
  return make("div", {}, voice.name, slider, make("span", { className: "hint" }), remove);
}

function showWeights() {
  const weights = [...chosen.values()];
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  byId("weights").querySelectorAll(".hint").forEach((share, index) => {
    share.textContent = `${Math.round((100 * weights[index]) / total)}%`;
  });
  write("voice-link", chosen.size === 1 ? firstVoice().id : voiceName());
  changes.dispatchEvent(new Event("change"));
}

function showSpeed() {
  const text = `${byId("speed").valueAsNumber.toFixed(2)}×`;
  write("speed-value", text);
  byId("speed").setAttribute("aria-valuetext", text);
}

byId("speed").oninput = showSpeed;
showSpeed();
