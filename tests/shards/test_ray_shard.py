"""Whom an ingress blames for silence. A script stands in for Serve, to set the timing."""

import asyncio
from unittest.mock import MagicMock

import pytest

from engines.contract import Done
from serve_app.shards import ray_shard
from serve_app.shards.interface import Claim, ReplicaLostError, ShardUnavailableError


class Response:
    def __init__(self, route, routing_s, answering_s):
        self._route, self._routing_s, self._answering_s = route, routing_s, answering_s

    async def __anext__(self):
        await asyncio.sleep(self._routing_s)
        self._route.choose("new")
        await asyncio.sleep(self._answering_s)
        return [Done()]

    def cancel(self):
        pass


@pytest.fixture
def shard(monkeypatch):
    monkeypatch.setattr(ray_shard, "_SILENCE_S", 1)
    made = ray_shard.RayShard(MagicMock())
    made.has_started = True
    return made


def speak(shard, routing_s, answering_s):
    async def collect():
        return [event async for event in shard.synthesise(None, Claim())]

    shard.call = lambda _method, route, *_: Response(route, routing_s, answering_s)
    return asyncio.run(collect())


def test_a_replica_that_starts_while_a_call_waits_has_its_full_time_to_answer(shard):
    assert speak(shard, routing_s=0.6, answering_s=0.6) == [Done()]
    assert not shard.lost


def test_a_silent_replica_is_avoided(shard):
    with pytest.raises(ReplicaLostError):
        speak(shard, routing_s=0, answering_s=60)
    assert list(shard.lost) == ["new"]


def test_nobody_is_blamed_when_there_is_no_replica(shard):
    with pytest.raises(ShardUnavailableError):
        speak(shard, routing_s=60, answering_s=0)
    assert not shard.lost


def test_segments_follow_their_lease_and_nothing_is_kept_once_it_ends(shard):
    calls = []

    def call(method, route, *_):
        calls.append((method, route.home))
        return Response(route, 0, 0)

    async def say(claim):
        assert [reply async for reply in shard.synthesise(None, claim)] == [Done()]

    shard.call = call
    for lease, last in [("ends", False), ("ends", True), ("stops", False)]:
        asyncio.run(say(Claim(lease=lease, last=last)))
    for lease in ("ends", "stops", "stops"):
        shard.release(lease)
    homes = [("synthesise", None), ("synthesise", "new"), ("synthesise", None), ("release", "new")]
    assert calls == homes and not shard._routes
