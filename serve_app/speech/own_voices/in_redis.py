"""Uploaded voices in Redis, for servers that have no folder to share."""

import json

from engines.kokoro.voice_files import RAW_BYTES
from serve_app.redis_link import RedisLink
from serve_app.speech.errors import UnavailableError
from serve_app.speech.own_voices.folder import Found
from serve_app.speech.own_voices.voice import Description, OwnVoice, UnusableVoiceError, id_from

_HASHES = (2, "onset:voices", "onset:voices:data")
"""A short record of each voice, which every ingress polls, and its data. Neither expires."""
_SAVE = """
redis.call('HSET', KEYS[2], ARGV[1], ARGV[3])
return redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
"""
_DELETE = """
redis.call('HDEL', KEYS[1], ARGV[1])
return redis.call('HDEL', KEYS[2], ARGV[1])
"""


class RedisVoices:
    def __init__(self, redis: RedisLink) -> None:
        self._redis = redis
        self._known: dict[bytes, tuple[bytes, OwnVoice]] = {}
        """Each key's record, and the voice that was read for it."""

    async def read(self) -> Found:
        """While Redis is down, the voices that were last read stay in use."""
        found = Found()
        if (records := await self._redis.call("HGETALL", _HASHES[1])) is not None:
            self._known = {key: known for key, known in self._known.items() if key in records}
            for key, record in records.items():
                if key not in self._known or self._known[key][0] != record:
                    try:
                        await self._fetch(key, record)
                    except (UnusableVoiceError, ValueError, TypeError, LookupError):
                        found.problems.append(f"The voice {key!r} in Redis is damaged.")
        found.voices = [self._known[key][1] for key in sorted(self._known)]
        return found

    async def why_not_durable(self) -> str | None:
        """Redis is often a cache, which may drop any key and forgets everything at a restart."""
        if (info := await self._redis.call("INFO")) is None:
            raise UnavailableError("Redis does not answer, so the voice cannot be stored.")
        if not info.get("aof_enabled"):
            return "Redis would lose it at a restart, since appendonly is off"
        if str(info.get("maxmemory_policy")).startswith("allkeys"):
            return f"Redis could evict it, since its policy is {info['maxmemory_policy']}"
        return None

    async def save(self, voice: OwnVoice) -> None:
        record = json.dumps([voice.id, voice.digest, voice.description.model_dump()])
        await self._change(_SAVE, voice.key, record, voice.data)

    async def delete(self, key: str) -> None:
        await self._change(_DELETE, key)

    async def _change(self, script: str, *arguments: str | bytes) -> None:
        if await self._redis.call("EVAL", script, *_HASHES, *arguments) is None:
            raise UnavailableError("Redis did not confirm the change. It may be down or full.")

    async def _fetch(self, key: bytes, record: bytes) -> None:
        name, _, fields = json.loads(record)
        if (data := await self._redis.call("HGET", _HASHES[2], key)) is not None:
            voice = OwnVoice.of(id_from(name), Description.of(fields), data or None, RAW_BYTES)
            self._known[key] = record, voice
