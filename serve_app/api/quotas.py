"""Each key's limits: streams at once, and characters a minute.

They are counted in this process and in Redis alike. Redis makes them hold across processes, and
the local count still holds when Redis does not answer.
"""

import asyncio
import time
import uuid
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from serve_app.api.access import Key
from serve_app.redis_link import RedisLink
from serve_app.speech.errors import RateLimitedError, TooLargeError

_HOLD_S = 30
"""Redis forgets a stream that is not renewed for this long, as when its process has died."""

# Returns -1 if the key has too many streams, or else how many characters it is short of.
_TAKE = """
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local stream, most, chars = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local rate, hold, debt = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
if most > 0 then
    redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
    if not redis.call('ZSCORE', KEYS[1], stream) and redis.call('ZCARD', KEYS[1]) >= most then
        return -1
    end
end
if rate > 0 then
    local last = redis.call('HMGET', KEYS[2], 'used', 'at')
    local used = math.max((last[1] or 0) - math.max(now - (last[2] or now), 0) * rate / 60, 0)
    if used + chars > rate and debt == 0 then return math.ceil(used + chars - rate) end
    redis.call('HSET', KEYS[2], 'used', used + chars, 'at', now)
    redis.call('EXPIRE', KEYS[2], math.ceil(60 * math.max((used + chars) / rate, 1)))
end
if most > 0 then
    redis.call('ZADD', KEYS[1], now + hold, stream)
    redis.call('EXPIRE', KEYS[1], hold)
end
return 0
"""
_TOO_MANY_STREAMS = -1
# Counts streams that are already under way, even over the limit.
_HOLD = """
local ends = redis.call('TIME')[1] + ARGV[1]
for i = 2, #ARGV do redis.call('ZADD', KEYS[1], ends, ARGV[i]) end
redis.call('EXPIRE', KEYS[1], ARGV[1])
"""


@dataclass(frozen=True)
class Ticket:
    key: Key
    chars: int
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass
class _Account:
    tickets: set[Ticket] = field(default_factory=set)
    undecided: set[Ticket] = field(default_factory=set)
    """Those that Redis may yet refuse."""
    shared: set[str] = field(default_factory=set)
    """The IDs of those that were sent to Redis."""
    ended: dict[str, float] = field(default_factory=dict)
    """When each shared stream ended. Its removal is repeated for `_HOLD_S`, because Redis may be
    down, and a failover may lose a removal that the old master had confirmed.
    """
    used_chars: float = 0
    used_at: float = 0

    def take(self, ticket: Ticket) -> float:
        """Does in this process what the Lua script `_TAKE` does in Redis."""
        limits, now = ticket.key.limits, time.monotonic()
        if limits.streams and len(self.tickets) >= limits.streams:
            return _TOO_MANY_STREAMS
        if rate := limits.chars_per_minute:
            used = max(self.used_chars - (now - self.used_at) * rate / 60, 0) + ticket.chars
            if used > rate:
                return used - rate
            self.used_chars, self.used_at = used, now
        self.tickets.add(ticket)
        return 0

    def give_back(self, ticket: Ticket, refund: bool) -> None:
        self.tickets.remove(ticket)
        self.used_chars -= ticket.chars * refund
        if ticket.id in self.shared:
            self.shared.remove(ticket.id)
            self.ended[ticket.id] = time.monotonic()


class Quotas:
    def __init__(self, redis: RedisLink | None) -> None:
        self._redis = redis
        self._accounts: defaultdict[Key, _Account] = defaultdict(_Account)
        self._should_renew = asyncio.Event()
        if redis:
            redis.on_return.append(self.resync)

    async def take(self, key: Key | None, chars: int) -> Ticket | None:
        """A key with no limits is counted too, since a reload may give it some."""
        if key is None:
            return None
        if (rate := key.limits.chars_per_minute) and chars > rate:
            message = f"The text has {chars:,} characters, and this key may use {rate:,} a minute."
            raise TooLargeError(message, "text")
        ticket, account = Ticket(key, chars), self._accounts[key]
        if short := account.take(ticket):
            raise _refusal(key, short)
        account.undecided.add(ticket)
        try:
            short = await self._take_shared(ticket, key.limits.streams, chars)
        except asyncio.CancelledError:
            await self.give_back(ticket)
            raise
        finally:
            account.undecided.remove(ticket)
        if short:
            account.shared.discard(ticket.id)
            account.give_back(ticket, refund=True)
            raise _refusal(key, short)
        return ticket

    async def charge(self, ticket: Ticket | None, chars: int) -> None:
        """Charges more text to a stream that has begun. It never fails, even over the limit."""
        if ticket and ticket.key.limits.chars_per_minute and chars > 0:
            self._accounts[ticket.key].used_chars += chars
            await self._take_shared(ticket, None, chars, debt=True)

    async def give_back(self, ticket: Ticket | None, *, refund: bool = False) -> None:
        """Safe to repeat."""
        if ticket and ticket in (account := self._accounts[ticket.key]).tickets:
            account.give_back(ticket, refund)
            await asyncio.shield(self._give_back_shared(ticket, refund))

    def resync(self) -> None:
        """Has `renew` run now, as when a limit has changed or Redis has missed some commands."""
        self._should_renew.set()

    async def renew(self) -> None:
        """Keeps Redis's list of this process's streams right. Runs until it is cancelled."""
        while self._redis:
            with suppress(TimeoutError):
                async with asyncio.timeout(_HOLD_S / 3):
                    await self._should_renew.wait()
            self._should_renew.clear()
            for key, account in list(self._accounts.items()):
                await self._renew(self._redis, key, account)

    async def _renew(self, redis: RedisLink, key: Key, account: _Account) -> None:
        streams = _names(key)[0]
        live = [t.id for t in account.tickets - account.undecided if t.key.limits.streams]
        if live and redis.is_up:
            account.shared.update(live)
            await redis.call("EVAL", _HOLD, 1, streams, _HOLD_S, *live)
        ended = dict(account.ended)
        if ended and await redis.call("ZREM", streams, *ended) is not None:
            for stream, ended_at in ended.items():
                if time.monotonic() - ended_at > _HOLD_S:
                    del account.ended[stream]

    async def _give_back_shared(self, ticket: Ticket, refund: bool) -> None:
        if self._redis and ticket.id in self._accounts[ticket.key].ended:
            await self._redis.call("ZREM", _names(ticket.key)[0], ticket.id)
        if refund:
            await self._take_shared(ticket, None, -ticket.chars)

    async def _take_shared(
        self, ticket: Ticket, streams: int | None, chars: int, *, debt: bool = False
    ) -> int:
        rate = ticket.key.limits.chars_per_minute or 0
        if not (self._redis and self._redis.is_up and (streams or rate)):
            return 0
        if streams:
            self._accounts[ticket.key].shared.add(ticket.id)
        values = (ticket.id, streams or 0, chars, rate, _HOLD_S, int(debt or chars <= 0))
        return await self._redis.call("EVAL", _TAKE, 2, *_names(ticket.key), *values) or 0


def _names(key: Key) -> tuple[str, str]:
    return f"onset:key:{{{key.digest}}}:streams", f"onset:key:{{{key.digest}}}:chars"


def _refusal(key: Key, short: float) -> RateLimitedError:
    if short != _TOO_MANY_STREAMS and (rate := key.limits.chars_per_minute):
        message = f"This key has used its {rate:,} characters a minute."
        return RateLimitedError(message, short * 60 / rate)
    return RateLimitedError(f"This key is at its limit of {key.limits.streams} at once.", 1)
