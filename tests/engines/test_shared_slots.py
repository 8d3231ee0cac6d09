"""An upstream's `concurrency` limits all the pods and replicas that use it, together."""

import asyncio
from contextlib import AsyncExitStack, ExitStack, aclosing, contextmanager

import pytest

from engines.registry import create_engine
from serve_app.redis_link import RedisLink
from serve_app.settings import Settings
from serve_app.shards import upstream_slots
from serve_app.shards.interface import Admitted, Claim
from serve_app.shards.plan import plan_shards
from serve_app.shards.probe import probe_for
from serve_app.shards.upstream_replica import UpstreamReplica
from serve_app.shards.upstream_slots import SharedSlots
from serve_app.speech.errors import OverloadedError
from tests.support.platform import platform
from tests.support.programs import Redis
from tests.support.server import wait_until
from tests.support.upstreams import FakeVllmOmni

URL = "http://qwen:8091"


@pytest.fixture(autouse=True)
def _patient_with_redis(monkeypatch):
    """A slow host must not look like an outage."""
    monkeypatch.setattr("serve_app.redis_link.TIMEOUT_S", 10)


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as running:
        yield running


def shard_of(fakes, concurrency):
    far = {"engine": "vllm-omni", "languages": "de", "url": [fake.url for fake in fakes]}
    return {"far": far | {"concurrency": concurrency}}


@contextmanager
def two_pods(redis, upstreams=1, wait_s=20):
    """Each upstream has one slot."""
    with ExitStack() as stack:
        fakes = [FakeVllmOmni().start() for _ in range(upstreams)]
        for fake in fakes:
            stack.callback(fake.stop)
        settings = {"redis_url": redis.url, "admission": {"wait_s": wait_s}}
        pods = [stack.enter_context(platform(shard_of(fakes, 1), **settings)) for _ in range(2)]
        yield *pods, *fakes


def slots_in_use(redis):
    return sum(map(redis.client.zcard, redis.client.keys("onset:upstream:*:slots")))


def together(*runs):
    """Each run is a pod and a coroutine for it."""

    async def run_all():
        return await asyncio.gather(*(asyncio.to_thread(pod.run, work) for pod, work in runs))

    return asyncio.run(run_all())


def test_no_upstream_gets_more_than_its_concurrency_from_two_pods(redis):
    with two_pods(redis, upstreams=2) as (one, other, *fakes):
        for fake in fakes:
            fake.always = "paced"
        kinds = [(pod, listener) for pod in (one, other) for listener in (True, True, False)]
        together(*((pod, pod.hear("Ja. Gut.", listener=listener)) for pod, listener in kinds))
        wait_until(lambda: not slots_in_use(redis))
    assert [fake.most_active for fake in fakes] == [1, 1]
    assert sum(len(fake.asked) for fake in fakes) >= len(kinds)


async def begin_utterance(replica, voice):
    """Speaks one segment of several, so that the lease stays."""
    claim = Claim("far", admitted=False, last=False, slack_s=60)
    async for _ in replica.synthesise(probe_for(voice), claim):
        pass
    return claim.lease


def test_a_listener_keeps_its_slot_from_other_pods_until_its_lease_ends(redis):
    async def release():
        replica.release(lease)

    with two_pods(redis, wait_s=0.1) as (one, other, fake):
        replica, plan = one.pipeline.shards["far"], one.pipeline.catalogue.plans[0]
        lease = one.run(begin_utterance(replica, plan.capabilities.voices[0]))
        with pytest.raises(OverloadedError):
            other.say("Ja.")
        one.run(release())
        wait_until(lambda: not slots_in_use(redis))
        other.say("Nein.")
    assert [asked["text"] for asked in fake.asked[1:]] == ["Nein."]


def test_each_pod_goes_on_with_its_own_count_while_redis_is_down(redis):
    with redis.down(), two_pods(redis) as (one, _, fake):
        fake.always = "paced"
        together((one, one.hear("Ja gut.")), (one, one.hear("Na gut.")))
    assert (len(fake.asked), fake.most_active) == (2, 1)


@contextmanager
def maintained(slots):
    task = asyncio.create_task(slots.maintain())
    try:
        yield task
    finally:
        task.cancel()


def test_a_slot_is_renewed_while_its_pod_lives_and_freed_after_it_dies(redis, monkeypatch):
    monkeypatch.setattr(upstream_slots, "HOLD_S", 1)
    monkeypatch.setattr(upstream_slots, "_RENEW_S", 0.05)

    async def run():
        dying, other = (SharedSlots(RedisLink(redis.url), 1) for _ in range(2))
        with maintained(other):
            with maintained(dying):
                assert await dying.take(URL, "first", is_listener=True)
                # As after a restart of Redis, only a renewal can bring the slot back.
                redis.client.flushall()
                await asyncio.to_thread(wait_until, lambda: slots_in_use(redis))
                assert not await other.take(URL, "second", is_listener=True)
            await asyncio.to_thread(wait_until, lambda: not slots_in_use(redis))
            assert await other.take(URL, "second", is_listener=True)

    redis.client.flushall()
    asyncio.run(run())
    redis.client.flushall()


def test_a_batch_on_one_pod_gives_way_to_a_listener_on_another(redis):
    async def run():
        batch, live = (SharedSlots(RedisLink(redis.url), 1) for _ in range(2))
        with maintained(batch), maintained(live):
            with batch.new_holder() as first:
                assert await batch.take(URL, first)
                assert not await live.take(URL, "listener", is_listener=True)
                # A real listener asks again every half second, which keeps this mark.
                redis.client.persist(*redis.client.keys("*:waiting"))
            await asyncio.to_thread(wait_until, lambda: not slots_in_use(redis))
            assert not await batch.take(URL, "second")
            assert await live.take(URL, "listener", is_listener=True)

    redis.client.flushall()
    asyncio.run(run())
    redis.client.flushall()


@pytest.mark.parametrize(("replicas", "admitted"), [(1, 6), (3, 2), (4, 1), (9, 1)])
def test_with_no_redis_a_shards_replicas_divide_the_slots(replicas, admitted):
    async def is_admitted(replica, segment, streams):
        claim = Claim("far", admitted=False)
        replies = await streams.enter_async_context(aclosing(replica.synthesise(segment, claim)))
        return await anext(replies) == Admitted()

    async def run():
        settings = Settings(shards=shard_of([fake], 6), admission={"wait_s": 0.01})
        (plan,) = plan_shards(settings)
        engine, probe = (
            create_engine(plan.engine, plan.options),
            probe_for(plan.capabilities.voices[0]),
        )
        await (replica := UpstreamReplica(engine, "far", settings, lambda: replicas)).start()
        async with AsyncExitStack() as streams:
            return sum([await is_admitted(replica, probe, streams) for _ in range(7)])

    with ExitStack() as stack:
        stack.callback((fake := FakeVllmOmni().start()).stop)
        assert asyncio.run(run()) == admitted
