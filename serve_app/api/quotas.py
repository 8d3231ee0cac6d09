"""Each key's limits: streams at once, and characters a minute.

They are counted in this process and in Redis alike. Redis makes them hold across processes, and
the local count still holds when Redis does not answer.
"""

import asyncio
import time
import uuid
from collections import defaultdict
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


@dataclass(frozen=True)
class Ticket:
    key: Key
    chars: int
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass
class _Account:
    tickets: set[Ticket] = field(default_factory=set)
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


class Quotas:
    def __init__(self, redis: RedisLink | None) -> None:
        self._redis = redis
        self._accounts: defaultdict[Key, _Account] = defaultdict(_Account)

    async def take(self, key: Key | None, chars: int) -> Ticket | None:
        if key is None or not (key.limits.streams or key.limits.chars_per_minute):
            return None
        if (rate := key.limits.chars_per_minute) and chars > rate:
            message = f"The text has {chars:,} characters, and this key may use {rate:,} a minute."
            raise TooLargeError(message, "text")
        ticket, account = Ticket(key, chars), self._accounts[key]
        if short := account.take(ticket):
            raise _refusal(key, short)
        try:
            short = await self._take_shared(ticket, key.limits.streams, chars)
        except asyncio.CancelledError:
            await self.give_back(ticket)
            raise
        if short:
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

    async def renew(self) -> None:
        """Keeps this process's streams counted in Redis. Runs until it is cancelled."""
        while True:
            await asyncio.sleep(_HOLD_S / 3)
            for account in list(self._accounts.values()):
                for ticket in list(account.tickets):
                    if ticket in account.tickets:
                        await self._take_shared(ticket, ticket.key.limits.streams, 0)

    async def _give_back_shared(self, ticket: Ticket, refund: bool) -> None:
        if self._redis and ticket.key.limits.streams:
            await self._redis.call("ZREM", _names(ticket.key)[0], ticket.id)
        if refund:
            await self._take_shared(ticket, None, -ticket.chars)

    async def _take_shared(
        self, ticket: Ticket, streams: int | None, chars: int, *, debt: bool = False
    ) -> int:
        if self._redis is None:
            return 0
        rate = ticket.key.limits.chars_per_minute or 0
        values = (ticket.id, streams or 0, chars, rate, _HOLD_S, int(debt or chars <= 0))
        return await self._redis.call("EVAL", _TAKE, 2, *_names(ticket.key), *values) or 0


def _names(key: Key) -> tuple[str, str]:
    return f"onset:key:{{{key.digest}}}:streams", f"onset:key:{{{key.digest}}}:chars"


def _refusal(key: Key, short: float) -> RateLimitedError:
    if short != _TOO_MANY_STREAMS and (rate := key.limits.chars_per_minute):
        message = f"This key has used its {rate:,} characters a minute."
        return RateLimitedError(message, short * 60 / rate)
    return RateLimitedError(f"This key is at its limit of {key.limits.streams} at once.", 1)
