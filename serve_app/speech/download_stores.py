"""Where files wait to be downloaded: in Redis or a folder. The oldest make room for new ones."""

import asyncio
import logging
import os
import shutil
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from filelock import FileLock

from serve_app.redis_link import RedisLink
from serve_app.speech.errors import UnavailableError

logger = logging.getLogger(__name__)

_BLOCK_BYTES = 1 << 18
"""Small enough for Redis to take or send one well within its timeout."""
_LOCK_S = 30
_INDEX = "onset:downloads"
_PREFIX = "onset:download:"
# The index is a sorted set of "BYTES:KEY", scored by the time of expiry. A file is a hash with a
# field for each block, and with the field `bytes` once it is complete.
_RESERVE = """
local size, room, count = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now_ms = clock[1] * 1000 + clock[2] / 1000
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now_ms)
room = room - size
for rank, entry in ipairs(redis.call('ZREVRANGE', KEYS[1], 0, -1)) do
    local bytes, key = string.match(entry, '^(%d+):(.+)$')
    room = room - bytes
    if room < 0 or rank >= count then
        redis.call('DEL', key)
        redis.call('ZREM', KEYS[1], entry)
    end
end
redis.call('ZADD', KEYS[1], now_ms + ARGV[4], ARGV[1] .. ':' .. KEYS[2])
redis.call('HSET', KEYS[2], 'reserved', 1)
redis.call('PEXPIRE', KEYS[1], ARGV[4])
return redis.call('PEXPIRE', KEYS[2], ARGV[4])
"""
# A file that was evicted meanwhile must not return, since it would then never expire.
_SET_FIELD = """
if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
return 1
"""


@dataclass(frozen=True)
class StoreLimits:
    total_bytes: int
    files: int = 1000
    lifetime_s: float = 3600


REDIS_LIMITS = StoreLimits(total_bytes=128 << 20)
"""Half of the chart's Redis, which also holds cached prompts and quotas."""
FOLDER_LIMITS = StoreLimits(total_bytes=1 << 30)


class DownloadStore(Protocol):
    async def put(self, name: str, file: IO[bytes]) -> bool:
        """Returns whether the file was stored. No reader sees it until it is complete."""

    async def size_bytes(self, name: str) -> int | None:
        """Returns None if there is no such file."""

    def read(self, name: str, start: int, end: int) -> AsyncGenerator[bytes]:
        """Yields the bytes from `start` up to `end`, in blocks."""


class DownloadLostError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("The file can no longer be read.")


class RedisDownloads:
    def __init__(self, redis: RedisLink, limits: StoreLimits = REDIS_LIMITS) -> None:
        self._redis, self._limits = redis, limits

    async def put(self, name: str, file: IO[bytes]) -> bool:
        key, size, limits = _PREFIX + name, file.seek(0, os.SEEK_END), self._limits
        bounds = limits.total_bytes, limits.files, round(limits.lifetime_s * 1000)
        if not await self._redis.call("EVAL", _RESERVE, 2, _INDEX, key, size, *bounds):
            return False
        file.seek(0)
        for index, block in enumerate(iter(lambda: file.read(_BLOCK_BYTES), b"")):
            if not await self._redis.call("EVAL", _SET_FIELD, 1, key, index, block):
                await self._redis.call("DEL", key)
                return False
        return bool(await self._redis.call("EVAL", _SET_FIELD, 1, key, "bytes", size))

    async def size_bytes(self, name: str) -> int | None:
        size = await self._redis.call("HGET", _PREFIX + name, "bytes")
        return int(size) if size else None

    async def read(self, name: str, start: int, end: int) -> AsyncGenerator[bytes]:
        while start < end:
            index, offset = divmod(start, _BLOCK_BYTES)
            block = await self._redis.call("HGET", _PREFIX + name, index) or b""
            if not (part := block[offset : offset + end - start]):
                raise DownloadLostError
            start += len(part)
            yield part


class FolderDownloads:
    """Any number of processes may share the folder."""

    def __init__(self, folder: Path, limits: StoreLimits = FOLDER_LIMITS) -> None:
        self._folder, self._limits = folder, limits

    async def put(self, name: str, file: IO[bytes]) -> bool:
        try:
            await asyncio.to_thread(self._write, name, file)
        except OSError as error:
            logger.warning("Could not store a download in %s: %s", self._folder, error.strerror)
            return False
        return True

    async def size_bytes(self, name: str) -> int | None:
        with suppress(OSError):
            status = await asyncio.to_thread((self._folder / name).stat)
            return None if self._has_expired(status) else status.st_size
        return None

    async def read(self, name: str, start: int, end: int) -> AsyncGenerator[bytes]:
        try:
            file = await asyncio.to_thread((self._folder / name).open, "rb")
        except OSError:
            raise DownloadLostError from None
        with file:
            file.seek(start)
            while block := await asyncio.to_thread(file.read, min(_BLOCK_BYTES, end - file.tell())):
                yield block

    def delete_expired(self) -> None:
        for path, status in self._newest_first():
            if self._has_expired(status):
                with suppress(OSError):
                    path.unlink()

    def _write(self, name: str, file: IO[bytes]) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = self._folder / f"{name}.partial"
        with FileLock(self._folder.with_suffix(".lock"), _LOCK_S):
            self._make_room(file.seek(0, os.SEEK_END))
            file.seek(0)
            try:
                with partial.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
                partial.replace(self._folder / name)
            finally:
                partial.unlink(missing_ok=True)

    def _make_room(self, size_bytes: int) -> None:
        room_bytes = self._limits.total_bytes - size_bytes
        for rank, (path, status) in enumerate(self._newest_first(), 1):
            room_bytes -= status.st_size
            if room_bytes < 0 or rank >= self._limits.files:
                path.unlink(missing_ok=True)

    def _newest_first(self) -> list[tuple[Path, os.stat_result]]:
        files = []
        for path in self._folder.glob("*"):
            # Another process may delete a file at any time.
            with suppress(OSError):
                files.append((path, path.stat()))
        return sorted(files, key=lambda file: -file[1].st_mtime_ns)

    def _has_expired(self, status: os.stat_result) -> bool:
        return time.time() > status.st_mtime + self._limits.lifetime_s
