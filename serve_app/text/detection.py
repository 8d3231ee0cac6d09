"""Which of a server's languages a text is in."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

from serve_app.text.languages import detect_language, has_own_script

_SAMPLE_CHARS = 400
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]*")
_MARGIN = 18
"""In nats. By this much another language must beat the first, which is what a name or "OK" gets."""
_ONLY_ENGLISH = regex.compile(r"\b(?:and|is|it|of|one|please|that|the|this|to|with|your?)\b")
"""These outweigh a dish's or a street's foreign name."""

_OTHER_SCRIPTS = {
    regex.compile(rf"\p{{{script}}}"): tags.split()
    for script, tags in {
        **{"Cyrillic": "ru uk bg sr kk", "Arabic": "ar fa ur", "Devanagari": "hi mr ne"},
        **{"Greek": "el", "Armenian": "hy", "Georgian": "ka", "Bengali": "bn", "Gujarati": "gu"},
        **{"Kannada": "kn", "Malayalam": "ml", "Sinhala": "si", "Tamil": "ta", "Telugu": "te"},
    }.items()
}
"""These decide only for a language that is served, and in a text that is mostly in them."""


class Detector:
    def __init__(self, served: Sequence[str]) -> None:
        self._served = served
        self._latin = tuple(tag for tag in served if not has_own_script(tag))

    def __call__(self, text: str) -> str | None:
        """None leaves it to the first language. A script may give one that is not served."""
        if other := self._by_other_script(text[:_SAMPLE_CHARS]):
            return other
        by_script = detect_language(text)
        if by_script == "zh" and "zh" not in self._served and "ja" in self._served:
            return "ja"
        if by_script or len(self._latin) < 2:
            return by_script
        words = _WORD.findall(text[:_SAMPLE_CHARS])
        # Names say little about the language around them.
        if uncapitalised := [word for word in words[1:] if word.islower()]:
            words[1:] = uncapitalised
        # A word that is repeated is no further evidence.
        sample = " ".join(dict.fromkeys(map(str.lower, words)))
        if not sample or (self._latin[0] == "en" and _ONLY_ENGLISH.search(sample)):
            return None
        scores = dict(_identifier(self._latin).rank(sample))
        best = max(self._latin, key=lambda tag: scores.get(tag, -math.inf))
        lead = scores.get(best, 0) - scores.get(self._latin[0], math.inf)
        return best if lead > _MARGIN else None

    def _by_other_script(self, sample: str) -> str | None:
        for script, tags in _OTHER_SCRIPTS.items():
            served = tuple(tag for tag in self._served if tag in tags)
            if served and 2 * len(script.findall(sample)) > sum(map(str.isalpha, sample)):
                scores = dict(_identifier(served).rank(sample)) if served[1:] else {}
                return max(served, key=lambda tag: scores.get(tag, -math.inf))
        return None


@cache
def _identifier(languages: tuple[str, ...]) -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # Another engine may have a language that it does not know.
    identifier.set_languages({"en", *languages}.intersection(identifier.labels))
    return identifier
