"""An engine's words, which are those of the spoken text, as the caller wrote them."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from engines.contract import Span, Word
from serve_app.speech.events import TimedWord
from serve_app.text.draft import Draft


def as_written(
    draft: Draft, spans: Sequence[Span], words: Sequence[Word], delay_s: float
) -> tuple[TimedWord, ...]:
    """All the words that one token became, as "$4.75" does, are timed as that token."""
    plain = draft.plain
    starts = list(accumulate((len(span.spoken) for span in spans), initial=0))

    def origin(offset: int) -> tuple[int, int]:
        span = spans[index := bisect_right(starts, offset) - 1]
        if span.spoken != plain[span.start : span.end]:
            return span.start, span.end
        return (start := span.start + offset - starts[index]), start + 1

    timed: list[TimedWord] = []
    for word in words:
        left, right = origin(word.start)[0], origin(word.end - 1)[1]
        (start, end), start_s = draft.written(left, right), word.start_s + delay_s
        # Words that touch are one, as in "MP3", except in a script that has no spaces.
        if timed and start < timed[-1].end + plain[left - 1 : left + 1].isascii():
            start, _, start_s, _ = timed.pop()
        timed.append(TimedWord(start, end, start_s, word.end_s + delay_s))
    return tuple(timed)
