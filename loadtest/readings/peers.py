"""The text front ends of other Kokoro servers, reduced to comparable strings of sounds."""

import logging
import re
from functools import cache
from typing import Any

from engines.espeak import Espeak

_ALIKE = str.maketrans("ɾdʔzŋɚɜ", "tttsnɹɹ")
_NOT_CONSONANT = re.compile(r"[^bfɡhjklmnpɹstvwθðʃʒ]")


def ipa(text: str) -> str:
    return _espeak().ipa(text, "en-us")


def espeak(text: str) -> str:
    """Returns only consonants, since espeak-ng's vowels differ between digits and their words."""
    consonants = _NOT_CONSONANT.sub("", ipa(text).translate(_ALIKE))
    return re.sub(r"(.)\1+", r"\1", consonants)


def misaki(text: str) -> str:
    """Returns the phonemes without tones, which depend on how the text is split into words."""
    return "".join(filter(str.isalnum, _misaki()(text)[0])).lower()


def pinyin(text: str) -> list[str]:
    """Returns each character's pinyin as misaki chooses it: by pypinyin, within jieba's words."""
    import jieba
    from pypinyin import Style, lazy_pinyin

    each_character: Any = list
    return [
        syllable
        for word in jieba.lcut(text)
        for syllable in lazy_pinyin(word, Style.TONE3, each_character, neutral_tone_with_five=True)
    ]


_espeak = cache(Espeak)


@cache
def _misaki() -> Any:
    import jieba
    from misaki.zh import ZHG2P

    jieba.setLogLevel(logging.WARNING)
    return ZHG2P()
