"""The Ray Serve form of a shard: the deployment, and the ingress's end of the line to it."""

import asyncio
import os
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from ray import serve
from ray.exceptions import RayActorError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError
from ray.serve.handle import DeploymentHandle

from engines.contract import Event, Segment
from engines.registry import create_engine
from serve_app.logs import configure_logging
from serve_app.shards.interface import ShardUnavailableError
from serve_app.shards.plan import ShardPlan
from serve_app.shards.replica import Replica
from serve_app.shards.worker import Worker

MAX_ONGOING_REQUESTS = 10_000
"""Serve's default of 5 would queue the sixth stream where the scheduler cannot see it."""
_SEGMENTS_PER_REPLICA = 2
_READY_TIMEOUT_S = 2
_GONE = (RayActorError, DeploymentUnavailableError, BackPressureError)


class ShardReplica:
    # Serve awaits the constructor, and sends a replica nothing until it has returned.
    async def __init__(self, plan: ShardPlan, log_level: str) -> None:  # type: ignore[misc]
        configure_logging(log_level)
        # Replicas of a shard are busy at the same time, so they divide the cores between them.
        share = plan.replicas.min > 1 and max((os.cpu_count() or 1) // plan.replicas.min, 1)
        options = replace(plan.options, threads=plan.options.threads or share or None)
        self._replica = Replica(create_engine(plan.engine, options), Worker())
        await self._replica.start()

    async def ready(self) -> bool:
        return await self._replica.ready()

    async def speak(self, segment: Segment, slack_s: float | None) -> AsyncGenerator[Event]:
        async with aclosing(self._replica.speak(segment, slack_s)) as events:
            async for event in events:
                yield event


def bind_shard(plan: ShardPlan, log_level: str) -> Any:
    replicas = plan.replicas
    autoscaling = {
        "min_replicas": replicas.min,
        "max_replicas": replicas.max,
        "target_ongoing_requests": _SEGMENTS_PER_REPLICA,
    }
    count: dict[str, Any] = (
        {"autoscaling_config": autoscaling}
        if replicas.max > replicas.min
        else {"num_replicas": replicas.min}
    )
    deployment = serve.deployment(
        name=f"shard-{plan.name}",
        # Shards take turns on the cores. Reserving them would leave some unplaced on a laptop.
        ray_actor_options={"num_cpus": 0, "num_gpus": plan.gpus},
        max_ongoing_requests=MAX_ONGOING_REQUESTS,
        max_constructor_retry_count=2,
        **count,
    )
    return deployment(ShardReplica).bind(plan, log_level)


class RayShard:
    def __init__(self, handle: DeploymentHandle[Any]) -> None:
        self._ready: Any = handle.options(method_name="ready")
        self._speak: Any = handle.options(method_name="speak", stream=True)
        self._has_started = False

    async def ready(self) -> bool:
        response = self._ready.remote()
        try:
            return bool(await asyncio.wait_for(response, _READY_TIMEOUT_S))
        except (TimeoutError, *_GONE):
            response.cancel()
            return False

    async def speak(self, segment: Segment, slack_s: float | None) -> AsyncGenerator[Event]:
        # The ingress starts sooner than the models, and Serve would hold the request until then.
        self._has_started = self._has_started or await self.ready()
        if not self._has_started:
            raise ShardUnavailableError("The model is still loading.")
        response = self._speak.remote(segment, slack_s)
        try:
            async for event in response:
                yield event
        except _GONE as error:
            raise ShardUnavailableError("Its replica has gone.") from error
        finally:
            # A response that is merely dropped runs on to its end.
            response.cancel()
