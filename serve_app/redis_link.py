"""The connection to Redis. Onset does without it whenever it is down or slow."""

import asyncio
import logging
from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError, ResponseError

from serve_app.settings import SettingsError
from serve_app.telemetry import metrics

logger = logging.getLogger(__name__)

TIMEOUT_S = 0.25
_CONNECTIONS = 32
_PING_S = 1


class RedisLink:
    def __init__(self, url: str, password: str | None = None) -> None:
        try:
            # One retry at once, for a pooled connection that the server has closed.
            pool = BlockingConnectionPool.from_url(
                url, password=password, max_connections=_CONNECTIONS, retry=Retry(NoBackoff(), 1)
            )
        except ValueError:
            raise SettingsError("redis_url: write it as redis://host:6379/0.") from None
        self._client = Redis.from_pool(pool)
        self._up = True
        self._last_refusal = ""

    async def call(self, *command: Any) -> Any:
        """Returns None if Redis does not answer. After a failure, it does so at once until `watch`
        sees Redis again.
        """
        return await self._send(*command) if self._up else None

    async def watch(self) -> None:
        """Pings Redis each second, until it is cancelled."""
        try:
            while True:
                if await self._send("PING") and not self._up:
                    logger.info("Redis answers again")
                    self._up = True
                metrics.REDIS_UP.labels("ingress").set(self._up)
                await asyncio.sleep(_PING_S)
        finally:
            await self._client.aclose()

    async def _send(self, *command: Any) -> Any:
        try:
            async with asyncio.timeout(TIMEOUT_S):
                return await self._client.execute_command(*command)  # type: ignore[no-untyped-call]
        except ResponseError as error:
            # Redis is up, but is full, read-only, or holding something else under this key.
            if str(error) != self._last_refusal:
                self._last_refusal = str(error)
                logger.warning("Redis refused %s: %s", command[0], error)
        except (RedisError, OSError) as error:
            if self._up:
                logger.warning("Going on without Redis: %s", str(error) or "it was too slow")
            self._up = False
        return None
