"""Runs `onset gate`: measures both servers, and reports whether the candidate passes."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

import typer
from rich.console import Console

from loadtest.benchmark import log_round, require_writable, warmed
from loadtest.client import Response, Target, public_url
from loadtest.errors import require_extra
from loadtest.gate.checks import ServerResults, compare, find_defects
from loadtest.intelligibility import Clip, require_recogniser, transcription_errors
from loadtest.recogniser import Recogniser
from loadtest.report import table_of
from loadtest.rounds import run_rounds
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
    """Returns whether the candidate passes. `prices` has the baseline, and then the candidate."""
    require_extra("gate", "jinja2", "matplotlib")
    if transcribe:
        require_recogniser()
    require_writable(report)
    from loadtest.gate.page import page

    servers = {
        one.name: ServerResults(one.name, public_url(one), price) for one, price in prices.items()
    }

    def inspect_audio(target: Target, responses: Sequence[Response]) -> None:
        server = servers[target.name]
        for response in responses:
            if response.outcome == "complete":
                server.clips.setdefault(response.text, Clip(response.text, response.pcm))
                server.defects += [(defect, response.text) for defect in find_defects(response.pcm)]

    targets = [warmed(target, texts) for target in prices]
    measuring = run_rounds(targets, texts, [concurrency], rounds, log_round, inspect_audio)
    for result in asyncio.run(measuring):
        servers[result.target].rounds.append(result)
    if transcribe:
        typer.echo("Transcribing", err=True)
        recogniser, language = Recogniser(), language_of(texts)
        for server in servers.values():
            # Use the corpus's order, so that both servers' audio is joined into the same clips.
            clips = (server.clips[text] for text in dict.fromkeys(texts) if text in server.clips)
            server.mismatches, server.units = transcription_errors(recogniser, clips, language)

    baseline, candidate = servers.values()
    checks = compare(baseline, candidate, tolerance)
    report.write_text(page(baseline, candidate, checks), encoding="utf-8")
    table = table_of("", "", "baseline", "candidate", "at most", "")
    for check in checks:
        table.add_row(*check.cells)
    Console(markup=False, highlight=False).print(table)
    passed = all(check.passed for check in checks)
    typer.echo(f"The candidate {'passes' if passed else 'FAILS'}. The report is {report}.")
    return passed
