"""What is compared, and how much worse than the baseline a candidate may be."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from loadtest.intelligibility import Clip
from loadtest.measure import Measurement
from loadtest.race import Lap
from loadtest.scoring import Mismatch
from loadtest.summary import summarise

_OTHER_LENGTH = 1.25


@dataclass
class Side:
    """All that was learnt of one server."""

    name: str
    url: str
    price: float
    """Of an hour."""
    laps: list[Lap] = field(default_factory=list)
    clips: dict[str, Clip] = field(default_factory=dict)
    """The first complete response to each text."""
    flaws: list[tuple[str, str]] = field(default_factory=list)
    """Each with its text."""
    misses: list[Mismatch] = field(default_factory=list)
    units: int = 0
    """Words or syllables that the recogniser was given."""

    @property
    def requests(self) -> list[Measurement]:
        return [request for lap in self.laps for request in lap.requests]


@dataclass(frozen=True)
class Check:
    title: str
    baseline: float | None
    candidate: float | None
    """None if there was nothing to measure."""
    most: float | None

    @property
    def passed(self) -> bool:
        return self.candidate is not None and (self.most is None or self.candidate <= self.most)

    @property
    def cells(self) -> list[str]:
        figures = (self.baseline, self.candidate, self.most)
        written = ["none" if figure is None else f"{figure:.4g}" for figure in figures]
        return [self.title, *written, "pass" if self.passed else "FAIL"]


def compare(baseline: Side, candidate: Side, tolerance: float) -> list[Check]:
    def check(
        title: str, figure: Callable[[Side], float | None], share: float = 0, margin: float = 0
    ) -> Check:
        old = figure(baseline)
        most = None if old is None else old * (1 + share) + margin
        return Check(title, old, figure(candidate), most)

    def requests(title: str, is_bad: Callable[[Measurement], object]) -> Check:
        return check(title, lambda side: sum(bool(is_bad(one)) for one in side.requests))

    def flawed(flaw: str) -> Check:
        return check(f"Audio {flaw}", lambda side: [kind for kind, _ in side.flaws].count(flaw))

    checks = [
        requests("Requests failed or refused", lambda one: one.outcome in ("error", "refused")),
        # The margin is for very quick servers, whose noise is more than a share of their time.
        check("First sound at p95, ms", _first_sound_ms, tolerance, margin=20),
        requests("Streams stalled", lambda one: one.stalls),
        requests("Streams truncated", lambda one: one.truncation),
        check("RTF, median", _rtf, tolerance),
        check("Cost of an audio minute", _cost, tolerance),
        *map(flawed, ("repeated", "clipped", "silent")),
        Check("Texts of another length", 0, len(other_lengths(baseline, candidate)), 0),
    ]
    if baseline.units:
        checks.append(check("Recogniser errors, %", _error_percent, margin=1))
    return checks


def other_lengths(baseline: Side, candidate: Side) -> list[str]:
    """A wrong sample rate shows here, and so does a part that is missing or said twice."""
    return [
        text
        for text, old in baseline.clips.items()
        if (new := candidate.clips.get(text))
        and max(len(old.pcm), len(new.pcm)) > _OTHER_LENGTH * min(len(old.pcm), len(new.pcm))
    ]


def _first_sound_ms(side: Side) -> float | None:
    spread = summarise(side.laps)[0].measures.get("first_sound_s")
    return spread.p95 * 1000 if spread else None


def _rtf(side: Side) -> float | None:
    rtfs = [one.rtf for one in side.requests if one.rtf]
    return median(rtfs) if rtfs else None


def _cost(side: Side) -> float | None:
    hours = sum(lap.wall_s for lap in side.laps) / 3600
    minutes = sum(one.audio_s for one in side.requests) / 60
    return side.price * hours / minutes if minutes else None


def _error_percent(side: Side) -> float | None:
    return 100 * sum(miss.errors for miss in side.misses) / side.units if side.units else None
