"""The drill of a long run: locust's callers, while the server's memory is watched."""

import asyncio
import statistics
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path

from loadtest.drills.stage import Finding, staged

_LOCUSTFILE = Path(__file__).parents[1] / "locustfile.py"
_SAMPLES = 180
_SETTLED = 1 / 6
_MOST_GROWTH = 0.05


async def soak(ray: bool, minutes: float, options: Sequence[str]) -> AsyncIterator[Finding]:
    """Memory is judged from the end of the first sixth. Other options go to locust."""
    async with staged({}, ray=ray) as stage:
        locust = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "locust", "-f", _LOCUSTFILE, "--headless", "--only-summary"),
            *("--host", stage.url, "--run-time", f"{minutes * 60:.0f}s", "--stop-timeout", "60"),
            *options,
        )
        memory = []
        while locust.returncode is None:
            memory.append(stage.memory_bytes() / 1e6)
            with suppress(TimeoutError):
                await asyncio.wait_for(locust.wait(), minutes * 60 / _SAMPLES)
    yield Finding("Locust's exit code", str(locust.returncode), not locust.returncode)
    if len(settled := memory[round(_SAMPLES * _SETTLED) :]) > 1:
        # Medians of three, since a segment's working memory comes and goes.
        levels = [statistics.median(settled[i : i + 3]) for i in range(len(settled) - 1)]
        growth = max(levels) / levels[0] - 1
        summary = (
            f"{levels[0]:.0f} MB once settled, {levels[-1]:.0f} at the end, {growth:+.1%} at most"
        )
        yield Finding("Memory", summary, growth <= _MOST_GROWTH)
