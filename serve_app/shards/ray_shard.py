"""The ingress's client of a shard that runs on Ray Serve."""

import asyncio
import contextvars
import time
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from cachetools import TTLCache
from grpc.aio import AioRpcError
from ray.exceptions import RayActorError, RayTaskError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError
from ray.serve.handle import DeploymentHandle
from ray.serve.request_router import ReplicaID

from engines.contract import Done, RejectedError, Segment
from serve_app.shards.interface import (
    Claim,
    Refused,
    ReplicaLostError,
    Reply,
    ShardUnavailableError,
)
from serve_app.shards.ray_router import Route

_READY_TIMEOUT_S = 2
_SILENCE_S = 4
_AVOID_S = 10
_DEAD = (RayActorError, AioRpcError)
_NO_REPLICA = (DeploymentUnavailableError, BackPressureError)


class RayShard:
    def __init__(self, handle: DeploymentHandle[Any]) -> None:
        self._methods: dict[str, Any] = {
            name: handle.options(method_name=name, stream=name == "synthesise")
            for name in ("ready", "synthesise", "release")
        }
        self.has_started = False
        self.lost: TTLCache[ReplicaID, None] = TTLCache(1000, _AVOID_S)
        """Replicas that died or fell silent. They get no calls for a while."""
        self._routes: dict[str, Route] = {}
        """For each lease, where its next segment goes."""

    def call(self, method: str, route: Route, *arguments: Any) -> Any:
        route.lost = set(self.lost)
        # The call is made outside the HTTP request's context. Inside it, Serve's router could
        # confuse two calls of one request, and would cancel a call that other requests share.
        return contextvars.Context().run(self._methods[method].remote, *arguments, route=route)

    async def ready(self) -> bool:
        response = self.call("ready", Route())
        try:
            return bool(await asyncio.wait_for(response, _READY_TIMEOUT_S))
        except (TimeoutError, *_DEAD, *_NO_REPLICA):
            response.cancel()
            return False

    async def synthesise(self, segment: Segment, claim: Claim) -> AsyncGenerator[Reply]:
        # The ingress starts sooner than the models, and Serve would hold the request until then.
        self.has_started = self.has_started or await self.ready()
        if not self.has_started:
            raise ShardUnavailableError("The model is still loading.")

        known = self._routes.setdefault(claim.lease, Route())
        route = Route(known.home, known.full)
        response = self.call("synthesise", route, segment, claim)
        reply = None
        try:
            while not isinstance(reply, Done | Refused):
                bundle = await _next_bundle(response, route)
                known.home = route.chosen
                for reply in bundle:
                    if isinstance(reply, Refused):
                        known.home, known.full = None, route.chosen
                    elif isinstance(reply, Done) and claim.last:
                        self._routes.pop(claim.lease, None)
                    yield reply
        except RayTaskError as error:
            # Raise the replica's own error, because Ray's message is a whole traceback.
            if isinstance(error.cause, ShardUnavailableError | RejectedError):
                raise error.cause from None
            raise
        except (TimeoutError, StopAsyncIteration, *_DEAD) as error:
            if route.chosen is None:
                raise ShardUnavailableError("It has no replica.") from error
            self.lost[route.chosen] = None
            raise ReplicaLostError("Its replica has gone.") from error
        except _NO_REPLICA as error:
            raise ShardUnavailableError("It has no replica.") from error
        finally:
            # Without this, Serve would run an abandoned call to its end.
            response.cancel()

    def release(self, lease: str) -> None:
        home = self._routes.pop(lease, Route()).home
        if home is not None and home not in self.lost:
            # If this call is lost, the lease expires by itself.
            self.call("release", Route(home), lease)


async def _next_bundle(response: AsyncIterator[list[Reply]], route: Route) -> list[Reply]:
    """Times out on a silent replica. The wait for Serve to choose a replica does not count."""
    loop = asyncio.get_running_loop()

    def set_deadline() -> None:
        silence.reschedule(loop.time() + _SILENCE_S - (time.monotonic() - route.chosen_at))

    async with asyncio.timeout(None) as silence:
        timer = loop.call_later(_SILENCE_S, set_deadline)
        try:
            return await anext(response)
        finally:
            timer.cancel()
