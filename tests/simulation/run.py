"""Runs a scenario, and checks the promises."""

import asyncio
import hashlib
import logging
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from starlette.requests import HTTPConnection

from serve_app.api.access import Access
from serve_app.api.quota_guard import QuotaGuard
from serve_app.api.quotas import Quotas
from serve_app.shards.ray_shard import RayShard
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.pipeline import Pipeline
from tests.simulation.clock import simulated_time
from tests.simulation.fleet import Fleet, Process
from tests.simulation.model import opening_s, pcm_of
from tests.simulation.scenario import KEY_STREAMS, settings_with

_LONGEST_RUN_S = 600
_SETTLE_S = 0.05
"""Far less than a lease takes to expire by itself."""
NOTICE_S = 2
"""A sentence is late unless it was written this long before its listener needed it."""
FAILOVER_S = 0.5
_RESTART_S = 4
"""A stream that has run dry waits, like a new one, until the other listeners have a reserve."""
_OUTAGE_S = 40


@dataclass
class Result:
    seed: int
    problems: list[str] = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    first_sounds_s: list[float] = field(default_factory=list)
    resumes_s: list[float] = field(default_factory=list)
    """From an LLM's late sentence to its sound."""
    digest: str = ""
    """Of every client's outcome and times. Two runs of one seed give the same."""


def simulate(scenario):
    random.seed(scenario.seed)
    result = Result(scenario.seed)
    logging.disable(logging.ERROR)
    try:
        with simulated_time() as runner:
            runner.run(asyncio.wait_for(_run(scenario, result), _LONGEST_RUN_S))
    except Exception as error:
        result.problems.append(f"The run failed: {error!r}")
    finally:
        logging.disable(logging.NOTSET)
    for client in scenario.clients:
        _check_client(client, scenario, result)
    _check_quota(scenario.clients, result)
    history = [(c.outcome, c.first_sound_s, c.ended_at, c.gaps) for c in scenario.clients]
    result.digest = hashlib.sha256(repr(history).encode()).hexdigest()[:12]
    return result


@cache
def _catalogue():
    return Catalogue.of(settings_with(spare_replicas=0))


