"""The link, the quotas and the cache's lock, against real Redis servers and sentinels."""

import asyncio
from contextlib import ExitStack, asynccontextmanager

import pytest

from serve_app.api.access import Key
from serve_app.api.quotas import Quotas
from serve_app.redis_link import RedisLink
from serve_app.settings import CacheSettings, KeyLimits, SettingsError, load_settings
from serve_app.speech.cache.stores import RedisStore
from serve_app.speech.errors import RateLimitedError
from tests.support.programs import Redis, certificate_in
from tests.support.server import free_port, wait_until

STREAMS = "onset:key:{digest}:streams"


@pytest.fixture
def start(tmp_path):
    with ExitStack() as servers:
        yield lambda *lines, **options: servers.enter_context(Redis(tmp_path, *lines, **options))


@asynccontextmanager
async def ingress(url, password=None):
    quotas = Quotas(link := RedisLink(url, password))
    tasks = [asyncio.create_task(work) for work in (link.watch(), quotas.renew())]
    try:
        yield link, quotas
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def until(condition, limit_s=30):
    await asyncio.to_thread(wait_until, condition, limit_s)


async def counted(quotas, key, server, count=1):
    """Takes a ticket, and waits until the server has it. A busy host may miss the first try."""
    ticket = await quotas.take(key, 1)
    await until(lambda: server.client.zcard(STREAMS) == count)
    return ticket


def key_with(**limits):
    return Key("name", "digest", KeyLimits(**limits))


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    """On a slow host, no stream may expire by itself, and no working Redis may seem frozen."""
    monkeypatch.setattr("serve_app.redis_link.TIMEOUT_S", 2)
    monkeypatch.setattr("serve_app.api.quotas._HOLD_S", 3000)


def test_streams_that_end_or_begin_while_redis_is_frozen_are_counted_right_afterwards(start):
    async def run(server, key):
        async with ingress(server.url) as (_, quotas):
            first = await counted(quotas, key, server)
            with server.frozen():
                # Redis runs this one's command when it wakes, long after the stream has ended.
                await quotas.give_back(await quotas.take(key, 1))
                await quotas.give_back(first)
                last = await quotas.take(key, 1)
            await until(lambda: server.client.zrange(STREAMS, 0, -1) == [last.id.encode()])

    asyncio.run(run(start(), key_with(streams=2)))


def test_a_new_limit_counts_the_streams_under_way_in_every_process(start):
    async def run(server, key):
        async with ingress(server.url) as (_, one), ingress(server.url) as (_, other):
            tickets = [await one.take(key, 1) for _ in range(2)]
            key.limits = KeyLimits(streams=1)
            one.resync()
            await until(lambda: server.client.zcard(STREAMS) == 2)
            for quotas in (one, other):
                with pytest.raises(RateLimitedError):
                    await quotas.take(key, 1)
            for ticket in tickets:
                await one.give_back(ticket)
            await until(lambda: not server.client.zcard(STREAMS))

    asyncio.run(run(start(), key_with()))


def test_a_holder_that_outlasts_the_cache_lock_leaves_the_next_holders_alone(start):
    async def run(server):
        async with ingress(server.url) as (link, _):
            store = RedisStore(CacheSettings(), link)
            slow = store.lock("lock", 0)
            await slow.__aenter__()
            assert server.client.delete("lock")
            async with store.lock("lock", 0):
                await slow.__aexit__(None, None, None)
                assert server.client.exists("lock")
            assert not server.client.exists("lock")

    asyncio.run(run(start()))


def test_a_replica_is_not_healthy_but_a_full_redis_is(start, caplog):
    async def run(server):
        async with ingress(server.url) as (link, _):
            server.client.replicaof("127.0.0.1", free_port())
            await until(lambda: "read only replica" in caplog.text)
            assert not link.is_up
            server.client.config_set("maxmemory", 1)
            server.client.replicaof("NO", "ONE")
            await until(lambda: link.is_up)
            assert await link.call("SET", "a", 1) is None and link.is_up

    asyncio.run(run(start()))


