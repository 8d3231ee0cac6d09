"""The ingress's client of a shard that runs on Ray Serve."""

import asyncio
import contextvars
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass, replace
from typing import Any

from cachetools import TTLCache
from grpc.aio import AioRpcError
from ray.exceptions import RayActorError, RayTaskError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError
from ray.serve.handle import DeploymentHandle
from ray.serve.request_router import ReplicaID

from engines.contract import Done, RejectedError, Segment
from serve_app.shards.deadline import Deadline, heartbeat_interval_s
from serve_app.shards.interface import (
    Claim,
    EngineHungError,
    Refused,
    Remainder,
    ReplicaLostError,
    Reply,
    ShardUnavailableError,
    TakenOver,
)
from serve_app.shards.ray_router import Route

_READY_TIMEOUT_S, _READY_RETRIES = 2, 2
_SILENCE_S = 4
_MISSED_HEARTBEATS = 3
_BACKUP_ROUTING_S = 0.25
"""A backup that finds no replica is dropped, since it would hold one of Serve's routing tasks."""
_AVOID_S = 10
_DEAD = (RayActorError, AioRpcError)
_NO_REPLICA = (DeploymentUnavailableError, BackPressureError)


@dataclass
class _Call:
    route: Route
    response: Any
    heard_at: float
    is_backup: bool = False


class RayShard:
    def __init__(self, handle: DeploymentHandle[Any]) -> None:
        self._methods: dict[str, Any] = {
            name: handle.options(method_name=name, stream=name == "synthesise")
            for name in ("ready", "synthesise", "release")
        }
        self.has_started = False
        self.lost: TTLCache[ReplicaID, None] = TTLCache(1000, _AVOID_S, time.monotonic)
        """Replicas that died or fell silent. They get no calls for a while."""
        self._slow: TTLCache[ReplicaID, None] = TTLCache(1000, _AVOID_S, time.monotonic)
        self._routes: dict[str, Route] = {}
        """For each lease, where its next segment goes."""

    def call(self, method: str, route: Route, *arguments: Any) -> Any:
        route.lost, route.slow = route.lost | set(self.lost), set(self._slow)
        # The call is made outside the HTTP request's context. Inside it, Serve's router could
        # confuse two calls of one request, and would cancel a call that other requests share.
        return contextvars.Context().run(self._methods[method].remote, *arguments, route=route)

    async def ready(self) -> bool:
        """Asks the replicas in turn, so that the loss of one does not make the shard look down."""
        failed: set[ReplicaID] = set()
        while True:
            response = self.call("ready", route := Route(lost=failed))
            try:
                if await asyncio.wait_for(response, _READY_TIMEOUT_S):
                    self.has_started = True
                    return True
            except (TimeoutError, *_DEAD, *_NO_REPLICA):
                response.cancel()
            if not (route.has_choice and route.chosen) or len(failed) == _READY_RETRIES:
                return False
            failed.add(route.chosen)
            self._slow[route.chosen] = None

    async def synthesise(
        self, segment: Segment, claim: Claim, remainder: Remainder | None = None
    ) -> AsyncGenerator[Reply]:
        # The ingress starts sooner than the models, and Serve would hold the request until then.
        if not (self.has_started or await self.ready()):
            raise ShardUnavailableError("The model is still loading.")

        known = self._routes.setdefault(claim.lease, Route())
        call = self._synthesise(Route(known.home, known.full), segment, claim)
        reply = None
        try:
            while not isinstance(reply, Done | Refused):
                call, bundle = await self._next_from_any(call, remainder)
                known.home = call.route.chosen
                for reply in bundle:
                    if isinstance(reply, Refused):
                        known.home, known.full = None, call.route.chosen
                    elif isinstance(reply, Done) and claim.last:
                        self._routes.pop(claim.lease, None)
                    yield reply
        finally:
            if not isinstance(reply, Done | Refused):
                # The end of the segment may be on its way, and the replica then keeps the lease.
                known.home = call.route.chosen
            # Without this, Serve would run an abandoned call to its end.
            call.response.cancel()

    def release(self, lease: str) -> None:
        home = self._routes.pop(lease, Route()).home
        if home is not None and home not in self.lost:
            # If this call is lost, the lease expires by itself.
            self.call("release", Route(home), lease)

    def _synthesise(self, route: Route, segment: Segment, claim: Claim) -> _Call:
        return _Call(route, self.call("synthesise", route, segment, claim), time.monotonic())

    async def _next_from_any(
        self, call: _Call, remainder: Remainder | None
    ) -> tuple[_Call, list[Reply]]:
        """The next replies, and the call that gave them.

        A frozen replica must be left before its listener runs dry, which is too soon to tell it
        from a slow one. So another is asked as well, and the first of the two to answer goes on.
        """
        if remainder is None or not (claim := remainder()[1]).admitted:
            return call, await self._next(call)
        deadline, call.heard_at = Deadline(claim.slack_s), time.monotonic()
        reading = asyncio.create_task(self._next(call))
        tasks: list[asyncio.Task[Any]] = [reading]
        try:
            while not reading.done() and (left_s := _patience_s(call, deadline)) > 0:
                await asyncio.wait(tasks, timeout=left_s)
            if not reading.done() and call.route.has_choice and (silent := call.route.chosen):
                tasks.append(backup := asyncio.create_task(self._take_over(silent, remainder)))
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                if backup.done() and (taken := backup.result()):
                    tasks.remove(backup)
                    self._slow[silent] = None
                    call.response.cancel()
                    return taken
            return call, await reading
        finally:
            for task in tasks:
                task.cancel()
                task.add_done_callback(_discard)

    async def _take_over(
        self, silent: ReplicaID, remainder: Remainder
    ) -> tuple[_Call, list[Reply]] | None:
        """Returns once another replica has begun the remainder, or None if that fails."""
        began, full, waited_s = time.monotonic(), None, 0.0
        while True:
            segment, claim = remainder()
            route = Route(full=full, lost={silent})
            call = self._synthesise(route, segment, replace(claim, waited_s=waited_s))
            call.is_backup = True
            try:
                bundle = await self._next(call)
            except BaseException as error:
                call.response.cancel()
                if isinstance(error, Exception):
                    return None
                raise
            if not isinstance(bundle[0], Refused):
                return call, [TakenOver(), *bundle]
            full, waited_s = route.chosen, time.monotonic() - began

    async def _next(self, call: _Call) -> list[Reply]:
        """Waits through any heartbeats for the next replies."""
        try:
            while not (bundle := await _next_bundle(call)):
                call.heard_at = time.monotonic()
            return bundle
        except RayTaskError as error:
            has_hung = isinstance(error.cause, EngineHungError)
            is_broken = type(error.cause) is ShardUnavailableError and call.route.has_choice
            if (has_hung or is_broken) and call.route.chosen:
                # The replica is about to be replaced.
                self.lost[call.route.chosen] = None
                if is_broken:
                    return [Refused(0, final=False)]
            # Raise the replica's own error, because Ray's message is a whole traceback.
            if isinstance(error.cause, ShardUnavailableError | RejectedError):
                raise error.cause from None
            raise
        except (TimeoutError, StopAsyncIteration, *_DEAD) as error:
            if call.route.chosen is None:
                raise ShardUnavailableError("It has no replica.") from error
            self.lost[call.route.chosen] = None
            raise ReplicaLostError("Its replica has gone.") from error
        except _NO_REPLICA as error:
            raise ShardUnavailableError("It has no replica.") from error


