"""Counts in Redis the slots in use on each upstream, so that `concurrency` holds across pods.

Each replica also counts its own use, which is the only limit while Redis does not answer.
"""

import asyncio
import hashlib
import socket
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from serve_app.redis_link import RedisLink

HOLD_S = 5
"""Redis frees a slot that is not renewed for this long, as when its replica has died."""
_RENEW_S = 1
_LOOPBACK = ("localhost", "127.0.0.1", "::1")

# KEYS[1] has the holders, scored by when each expires. KEYS[2] exists while a listener is waiting,
# and keeps out work with no listener, which would otherwise retake each slot as it frees it.
_TAKE = """
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local holder, limit, hold, purpose = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
if purpose ~= 'renewal' and not redis.call('ZSCORE', KEYS[1], holder) then
    local is_full = redis.call('ZCARD', KEYS[1]) >= limit
    if is_full and purpose == 'listener' then redis.call('SET', KEYS[2], 1, 'EX', 1) end
    if is_full or purpose ~= 'listener' and redis.call('EXISTS', KEYS[2]) == 1 then return 0 end
end
redis.call('ZADD', KEYS[1], now + hold, holder)
redis.call('EXPIRE', KEYS[1], hold)
return 1
"""


class SharedSlots:
    """A holder is a listener's lease, or one request that has no listener. It has one slot at most.

    With no Redis, every `take` succeeds.
    """

    def __init__(self, redis: RedisLink | None, concurrency: int) -> None:
        self._redis, self._concurrency = redis, concurrency
        self._urls: dict[str, str] = {}
        """The upstream on which each holder has its slot."""
        self._requests: set[str] = set()
        self._freed: set[tuple[str, str]] = set()
        self._has_freed = asyncio.Event()

    def url_of(self, holder: str) -> str | None:
        return self._urls.get(holder)

    async def take(self, url: str, holder: str, *, is_listener: bool = False) -> bool:
        """Gives the holder a slot on `url`, in place of any other, unless all are in use."""
        if self._redis is None or self.url_of(holder) == url:
            return True
        self._freed.discard((url, holder))
        try:
            if await self._run(url, holder, "listener" if is_listener else "spare") == 0:
                return False
        except asyncio.CancelledError:
            # Redis may have granted the slot.
            self._free(url, holder)
            raise
        self._give_back(holder)
        self._urls[holder] = url
        return True

    @contextmanager
    def new_holder(self) -> Iterator[str]:
        """Names a request that has no listener, and gives back its slot when the block ends."""
        self._requests.add(holder := uuid.uuid4().hex)
        try:
            yield holder
        finally:
            self._requests.remove(holder)
            self._give_back(holder)

    def keep_only(self, leases: Iterable[str]) -> None:
        """Gives back the slots of all other listeners."""
        for holder in self._urls.keys() - self._requests - set(leases):
            self._give_back(holder)

    async def maintain(self) -> None:
        """Tells Redis which slots are free again and which are still held, until cancelled."""
        if self._redis:
            await asyncio.gather(self._redis.watch(), self._report(self._redis))

    async def _report(self, redis: RedisLink) -> None:
        while True:
            # One loop sends both, so that a renewal cannot overtake the release of its slot.
            for holder in list(self._urls):
                if url := self.url_of(holder):
                    await self._run(url, holder, "renewal")
            renew_at = asyncio.get_running_loop().time() + _RENEW_S
            while asyncio.get_running_loop().time() < renew_at:
                self._has_freed.clear()
                while self._freed:
                    url, holder = self._freed.pop()
                    await redis.call("ZREM", _keys(url)[0], holder)
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(renew_at):
                        await self._has_freed.wait()

    async def _run(self, url: str, holder: str, purpose: str) -> object:
        values = (holder, self._concurrency, HOLD_S, purpose)
        return self._redis and await self._redis.call("EVAL", _TAKE, 2, *_keys(url), *values)

    def _give_back(self, holder: str) -> None:
        if url := self._urls.pop(holder, None):
            self._free(url, holder)

    def _free(self, url: str, holder: str) -> None:
        self._freed.add((url, holder))
        self._has_freed.set()


def _keys(url: str) -> tuple[str, str]:
    # A loopback address names a different server on each machine.
    machine = socket.gethostname() if urlsplit(url).hostname in _LOOPBACK else ""
    name = hashlib.sha256(f"{machine} {url}".encode()).hexdigest()[:16]
    return f"onset:upstream:{{{name}}}:slots", f"onset:upstream:{{{name}}}:waiting"
