"""Cuts Japanese into morphemes and reads them, with MeCab and UniDic as in Kokoro's training."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

import regex

# MeCab takes quadratic time over a run of characters that it does not know.
_STRETCH = regex.compile(r"(?s).{1,200}\Z|.{1,200}(?<=[ をはが])|.{1,200}")
_UNSAFE = regex.compile(r"[\p{Cc}\p{Cs}\s]")
# The dictionary knows marks and Latin words only at full width.
_WIDEN = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)} | str.maketrans(
    ",.“”", "、。「」"
)
# These variants are common in names, and the dictionary lacks them.
_USUAL_KANJI = str.maketrans("髙𠮷﨑德濵", "高吉崎徳浜")
_KATAKANA = regex.compile(r"[ァ-ヺー]+")


@dataclass(frozen=True)
class Morpheme:
    start: int
    end: int
    kana: str
    """The pronunciation in katakana, or "" if the dictionary has none."""


class Unidic:
    def __init__(self) -> None:
        import fugashi
        import unidic_lite

        # The folder is given, because fugashi would prefer any other edition that is installed.
        folder = unidic_lite.DICDIR
        self._tagger = fugashi.Tagger(f'-r "{folder}/mecabrc" -d "{folder}"')
        self._lock = threading.Lock()

    def __call__(self, text: str) -> list[Morpheme]:
        """Return the morphemes of the text, which cover all of it but its spaces."""
        stretches = _STRETCH.finditer(_UNSAFE.sub(" ", text).translate(_WIDEN | _USUAL_KANJI))
        # Each parse overwrites the nodes of the one before.
        with self._lock:
            return [each for found in stretches for each in self._parse(found[0], found.start())]

    def _parse(self, text: str, offset: int) -> Iterator[Morpheme]:
        end = 0
        for node in self._tagger(text):
            start = text.index(node.surface, end)
            end = start + len(node.surface)
            kana = node.feature.pron if _KATAKANA.fullmatch(node.feature.pron or "") else ""
            yield Morpheme(offset + start, offset + end, kana)
