"""Converts Japanese to phonemes, spaced into the words that the model saw in training."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files

import regex

from engines.kokoro.phonemes.counters import NUMBER, read_number
from engines.kokoro.phonemes.kana import to_ipa
from engines.kokoro.phonemes.spoken_kana import LETTER_NAMES, SIGN_NAMES, everyday_reading
from engines.kokoro.phonemes.symbols import PUNCTUATION
from engines.kokoro.phonemes.typography import set_marks
from engines.kokoro.phonemes.unidic import Morpheme, Unidic

_KANA = r"\p{Hiragana}\p{Katakana}ー"
_LETTER = rf"[\p{{L}}--[\p{{Han}}{_KANA}〆]]"
_LATIN = regex.compile(rf"(?V1){_LETTER}(?:{_LETTER}|['.-](?={_LETTER}))*+")
_JAPANESE = regex.compile(rf"[\p{{Han}}{_KANA}〆]+")
_PIECE = regex.compile(rf"(?s)(?P<kana>[{_KANA}]+)|(?P<han>[\p{{Han}}〆])|.")
# 某, which is what a reader says for a character that they do not know.
_UNKNOWN_KANJI = "ボー"
_MAX_JOINED = 6
_NEVER_FIRST = frozenset("ーッァィゥェォャュョヽヾっぁぃぅぇぉゃゅょゝゞ")


@dataclass(frozen=True)
class _Word:
    start: int
    end: int
    kana: str = ""
    """The reading in kana. In a number, spaces separate the words."""
    phonemes: str = ""
    """The phonemes of what has no kana, which is English and punctuation."""


class Japanese:
    def __init__(self, english: Callable[[str], str]) -> None:
        self._english = english
        self._unidic = Unidic()
        self._compounds = _compounds()

    def __call__(self, text: str) -> str:
        said = " ".join(phonemes for *_, phonemes in self.words(text))
        return set_marks(" " * text[:1].isspace() + said + " " * text[-1:].isspace())

    def words(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, end and phonemes of each word and punctuation mark."""
        for word in self._joined(text, list(self._read(text))):
            yield word.start, word.end, word.phonemes or " ".join(map(to_ipa, word.kana.split()))

    def _read(self, text: str) -> Iterator[_Word]:
        morphemes = self._unidic(text)
        ends = {morpheme.end for morpheme in morphemes}
        position = 0
        for morpheme in morphemes:
            while position < morpheme.end:
                start = max(position, morpheme.start)
                word = (
                    self._latin(text, start)
                    or _everyday(text, start, ends)
                    or _number(text, start, morpheme, ends)
                    or self._plain(text, start, morpheme)
                )
                position = word.end
                if word.kana or word.phonemes:
                    yield word

    def _latin(self, text: str, start: int) -> _Word | None:
        if not (found := _LATIN.match(text, start)):
            return None
        if found[0].upper() in LETTER_NAMES:
            return _Word(*found.span(), LETTER_NAMES[found[0].upper()])
        for spelling in dict.fromkeys((found[0], found[0].capitalize(), found[0].lower())):
            match self._unidic(spelling):
                case [Morpheme(kana=kana)] if kana:
                    return _Word(*found.span(), kana)
        return _Word(*found.span(), phonemes=self._english(found[0]))

    def _plain(self, text: str, start: int, morpheme: Morpheme) -> _Word:
        if (
            morpheme.kana
            and start == morpheme.start
            and _JAPANESE.search(text, start, morpheme.end)
        ):
            return _Word(start, morpheme.end, morpheme.kana)
        piece = _PIECE.match(text, start, morpheme.end)
        assert piece
        if piece["han"]:
            kanji = text[start - 1 : start] if piece[0] in "々〻" else piece[0]
            kana = "".join(each.kana for each in self._unidic(kanji))
            return _Word(*piece.span(), kana or _UNKNOWN_KANJI)
        if piece[0] in PUNCTUATION:
            return _Word(*piece.span(), phonemes=piece[0])
        if piece[0] in "〜~":
            is_range = NUMBER.match(text, piece.end())
            return _Word(*piece.span(), "カラ" if is_range else "", "" if is_range else "—")
        return _Word(*piece.span(), piece["kana"] or SIGN_NAMES.get(piece[0], ""))

    def _joined(self, text: str, words: Sequence[_Word]) -> Iterator[_Word]:
        """Join morphemes that form a listed word, or across which a sound continues."""
        first = 0
        while first < len(words):
            last = first
            for i in range(first + 1, min(first + _MAX_JOINED, len(words))):
                if text[words[first].start : words[i].end] in self._compounds:
                    last = i
            while last + 1 < len(words) and _runs_on(words[last].kana, words[last + 1].kana):
                last += 1
            kana = "".join(word.kana for word in words[first : last + 1])
            yield _Word(words[first].start, words[last].end, kana) if kana else words[first]
            first = last + 1


def _everyday(text: str, start: int, ends: set[int]) -> _Word | None:
    end, kana = everyday_reading(text, start)
    return _Word(start, end, kana) if kana and end in ends else None


def _number(text: str, start: int, morpheme: Morpheme, ends: set[int]) -> _Word | None:
    """Read a number, unless its numerals are part of a longer word, as in 千葉 or 一緒."""
    if not (found := NUMBER.match(text, start)):
        return None
    if found["counter"] and found.end() in ends:
        return _Word(*found.span(), " ".join(read_number(found)))
    end = found.start("counter") if found["counter"] else found.end()
    if text[start].isascii() or (end in ends and (end > morpheme.end or not morpheme.kana)):
        return _Word(start, end, " ".join(read_number(found, counted=False)))
    return None


def _runs_on(left: str, right: str) -> bool:
    return bool(left and right) and (left[-1] in "ッっ" or right[0] in _NEVER_FIRST)


@functools.cache
def _compounds() -> frozenset[str]:
    return frozenset((files("misaki.data") / "ja_words.txt").read_text("utf-8").split())