def _patience_s(call: _Call, deadline: Deadline) -> float:
    """The time until the call's replica has missed too many heartbeats."""
    slack_s = None if deadline.at is None else deadline.at - call.heard_at
    silence_s = _MISSED_HEARTBEATS * heartbeat_interval_s(slack_s)
    return round(call.heard_at + silence_s - time.monotonic(), 3)


def _discard(task: asyncio.Task[Any]) -> None:
    """Drops the outcome of a task that lost the race, and stops a backup that it had begun."""
    if not task.cancelled() and not task.exception() and isinstance(task.result(), tuple):
        task.result()[0].response.cancel()


async def _next_bundle(call: _Call) -> list[Reply]:
    """Times out on a silent replica. The wait for Serve to choose a replica does not count."""
    loop, route, has_replica = asyncio.get_running_loop(), call.route, True
    check_s = _BACKUP_ROUTING_S if call.is_backup and route.chosen is None else _SILENCE_S

    def set_deadline() -> None:
        nonlocal has_replica
        has_replica = route.chosen is not None
        silence.reschedule(loop.time() + _SILENCE_S - (time.monotonic() - route.chosen_at))

    timer = loop.call_later(check_s, set_deadline)
    try:
        async with asyncio.timeout(None) as silence:
            bundle: list[Reply] = await anext(call.response)
            return bundle
    except TimeoutError:
        if has_replica:
            raise
        raise ShardUnavailableError("It has no replica.") from None
    finally:
        timer.cancel()
