"""The gate's checks: what is compared, and how much worse than the baseline a candidate may be."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from loadtest.intelligibility import Clip
from loadtest.measure import Measurement
from loadtest.player import AUDIBLE, SAMPLE_RATE, Samples, to_samples
from loadtest.rounds import RoundResult
from loadtest.scoring import Mismatch
from loadtest.summary import summarise

_MAX_LENGTH_RATIO = 1.25
_BLOCK = SAMPLE_RATE // 50
_REPEAT_WITHIN = 30 * SAMPLE_RATE
_FULL_SCALE = 0.999
_CLIPPED_RUN = 3
_LONGEST_SILENCE = round(1.5 * SAMPLE_RATE)


@dataclass
class ServerResults:
    """Everything that the gate measured on one server."""

    name: str
    url: str
    price: float
    """The price of running the server for an hour."""
    rounds: list[RoundResult] = field(default_factory=list)
    clips: dict[str, Clip] = field(default_factory=dict)
    """The first complete response to each text."""
    defects: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of a defect from `find_defects` and the text whose audio had it."""
    mismatches: list[Mismatch] = field(default_factory=list)
    units: int = 0
    """How many words or syllables the transcribed texts have."""

    @property
    def requests(self) -> list[Measurement]:
        return [request for result in self.rounds for request in result.requests]


@dataclass(frozen=True)
class Check:
    title: str
    baseline: float | None
    candidate: float | None
    """None if there was nothing to measure."""
    limit: float | None

    @property
    def passed(self) -> bool:
        return self.candidate is not None and (self.limit is None or self.candidate <= self.limit)

    @property
    def cells(self) -> list[str]:
        figures = (self.baseline, self.candidate, self.limit)
        written = ["none" if figure is None else f"{figure:.4g}" for figure in figures]
        return [self.title, *written, "pass" if self.passed else "FAIL"]


_Figure = Callable[[ServerResults], float | None]


def compare(baseline: ServerResults, candidate: ServerResults, tolerance: float) -> list[Check]:
    def check(title: str, figure: _Figure, share: float = 0, margin: float = 0) -> Check:
        old = figure(baseline)
        limit = None if old is None else old * (1 + share) + margin
        return Check(title, old, figure(candidate), limit)

    def requests(title: str, is_bad: Callable[[Measurement], object]) -> Check:
        return check(title, lambda server: sum(bool(is_bad(one)) for one in server.requests))

    def defective(defect: str) -> Check:
        return check(f"Audio {defect}", lambda one: [kind for kind, _ in one.defects].count(defect))

    checks = [
        requests("Requests failed or refused", lambda one: one.outcome in ("error", "refused")),
        # The fixed margin is for very fast servers, whose timing noise exceeds the tolerance.
        check("First sound at p95, ms", _first_sound_ms, tolerance, margin=20),
        requests("Streams stalled", lambda one: one.stalls),
        requests("Streams truncated", lambda one: one.truncation),
        check("RTF, median", _rtf, tolerance),
        check("Cost of an audio minute", _cost, tolerance),
        *map(defective, ("repeated", "clipped", "silent")),
        Check("Texts of another length", 0, len(other_lengths(baseline, candidate)), 0),
    ]
    if baseline.units:
        checks.append(check("Recogniser errors, %", _error_percent, margin=1))
    return checks


def other_lengths(baseline: ServerResults, candidate: ServerResults) -> list[str]:
    """Lists texts whose two durations differ: a wrong sample rate, or a lost or repeated part."""
    return [
        text
        for text, old in baseline.clips.items()
        if (new := candidate.clips.get(text))
        and max(len(old.pcm), len(new.pcm)) > _MAX_LENGTH_RATIO * min(len(old.pcm), len(new.pcm))
    ]


def _first_sound_ms(server: ServerResults) -> float | None:
    stats = summarise(server.rounds)[0].measures.get("first_sound_s")
    return stats.p95 * 1000 if stats else None


def _rtf(server: ServerResults) -> float | None:
    stats = summarise(server.rounds)[0].measures.get("rtf")
    return stats.p50 if stats else None


def _cost(server: ServerResults) -> float | None:
    hours = sum(result.wall_s for result in server.rounds) / 3600
    minutes = sum(one.audio_s for one in server.requests) / 60
    return server.price * hours / minutes if minutes else None


def _error_percent(server: ServerResults) -> float | None:
    errors = sum(mismatch.errors for mismatch in server.mismatches)
    return 100 * errors / server.units if server.units else None


def find_defects(pcm: bytes) -> list[str]:
    """Names the defects in the audio that a speech recogniser would not notice."""
    samples = to_samples(pcm)
    found = {
        "repeated": _repeats(pcm, samples),
        "clipped": _longest_run(np.abs(samples) >= _FULL_SCALE) >= _CLIPPED_RUN,
        "silent": _longest_run(np.abs(samples) < AUDIBLE) >= min(_LONGEST_SILENCE, len(samples)),
    }
    return [defect for defect, is_there in found.items() if is_there]


def _repeats(pcm: bytes, samples: Samples) -> bool:
    """Whether 20 ms of sound recurs bit for bit, which happens only if audio was sent twice."""
    return any(
        pcm.find(pcm[2 * at : 2 * (at + _BLOCK)], 2 * (at + _BLOCK), 2 * (at + _REPEAT_WITHIN)) >= 0
        for at in range(0, len(samples) - _BLOCK, _BLOCK)
        if samples[at : at + _BLOCK].std() > AUDIBLE
    )


def _longest_run(marks: np.ndarray) -> int:
    gaps = np.flatnonzero(~np.pad(marks, 1))
    return int(np.diff(gaps).max()) - 1
