"""A shard as a Ray Serve deployment."""

import asyncio
import os
from collections.abc import AsyncGenerator, Mapping
from dataclasses import replace
from typing import Any

from ray import serve

from engines.contract import Segment
from serve_app.logs import configure_logging
from serve_app.settings import Settings
from serve_app.shards.admission import Admission
from serve_app.shards.bundles import bundled
from serve_app.shards.embedded import create_replica
from serve_app.shards.interface import Claim, Reply
from serve_app.shards.model_runner import ModelRunner
from serve_app.shards.plan import ShardPlan
from serve_app.shards.ray_router import LeaseRouter, Route
from serve_app.shards.scaling import LOAD, LoadPolicy
from serve_app.telemetry import traces

MAX_ONGOING_REQUESTS = 10_000
"""Serve's default of 5 would queue the sixth stream where the scheduler cannot see it."""
LOOK_BACK_S = 11
"""Load is averaged over this long. Serve requires more than 10 s."""


class ShardReplica:
    # Serve awaits the constructor, and sends a replica nothing until it has returned.
    async def __init__(  # type: ignore[misc]
        self, plan: ShardPlan, log_level: str, settings: Settings | None = None
    ) -> None:
        configure_logging(log_level)
        settings = settings or Settings.model_construct()
        # Replicas of a shard are busy at the same time, so they divide the cores between them.
        share = plan.replicas.min > 1 and max((os.cpu_count() or 1) // plan.replicas.min, 1)
        threads = plan.options.threads or share or None
        options = replace(plan.options, threads=threads, gpu_share=plan.gpus)
        fleet_size = _fleet_size if plan.replicas.max > 1 else None
        runner = ModelRunner(Admission(settings.admission, fleet_size), settings.liveness)
        self._replica = create_replica(
            plan.engine, options, [plan.name], runner, settings, fleet_size
        )
        self._sample_rate = plan.capabilities.sample_rate
        traces.exporting_provider()
        await self._replica.start()
        self._serving = asyncio.create_task(self._serve())

    async def _serve(self) -> None:
        await self._replica.serve_until_broken()
        # A hung thread cannot be stopped any other way. Serve starts another replica.
        os._exit(1)

    async def __del__(self) -> None:
        traces.flush()

    async def ready(self, route: Route | None = None) -> bool:
        return await self._replica.ready()

    async def synthesise(
        self, segment: Segment, claim: Claim, route: Route
    ) -> AsyncGenerator[list[Reply]]:
        replies = self._replica.synthesise(segment, claim)
        return bundled(
            replies,
            slack_s=claim.slack_s,
            sample_rate=self._sample_rate * claim.stretch,
            is_watched=lambda: route.has_choice and self._replica.needs_heartbeats(claim),
        )

    async def release(self, lease: str, route: Route) -> None:
        self._replica.release(lease)

    async def record_autoscaling_stats(self) -> dict[str, float]:
        return {LOAD: float(self._replica.load())}


def _fleet_size() -> int:
    return int(serve.get_replica_context().world_size)


def bind_shard(
    plan: ShardPlan,
    log_level: str,
    settings: Settings | None = None,
    resources: Mapping[str, float] | None = None,
    kind: type[ShardReplica] = ShardReplica,
) -> Any:
    settings = settings or Settings.model_construct()
    replicas, scaling = plan.replicas, settings.scaling
    policy = {
        "target_load": scaling.target_load,
        "spare_replicas": settings.admission.spare_replicas,
    }
    autoscaling = {
        "min_replicas": replicas.min,
        "max_replicas": replicas.max,
        "upscale_delay_s": scaling.up_delay_s,
        "downscale_delay_s": scaling.down_delay_s,
        "look_back_period_s": LOOK_BACK_S,
        "policy": {"policy_function": _path(LoadPolicy), "policy_kwargs": policy},
    }
    count: dict[str, Any] = (
        {"autoscaling_config": autoscaling}
        if replicas.max > replicas.min
        else {"num_replicas": replicas.min}
    )
    deployment = serve.deployment(
        name=f"shard-{plan.name}",
        # Shards share the cores. Reserving cores would leave some unplaced on a laptop.
        ray_actor_options={"num_cpus": 0, "num_gpus": plan.gpus, "resources": resources or {}},
        max_ongoing_requests=MAX_ONGOING_REQUESTS,
        max_constructor_retry_count=2,
        request_router_config={"request_router_class": _path(LeaseRouter)},
        # This finds a dead or frozen process. The replica itself finds a hung engine.
        health_check_period_s=1,
        health_check_timeout_s=settings.liveness.hang_s / 3,
        graceful_shutdown_wait_loop_s=0.5,
        graceful_shutdown_timeout_s=settings.drain.limit_s + 1,
        **count,
    )
    return deployment(kind).bind(plan, log_level, settings)


def _path(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"
