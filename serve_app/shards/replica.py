"""One loaded engine. It is the in-process form of a shard, and the core of the Ray form."""

import math
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

import anyio.to_thread

from engines.contract import Audio, Engine, EngineError, Event, Segment, Span
from engines.registry import create_engine
from serve_app.shards.interface import ShardUnavailableError
from serve_app.shards.plan import ShardPlan
from serve_app.shards.worker import Worker
from serve_app.text.languages import primary

_WARM_UP_TEXT = {"zh": "准备好了。"}
_AUDIBLE = 0.01


class Replica:
    def __init__(self, engine: Engine, worker: Worker) -> None:
        self._engine = engine
        self._worker = worker
        self._ready = False

    async def start(self) -> None:
        """Load the engine, and hear it speak each of its languages."""
        await anyio.to_thread.run_sync(self._engine.load, abandon_on_cancel=True)
        defaults = {primary(v.language): v for v in reversed(self._engine.capabilities.voices)}
        for language, voice in defaults.items():
            text = _WARM_UP_TEXT.get(language, "Ready now.")
            segment = Segment((Span(text, voice.language, 0, len(text)),), ((voice.id, 1.0),))
            # Endless slack gets the largest windows, then smaller ones for the tail: all sizes.
            audio = [e.samples async for e in self._run(segment, math.inf) if isinstance(e, Audio)]
            if not any((abs(samples) > _AUDIBLE).any() for samples in audio):
                raise EngineError(f"The warm-up synthesis in the voice {voice.id} was silent.")
        self._ready = True

    async def ready(self) -> bool:
        return self._ready

    def speak(self, segment: Segment, slack_s: float | None) -> AsyncGenerator[Event]:
        if not self._ready:
            raise ShardUnavailableError("The model is still loading.")
        return self._run(segment, slack_s)

    def _run(self, segment: Segment, slack_s: float | None) -> AsyncGenerator[Event]:
        sample_rate = self._engine.capabilities.sample_rate
        return self._worker.run(self._engine.open(segment), sample_rate, slack_s)


class EmbeddedShards:
    """Shards in one process share a scheduler, as they share the cores, and equal models."""

    def __init__(self, plans: Sequence[ShardPlan]) -> None:
        worker = Worker()
        self.shards: dict[str, Replica] = {}
        for plan in plans:
            if plan.name not in self.shards:
                alike = [other for other in plans if other.engine == plan.engine]
                languages = dict.fromkeys(tag for p in alike for tag in p.options.languages)
                options = replace(plan.options, languages=tuple(languages))
                replica = Replica(create_engine(plan.engine, options), worker)
                self.shards |= {other.name: replica for other in alike}

    async def start(self) -> None:
        for replica in dict.fromkeys(self.shards.values()):
            await replica.start()
