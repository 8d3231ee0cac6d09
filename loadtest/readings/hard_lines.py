"""Scores texts that are hard to read aloud, on both their words and their phonemes.

A set is a file with a JSON object on each line: `kind`, `language`, `text`, `spoken` (a pattern of
the acceptable readings) and optionally `sounds`, which gives a word's acceptable pronunciations in
ARPAbet or pinyin.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loadtest.readings.matching import Segments, accepts, matches, words_between


@dataclass(frozen=True)
class Result:
    kind: str
    text: str
    faults: list[str]


def score(path: Path, preview: Callable[[str, str], Segments]) -> Iterator[Result]:
    """`preview` takes a text and its voice's language."""
    for line in map(json.loads, filter(None, path.read_text("utf-8-sig").split("\n"))):
        segments = preview(line["text"], line["language"])
        yield Result(line["kind"], line["text"], list(_faults(line, segments)))


def _faults(line: dict[str, Any], segments: Segments) -> Iterator[str]:
    spoken = " ".join(segment["spoken"] for segment in segments)
    if not accepts(line["spoken"], spoken):
        yield f"said {spoken!r}, and not {line['spoken']!r}"
    for written, acceptable in line.get("sounds", {}).items():
        found = re.search(rf"(?<![A-Za-z]){re.escape(written)}(?![A-Za-z])", line["text"])
        start = found.start() if found else line["text"].index(written)
        end = start + len(written)
        own = words_between(segments, start, end)
        if re.search("[一-鿿]", written) and line["language"] == "zh":
            said = _pinyin(own, start, end)
            is_right = said in acceptable
        else:
            said = " ".join(word["phonemes"] for word in own)
            is_part = bool(own) and (own[0]["text_start"], own[-1]["text_end"]) != (start, end)
            is_right = any(matches(said, one, anywhere=is_part) for one in acceptable)
        if not is_right:
            yield f"said {written} as {said!r}, and not {' or '.join(acceptable)}"


def _pinyin(words: list[Mapping[str, Any]], start: int, end: int) -> str:
    return " ".join(
        syllable
        for word in words
        for offset, syllable in enumerate(word.get("pinyin", "").split(), word["text_start"])
        if start <= offset < end
    )
