"""`python -m tests.simulation`."""

import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Annotated

import numpy as np
import typer

from tests.simulation.run import simulate
from tests.simulation.scenario import draw


def run_seed(seed, replicas=None):
    return simulate(draw(seed, replicas))


def main(
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds to run.")] = 10_000,
    first: Annotated[int, typer.Option(help="The first seed.")] = 0,
    replicas: Annotated[int | None, typer.Option(min=1, help="Use a fleet of this size.")] = None,
    processes: Annotated[int, typer.Option(min=1)] = os.cpu_count(),
):
    """Simulate callers and faults, and exit with 1 if a promise is broken."""
    counts, first_sounds_s, resumes_s, failed = Counter(), [], [], 0
    with ProcessPoolExecutor(min(processes, seeds)) as pool:
        run = partial(run_seed, replicas=replicas)
        for result in pool.map(run, range(first, first + seeds), chunksize=20):
            counts += result.counts
            first_sounds_s += result.first_sounds_s
            resumes_s += result.resumes_s
            failed += bool(result.problems)
            if result.problems or seeds == 1:
                verdict = " ".join(result.problems) or "No promise was broken."
                typer.echo(f"Seed {result.seed} (digest {result.digest}): {verdict}")
    for name, count in sorted(counts.items()):
        typer.echo(f"{count:9,} {name}")
    for name, times_s in (("First sound", first_sounds_s), ("Resuming after late text", resumes_s)):
        median_s, p95_s = np.percentile(times_s or [0], [50, 95])
        typer.echo(f"{name}: median {median_s:.2f} s, p95 {p95_s:.2f} s")
    typer.echo(f"{failed:,} of {seeds:,} seeds failed. To replay one: --first SEED --seeds 1")
    raise typer.Exit(bool(failed))


if __name__ == "__main__":
    typer.run(main)
