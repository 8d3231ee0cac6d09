"""Accepts shards and cache stores that callers wrote against the protocols of release 0.1.0."""

import functools
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any


def adapt_arguments(init: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(init)
    def adapted(self: object, *arguments: Any, **keywords: Any) -> None:
        init(self, *map(_adapted, arguments), **{k: _adapted(v) for k, v in keywords.items()})

    return adapted


def _adapted(value: Any) -> Any:
    if isinstance(value, Mapping) and not all(hasattr(v, "synthesise") for v in value.values()):
        return {k: v if hasattr(v, "synthesise") else OldShard(v) for k, v in value.items()}
    if not hasattr(value, "lock") and hasattr(value, "turn"):
        return SimpleNamespace(get=value.get, put=value.put, lock=value.turn)
    return value


class OldShard:
    """It has `speak(segment, slack_s)`, and `lease()` if it controls admission."""

    def __init__(self, shard: Any) -> None:
        self._shard = shard
        self._leases: dict[str, tuple[Any, Any]] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._shard, name)

    def synthesise(self, segment: Any, claim: Any, remainder: Any = None) -> Any:
        if not hasattr(self._shard, "lease"):
            return self._shard.speak(segment, claim.slack_s)
        lease = self._leases[claim.lease][0] if claim.lease in self._leases else self._shard.lease()
        self._leases[claim.lease] = lease, claim
        return lease.speak(segment, claim)

    def release(self, lease: str) -> None:
        if held := self._leases.pop(lease, None):
            held[0].release(held[1])
