"""Presents a run: as tables for a person, and as JSON with what is needed to repeat it."""

import os
import platform
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, astuple
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from loadtest.rounds import RoundResult
from loadtest.summary import Ratio, Summary

_PACKAGES = (
    "onset-tts",
    "kokoro-onnx",
    "onnxruntime",
    "openvino",
    "llvmlite",
    "misaki",
    "ray",
    "httpx",
)
_ROWS = {
    "first_byte_s": ("First byte, ms", 1000, ".0f"),
    "first_sound_s": ("First sound, ms", 1000, ".0f"),
    "total_s": ("Total time, ms", 1000, ".0f"),
    "rtf": ("RTF", 1, ".3f"),
    "stalls": ("Stalls", 1, ".2f"),
    "stalled_s": ("Stalled, ms", 1000, ".0f"),
}
_PROBLEMS_SHOWN = 10


def print_tables(
    results: Sequence[RoundResult], summaries: Sequence[Summary], ratios: Sequence[Ratio]
) -> None:
    # Texts and servers' messages may contain square brackets.
    console = Console(markup=False, highlight=False, emoji=False)
    for summary in summaries:
        table = table_of(
            f"{summary.target}, concurrency {summary.concurrency}", "", "mean", "p50", "p95", "max"
        )
        for name, stats in summary.measures.items():
            label, scale, style = _ROWS[name]
            table.add_row(label, *(format(value * scale, style) for value in astuple(stats)))
        console.print(table)
        console.print(
            f"{summary.requests} requests: {summary.errors} errors, {summary.refused} refused, "
            f"{summary.truncated} truncated, {summary.stalls} stalls\n"
            f"Whole corpus: {summary.corpus_audio_s:.1f} s of audio "
            f"in {summary.corpus_wall_s:.1f} s\n"
        )
    problems = Counter(
        f"{result.target}, {row.truncation or row.detail}: {row.text[:40]}"
        for result in results
        for row in result.requests
        if row.truncation or row.detail
    )
    for problem, count in problems.most_common(_PROBLEMS_SHOWN):
        console.print(f"{count} x {problem}")
    if ratios:
        title = "How many times faster the server is"
        table = table_of(title, "than", "concurrency", "median first sound", "whole corpus")
        for ratio in ratios:
            figures = (ratio.median_first_sound, ratio.whole_corpus)
            cells = ("n/a" if figure is None else f"{figure:.2f}" for figure in figures)
            table.add_row(ratio.peer, str(ratio.concurrency), *cells)
        console.print(table)


def as_json(
    settings: dict[str, object],
    results: Sequence[RoundResult],
    summaries: Sequence[Summary],
    ratios: Sequence[Ratio],
) -> dict[str, object]:
    return {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": settings,
        "machine": {"cpu": _cpu_model(), "cores": _cores(), "platform": platform.platform()},
        "versions": _versions(),
        "summaries": [asdict(summary) for summary in summaries],
        "ratios": [asdict(ratio) for ratio in ratios],
        "laps": [asdict(result) for result in results],
    }


def table_of(title: str, label: str, *figures: str) -> Table:
    columns = (Column(figure, justify="right") for figure in figures)
    return Table(label, *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)


def _cpu_model() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()


def _cores() -> int | None:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
