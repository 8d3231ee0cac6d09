"""The connection to Redis. Onset does without it whenever it is down or slow."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import MasterNotFoundError, Sentinel, SentinelConnectionPool
from redis.backoff import NoBackoff
from redis.exceptions import AskError, ClusterError, ReadOnlyError, RedisError, ResponseError

from serve_app.settings import SettingsError
from serve_app.telemetry import metrics

logger = logging.getLogger(__name__)

TIMEOUT_S = 0.25
_CONNECTIONS = 32
_CHECK_S = 1
_PROBE = ("DEL", "onset:probe")
"""A write that changes nothing. A full Redis accepts it, and a replica refuses it."""
_SENTINEL_PORT = 26379
_WRONG_SERVER = (ReadOnlyError, AskError, ClusterError)
"""These replies mean that the server is a replica, or one node of a cluster."""


class _SentinelPool(SentinelConnectionPool, BlockingConnectionPool):
    """Asks the sentinels where to connect, and waits when every connection is in use."""


class RedisLink:
    def __init__(self, url: str, password: str | None = None) -> None:
        try:
            self._pool = _pool_for(url, password)
        except ValueError:
            raise SettingsError(
                "redis_url: write it as redis://host:6379/0, "
                "or redis+sentinel://host1:26379,host2:26379/name/0."
            ) from None
        self._client = Redis.from_pool(self._pool)
        self._master: tuple[str, int] | None = None
        self._last_refusal = self._last_failure = ""
        self.is_up = True
        self.on_return: list[Callable[[], None]] = []
        """Called after an outage or a failover, in which Redis may have missed some commands."""

    async def call(self, *command: Any) -> Any:
        """Returns None if Redis does not answer. After a failure, it does so at once until `watch`
        sees Redis again.
        """
        try:
            return await self._send(*command) if self.is_up else None
        except (RedisError, OSError) as error:
            if isinstance(error, _WRONG_SERVER) or not isinstance(error, ResponseError):
                self._fail(error)
            elif str(error) != self._last_refusal:
                # Redis is up, but is full, or holds something else under this key.
                self._last_refusal = str(error)
                logger.warning("Redis refused %s: %s", command[0], error)
        return None

    async def watch(self) -> None:
        """Tests Redis each second, until it is cancelled."""
        is_first = True
        try:
            while True:
                try:
                    await self._follow_master()
                    if is_first or not self.is_up:
                        await self._refuse_cluster()
                    await self._send(*_PROBE)
                except (RedisError, OSError) as error:
                    self._fail(error)
                    # A name may now lead to another server, as after a managed Redis's failover.
                    with suppress(RedisError, OSError):
                        await self._pool.disconnect(inuse_connections=False)
                else:
                    if not self.is_up:
                        logger.info("Redis answers again")
                        self._note_return()
                metrics.REDIS_UP.labels("ingress").set(self.is_up)
                is_first = False
                await asyncio.sleep(_CHECK_S)
        finally:
            await self._client.aclose()
            if isinstance(self._pool, _SentinelPool):
                for sentinel in self._pool.sentinel_manager.sentinels:
                    await sentinel.aclose()

    async def _follow_master(self) -> None:
        """A replaced master takes writes until it is told, so the sentinels are asked each time."""
        if isinstance(self._pool, _SentinelPool):
            # While no sentinel answers, the last master may still do so.
            with suppress(MasterNotFoundError):
                master = await self._pool.get_master_address()  # type: ignore[no-untyped-call]
                if master != self._master:
                    self._master = master
                    logger.info("The Redis master is %s:%d", *master)
                    self._note_return()

    async def _refuse_cluster(self) -> None:
        """One node would answer for only some keys, and so seem to be healthy at times."""
        with suppress(ResponseError):
            if int((await self._send("CLUSTER INFO"))["cluster_size"]) > 1:
                raise ClusterError

    async def _send(self, *command: Any) -> Any:
        async with asyncio.timeout(TIMEOUT_S):
            return await self._client.execute_command(*command)  # type: ignore[no-untyped-call]

    def _note_return(self) -> None:
        self.is_up, self._last_failure = True, ""
        for callback in self.on_return:
            callback()

    def _fail(self, error: Exception) -> None:
        self.is_up = False
        if (reason := _reason(error)) != self._last_failure:
            self._last_failure = reason
            logger.warning("Going on without Redis: %s", reason)


def _reason(error: Exception) -> str:
    if isinstance(error, AskError | ClusterError):
        return "Redis Cluster is not supported. Use one server, or Sentinel"
    if isinstance(error, MasterNotFoundError):
        # The library's message lists the options of each connection.
        return "no sentinel names a working master. Check their addresses, password and the name"
    return str(error) or "it was too slow"


def _pool_for(url: str, password: str | None) -> BlockingConnectionPool:
    # One retry at once, for a pooled connection that the server has closed.
    options: dict[str, Any] = {"retry": Retry(NoBackoff(), 1)}
    options |= {"max_connections": _CONNECTIONS, "socket_connect_timeout": TIMEOUT_S}
    parts = urlsplit(url)
    if not parts.scheme.endswith("+sentinel"):
        return BlockingConnectionPool.from_url(url, password=password, **options)

    login, _, hosts = parts.netloc.rpartition("@")
    name, _, db = parts.path.removeprefix("/").partition("/")
    places = [urlsplit(f"//{host}") for host in hosts.split(",")]
    addresses = [(place.hostname or "", place.port or _SENTINEL_PORT) for place in places]
    if not (name and all(host for host, _ in addresses)):
        raise ValueError
    given: dict[str, Any] = {"password": password, **parse_url(f"redis://{login}@?{parts.query}")}
    given |= {"db": int(db or 0), "ssl": parts.scheme.startswith("rediss")}
    sentinels = _sentinels(addresses, given.pop("sentinel_password", None), given)
    return _SentinelPool(unquote(name), sentinels, **options | given)  # type: ignore[no-untyped-call]


def _sentinels(
    addresses: list[tuple[str, int]], own_password: str | None, of_master: dict[str, Any]
) -> Sentinel:
    """Sentinels usually have either the master's password or none, so each is tried both ways.

    The library then goes first to whichever answered.
    """
    options = {name: value for name, value in of_master.items() if name.startswith("ssl")}
    options |= {"socket_timeout": TIMEOUT_S, "socket_connect_timeout": TIMEOUT_S}
    options |= {"retry": Retry(NoBackoff(), 0)}
    logins = [{"password": own_password}]
    if of_master["password"] and not own_password:
        logins.append({name: of_master.get(name) for name in ("username", "password")})
    manager = Sentinel([])
    manager.sentinels = [
        Redis(host=host, port=port, **options, **login)
        for host, port in addresses
        for login in logins
    ]
    return manager
