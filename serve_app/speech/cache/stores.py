"""Where entries are kept. No method raises: a store that is down behaves as if it were empty."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Protocol

from cachetools import TTLCache

from serve_app.redis_link import RedisLink
from serve_app.settings import CacheSettings

_LOCK_MS = 30_000
_POLL_S = 0.02
# A holder that outlasted its lock must not delete the next holder's.
_UNLOCK = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class Store(Protocol):
    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, entry: bytes) -> None: ...

    def lock(self, name: str, wait_s: float) -> AbstractAsyncContextManager[None]:
        """Takes a lock that all processes share, or goes on without it after `wait_s`."""


class MemoryStore:
    def __init__(self, settings: CacheSettings) -> None:
        self._entries: TTLCache[str, bytes] = TTLCache(
            settings.memory_bytes, settings.ttl_s, getsizeof=len
        )

    async def get(self, key: str) -> bytes | None:
        return self._entries.get(key)

    async def put(self, key: str, entry: bytes) -> None:
        if len(entry) <= self._entries.maxsize:
            self._entries[key] = entry

    def lock(self, name: str, wait_s: float) -> AbstractAsyncContextManager[None]:
        return nullcontext()


class RedisStore:
    def __init__(self, settings: CacheSettings, redis: RedisLink) -> None:
        self._settings = settings
        self.redis = redis

    async def get(self, key: str) -> bytes | None:
        # GETRANGE, so that a huge value under this key cannot fill this process's memory.
        return await self.redis.call("GETRANGE", key, 0, self._settings.entry_bytes) or None

    async def put(self, key: str, entry: bytes) -> None:
        await self.redis.call("SET", key, entry, "PX", round(self._settings.ttl_s * 1000))

    @asynccontextmanager
    async def lock(self, name: str, wait_s: float) -> AsyncIterator[None]:
        give_up_at, owner = time.monotonic() + wait_s, uuid.uuid4().hex
        while not (mine := await self.redis.call("SET", name, owner, "NX", "PX", _LOCK_MS)):
            if time.monotonic() > give_up_at or not await self.redis.call("EXISTS", name):
                break
            await asyncio.sleep(_POLL_S)
        try:
            yield
        finally:
            if mine:
                await self.redis.call("EVAL", _UNLOCK, 1, name, owner)