async def _run(scenario, result):
    settings, clients, rng = scenario.settings, scenario.clients, random.Random(-scenario.seed)
    fleet = Fleet(scenario.replicas, scenario.slowness, settings, rng)
    fleet.note = lambda kind, name: name and clients[int(name)].note(kind)
    if scenario.replicas:
        await fleet.start()
        shards = [RayShard(fleet) for _ in range(max(scenario.replicas // 10, 2))]
    else:
        fleet.processes.append(embedded := Process("embedded", fleet))
        await embedded.replica.start()
        fleet.spawn(_reload_when_broken(embedded.replica))
        shards = [embedded.replica]
    quotas = Quotas(None)
    guards = [
        QuotaGuard(Pipeline(_catalogue(), {"sim": shard}, settings.limits), quotas, log_text=False)
        for shard in shards
    ]
    scope = {"type": "http", "headers": [(b"authorization", b"Bearer limited")]}
    key = Access(settings).key_of(HTTPConnection(scope))
    for client in clients:
        client.key = client.key and key

    faults = [fleet.spawn(_cause(fault, fleet, clients)) for fault in scenario.faults]
    await asyncio.gather(*(client.run(rng.choice(guards)) for client in clients))
    await asyncio.sleep(_SETTLE_S)
    if faults and _leaks(fleet):
        # A release that goes to a failed replica is lost, and that lease ends by its deadline.
        await asyncio.gather(*faults)
        dry_at = max(client.dry_at or 0 for client in clients)
        await asyncio.sleep(max(dry_at - time.monotonic(), 0) + settings.liveness.hang_s + 2)
    fleet.raise_any_error()

    result.problems += [f"{process.name} still holds a slot." for process in _leaks(fleet)]
    if any(getattr(shard, "_routes", None) for shard in shards):
        result.problems.append("An ingress still holds a route.")
    for _ in range(KEY_STREAMS):
        await quotas.take(key, 1)


def _leaks(fleet):
    def held(one):
        return one.admission.capacity.leases() or one.admission.queued("sim") or one.calls

    return [process for process in fleet.processes if not process.is_dead and held(process)]


async def _reload_when_broken(replica):
    while True:
        await replica.serve_until_broken()
        await replica.start()


async def _cause(fault, fleet, clients):
    await asyncio.sleep(fault.at_s)
    healthy = [p for p in fleet.processes if not p.is_dead and p.is_running.is_set()]
    victim = max(healthy, key=lambda process: len(process.calls))
    for client in clients if fleet.size < 2 else ():
        client.note("only replica failed")
    if fault.kind == "kill":
        fleet.kill(victim)
    elif fault.kind == "freeze":
        await fleet.freeze(victim, fault.for_s)
    else:
        fleet.hang(victim)


def _check_client(client, scenario, result):
    result.counts[client.outcome] += 1
    if client.kind == "listener" and client.first_sound_s is not None:
        result.first_sounds_s.append(client.first_sound_s)
    heard, whole = client.speech, pcm_of(client.text, client.speed)
    has_begun = len(heard) > 0
    may_end = {"complete", "cancelled"}
    if not has_begun:
        may_end |= {"overloaded", "rate_limit_exceeded"}
        may_end |= {"unavailable"} if scenario.faults and scenario.replicas < 2 else set()
    if client.outcome not in may_end:
        result.problems.append(f"Client {client.name} ended with {client.outcome}.")
    is_whole = client.outcome == "complete" and client.kind != "preview"
    if not np.array_equal(heard, whole if is_whole else whole[: len(heard)]):
        result.problems.append(f"Client {client.name} lost or repeated audio.")
    for gap in client.gaps:
        if cause := _cause_of(gap, client, scenario):
            result.counts[f"gap: {cause}"] += 1
            if _is_late(gap, client):
                result.resumes_s.append(gap.at + gap.length_s - _written_at(gap, client))
        else:
            at_s = gap.at - client.began_at
            message = f"Client {client.name} ran dry for {gap.length_s:.3f} s, {at_s:.2f} s in."
            result.problems.append(message)


def _written_at(gap, client):
    """When an LLM wrote the sentence that the gap came before, or 0."""
    ends = [] if gap.position is None else [end for end in client.written_at if end > gap.position]
    return client.written_at[ends[0]] if ends else 0


def _is_late(gap, client):
    return _written_at(gap, client) > gap.at - NOTICE_S


def _cause_of(gap, client, scenario):
    """Why no server could have avoided the gap, or None if this one should have."""
    ended_at = gap.at + gap.length_s
    redo_s = opening_s(max(map(len, client.sentences)), client.speed, scenario.slowness)

    def met(kind, since=gap.at - _RESTART_S):
        return [one for one in client.incidents if one.kind == kind and since < one.at <= ended_at]

    if met("only replica failed", since=gap.at - _OUTAGE_S):
        return "no other replica"
    if met("own step hung"):
        return "own step hung"
    if _is_late(gap, client) and ended_at < _written_at(gap, client) + _RESTART_S + redo_s:
        return "late text"
    has_lapsed = any(_is_late(one, client) for one in client.gaps if one.at <= gap.at)
    if has_lapsed and met("no room"):
        return "no room after late text"
    is_sudden = any(one.slack_s < FAILOVER_S + 2 * redo_s for one in met("failure"))
    if is_sudden and gap.length_s < _RESTART_S + redo_s:
        return "failure with little slack"
    return None


def _check_quota(clients, result):
    heard = [c for c in clients if c.key and c.first_sound_s is not None]
    spans = [(c.began_at + c.first_sound_s, c.ended_at) for c in heard]
    if any(sum(a <= start < b for a, b in spans) > KEY_STREAMS for start, _ in spans):
        result.problems.append("A key had more streams than its limit.")
