"""Converts spoken text to the phoneme symbols that a Piper voice was trained on."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby

import numpy as np
import regex

from engines.contract import Span
from engines.espeak import IPA_APART, NAMES_APART, SEPARATOR, Espeak
from engines.piper.description import Description

_MARKS = {
    **{mark: mark for mark in ",.!?:;"},
    **dict(zip("，、。！？：；،؟।…—–", ",,.!?:;,?..;;", strict=True)),
}
_ANY_MARK = f"[{''.join(_MARKS)}]"
_ENDING = regex.compile(rf"(?r)({_ANY_MARK})[^\p{{L}}\p{{N}}{''.join(_MARKS)}]*.?$")
"""Finds a clause's closing mark, allowing for the one character that espeak-ng reads beyond it."""
_WORD = regex.compile(r"\p{Han}|(?V1)[[\p{L}\p{N}\p{M}]--\p{Han}]+(?:['’]\p{L}+)?")


class Phonemizer:
    def __init__(self, description: Description) -> None:
        self._ids, self._voice = description.phoneme_id_map, description.espeak_voice
        clusters = sorted(map("".join, description.vowel_clusters or ()), key=len, reverse=True)
        self._symbol = re.compile("|".join([*map(re.escape, clusters), "."]))
        self._espeak = Espeak() if description.phoneme_type == "espeak" else None
        if self._espeak:
            self._espeak.ipa("1", self._voice)

    def __call__(self, spans: Sequence[Span]) -> str:
        runs: list[str] = []
        for is_given, run in groupby(spans, lambda span: bool(span.phonemes)):
            if is_given:
                runs += map(self._given, run)
            else:
                runs.append(self._read("".join(span.spoken for span in run)))
        joined = re.sub(rf" +(?={_ANY_MARK})", "", " ".join(filter(None, runs)))
        return unicodedata.normalize("NFD", joined)

    def ids(self, phonemes: str) -> tuple[list[int], list[int]]:
        """Return the ids, and how many ids come before each character and before the end."""
        pad = self._ids["_"]
        ids, places = [*self._ids["^"], *pad], []
        for symbol in self._symbol.findall(phonemes):
            places += [len(ids)] * len(symbol)
            if known := self._ids.get(symbol) or self._ids.get(symbol.lower()):
                ids += known + pad
        return [*ids, *self._ids["$"]], [*places, len(ids)]

    def words(self, spans: Sequence[Span], phonemes: str) -> Iterator[tuple[int, int, int, int]]:
        """Yield each word's start and end in the spoken text, and then those in `phonemes`.

        espeak-ng runs some words together, so each is read alone and matched against the whole.
        """
        words = list(self._singly(spans))
        alone = " ".join(sound for *_, sound in words)
        blocks = SequenceMatcher(None, alone, phonemes, autojunk=False).get_matching_blocks()
        anchors = [(0, 0), *((a + i, b + i) for a, b, size in blocks for i in range(size or 1))]
        left, right = np.transpose(anchors)
        starts = accumulate((len(sound) + 1 for *_, sound in words), initial=0)
        for (start, end, sound), at in zip(words, starts, strict=False):
            first, last = np.interp((at, at + len(sound) - 1), left, right).round().astype(int)
            yield start, end, first, min(last + 1, len(phonemes))

    def _singly(self, spans: Sequence[Span]) -> Iterator[tuple[int, int, str]]:
        position = 0
        for is_given, run in groupby(spans, lambda span: bool(span.phonemes)):
            members = list(run)
            text = "".join(span.spoken for span in members)
            if is_given and text.strip():
                yield position, position + len(text), self(members)
            for word in () if is_given else _WORD.finditer(text):
                if sound := unicodedata.normalize("NFD", self._read(word[0])):
                    yield position + word.start(), position + word.end(), sound
            position += len(text)

    def _given(self, span: Span) -> str:
        """Return a span's given phonemes. Mandarin voices read its pinyin, to keep the tones."""
        is_mandarin = span.pinyin and self._voice.startswith("cmn")
        return self._read(span.pinyin or "") if is_mandarin else span.phonemes or ""

    def _read(self, text: str) -> str:
        """Phonemize text, restoring the clause marks that espeak-ng drops, for their pauses."""
        if self._espeak is None:
            return " ".join(text.split())
        clauses = []
        modes = (self._espeak.clauses(f"{text} ", self._voice, m) for m in (IPA_APART, NAMES_APART))
        for (sounds, source), (names, _) in zip(*modes, strict=False):
            ending = _ENDING.search(source)
            clauses.append(_linked(sounds, names) + (_MARKS[ending[1]] if ending else ""))
        return " ".join(filter(None, clauses))


def _linked(sounds: str, names: str) -> str:
    """Add the glide between vowels, which Piper's espeak-ng writes and the released one omits."""
    parts, named = (re.split(f"([ {SEPARATOR}])", each) for each in (sounds, names))
    if len(parts) == len(named):
        parts = [part or "ʲ" * (name == ";") for part, name in zip(parts, named, strict=True)]
    return "".join(parts).replace(SEPARATOR, "").strip()
