"""Subtitles for `onset say`, from the times of its words."""

import html
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise

from serve_app.speech.events import TimedWord
from serve_app.text.boundaries import spoken_length
from serve_app.text.markup import Markup
from serve_app.text.options import TextOptions
from serve_app.text.parsed import PLACEHOLDER
from serve_app.text.splitting import split

_CUE_LENGTH = 84
"""Two lines of 42 letters, which is the usual limit in broadcasting."""


def srt(text: str, words: Sequence[TimedWord]) -> str:
    # The format has no escapes. A word joiner keeps a player from seeing markup.
    inert = str.maketrans({"<": "<\u2060", "{": "{\u2060", ">": "\u2060>"})
    return "".join(
        f"{number}\n{times.replace('.', ',')}\n{line.translate(inert)}\n\n"
        for number, (times, line) in enumerate(_cues(text, words), 1)
    )


def vtt(text: str, words: Sequence[TimedWord]) -> str:
    cues = (f"\n{times}\n{html.escape(line, quote=False)}\n" for times, line in _cues(text, words))
    return "".join(["WEBVTT\n", *cues])


WRITERS = {".srt": srt, ".vtt": vtt}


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


def _cues(text: str, words: Sequence[TimedWord]) -> Iterator[tuple[str, str]]:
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
            times = f"{_clock(cue[0].start_s)} --> {_clock(cue[-1].end_s)}"
            yield times, " ".join(text[start:end].split())


def _part_of(text: str, start: int, part: float, word: TimedWord) -> float:
    return spoken_length(text[start : word.start]) // part


def _with_openers(text: str, start: int) -> int:
    return len(text[:start].rstrip("\"'([“‘（《「"))


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
