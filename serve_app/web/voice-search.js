// Matches a search against a voice's name, language, region, gender and engine.

import { baseOf, languageName, tagsOf } from "./languages.js";

/** These match only a gender, or "male" would find "female", and "man" would find "Mandarin". */
const GENDERS = {
  female: ["female", "woman", "women", "lady", "girl", "feminine"],
  male: ["male", "man", "men", "guy", "boy", "masculine"],
};
/** What people call a tag's language or region, beyond the browser's name for the tag. */
const OTHER_NAMES = {
  zh: "Mandarin Putonghua China",
  ja: "Japan",
  hi: "India Indian",
  es: "Spain Castilian",
  fr: "France",
  it: "Italy",
  de: "Germany",
  us: "USA United States",
  gb: "UK United Kingdom Great Britain England",
  br: "Brazil",
};

const wordsIn = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f.]/g, "").toLowerCase().replaceAll("_", "-").split(/[\s,()+]+/);

/** Returns a function that says whether each word of a search describes the voice. */
export function matcherFor(voice) {
  const languages = tagsOf(voice).flatMap((tag) => {
    const others = tag.toLowerCase().split(/[-_]/).map((part) => OTHER_NAMES[part]);
    return [tag, languageName(tag), languageName(baseOf(tag), baseOf(tag)), ...others];
  });
  const kind = [voice.engine, voice.gender, voice.blend && "blend", voice.is_own && "own custom"];
  const whole = wordsIn([voice.id, voice.name, ...kind, ...languages].filter(Boolean).join(" "));
  const words = [...whole, ...whole.flatMap((word) => word.split("-"))];

  function has(term) {
    const gender = Object.keys(GENDERS).find((name) => GENDERS[name].includes(term));
    if (gender) return voice.gender === gender;
    const isInName = term.length > 2 && voice.name.toLowerCase().includes(term);
    return isInName || words.some((word) => word.startsWith(term));
  }
  return (search) => wordsIn(search).every(has);
}
