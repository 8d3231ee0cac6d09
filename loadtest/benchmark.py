"""One benchmark run, from warm-up to report."""

import asyncio
import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from loadtest.client import Target, public_url, warm_up
from loadtest.errors import LoadtestError
from loadtest.peer import require_peer, running_peer
from loadtest.race import Lap, race
from loadtest.report import as_json, print_tables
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
    # A run can take an hour, so whatever can be found wrong now is.
    if peer:
        require_peer()
    if json_path:
        require_writable(json_path)
    server = warmed(server, texts)
    with running_peer(server.voice) if peer else nullcontext(()) as peers:
        targets = [server, *(warmed(target, texts) for target in peers)]
        laps = asyncio.run(race(targets, texts, concurrencies, rounds, log_lap, paced=paced))
    summaries = summarise(laps)
    ratios = compare(summaries, server.name)
    print_tables(laps, summaries, ratios)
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
        report = json.dumps(
            as_json(settings, laps, summaries, ratios), indent=1, ensure_ascii=False
        )
        json_path.write_text(report + "\n", encoding="utf-8")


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


def log_lap(lap: Lap) -> None:
    where = f"Concurrency {lap.concurrency}, round {lap.round}, {lap.target}"
    print(f"{where}: {lap.wall_s:.1f} s", file=sys.stderr)
