"""Tells what a listener had heard of an utterance, from how much of its audio was played."""

import unicodedata
from dataclasses import dataclass, field

from onset_client.events import Audio, Discard, Event, SentenceDone, SentenceStarted, Word, Words

_CLOSING_CHARACTERS = ".,;:!?…\"'*_`~，。、；：！？।"
_CLOSING_CATEGORIES = ("Pe", "Pf", "Mn", "Me")
"""Unicode's closing brackets, closing quotation marks and combining marks."""
_ROUNDING_S = 0.0009999
"""A player that counts whole milliseconds may report just under one less than it played."""


@dataclass(frozen=True)
class Heard:
    text: str
    """The start of the caller's own text, through the last word heard and its punctuation."""
    words: tuple[Word, ...]
    """The words that were played to their end, each once. Empty without word timings."""
    cut_word: Word | None
    """The word that had begun and not ended. It is in neither `text` nor `words`."""
    is_complete: bool
    """Whether the utterance has ended and all of it was heard. `text` is then the whole text."""


@dataclass
class _Sentence:
    """One sending of a sentence. After a `Discard`, the same text is sent as another."""

    end: int
    start_s: float
    """Where its audio starts in the playback."""
    duration_s: float = 0
    words: list[Word] = field(default_factory=list)
    is_timed_to_end: bool = False
    is_done: bool = False
    is_discarded: bool = False


class Timeline:
    """Records one utterance. Give a new one to `Client.speak`, and call `heard` at any time.

    `played_ms` counts this utterance's audio that has been played, and not time that the player
    spent waiting for audio.
    """

    def __init__(self) -> None:
        self._text = ""
        self._sentences: list[_Sentence] = []
        self._has_begun = self._has_ended = False

    @property
    def duration_ms(self) -> float:
        """The length of the audio so far, less what `drop_unplayed` removed."""
        return 1000 * self._end_s

    def heard(self, *, played_ms: float) -> Heard:
        """What had been heard after `played_ms` of playback. A word counts once it has ended."""
        played_s = _seconds(played_ms)
        words: list[Word] = []
        chars, cut_word, is_sentence_heard = 0, None, True
        for sentence in self._sentences:
            into_s = min(played_s - sentence.start_s, sentence.duration_s)
            reached_s = into_s + _ROUNDING_S
            # A last word's timing can run past the audio, whose silent end is trimmed.
            is_played = sentence.is_done and reached_s >= sentence.duration_s
            ended = [word for word in sentence.words if is_played or word.end_s <= reached_s]
            rest = sentence.words[len(ended) :]
            words += (word for word in ended if word.end > chars)
            is_sentence_heard = is_played or (
                sentence.is_done and sentence.is_timed_to_end and not rest
            )
            if is_sentence_heard:
                chars = max(chars, sentence.end)
            elif ended:
                limit = rest[0].start if rest else sentence.end
                chars = max(chars, _after_punctuation(self._text, ended[-1].end, limit))
            if rest and rest[0].start_s < into_s and rest[0].end > chars:
                cut_word = rest[0]
        if cut_word and cut_word.end <= chars:
            cut_word = None
        is_complete = self._has_ended and is_sentence_heard
        text = self._text if is_complete else self._text[:chars].rstrip()
        return Heard(text, tuple(words), cut_word, is_complete)

    def drop_unplayed(self, *, played_ms: float) -> None:
        """Call this on a `Discard`, if the player drops what it had not played of that sentence.

        Otherwise the timeline takes it that the player plays all the audio that it was given.
        """
        if not (self._sentences and (last := self._sentences[-1]).is_discarded):
            raise ValueError("Call drop_unplayed on a Discard, before reading the next event.")
        last.duration_s = min(last.duration_s, max(_seconds(played_ms) - last.start_s, 0))

    @property
    def _end_s(self) -> float:
        if not self._sentences:
            return 0
        return self._sentences[-1].start_s + self._sentences[-1].duration_s

    # `Client.speak` calls the methods below.

    def _begin(self) -> None:
        if self._has_begun:
            raise ValueError("A Timeline records one utterance. Make a new one for each.")
        self._has_begun = True

    def _record(self, event: Event, text: str) -> None:
        self._text = text
        match event:
            case SentenceStarted():
                self._sentences.append(_Sentence(event.end, self._end_s))
            case Words(words):
                self._sentences[-1].words += words
                # A fallback voice with no timings may take over inside an unsplit utterance.
                self._sentences[-1].is_timed_to_end = bool(words)
            case Audio(duration_s=None):
                raise ValueError(
                    "A Timeline needs the audio's duration. For a compressed format, the server "
                    "states it only with word_timestamps=True."
                )
            case Audio(duration_s=float(duration_s)):
                self._sentences[-1].duration_s += duration_s
            case SentenceDone():
                self._sentences[-1].is_done = True
            case Discard():
                self._sentences[-1].is_discarded = True

    def _end(self, text: str) -> None:
        self._text, self._has_ended = text, True


def _seconds(played_ms: float) -> float:
    if not played_ms >= 0:
        raise ValueError(f"played_ms must be 0 or more, and is {played_ms}.")
    return played_ms / 1000


def _after_punctuation(text: str, position: int, limit: int) -> int:
    """Skips the punctuation and Markdown that close the word ending at `position`."""
    while position < limit and (
        text[position] in _CLOSING_CHARACTERS
        or unicodedata.category(text[position]) in _CLOSING_CATEGORIES
    ):
        position += 1
    return position
