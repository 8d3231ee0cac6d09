"""Han characters to the pinyin that a dictionary gives, before any tone changes."""

import functools
from collections.abc import Callable, Iterator, Sequence

import regex

from engines.kokoro.phonemes.compounds import AMBIGUOUS, COMPOUNDS
from engines.kokoro.phonemes.polyphones import Polyphones

UNKNOWN_SYLLABLE = "mou3"
"""某, which is what a reader says for a character that they do not know."""

_HAN = regex.compile(r"\p{Han}")
_LONGEST_PHRASE = 8
# pypinyin writes the changed tones of these two into some of its phrases.
_CITED = {"一": "yi1", "不": "bu4"}
_OPENING_A_WORD = {"地": "di4", "得": "de2"}
"""A particle never begins a word."""


class Pinyin:
    def __init__(self, is_word: Callable[[str], bool]) -> None:
        # Imported here because it takes a while, which an English shard should not pay.
        from pypinyin.constants import PHRASES_DICT, PINYIN_DICT
        from pypinyin.contrib.tone_convert import to_tone3

        self._is_word = is_word
        self._characters = PINYIN_DICT
        self._phrases = PHRASES_DICT
        self._numbered = functools.cache(functools.partial(to_tone3, neutral_tone_with_five=True))
        self._polyphones = Polyphones()

    def __call__(self, words: Sequence[str]) -> list[str]:
        """One entry for each character of a sentence's words, empty where it is not Han."""
        text = "".join(words)
        in_phrases = (syllable for word in words for syllable in self._from_phrases(word))
        return [
            _CITED.get(text[index]) or syllable or self._alone(text, index)
            for index, syllable in enumerate(in_phrases)
        ]

    def _from_phrases(self, word: str) -> Iterator[str]:
        """The longest known phrases in a word, from its left. The rest is left empty."""
        start = 0
        while start < len(word):
            ends = range(min(len(word), start + _LONGEST_PHRASE), start + 1, -1)
            said = next(filter(None, (self._phrase(word[start:end]) for end in ends)), None)
            if said is None:
                opens = start == 0 and len(word) > 1 and word not in AMBIGUOUS
                said = [_OPENING_A_WORD.get(word[0], "") if opens and self._is_word(word) else ""]
            yield from said
            start += len(said)

    def _phrase(self, phrase: str) -> list[str] | None:
        if phrase in COMPOUNDS:
            return COMPOUNDS[phrase]
        if phrase in self._phrases and phrase not in AMBIGUOUS:
            return [self._numbered(readings[0]) for readings in self._phrases[phrase]]
        return None

    def _alone(self, text: str, index: int) -> str:
        if not _HAN.match(text, index):
            return ""
        if reading := self._polyphones.reading(text, index):
            return reading
        readings = self._characters.get(ord(text[index]))
        return self._numbered(readings.split(",")[0]) if readings else UNKNOWN_SYLLABLE
