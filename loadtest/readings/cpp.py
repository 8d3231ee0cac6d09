"""Scores Mandarin polyphones on the test part of CPP, by the pinyin in a text's preview.

CPP is Wikipedia sentences in which people labelled one polyphone each (Park and Lee, 2020;
Apache 2.0). It is the `data` folder of https://github.com/kakaobrain/g2pM.
"""

from collections.abc import Callable
from pathlib import Path

from loadtest.readings.matching import Segments, words_between

_MARK = "▁"


def score(folder: Path, preview: Callable[[str], Segments], part: str = "test") -> tuple[int, int]:
    """Returns how many labelled characters get the right syllable and tone, and the total."""
    sentences = (folder / f"{part}.sent").read_text("utf-8").removesuffix("\n").split("\n")
    labels = (folder / f"{part}.lb").read_text("utf-8").split()
    right = 0
    for sentence, label in zip(sentences, labels, strict=True):
        said = _syllable_at(preview(sentence.replace(_MARK, "")), sentence.index(_MARK))
        right += said == _as_in_preview(label)
    return right, len(labels)


def _as_in_preview(label: str) -> str:
    """CPP writes ü as u:, and the suffix 儿 as r5."""
    return "er5" if label == "r5" else label.replace("u:", "v")


def _syllable_at(segments: Segments, index: int) -> str | None:
    """The pinyin of the character at `index`, if its word has one syllable for each character."""
    for word in words_between(segments, index, index + 1):
        syllables: list[str] = (word.get("pinyin") or "").split()
        if len(syllables) == word["text_end"] - word["text_start"]:
            return syllables[index - int(word["text_start"])]
    return None
