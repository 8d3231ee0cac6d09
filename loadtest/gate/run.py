"""One run of the gate, from warm-up to verdict."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

import typer
from rich.console import Console

from loadtest.benchmark import log_lap, require_writable, warmed
from loadtest.client import Response, Target, public_url
from loadtest.errors import require_extra
from loadtest.gate.checks import Side, compare
from loadtest.gate.flaws import flaws_in
from loadtest.intelligibility import Clip, misheard, require_recogniser
from loadtest.race import race
from loadtest.recogniser import Recogniser
from loadtest.report import table_of
from loadtest.texts import language_of


def run(
    prices: Mapping[Target, float],
    texts: Sequence[str],
    concurrency: int,
    rounds: int,
    tolerance: float,
    report: Path,
    *,
    transcribe: bool,
) -> bool:
    """`prices` has the baseline and then the candidate. True if the candidate passes."""
    require_extra("gate", "jinja2", "matplotlib")
    if transcribe:
        require_recogniser()
    require_writable(report)
    from loadtest.gate.page import page

    sides = {one.name: Side(one.name, public_url(one), price) for one, price in prices.items()}

    def listen(target: Target, responses: Sequence[Response]) -> None:
        side = sides[target.name]
        for response in responses:
            if response.outcome == "complete":
                side.clips.setdefault(response.text, Clip(response.text, response.pcm))
                side.flaws += [(flaw, response.text) for flaw in flaws_in(response.pcm)]

    targets = [warmed(target, texts) for target in prices]
    for lap in asyncio.run(race(targets, texts, [concurrency], rounds, log_lap, listen)):
        sides[lap.target].laps.append(lap)
    if transcribe:
        typer.echo("Transcribing", err=True)
        recogniser = Recogniser()
        for side in sides.values():
            # In the corpus's order, so that both are joined into the same clips.
            clips = (side.clips[text] for text in dict.fromkeys(texts) if text in side.clips)
            side.misses, side.units = misheard(recogniser, clips, language_of(texts))

    baseline, candidate = sides.values()
    checks = compare(baseline, candidate, tolerance)
    report.write_text(page(baseline, candidate, checks), encoding="utf-8")
    table = table_of("", "", "baseline", "candidate", "at most", "")
    for check in checks:
        table.add_row(*check.cells)
    Console(markup=False, highlight=False).print(table)
    passed = all(check.passed for check in checks)
    typer.echo(f"The candidate {'passes' if passed else 'FAILS'}. The report is {report}.")
    return passed
