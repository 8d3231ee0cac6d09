"""Mandarin, as IPA with tone arrows. Latin words in it are read as English."""

import contextlib
import functools
import marshal
import uuid
import warnings
from collections.abc import Callable
from pathlib import Path

import regex

from engines.kokoro.phonemes.english import English
from engines.kokoro.phonemes.symbols import ALPHABET, PUNCTUATION, join

_HAN = regex.compile(r"\p{Han}")
_RUN = regex.compile(
    r"(?P<han>\p{Han}+)"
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
# 某, which is what a reader says for a character that they do not know.
_UNKNOWN_SYLLABLE = "mou3"


def has_han(text: str) -> bool:
    return _HAN.search(text) is not None


class Chinese:
    def __init__(self, english: English, cache_dir: Path) -> None:
        # Imported here because they take seconds, which an English shard should not pay.
        with warnings.catch_warnings():
            # jieba has invalid escapes in its patterns, and imports pkg_resources.
            warnings.simplefilter("ignore")
            from misaki.zh import ZHG2P
            from pypinyin import Style, lazy_pinyin

        self._english = english
        self.cut = _word_cutter(cache_dir)
        self._ipa: Callable[[str], str] = functools.cache(ZHG2P.py2ipa)
        self._pinyin: Callable[[str], list[str]] = functools.partial(
            lazy_pinyin,
            style=Style.TONE3,
            neutral_tone_with_five=True,
            errors=lambda unknown: " ".join([_UNKNOWN_SYLLABLE] * len(unknown)),
        )

    def __call__(self, text: str) -> str:
        text = _REPEAT.sub(r"\1\1", _DECIMAL_POINT.sub("点", text).translate(_IN_HAN))
        phonemes = ""
        for run in _RUN.finditer(text):
            if run["han"]:
                said = " ".join(self._word(word) for word in self.cut(run[0]))
            elif run["latin"]:
                said = self._english(run[0])
            else:
                said = run[0] if run[0] in PUNCTUATION else " "
            phonemes = join(phonemes, said)
        return phonemes

    def _word(self, word: str) -> str:
        ipa = "".join(self._syllable(pinyin) for pinyin in " ".join(self._pinyin(word)).split())
        # This drops only the mark under a diphthong's glide, which the model never saw.
        return "".join(symbol for symbol in ipa if symbol in ALPHABET)

    def _syllable(self, pinyin: str) -> str:
        try:
            return self._ipa(pinyin)
        except ValueError:
            # A few dialect readings are not Mandarin syllables.
            return self._ipa(_UNKNOWN_SYLLABLE)


@functools.cache
def _word_cutter(cache_dir: Path) -> Callable[[str], list[str]]:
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
    cut: Callable[[str], list[str]] = tokenizer.lcut
    return cut
