"""Mandarin, as IPA with tone arrows. Latin words in it are read as English."""

import contextlib
import functools
import marshal
import uuid
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

import regex

from engines.kokoro.phonemes.english import English
from engines.kokoro.phonemes.pinyin import UNKNOWN_SYLLABLE, Pinyin
from engines.kokoro.phonemes.sandhi import Sandhi
from engines.kokoro.phonemes.symbols import ALPHABET, PUNCTUATION, join
from engines.kokoro.phonemes.typography import has_han

if TYPE_CHECKING:
    import jieba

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


@dataclass(frozen=True)
class _Parsed:
    """A text cut into words, with an origin and a syllable for each character of the words."""

    runs: list[tuple[regex.Match[str], int]]
    """Each run of one script, with the number of words in it."""
    words: list[str]
    origins: list[int]
    """The index in the text that the character came from."""
    syllables: list[str]
    """The character's pinyin, or an empty string if it is not Han."""


class Chinese:
    def __init__(self, english: English, cache_dir: Path) -> None:
        # Imported here because they take seconds, which an English shard should not pay.
        with warnings.catch_warnings():
            # jieba has invalid escapes in its patterns, and imports pkg_resources.
            warnings.simplefilter("ignore")
            from misaki.tone_sandhi import ToneSandhi
            from misaki.zh import ZHG2P

        self._english = english
        tokenizer = _tokenizer(cache_dir)
        self.cut: Callable[[str], list[str]] = tokenizer.lcut
        self._ipa: Callable[[str], str] = functools.cache(ZHG2P.py2ipa)

        def is_word(text: str) -> bool:
            return bool(tokenizer.FREQ.get(text))

        self._pinyin = Pinyin(is_word)
        self._sandhi = Sandhi(is_word, light_words=ToneSandhi().must_neural_tone_words)
        # A text's syllables are usually asked for right after its phonemes.
        self._parse = functools.lru_cache(_CACHED_TEXTS)(self._parse_uncached)

    def __call__(self, text: str, fixed: Mapping[int, str] = _NONE_FIXED) -> str:
        """The phonemes of `text`.

        `fixed` maps the index of a Han character to the syllable, like `chong2`, that the user
        has dictated for it. Only third-tone sandhi can still change such a syllable.
        """
        parsed = self._parse(text)
        syllables = iter(self._tones(parsed, fixed)[1])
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
        """Each Mandarin syllable's index in `text`, pinyin before tone sandhi, and phonemes.

        A sign that is read as several syllables, such as %, gives its index to each of them.
        """
        parsed = self._parse(text)
        rows = zip(parsed.origins, *self._tones(parsed, fixed), strict=True)
        return [(index, cited, self._syllable(spoken)) for index, cited, spoken in rows if cited]

    def pinyin(self, text: str, *, sandhi: bool = False) -> list[str]:
        """A syllable like `hang2` for each Han character, in its dictionary tone or as spoken."""
        parsed = self._parse(text)
        syllables = self._sandhi(parsed.words, parsed.syllables) if sandhi else parsed.syllables
        return list(filter(None, syllables))

    def _parse_uncached(self, text: str) -> _Parsed:
        written = _REPEAT.sub(r"\1\1", _DECIMAL_POINT.sub("点", text))
        pieces = [character.translate(_IN_HAN) for character in written]
        places = [index for index, piece in enumerate(pieces) for _ in piece]
        runs, words, origins = [], [], []
        for run in _RUN.finditer("".join(pieces)):
            # A space is no pause: 一 in "1 个" changes its tone all the same.
            own = self.cut(run[0]) if run["han"] else [] if run[0] == " " else [run[0]]
            runs.append((run, len(own)))
            words += own
            origins += places[run.start() : run.end()] if own else []
        return _Parsed(runs, words, origins, self._pinyin(words))

    def _tones(self, parsed: _Parsed, fixed: Mapping[int, str]) -> tuple[list[str], list[str]]:
        """The syllables as a dictionary or the user gives them, and as they are spoken."""
        dictated = {
            place: fixed[index]
            for place, index in enumerate(parsed.origins)
            if index in fixed and parsed.syllables[place]
        }
        syllables = [dictated.get(place, found) for place, found in enumerate(parsed.syllables)]
        return (
            self._sandhi.with_neutral_tones(parsed.words, syllables, dictated),
            self._sandhi(parsed.words, syllables, dictated),
        )

    def _syllable(self, pinyin: str) -> str:
        try:
            ipa = pinyin and self._ipa(pinyin)
        except ValueError:
            # A few dialect readings are not Mandarin syllables.
            ipa = self._ipa(UNKNOWN_SYLLABLE)
        # This drops only the mark under a diphthong's glide, which the model never saw.
        return "".join(symbol for symbol in ipa if symbol in ALPHABET)


@functools.cache
def _tokenizer(cache_dir: Path) -> "jieba.Tokenizer":
    """jieba, with its word table cached here: its own cache logs, and is slower to read."""
    import jieba

    tokenizer = jieba.Tokenizer()
    cache = cache_dir / f"jieba-{jieba.__version__}.marshal"
    try:
        tokenizer.FREQ, tokenizer.total = marshal.loads(cache.read_bytes())
    except (OSError, EOFError, ValueError, TypeError):
        tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
        # A read-only folder only makes the next start slower.
        with contextlib.suppress(OSError):
            cache_dir.mkdir(parents=True, exist_ok=True)
            partial = cache.with_suffix(f".{uuid.uuid4().hex}")
            partial.write_bytes(marshal.dumps((tokenizer.FREQ, tokenizer.total)))
            partial.replace(cache)
    tokenizer.initialized = True
    return tokenizer
