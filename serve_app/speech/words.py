"""An engine's words, which are those of the spoken text, as the caller wrote them."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from engines.contract import Span, Word
from serve_app.speech.events import TimedWord


def as_written(text: str, spans: Sequence[Span], words: Sequence[Word]) -> tuple[TimedWord, ...]:
    """All the words that one token became, as "$4.75" does, are timed as that token."""
    starts = list(accumulate((len(span.spoken) for span in spans), initial=0))

    def origin(offset: int) -> tuple[int, int]:
        span = spans[index := bisect_right(starts, offset) - 1]
        if span.spoken != text[span.start : span.end]:
            return span.start, span.end
        return (start := span.start + offset - starts[index]), start + 1

    timed: list[TimedWord] = []
    for word in words:
        start, end, start_s = origin(word.start)[0], origin(word.end - 1)[1], word.start_s
        # Words that touch are one, as in "MP3", except in a script that has no spaces.
        if timed and start < timed[-1].end + text[start - 1 : start + 1].isascii():
            start, _, start_s, _ = timed.pop()
        timed.append(TimedWord(start, end, start_s, word.end_s))
    return tuple(timed)
