// The speech options: a voice or a blend, the speed, and any instructions.

import { byId, make, write } from "./dom.js";

/** Each chosen voice, with its weight. The first decides the language. */
export const chosen = new Map();
/** Fires `change` when the voices or their weights change. */
export const changes = new EventTarget();

export const supports = (feature, voices = [...chosen.keys()]) =>
  voices.length > 0 && voices.every((voice) => voice.supports?.includes(feature));

/** The fields that every route shares, leaving out those at their defaults. */
export function speechFields() {
  const speed = byId("speed").valueAsNumber;
  const instructions = supports("instructions") && byId("instructions").value.trim();
  return {
    ...(chosen.size && { voice: voiceName() }),
    ...(speed !== 1 && { speed }),
    ...(instructions && { instructions }),
  };
}

export function choose(voices) {
  const weighted = voices.map((voice) => [voice, chosen.get(voice) ?? 5]);
  chosen.clear();
  for (const [voice, weight] of weighted) chosen.set(voice, weight);
  byId("instructions-field").hidden = !supports("instructions");
  byId("weights").hidden = chosen.size < 2;
  byId("weights").replaceChildren(...voices.map(weightRow));
  showWeights();
}

function voiceName() {
  const parts = [...chosen].map(([{ id }, weight]) => (chosen.size > 1 ? `${id}(${weight})` : id));
  return parts.join("+");
}

function weightRow(voice) {
  const slider = make("input", { type: "range", min: 1, max: 10, value: chosen.get(voice) });
  slider.setAttribute("aria-label", `Weight of ${voice.id}`);
  slider.oninput = () => {
    chosen.set(voice, slider.valueAsNumber);
    showWeights();
  };
  return make("label", {}, voice.name, slider, make("span", { className: "hint" }));
}

function showWeights() {
  const weights = [...chosen.values()];
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  byId("weights").querySelectorAll(".hint").forEach((share, index) => {
    share.textContent = `${Math.round((100 * weights[index]) / total)}%`;
  });
  write("voice-link", voiceName());
  changes.dispatchEvent(new Event("change"));
}

const showSpeed = () => write("speed-value", `${byId("speed").valueAsNumber.toFixed(2)}×`);
byId("speed").oninput = showSpeed;
showSpeed();
