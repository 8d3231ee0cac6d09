"""An utterance's timing, from which its resume token and the times of its words are made."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import accumulate

from engines.contract import EngineError, Word
from engines.kokoro.layout import SAMPLE_RATE, SAMPLES_PER_FRAME
from engines.kokoro.phonemes.symbols import PHONEME_WORD


@dataclass(frozen=True)
class Timing:
    """The timing of one run through the model. A segment over the phoneme limit has several."""

    durations: Sequence[int]
    start_frame: int
    stop_frame: int
    """The frames outside `start_frame` and `stop_frame` are silent, and are skipped."""
    quiet_samples: int = 0
    """How many samples after `start_frame` turned out silent too, and are dropped."""

    @property
    def samples(self) -> int:
        return (self.stop_frame - self.start_frame) * SAMPLES_PER_FRAME - self.quiet_samples


def to_token(fingerprint: str, timings: Sequence[Timing]) -> bytes:
    """Make a resume token, which records what rounding could change on another replica."""
    return json.dumps([fingerprint, *map(astuple, timings)], separators=(",", ":")).encode()


def from_token(token: bytes, fingerprint: str, token_counts: Sequence[int]) -> list[Timing]:
    made_by, *rows = json.loads(token)
    timings = [Timing(*row) for row in rows]
    # Durations include the padding at either end.
    if made_by != fingerprint or [len(t.durations) - 2 for t in timings] != list(token_counts):
        raise EngineError("Cannot resume a segment that began on another model or phonemizer.")
    return timings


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
