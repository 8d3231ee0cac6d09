"""Turns word timings into the vendors' forms: each character, or words with their punctuation."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from serve_app.speech.events import SegmentStarted, TimedWord

_SPACE = regex.compile(r"\s*")
_PUNCTUATION_BEFORE = regex.compile(r"(?r)[^\s\p{L}\p{N}<>]*")
CLOSING_TAG = regex.compile(r"</[\w-]{1,20}>")
_PUNCTUATION_AFTER = regex.compile(
    rf"(?:(?:{CLOSING_TAG.pattern})?[^\s\p{{L}}\p{{N}}<>\p{{Ps}}\p{{Pi}}]+)?"
)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


class TimedCharacter(NamedTuple):
    character: str
    start_s: float
    end_s: float


class CharacterAligner:
    """Gives each character of a text once, in order. A word's characters share its time evenly."""

    def __init__(self) -> None:
        self.position = 0
        """How much of the text has been given."""
        self._at_s = 0.0

    def sentence(self, text: str, sentence: SegmentStarted) -> list[TimedCharacter]:
        """The characters up to the next sentence. Those after the last word share its pause."""
        space = _SPACE.match(text, sentence.end)
        assert space
        characters = self.words(text, sentence.words_in_response())
        return characters + self.until(text, space.end(), self._at_s + sentence.pause_after_s)

    def words(self, text: str, words: Iterable[TimedWord]) -> list[TimedCharacter]:
        characters = []
        for word in words:
            characters += self.until(text, word.start, word.start_s)
            characters += self.until(text, word.end, word.end_s)
        return characters

    def space(self) -> TimedCharacter:
        """One that is not in the text, and takes no time."""
        return TimedCharacter(" ", self._at_s, self._at_s)

    def until(self, text: str, end: int, end_s: float) -> list[TimedCharacter]:
        """Spreads the characters before `end` over the time before `end_s`."""
        part, start_s = text[self.position : end], self._at_s
        self.position, self._at_s = max(end, self.position), max(end_s, start_s)
        step_s = (self._at_s - start_s) / max(len(part), 1)
        return [
            TimedCharacter(character, start_s + index * step_s, start_s + (index + 1) * step_s)
            for index, character in enumerate(part)
        ]


def punctuated_words(text: str, sentence: SegmentStarted) -> list[TimedWord]:
    """A sentence's words with the punctuation that touches them, timed from the response's start.

    Agents build their transcript by joining these with spaces.
    """
    words: list[TimedWord] = []
    for word in _widened(text, sentence):
        touches = bool(words) and words[-1].end == word.start
        if touches and not _UNSPACED.search(text, words[-1].start, word.end):
            words[-1] = words[-1]._replace(end=word.end, end_s=word.end_s)
        else:
            words.append(word)
    return words


def _widened(text: str, sentence: SegmentStarted) -> Iterator[TimedWord]:
    words, floor = sentence.words_in_response(), sentence.start
    ceilings = [word.start for word in words[1:]] + [sentence.end]
    for word, ceiling in zip(words, ceilings, strict=False):
        before = _PUNCTUATION_BEFORE.match(text, min(floor, word.start), word.start)
        after = _PUNCTUATION_AFTER.match(text, word.end, max(ceiling, word.end))
        assert before and after
        floor = after.end()
        yield word._replace(start=before.start(), end=floor)
