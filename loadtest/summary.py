"""Reduces the rounds' results to statistics, and compares the server with each peer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from loadtest.rounds import RoundResult

MEASURES = ("first_byte_s", "first_sound_s", "total_s", "rtf", "stalls", "stalled_s")


@dataclass(frozen=True)
class Stats:
    mean: float
    p50: float
    p95: float
    max: float


@dataclass(frozen=True)
class Summary:
    """The statistics of one server at one concurrency, over all rounds."""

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
    measures: dict[str, Stats]


@dataclass(frozen=True)
class Ratio:
    """The peer's times divided by the server's. Above 1, the server is faster."""

    peer: str
    concurrency: int
    median_first_sound: float | None
    whole_corpus: float | None


def summarise(results: Sequence[RoundResult]) -> list[Summary]:
    groups = defaultdict(list)
    for result in results:
        groups[result.concurrency, result.target].append(result)
    return [_summary(group) for group in groups.values()]


def compare(summaries: Sequence[Summary], server: str) -> list[Ratio]:
    ours = {summary.concurrency: summary for summary in summaries if summary.target == server}
    return [_ratio(ours[peer.concurrency], peer) for peer in summaries if peer.target != server]


def _summary(results: Sequence[RoundResult]) -> Summary:
    rows = [row for result in results for row in result.requests]
    measures = {}
    for name in MEASURES:
        if values := [value for row in rows if (value := getattr(row, name)) is not None]:
            p50, p95, highest = np.percentile(values, [50, 95, 100]).tolist()
            measures[name] = Stats(float(np.mean(values)), p50, p95, highest)
    return Summary(
        target=results[0].target,
        concurrency=results[0].concurrency,
        requests=len(rows),
        errors=sum(row.outcome == "error" for row in rows),
        refused=sum(row.outcome == "refused" for row in rows),
        truncated=sum(row.truncation is not None for row in rows),
        stalls=sum(row.stalls or 0 for row in rows),
        corpus_wall_s=median(result.wall_s for result in results),
        corpus_audio_s=median(sum(row.audio_s for row in result.requests) for result in results),
        measures=measures,
    )


def _ratio(server: Summary, peer: Summary) -> Ratio:
    ours, theirs = (summary.measures.get("first_sound_s") for summary in (server, peer))
    # A server that refused or truncated part of the corpus would look faster than it is.
    all_spoken = not any(one.errors + one.refused + one.truncated for one in (server, peer))
    return Ratio(
        peer.target,
        peer.concurrency,
        median_first_sound=theirs.p50 / ours.p50 if ours and theirs else None,
        whole_corpus=peer.corpus_wall_s / server.corpus_wall_s if all_spoken else None,
    )
