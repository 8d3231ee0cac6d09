"""Subtitles for `onset say` and `onset book`, from the times of the words."""

import html
import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from serve_app.speech.events import TimedWord
from serve_app.text.boundaries import spoken_length
from serve_app.text.markup import Markup
from serve_app.text.options import TextOptions
from serve_app.text.parsed import PLACEHOLDER
from serve_app.text.splitting import split

_CUE_LENGTH = 84
"""Two lines of 42 letters, which is the usual limit in broadcasting."""


class Cue(NamedTuple):
    start_s: float
    end_s: float
    text: str


def srt_blocks(cues: Iterable[Cue]) -> Iterator[str]:
    # The format has no escapes. A word joiner keeps a player from seeing markup.
    inert = str.maketrans({"<": "<\u2060", "{": "{\u2060", ">": "\u2060>"})
    for number, cue in enumerate(cues, 1):
        yield f"{number}\n{_times(cue).replace('.', ',')}\n{cue.text.translate(inert)}\n\n"


def vtt_blocks(cues: Iterable[Cue]) -> Iterator[str]:
    yield "WEBVTT\n"
    for cue in cues:
        yield f"\n{_times(cue)}\n{html.escape(cue.text, quote=False)}\n"


def srt(text: str, words: Sequence[TimedWord]) -> str:
    return "".join(srt_blocks(cues_of(text, words)))


def vtt(text: str, words: Sequence[TimedWord]) -> str:
    return "".join(vtt_blocks(cues_of(text, words)))


WRITERS = {".srt": srt, ".vtt": vtt}
BLOCK_WRITERS = {".srt": srt_blocks, ".vtt": vtt_blocks}
"""For subtitles that are too long to hold in memory."""


def without_markup(
    text: str, words: Sequence[TimedWord], options: TextOptions
) -> tuple[str, list[TimedWord]]:
    """The words as they were written, and what stands between them with no markup in it."""
    markup = Markup(options, math.inf)
    markup.read(text, is_whole=True)
    parsed, shown, moved, position = markup.parsed, "", [], 0
    for word in words:
        start, end = parsed.plain_of(word.start, word.end)
        shown += parsed.plain[position:start].replace(PLACEHOLDER, "")
        # Where the markup replaced a word with its reading, show the word as it was written.
        plain, written = parsed.plain[start:end], text[word.start : word.end]
        said = written if PLACEHOLDER in plain or len(plain) > len(written) else plain
        moved.append(word._replace(start=len(shown), end=len(shown) + len(said)))
        shown, position = shown + said, end
    return shown + parsed.plain[position:].replace(PLACEHOLDER, ""), moved


def cues_of(text: str, words: Sequence[TimedWord]) -> Iterator[Cue]:
    sentences = list(split(text))
    ends = [sentence.end for sentence in sentences]
    for index, own in groupby(words, lambda word: bisect_right(ends, word.start)):
        sentence = sentences[index]
        length = spoken_length(text[sentence.start : sentence.end])
        # Equal parts, so that no cue is a stray word.
        part = length / math.ceil(length / _CUE_LENGTH)
        place = partial(_part_of, text, sentence.start, part)
        cues = [list(cue) for _, cue in groupby(own, place)]
        edges = [
            sentence.start,
            *(_with_openers(text, cue[0].start) for cue in cues[1:]),
            sentence.end,
        ]
        for cue, (start, end) in zip(cues, pairwise(edges), strict=True):
            yield Cue(cue[0].start_s, cue[-1].end_s, " ".join(text[start:end].split()))


def _part_of(text: str, start: int, part: float, word: TimedWord) -> float:
    return spoken_length(text[start : word.start]) // part


def _with_openers(text: str, start: int) -> int:
    return len(text[:start].rstrip("\"'([“‘（《「"))


def _times(cue: Cue) -> str:
    return f"{_clock(cue.start_s)} --> {_clock(cue.end_s)}"


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
