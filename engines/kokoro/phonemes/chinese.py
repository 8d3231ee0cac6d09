"""Converts Mandarin to IPA with tone arrows. Latin words in it are read as English."""

import functools
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from types import MappingProxyType

import regex

from engines.kokoro.phonemes import traditional
from engines.kokoro.phonemes.english import English
from engines.kokoro.phonemes.pinyin import UNKNOWN_SYLLABLE, Pinyin
from engines.kokoro.phonemes.sandhi import Sandhi
from engines.kokoro.phonemes.segmenter import Segmenter, shared_segmenter
from engines.kokoro.phonemes.symbols import ALPHABET, PUNCTUATION, join
from engines.kokoro.phonemes.typography import has_han

__all__ = ["Chinese", "has_han"]

_RUN = regex.compile(
    # jieba takes quadratic time over a long run that it finds no words in.
    r"(?P<han>\p{Han}{1,400})"
    r"|(?P<latin>[\p{L}--\p{Han}](?:[[\p{L}\p{M}]--\p{Han}]|[ '.-](?=[\p{L}--\p{Han}]))*)"
    r"|.",
    regex.DOTALL | regex.VERSION1,
)
_DECIMAL_POINT = regex.compile(r"(?<=[0-9])\.(?=[0-9])")
_REPEAT = regex.compile(r"(\p{Han})[々〻]")
_IN_HAN = str.maketrans(
    dict(zip("0123456789〇", "零一二三四五六七八九零", strict=True))
    | {"&": "和", "%": "百分号", "+": "加", "=": "等于", "°": "度", "×": "乘", "÷": "除以"}
    | {"−": "减", "±": "正负", "@": " at ", "$": "美元", "£": "英镑", "€": "欧元", "¥": "元"}
)
_NONE_FIXED: Mapping[int, str] = MappingProxyType({})
_CACHED_TEXTS = 16
_CACHED_SYLLABLES = 4096


@dataclass(frozen=True)
class Parsed:
    """A text cut into words."""

    runs: list[tuple[regex.Match[str], int]]
    """Each run of one script, with the number of words in it."""
    words: list[str]
    """The words in simplified characters, with digits and signs written out."""
    origins: list[int]
    """For each character of the words, the index in the text that it came from."""


def parse(text: str, segmenter: Segmenter) -> Parsed:
    written = _REPEAT.sub(r"\1\1", _DECIMAL_POINT.sub("点", text))
    pieces = [character.translate(_IN_HAN) for character in written]
    places = [index for index, piece in enumerate(pieces) for _ in piece]
    runs, words, origins = [], [], []
    for run in _RUN.finditer("".join(pieces)):
        if run["han"]:
            own = segmenter.simplified_words(run[0])
        else:
            # A space is no pause: 一 in "1 个" changes its tone all the same.
            own = [] if run[0] == " " else [run[0]]
        runs.append((run, len(own)))
        words += own
        origins += places[run.start() : run.end()] if own else []
    return Parsed(runs, words, origins)


class Chinese:
    def __init__(self, english: English, cache_dir: Path) -> None:
        # Imported here because they take seconds, which an English shard should not pay.
        with warnings.catch_warnings():
            # jieba has invalid escapes in its patterns, and imports pkg_resources.
            warnings.simplefilter("ignore")
            from misaki.tone_sandhi import ToneSandhi
            from misaki.zh import ZHG2P

        self._english = english
        self._segmenter = segmenter = shared_segmenter(cache_dir)
        self.cut: Callable[[str], list[str]] = segmenter.cut
        self._ipa: Callable[[str], str] = ZHG2P.py2ipa
        self._syllable = functools.lru_cache(_CACHED_SYLLABLES)(self._syllable_uncached)
        self._pinyin = Pinyin(segmenter.is_word, segmenter.facts)
        self._sandhi = Sandhi(segmenter.is_word, light_words=ToneSandhi().must_neural_tone_words)
        # A text's syllables are usually asked for right after its phonemes.
        self._read = functools.lru_cache(_CACHED_TEXTS)(self._read_uncached)

    def __call__(self, text: str, fixed: Mapping[int, str] = _NONE_FIXED) -> str:
        """Return the phonemes of `text`.

        `fixed` maps the index of a Han character to the syllable, like `chong2`, that the user
        has dictated for it. Only third-tone sandhi can still change such a syllable.
        """
        parsed, found, dictated = self._with_fixed(text, fixed)
        syllables = iter(self._sandhi(parsed.words, found, dictated))
        said = ("".join(map(self._syllable, islice(syllables, len(w)))) for w in parsed.words)
        phonemes = ""
        for run, count in parsed.runs:
            sounds = " ".join(islice(said, count))
            if run["latin"]:
                sounds = self._english(run[0])
            elif not run["han"]:
                sounds = run[0] if run[0] in PUNCTUATION else " "
            phonemes = join(phonemes, sounds)
        return phonemes

    def syllables(
        self, text: str, fixed: Mapping[int, str] = _NONE_FIXED
    ) -> list[tuple[int, str, str]]:
        """Return each syllable's index in `text`, its pinyin before tone sandhi, and its phonemes.

        A sign that is read as several syllables, such as %, gives its index to each of them.
        """
        parsed, found, dictated = self._with_fixed(text, fixed)
        rows = zip(
            parsed.origins,
            self._sandhi.with_neutral_tones(parsed.words, found, dictated),
            self._sandhi(parsed.words, found, dictated),
            strict=True,
        )
        return [(index, cited, self._syllable(spoken)) for index, cited, spoken in rows if cited]

    def pinyin(self, text: str, *, sandhi: bool = False) -> list[str]:
        """Return each Han character's syllable, like `hang2`, in its dictionary or spoken tone."""
        parsed, syllables = self._read(text)
        return list(filter(None, self._sandhi(parsed.words, syllables) if sandhi else syllables))

    def _read_uncached(self, text: str) -> tuple[Parsed, list[str]]:
        """Return the text's words, and each of their characters' pinyin, or "" if it is not Han."""
        parsed = parse(text, self._segmenter)
        found = zip(parsed.origins, self._pinyin(parsed.words), strict=True)
        return parsed, [traditional.READINGS.get(text[index], said) for index, said in found]

    def _with_fixed(
        self, text: str, fixed: Mapping[int, str]
    ) -> tuple[Parsed, list[str], set[int]]:
        """Return the words, their syllables with the dictated ones put in, and those indices."""
        parsed, found = self._read(text)
        dictated = {
            place: fixed[index]
            for place, index in enumerate(parsed.origins)
            if index in fixed and found[place]
        }
        syllables = [dictated.get(place, syllable) for place, syllable in enumerate(found)]
        return parsed, syllables, set(dictated)

    def _syllable_uncached(self, pinyin: str) -> str:
        try:
            ipa = pinyin and self._ipa(pinyin)
        except ValueError:
            # A few dialect readings are not Mandarin syllables.
            ipa = self._ipa(UNKNOWN_SYLLABLE)
        # This drops only the mark under a diphthong's glide, which the model never saw.
        return "".join(symbol for symbol in ipa if symbol in ALPHABET)
