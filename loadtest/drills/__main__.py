"""`python -m loadtest.drills`. docs/reliability.md has the results."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

import typer

from loadtest.drills import (
    alignment,
    batch,
    cache,
    capacity,
    cliffs,
    engines,
    faults,
    live,
    soak,
    studio,
)
from loadtest.drills.stage import Finding
from loadtest.errors import reported

app = typer.Typer(help="Strain a server that the drill starts. Exits 1 if a bar is missed.")

Ray = Annotated[bool, typer.Option("--ray", help="Run the server on Ray Serve.")]
Count = Annotated[int, typer.Option(min=1, max=10_000)]


@app.command(help=capacity.overload.__doc__)
def overload(ray: Ray = False) -> None:
    _run(capacity.overload(ray))


@app.command(help=capacity.scaling.__doc__)
def scaling() -> None:
    _run(capacity.scaling())


@app.command(help=capacity.streams.__doc__)
def streams(
    ray: Ray = False,
    count: Count = 200,
    gpu_windows: Annotated[bool, typer.Option("--gpu-windows", help="Of 0.8 s, batched.")] = False,
) -> None:
    _run(capacity.streams(ray, count, gpu_windows))


@app.command(help=faults.kills.__doc__)
def kills(count: Count = 20, listeners: Annotated[int, typer.Option(min=1, max=6)] = 1) -> None:
    _run(faults.kills(count, listeners))


@app.command(help=faults.hang_ups.__doc__)
def hang_ups(ray: Ray = False, count: Count = 1000) -> None:
    _run(faults.hang_ups(ray, count))


@app.command("cache", help=cache.cache.__doc__)
def cache_hit(ray: Ray = False) -> None:
    _run(cache.cache(ray))


@app.command(help=engines.upstream.__doc__)
def upstream(ray: Ray = False, engine: str = "vllm-omni", count: Count = 200) -> None:
    _run(engines.upstream(ray, engine, count))


@app.command(help=engines.piper.__doc__)
def piper(voice: str = "en_US-ljspeech-medium", rounds: Count = 3) -> None:
    _run(engines.piper(voice, rounds))


@app.command("studio", help=studio.studio.__doc__)
def studio_page(rounds: Count = 1) -> None:
    _run(studio.studio(rounds))


@app.command("batch", help=batch.batch.__doc__)
def batch_beside_listeners(ray: Ray = False) -> None:
    _run(batch.batch(ray))


@app.command("cliffs", help=cliffs.cliffs.__doc__)
def lengths_and_speeds(ray: Ray = False, rounds: Count = 10) -> None:
    _run(cliffs.cliffs(ray, rounds))


@app.command(help=live.opening.__doc__)
def opening(ray: Ray = False, rounds: Count = 3) -> None:
    _run(live.opening(ray, rounds))


@app.command(help=live.cancels.__doc__)
def cancels(ray: Ray = False, count: Count = 1000) -> None:
    _run(live.cancels(ray, count))


@app.command(help=live.idle.__doc__)
def idle(ray: Ray = False, count: Count = 500) -> None:
    _run(live.idle(ray, count))


@app.command(help=live.network.__doc__)
def network() -> None:
    _run(live.network())


@app.command(help=alignment.timings.__doc__)
def timings() -> None:
    _run(alignment.timings())


@app.command(
    "soak",
    help=soak.soak.__doc__,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def long_run(
    context: typer.Context,
    ray: Ray = False,
    minutes: Annotated[float, typer.Option(min=0.1)] = 30,
) -> None:
    _run(soak.soak(ray, minutes, context.args))


def _run(drill: AsyncIterator[Finding]) -> None:
    async def missed() -> bool:
        verdicts = []
        async for finding in drill:
            verdict = {None: "", True: " (met)", False: " (MISSED)"}[finding.met]
            typer.echo(f"{finding.title}: {finding.value}{verdict}")
            verdicts.append(finding.met)
        return False in verdicts

    with reported():
        code = int(asyncio.run(missed()))
    raise typer.Exit(code)


if __name__ == "__main__":
    app()
