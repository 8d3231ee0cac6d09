"""Runs `onset bench`: warms up each server, measures it, and reports the results."""

import asyncio
import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from loadtest.client import Target, public_url, warm_up
from loadtest.errors import LoadtestError
from loadtest.peer import require_peer, running_peer
from loadtest.report import as_json, print_tables
from loadtest.rounds import RoundResult, run_rounds
from loadtest.summary import compare, summarise


def run(
    server: Target,
    texts: Sequence[str],
    concurrencies: Sequence[int],
    rounds: int,
    *,
    peer: bool,
    json_path: Path | None,
    paced: bool = False,
) -> None:
    # A run can take an hour, so check first for anything that would make it fail later.
    if peer:
        require_peer()
    if json_path:
        require_writable(json_path)
    server = warmed(server, texts)
    with running_peer(server.voice) if peer else nullcontext(()) as peers:
        targets = [server, *(warmed(target, texts) for target in peers)]
        results = asyncio.run(
            run_rounds(targets, texts, concurrencies, rounds, log_round, paced=paced)
        )
    summaries = summarise(results)
    ratios = compare(summaries, server.name)
    print_tables(results, summaries, ratios)
    if json_path:
        settings: dict[str, object] = {
            "url": public_url(server),
            "model": server.model,
            "voice": server.voice,
            "bypass_cache": server.bypass_cache,
            "texts": len(texts),
            "concurrency": list(concurrencies),
            "rounds": rounds,
            "paced": paced,
        }
        report = as_json(settings, results, summaries, ratios)
        json_path.write_text(json.dumps(report, indent=1, ensure_ascii=False) + "\n", "utf-8")


def warmed(target: Target, texts: Sequence[str]) -> Target:
    # The longest text makes a server allocate its largest buffers.
    for text in (min(texts, key=len), max(texts, key=len)):
        target = asyncio.run(warm_up(target, text))
    return target


def require_writable(path: Path) -> None:
    existed = path.exists()
    try:
        path.open("a").close()
    except OSError as error:
        raise LoadtestError(f"Cannot write {path}: {error.strerror}.") from error
    if not existed:
        path.unlink()


def log_round(result: RoundResult) -> None:
    where = f"Concurrency {result.concurrency}, round {result.round}, {result.target}"
    print(f"{where}: {result.wall_s:.1f} s", file=sys.stderr)
