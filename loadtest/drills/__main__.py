"""`python -m loadtest.drills`. docs/reliability.md has the results."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any

import typer

from loadtest.drills import (
    alignment,
    capacity,
    dialects,
    faults,
    latency,
    live,
    loudness,
    neighbours,
    ray_costs,
    studio,
)
from loadtest.drills.server import Finding, Ray
from loadtest.errors import reported

app = typer.Typer(help="Start a server and test it under load. Exits 1 if a threshold is missed.")


def _command(drill: Callable[..., AsyncIterator[Finding]]) -> Callable[..., None]:
    """Registers a command with the drill's name, parameters and docstring."""

    def command(*args: Any, **options: Any) -> None:
        _run(drill(*args, **options))

    command.__signature__ = inspect.signature(drill)  # type: ignore[attr-defined]
    return app.command(drill.__name__.replace("_", "-"), help=drill.__doc__)(command)


overload = _command(capacity.overload)
scaling = _command(capacity.scaling)
streams = _command(capacity.streams)
awkward_neighbours = _command(neighbours.neighbours)
kills = _command(faults.kills)
hang_ups = _command(faults.hang_ups)
cache_hit = _command(latency.cache)
upstream = _command(latency.upstream)
ray_delay = _command(ray_costs.ray_delay)
restarts = _command(ray_costs.restarts)
piper = _command(latency.piper)
studio_page = _command(studio.studio)
batch_beside_listeners = _command(capacity.batch)
lengths_and_speeds = _command(latency.cliffs)
opening = _command(live.opening)
cancels = _command(live.cancels)
idle = _command(live.idle)
network = _command(live.network)
timings = _command(alignment.timings)
vendors = _command(dialects.vendors)
even_loudness = _command(loudness.loudness)


@app.command(
    "soak",
    help=capacity.soak.__doc__,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def long_run(
    context: typer.Context,
    ray: Ray = False,
    minutes: Annotated[float, typer.Option(min=0.1)] = 30,
) -> None:
    _run(capacity.soak(ray, minutes, context.args))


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