def test_a_cluster_is_refused_even_by_the_node_that_holds_most_keys(start, caplog):
    buses = free_port(), free_port()
    most, other = nodes = [
        start("cluster-enabled yes", f"cluster-config-file {bus}.nodes", f"cluster-port {bus}")
        for bus in buses
    ]
    most.client.execute_command("CLUSTER ADDSLOTSRANGE", 1, 16383)
    other.client.execute_command("CLUSTER ADDSLOTS", 0)
    most.client.execute_command("CLUSTER MEET", "127.0.0.1", other.port, buses[1])
    wait_until(lambda: all(n.client.cluster("INFO")["cluster_state"] == "ok" for n in nodes))

    async def run():
        moved = RedisLink(other.url)
        assert await moved.call("GET", "a") is None and not moved.is_up
        caplog.clear()
        async with ingress(most.url) as (link, _):
            await until(lambda: "Redis Cluster is not supported" in caplog.text)
            assert not link.is_up

    asyncio.run(run())


def longest(*values):
    return pytest.param(*values, marks=[pytest.mark.slow, pytest.mark.longest])


@pytest.mark.parametrize(
    ("trouble", "sentinel_password", "tls"),
    [
        ("ordered", None, False),
        longest("down", "p@ss", False),
        longest("frozen", "own", True),
    ],
)
def test_limits_hold_through_a_sentinel_failover(start, tmp_path, trouble, sentinel_password, tls):
    certificate = certificate_in(tmp_path) if tls else None
    lines = "masterauth p@ss", "repl-diskless-sync-delay 0"
    master = start(*lines, password="p@ss", certificate=certificate)
    replica = start(
        *lines, f"replicaof 127.0.0.1 {master.port}", password="p@ss", certificate=certificate
    )
    wait_until(lambda: replica.client.info()["master_link_status"] == "up")
    sentinel = start(
        f"sentinel monitor main 127.0.0.1 {master.port} 1",
        "sentinel auth-pass main p@ss",
        "sentinel down-after-milliseconds main 3000",
        password=sentinel_password,
        certificate=certificate,
    )
    wait_until(
        lambda: [r["master-link-status"] for r in sentinel.client.sentinel_slaves("main")] == ["ok"]
    )
    hosts = f"127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}"
    url = f"redis+sentinel://:p%40ss@{hosts}/main/0"
    if tls:
        url = f"rediss+sentinel://{hosts}/main?ssl_ca_certs={certificate}&sentinel_password=own"
    assert load_settings(redis_url=url).redis_url

    async def run(key):
        async with (
            ingress(url, "p@ss" if tls else None) as (link, one),
            ingress(url, "p@ss") as (other_link, other),
        ):
            ended = await counted(one, key, replica)
            kept = await counted(one, key, replica, 2)
            with ExitStack() as troubles:
                if trouble == "ordered":
                    sentinel.client.sentinel_failover("main")
                else:
                    troubles.enter_context(getattr(master, trouble)())
                await until(lambda: replica.client.role()[0] == b"master")
                await one.give_back(ended)
                await until(lambda: replica.client.zrange(STREAMS, 0, -1) == [kept.id.encode()])
                for name, each in (("one", link), ("other", other_link)):
                    async with asyncio.timeout(30):
                        while not replica.client.exists(name):
                            await each.call("SET", name, 1)
                            await asyncio.sleep(0.1)
                await counted(other, key, replica, 2)
                with pytest.raises(RateLimitedError):
                    await one.take(key, 1)

    asyncio.run(run(key_with(streams=2)))


@pytest.mark.parametrize("rest", ["a:1", "a:1,/main", "a:port/main", "a:1/main/zero"])
def test_a_bad_sentinel_url_is_explained_without_its_password(rest):
    with pytest.raises(SettingsError, match="host2:26379/name/0") as error:
        RedisLink(f"redis+sentinel://:hunter2@{rest}")
    assert "hunter2" not in str(error.value)
