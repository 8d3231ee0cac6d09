"""Reduces laps to statistics, and compares the server with each peer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from loadtest.race import Lap

MEASURES = ("first_byte_s", "first_sound_s", "total_s", "rtf", "stalls", "stalled_s")


@dataclass(frozen=True)
class Spread:
    mean: float
    p50: float
    p95: float
    max: float


@dataclass(frozen=True)
class Summary:
    """One server at one concurrency, over all rounds."""

    target: str
    concurrency: int
    requests: int
    errors: int
    refused: int
    truncated: int
    stalls: int
    corpus_wall_s: float
    corpus_audio_s: float
    """This and the wall time are medians over the rounds."""
    measures: dict[str, Spread]


@dataclass(frozen=True)
class Ratio:
    """The peer's time over the server's: above 1, the server is ahead."""

    peer: str
    concurrency: int
    median_first_sound: float | None
    whole_corpus: float | None


def summarise(laps: Sequence[Lap]) -> list[Summary]:
    groups = defaultdict(list)
    for lap in laps:
        groups[lap.concurrency, lap.target].append(lap)
    return [_summary(group) for group in groups.values()]


def compare(summaries: Sequence[Summary], server: str) -> list[Ratio]:
    ours = {summary.concurrency: summary for summary in summaries if summary.target == server}
    return [_ratio(ours[peer.concurrency], peer) for peer in summaries if peer.target != server]


def _summary(laps: Sequence[Lap]) -> Summary:
    rows = [row for lap in laps for row in lap.requests]
    measures = {}
    for name in MEASURES:
        if values := [value for row in rows if (value := getattr(row, name)) is not None]:
            p50, p95, highest = np.percentile(values, [50, 95, 100]).tolist()
            measures[name] = Spread(float(np.mean(values)), p50, p95, highest)
    return Summary(
        target=laps[0].target,
        concurrency=laps[0].concurrency,
        requests=len(rows),
        errors=sum(row.outcome == "error" for row in rows),
        refused=sum(row.outcome == "refused" for row in rows),
        truncated=sum(row.truncation is not None for row in rows),
        stalls=sum(row.stalls or 0 for row in rows),
        corpus_wall_s=median(lap.wall_s for lap in laps),
        corpus_audio_s=median(sum(row.audio_s for row in lap.requests) for lap in laps),
        measures=measures,
    )


def _ratio(server: Summary, peer: Summary) -> Ratio:
    ours, theirs = (summary.measures.get("first_sound_s") for summary in (server, peer))
    # Refusing or cutting off part of the corpus is a quick way through it.
    all_spoken = not any(side.errors + side.refused + side.truncated for side in (server, peer))
    return Ratio(
        peer.target,
        peer.concurrency,
        median_first_sound=theirs.p50 / ours.p50 if ours and theirs else None,
        whole_corpus=peer.corpus_wall_s / server.corpus_wall_s if all_spoken else None,
    )
