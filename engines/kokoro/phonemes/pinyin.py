"""Converts Han characters to their dictionary pinyin, before any tone changes."""

import functools
from collections.abc import Callable, Iterator, Sequence

from engines.kokoro.phonemes.compounds import COMPOUNDS
from engines.kokoro.phonemes.polyphone_features import FeatureExtractor
from engines.kokoro.phonemes.polyphone_model import PolyphoneModel
from engines.kokoro.phonemes.polyphones import USUAL
from engines.kokoro.phonemes.segmenter import WordFacts
from engines.kokoro.phonemes.surnames import certain_surnames
from engines.kokoro.phonemes.typography import has_han

UNKNOWN_SYLLABLE = "mou3"
"""某, which is what a reader says for a character that they do not know."""

_LONGEST_PHRASE = 8
_CACHED_WORDS = 4096
# pypinyin writes the changed tones of these two into some of its phrases.
_CITED = {"一": "yi1", "不": "bu4"}


class Pinyin:
    def __init__(self, is_word: Callable[[str], bool], facts: WordFacts | None = None) -> None:
        """`facts` is optional, but without it polyphones are read less accurately."""
        # Imported here because it takes a while, which an English shard should not pay.
        from pypinyin.constants import PHRASES_DICT, PINYIN_DICT
        from pypinyin.contrib.tone_convert import to_tone3

        self._is_word = is_word
        self._characters = PINYIN_DICT
        self._phrases = PHRASES_DICT
        numbered = functools.partial(to_tone3, neutral_tone_with_five=True)
        self._numbered: Callable[[str], str] = functools.cache(numbered)
        self._look_up = functools.lru_cache(_CACHED_WORDS)(self._look_up_uncached)
        self._model = model = PolyphoneModel.load()
        facts = facts or WordFacts({}, frozenset())
        self._features = FeatureExtractor(is_word, facts, model.candidates, model.informality)

    def __call__(self, words: Sequence[str]) -> list[str]:
        """Return a syllable for each character of a sentence's words, or "" where it is not Han."""
        entries = [entry for word in words for entry in self._look_up(word)]
        syllables = [syllable for syllable, _ in entries]
        # A character with no other beside it has no context, and keeps its usual reading.
        has_context = sum(map(bool, syllables)) > 1
        found = list(self._features(words)) if has_context else []
        for features, reading in zip(found, self._model(found), strict=True):
            if not entries[features.index][1]:
                syllables[features.index] = reading
        for index, surname in certain_surnames(words, self._is_word):
            syllables[index] = surname
        return syllables

    def _look_up_uncached(self, word: str) -> list[tuple[str, bool]]:
        """Return each character's dictionary syllable, and whether the model must not change it."""
        entries = []
        found = _longest_first(word, COMPOUNDS.get), _longest_first(word, self._phrase)
        for character, corrected, listed in zip(word, *found, strict=True):
            syllable = corrected or _CITED.get(character) or listed or self._alone(character)
            # The model does not know every neutral tone that a word can give a character.
            is_neutral = syllable.endswith("5")
            is_unknown = syllable not in self._model.candidates.get(character, ())
            entries.append((syllable, bool(corrected) or (is_neutral and is_unknown)))
        return entries

    def _phrase(self, phrase: str) -> list[str] | None:
        if phrase in self._phrases:
            return [self._numbered(readings[0]) for readings in self._phrases[phrase]]
        return None

    def _alone(self, character: str) -> str:
        if not has_han(character):
            return ""
        if character in USUAL:
            return USUAL[character]
        readings = self._characters.get(ord(character))
        return self._numbered(readings.split(",")[0]) if readings else UNKNOWN_SYLLABLE


def _longest_first(word: str, look_up: Callable[[str], list[str] | None]) -> Iterator[str]:
    """Yield the syllables of the longest known phrases from the left, and "" elsewhere."""
    start = 0
    while start < len(word):
        ends = range(min(len(word), start + _LONGEST_PHRASE), start + 1, -1)
        said = next(filter(None, (look_up(word[start:end]) for end in ends)), [""])
        yield from said
        start += len(said)
