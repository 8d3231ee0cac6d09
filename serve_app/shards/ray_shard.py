"""The ingress's end of the line to a shard on Ray Serve."""

import asyncio
import contextvars
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from cachetools import TTLCache
from grpc.aio import AioRpcError
from ray.exceptions import RayActorError, RayTaskError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError
from ray.serve.handle import DeploymentHandle
from ray.serve.request_router import ReplicaID

from engines.contract import Done, Event, RejectedError, Segment
from serve_app.shards.interface import (
    Admitted,
    Claim,
    Lease,
    Refused,
    ReplicaLostError,
    Reply,
    ShardUnavailableError,
)
from serve_app.shards.ray_replica import MAX_ONGOING_REQUESTS, ShardReplica, bind_shard
from serve_app.shards.ray_router import Route

__all__ = ["MAX_ONGOING_REQUESTS", "RayShard", "ShardReplica", "bind_shard"]

_READY_TIMEOUT_S = 2
_SILENCE_S = 4
_SHUNNED_S = 10
_DEAD = (RayActorError, AioRpcError)
_NO_REPLICA = (DeploymentUnavailableError, BackPressureError)


class RayShard:
    def __init__(self, handle: DeploymentHandle[Any]) -> None:
        self._methods: dict[str, Any] = {
            name: handle.options(method_name=name, stream=name == "speak")
            for name in ("ready", "speak", "release")
        }
        self.has_started = False
        self.lost: TTLCache[ReplicaID, None] = TTLCache(1000, _SHUNNED_S)

    def call(self, method: str, route: Route, *arguments: Any) -> Any:
        route.lost = set(self.lost)
        # Outside the HTTP request's context. In it, Serve's router could confuse two calls that
        # are made for one request, and would cancel a call that others are sharing.
        return contextvars.Context().run(self._methods[method].remote, *arguments, route=route)

    async def ready(self) -> bool:
        response = self.call("ready", Route())
        try:
            return bool(await asyncio.wait_for(response, _READY_TIMEOUT_S))
        except (TimeoutError, *_DEAD, *_NO_REPLICA):
            response.cancel()
            return False

    async def speak(self, segment: Segment, slack_s: float | None) -> AsyncGenerator[Event]:
        async with aclosing(self.lease().speak(segment, Claim(slack_s=slack_s))) as replies:
            async for reply in replies:
                if not isinstance(reply, Admitted | Refused):
                    yield reply

    def lease(self) -> Lease:
        return _RayLease(self)


class _RayLease:
    def __init__(self, shard: RayShard) -> None:
        self._shard = shard
        self._home: ReplicaID | None = None
        self._full: ReplicaID | None = None

    async def speak(self, segment: Segment, claim: Claim) -> AsyncGenerator[Reply]:
        shard = self._shard
        # The ingress starts sooner than the models, and Serve would hold the request until then.
        shard.has_started = shard.has_started or await shard.ready()
        if not shard.has_started:
            raise ShardUnavailableError("The model is still loading.")

        route = Route(self._home, self._full)
        response = shard.call("speak", route, segment, claim.slack_s, claim)
        reply = None
        try:
            while not isinstance(reply, Done | Refused):
                bundle = await _next_bundle(response, route)
                self._home = route.chosen
                for reply in bundle:
                    if isinstance(reply, Refused):
                        self._home, self._full = None, route.chosen
                    yield reply
        except RayTaskError as error:
            # As the replica raised it. Ray's own message is a traceback.
            if isinstance(error.cause, ShardUnavailableError | RejectedError):
                raise error.cause from None
            raise
        except (TimeoutError, StopAsyncIteration, *_DEAD) as error:
            if route.chosen is None:
                raise ShardUnavailableError("It has no replica.") from error
            shard.lost[route.chosen] = None
            raise ReplicaLostError("Its replica has gone.") from error
        except _NO_REPLICA as error:
            raise ShardUnavailableError("It has no replica.") from error
        finally:
            # A response that is merely dropped runs on to its end.
            response.cancel()

    def release(self, claim: Claim) -> None:
        if self._home is not None and self._home not in self._shard.lost:
            # If this goes astray, the lease lapses by itself.
            self._shard.call("release", Route(self._home), claim.lease)


async def _next_bundle(response: AsyncIterator[list[Reply]], route: Route) -> list[Reply]:
    """The time for which a call waited for a replica is not counted as that replica's silence."""
    loop = asyncio.get_running_loop()

    def set_deadline() -> None:
        silence.reschedule(loop.time() + _SILENCE_S - (time.monotonic() - route.chosen_at))

    async with asyncio.timeout(None) as silence:
        timer = loop.call_later(_SILENCE_S, set_deadline)
        try:
            return await anext(response)
        finally:
            timer.cancel()
