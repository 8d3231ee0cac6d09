"""Stands in for Ray Serve: it carries calls to real replicas, which can die, freeze or hang."""

import asyncio
import random
import time
from contextlib import aclosing
from functools import partial
from types import SimpleNamespace

from ray.exceptions import RayActorError, RayTaskError

from serve_app.shards.admission import Admission
from serve_app.shards.local_replica import LocalReplica
from serve_app.shards.model_runner import ModelRunner
from serve_app.shards.ray_replica import ShardReplica
from tests.simulation.model import RATE, Model

_TRANSIT_S = (0.001, 0.006)
_NOTICED_S = (0.5, 3)
"""How long Serve goes on routing to a replica that has died."""
_RESTART_S = (4, 10)
_PROBE_S = 0.1
"""Serve waits this long for a replica that it has not heard from, and then chooses again."""


class _ObservedAdmission(Admission):
    def __init__(self, fleet, size):
        super().__init__(fleet.settings.admission, size)
        self._fleet = fleet

    async def enter(self, claim, cost):
        began = time.monotonic()
        refusal = await super().enter(claim, cost)
        if claim.admitted and (refusal or time.monotonic() > began):
            self._fleet.note("no room", claim.trace.request_id)
        return refusal


class Process:
    """One replica's process."""

    def __init__(self, name, fleet):
        self.name, self.calls, self.is_dead = name, {}, False
        self.is_running = asyncio.Event()
        self.is_running.set()
        self.model = Model(slowness=fleet.slowness, rng=random.Random(fleet.rng.random()))
        size = (lambda: fleet.size) if fleet.size > 1 else None
        self.admission = _ObservedAdmission(fleet, size)
        self.runner = ModelRunner(self.admission, fleet.settings.liveness)
        self.replica = LocalReplica(self.model, self.runner, ["sim"])
        self.actor = SimpleNamespace(_replica=self.replica, _sample_rate=RATE)


class Fleet:
    def __init__(self, size, slowness, settings, rng):
        self.size, self.slowness, self.settings, self.rng = size, slowness, settings, rng
        self.processes, self.routable, self._tasks = [], {}, []
        self.note = lambda _incident, _request_id: None
        """Called when a request meets a failed replica, or has to wait for room again."""

    async def start(self):
        await asyncio.gather(*(self._add() for _ in range(self.size)))

    def options(self, method_name, stream):
        """Makes the fleet a deployment handle."""
        return SimpleNamespace(remote=partial(Call, self, method_name))

    def kill(self, process):
        if not process.is_dead:
            process.is_dead = True
            process.is_running.set()
            for call in list(process.calls):
                call.lose()
            self.spawn(self._replace(process))

    async def freeze(self, process, for_s):
        """Nothing reaches or leaves the process. Serve ends it if that lasts."""
        process.is_running.clear()
        for call in process.calls:
            self.note("failure", call.request_id)
        limit_s = self.settings.liveness.hang_s
        process.model.frozen_until = asyncio.get_running_loop().time() + min(for_s, limit_s)
        await asyncio.sleep(min(for_s, limit_s))
        if for_s > limit_s:
            self.kill(process)
        process.is_running.set()

    def hang(self, process):
        def note_first_victim():
            for task in process.runner._stepping:
                self.note("own step hung", task.job.reservation.claim.trace.request_id)

        process.model.hangs = True
        process.runner.on_hang.append(note_first_victim)
        for call in process.calls:
            self.note("failure", call.request_id)

    def spawn(self, coroutine):
        self._tasks.append(task := asyncio.create_task(coroutine))
        return task

    def raise_any_error(self):
        for task in self._tasks:
            if task.done() and not task.cancelled():
                task.result()

    async def _add(self):
        self.processes.append(process := Process(f"replica-{len(self.processes)}", self))
        await process.replica.start()
        self.routable[process.name] = process
        self.spawn(self._serve(process))

    async def _serve(self, process):
        await process.replica.serve_until_broken()
        self.kill(process)

    async def _replace(self, process):
        await asyncio.sleep(self.rng.uniform(*_NOTICED_S))
        del self.routable[process.name]
        await asyncio.sleep(self.rng.uniform(*_RESTART_S))
        await self._add()


class Call:
    """A deployment response. Its messages arrive late, but in order."""

    def __init__(self, fleet, method, *arguments, route):
        self._fleet, self._messages, self._arrives_at = fleet, asyncio.Queue(), 0
        self._process = None
        self.request_id = arguments[1].trace.request_id if method == "synthesise" else None
        self._task = fleet.spawn(self._run(method, arguments, route))

    async def __anext__(self):
        if isinstance(message := await self._messages.get(), Exception):
            raise message
        return message

    def __await__(self):
        return anext(self).__await__()

    def cancel(self):
        async def arrive():
            await asyncio.sleep(self._fleet.rng.uniform(*_TRANSIT_S))
            await self._process.is_running.wait()
            self._task.cancel()

        if self._process is None:
            self._task.cancel()
        elif not self._task.done():
            self._fleet.spawn(arrive())

    def lose(self):
        self._fleet.note("failure", self.request_id)
        self._task.cancel()
        self._send(RayActorError())

    async def _run(self, method, arguments, route):
        process = self._process = await self._routed(route)
        process.calls[self] = None
        try:
            await asyncio.sleep(self._fleet.rng.uniform(*_TRANSIT_S))
            if process.is_dead:
                return self.lose()
            if process.model.hangs or not process.is_running.is_set():
                self._fleet.note("failure", self.request_id)
            await process.is_running.wait()
            result = await getattr(ShardReplica, method)(process.actor, *arguments, route)
            if method != "synthesise":
                return self._send(result)
            async with aclosing(result):
                async for bundle in result:
                    await process.is_running.wait()
                    self._send(bundle)
        except Exception as error:
            self._send(RayTaskError(method, "", error))
        finally:
            del process.calls[self]

    async def _routed(self, route):
        while True:
            routable = self._fleet.routable
            name = route.choose_among({name: len(one.calls) for name, one in routable.items()})
            process = routable.get(name)
            # A recent answer spares a replica the probe.
            if process and (process.is_running.is_set() or self._fleet.rng.random() < 0.7):
                return process
            self._fleet.note("failure", self.request_id)
            await asyncio.sleep(_PROBE_S)

    def _send(self, message):
        loop = asyncio.get_running_loop()
        transit_s = self._fleet.rng.uniform(*_TRANSIT_S)
        self._arrives_at = max(self._arrives_at + 1e-6, loop.time() + transit_s)
        loop.call_at(self._arrives_at, self._messages.put_nowait, message)
