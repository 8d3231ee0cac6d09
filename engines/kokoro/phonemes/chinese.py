"""Mandarin, as IPA with tone arrows. Latin words in it are read as English."""

import contextlib
import functools
import marshal
import uuid
import warnings
from collections.abc import Callable
from itertools import islice
from pathlib import Path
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

    def __call__(self, text: str) -> str:
        runs, words = self._parse(text)
        syllables = iter(self._sandhi(words, self._pinyin(words)))
        said = ("".join(map(self._syllable, islice(syllables, len(word)))) for word in words)
        phonemes = ""
        for run, count in runs:
            sounds = " ".join(islice(said, count))
            if run["latin"]:
                sounds = self._english(run[0])
            elif not run["han"]:
                sounds = run[0] if run[0] in PUNCTUATION else " "
            phonemes = join(phonemes, sounds)
        return phonemes

    def pinyin(self, text: str, *, sandhi: bool = False) -> list[str]:
        """A syllable like `hang2` for each Han character, in its dictionary tone or as spoken."""
        _, words = self._parse(text)
        syllables = self._pinyin(words)
        return list(filter(None, self._sandhi(words, syllables) if sandhi else syllables))

    def _parse(self, text: str) -> tuple[list[tuple[regex.Match[str], int]], list[str]]:
        """Each run of one script with the number of words in it, and all of those words."""
        text = _REPEAT.sub(r"\1\1", _DECIMAL_POINT.sub("点", text).translate(_IN_HAN))
        runs, words = [], []
        for run in _RUN.finditer(text):
            # A space is no pause: 一 in "1 个" changes its tone all the same.
            own = self.cut(run[0]) if run["han"] else [] if run[0] == " " else [run[0]]
            runs.append((run, len(own)))
            words += own
        return runs, words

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
