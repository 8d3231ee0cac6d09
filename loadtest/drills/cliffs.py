"""Texts and speeds that could make first sound late, or leave a gap after it."""

import subprocess
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from loadtest.client import connect, speak
from loadtest.drills.listeners import stalls
from loadtest.drills.stage import Finding, staged
from loadtest.measure import Measurement, measure

_SHORT = "Your order will arrive Monday."
_CLAUSES = (
    "When the courier reaches your street on Monday morning, she will ring the bell twice and wait "
    "for a minute, and if nobody comes to the door, she will leave the parcel with the neighbour "
    "whom you named on your order form."
)
_UNBROKEN = (
    "The courier who reaches your street on Monday morning will ring the bell twice and wait for a "
    "minute before she leaves the parcel with the neighbour whom you named on the form that came "
    "with your first big order from us."
)
_TEXTS = {"30 characters": _SHORT, "220 with commas": _CLAUSES, "220 with none": _UNBROKEN}
_SPEEDS = (1, 3, 4)
_BAR = 2


async def cliffs(ray: bool, rounds: int) -> AsyncIterator[Finding]:
    """First sound by length and speed; then "Yes." and a long sentence, beside a busy loop."""
    async with staged({"languages": "en"}, ray=ray) as stage, connect(stage.target()) as client:

        async def hear(text: str, speed: float = 1) -> Measurement:
            return measure(await speak(client, replace(stage.target(), speed=speed), text))

        heard: dict[tuple[str, int], list[Measurement]] = defaultdict(list)
        for _ in range(rounds):
            for speed in _SPEEDS:
                for name, text in _TEXTS.items():
                    heard[name, speed].append(await hear(text, speed))
        medians_s = {
            key: float(np.median([one.first_sound_s or np.inf for one in each]))
            for key, each in heard.items()
        }
        for (name, speed), median_s in medians_s.items():
            ratio = median_s / medians_s[next(iter(_TEXTS)), speed]
            value = f"{median_s * 1000:.0f} ms, {ratio:.1f} times the shortest's"
            yield Finding(f"First sound at speed {speed}, {name}", value, ratio <= _BAR)
        yield stalls([one for each in heard.values() for one in each])

        with _busy_loop():
            texts = [f"Yes. {text}" for text in (_CLAUSES, _UNBROKEN)] * rounds
            finding = stalls([await hear(text) for text in texts])
        yield replace(finding, title=f'Of {len(texts)} with "Yes." first, those that stalled')


@contextmanager
def _busy_loop() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()
