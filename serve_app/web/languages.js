// Language tags, and their names.

export const baseOf = (tag) => tag.split(/[-_]/)[0].toLowerCase();

const namers = new Map();

/** The name in English, or in the language `locale`. An engine's own tag may have no name. */
export function languageName(tag, locale = "en") {
  try {
    if (!namers.has(locale)) namers.set(locale, new Intl.DisplayNames([locale], { type: "language" }));
    return namers.get(locale).of(tag.replace("_", "-"));
  } catch {
    return tag;
  }
}

export const tagsOf = (voice) => voice.languages ?? [voice.language];
