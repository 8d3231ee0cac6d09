"""Works out when each word is heard, from the durations of its phonemes."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from engines.contract import Word
from engines.kokoro.layout import SAMPLE_RATE, SAMPLES_PER_FRAME
from engines.kokoro.phonemes.symbols import PHONEME_WORD
from engines.kokoro.timing import Timing


def timed_words(
    written: Sequence[tuple[int, int, int]],
    pieces: Sequence[str],
    timings: Sequence[Timing],
    pauses: Sequence[int] = (),
) -> Iterator[Word]:
    """Yield the timing of each word of `written`, which comes from `Phonemizer.words`.

    For each piece of phonemes, `timings` has its timing and `pauses` the silent samples after it.
    """
    heard = list(_phoneme_words(pieces, timings, pauses or [0] * len(pieces)))
    expected, before = sum(count for *_, count in written), 0
    for start, end, count in written:
        # The two counts nearly always agree. If not, the difference is spread over the segment.
        first = before * len(heard) // expected
        last = max((before := before + count) * len(heard) // expected - 1, first)
        yield Word(start, end, heard[first][0], heard[last][1])


def _phoneme_words(
    pieces: Sequence[str], timings: Sequence[Timing], pauses: Sequence[int]
) -> Iterator[tuple[float, float]]:
    offset = 0
    for phonemes, timing, pause in zip(pieces, timings, pauses, strict=True):
        # The first duration is the padding's, so the nth sum is where the nth phoneme starts.
        edges = [
            (2 * pairs - timing.start_frame) * SAMPLES_PER_FRAME - timing.quiet_samples
            for pairs in accumulate(timing.durations)
        ]
        times_s = [(offset + min(max(edge, 0), timing.samples)) / SAMPLE_RATE for edge in edges]
        for word in PHONEME_WORD.finditer(phonemes):
            yield times_s[word.start()], times_s[word.end()]
        offset += timing.samples + pause
