"""Creates replicas: one for a Ray actor, or all of the shards' in this process."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from engines.contract import EngineError, EngineOptions
from engines.registry import create_engine
from engines.upstream import UpstreamEngine
from serve_app.settings import Settings
from serve_app.shards.admission import Admission
from serve_app.shards.base_replica import BaseReplica
from serve_app.shards.local_replica import LocalReplica
from serve_app.shards.model_runner import ModelRunner
from serve_app.shards.plan import ShardPlan
from serve_app.shards.upstream_replica import UpstreamReplica


def create_replica(
    engine: str,
    options: EngineOptions,
    shards: Sequence[str],
    runner: ModelRunner,
    settings: Settings,
    fleet_size: Callable[[], int] | None = None,
) -> BaseReplica:
    if isinstance(made := create_engine(engine, options), UpstreamEngine):
        return UpstreamReplica(made, shards[0], settings, fleet_size)
    return LocalReplica(made, runner, shards)


class EmbeddedShards:
    """All shards share one scheduler, and those with the same model share one replica."""

    def __init__(self, plans: Sequence[ShardPlan], settings: Settings | None = None) -> None:
        settings = settings or Settings.model_construct()
        self.runner = ModelRunner(Admission(settings.admission), settings.liveness)
        self.shards: dict[str, BaseReplica] = {}
        self._reload_s = settings.limits.wait_s
        for plan in plans:
            if plan.name not in self.shards:
                alike = [other for other in plans if _model_of(other) == _model_of(plan)]
                languages = dict.fromkeys(tag for p in alike for tag in p.options.languages)
                voices = dict.fromkeys(voice.id for p in alike for voice in p.capabilities.voices)
                options = replace(plan.options, languages=tuple(languages), voices=tuple(voices))
                names = [other.name for other in alike]
                replica = create_replica(plan.engine, options, names, self.runner, settings)
                self.shards |= dict.fromkeys(names, replica)

    @property
    def is_loading(self) -> bool:
        return any(replica.is_loading for replica in self.shards.values())

    async def start(self) -> None:
        began = time.monotonic()
        for replica in dict.fromkeys(self.shards.values()):
            await replica.start()
        self._reload_s += time.monotonic() - began

    async def keep_alive(self) -> None:
        """Reloads any engine that breaks. Raises if the reload fails.

        It may take `limits.wait_s` longer than the first start did.
        """

        async def keep(replica: BaseReplica) -> None:
            while True:
                await replica.serve_until_broken()
                try:
                    await asyncio.wait_for(replica.start(), self._reload_s)
                except TimeoutError:
                    message = f"The engine did not load again within {self._reload_s:.0f} s."
                    raise EngineError(message) from None

        await asyncio.gather(*map(keep, dict.fromkeys(self.shards.values())))


def _model_of(plan: ShardPlan) -> tuple[object, ...]:
    options = plan.options
    return plan.engine, options.model_dir, options.own, options.urls and plan.name
