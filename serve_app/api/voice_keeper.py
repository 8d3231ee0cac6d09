"""Keeps an ingress's catalogue up to date with the operator's voices, and stores changes to them.

Ingresses do not tell each other of a change. Each reads the shared storage twice a second, and
holds requests back if its last reading began over `FRESH_S` ago. A change is confirmed `FRESH_S`
after it was stored, so every later request finds it, on any ingress.
"""

import asyncio
import logging
import math
import time
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from serve_app.api.errors import VoiceConflictError
from serve_app.api.middleware import POLLED_PATHS
from serve_app.redis_link import RedisLink
from serve_app.settings import Settings
from serve_app.speech.blends import name_key
from serve_app.speech.errors import UnavailableError, UnknownVoiceError, quoted
from serve_app.speech.own_voices.folder import Found, VoiceFolder, folders_of, read_all
from serve_app.speech.own_voices.in_redis import RedisVoices
from serve_app.speech.own_voices.voice import OwnVoice
from serve_app.speech.pipeline import Pipeline
from serve_app.telemetry import metrics

logger = logging.getLogger(__name__)

FRESH_S = 1.5
_PATIENCE_S = 2
"""Requests do not wait for a reading that has taken longer, as from a volume that hangs."""


class VoiceKeeper:
    def __init__(self, settings: Settings, pipeline: Pipeline, redis: RedisLink | None) -> None:
        self._settings, self._pipeline = settings, pipeline
        self._folders = folders_of(settings)
        self._redis = RedisVoices(redis) if redis else None
        self._warned = set(pipeline.catalogue.warnings)
        self._reading: asyncio.Task[None] | None = None
        self._reading_since = self._current_as_of = -math.inf
        self._changing = asyncio.Lock()

    def use_folder(self, voices_dir: Path | None) -> None:
        if voices_dir != self._settings.voices_dir:
            self._settings = self._settings.model_copy(update={"voices_dir": voices_dir})
            self._folders = folders_of(self._settings)

    def refresh(self) -> asyncio.Task[None]:
        """Begins a reading, unless one is under way."""
        if self._reading is None or self._reading.done():
            self._reading_since = time.monotonic()
            self._reading = asyncio.create_task(self._read())
        return self._reading

    async def catch_up(self, since: float) -> None:
        """Waits until the catalogue has every change that was stored before this time."""
        while (self._folders or self._redis) and self._current_as_of < since:
            reading = self.refresh()
            if (left_s := self._reading_since + _PATIENCE_S - time.monotonic()) <= 0:
                return
            await asyncio.wait([reading], timeout=left_s)

    async def close(self) -> None:
        if self._reading and self._reading.cancel():
            await asyncio.wait([self._reading])

    async def save(self, voice: OwnVoice) -> None:
        async with self._changing:
            await self.catch_up(time.monotonic())
            old = self._stored(voice.key)
            if not old and len(self._pipeline.catalogue.own) >= self._settings.limits.voices:
                raise VoiceConflictError(
                    f"The server has its limit of {self._settings.limits.voices:,} voices of its "
                    "own. Delete one, or raise limits.voices."
                )
            if old and voice.description.blend and not old.description.blend:
                self._require_unused(old)
            await self._apply(await self._store_for(old), voice.key, voice)
        await self._spread()

    async def delete(self, name: str) -> OwnVoice:
        async with self._changing:
            await self.catch_up(time.monotonic())
            if not (old := self._stored(name_key(name))):
                if self._pipeline.catalogue.knows(name):
                    message = f"The voice {quoted(name)} belongs to the model or the settings."
                    raise VoiceConflictError(f"{message} It cannot be deleted here.")
                raise UnknownVoiceError(f"There is no voice {quoted(name)}.", "name")
            self._require_unused(old)
            await self._apply(await self._store_for(old, to_delete=True), old.key, None)
        await self._spread()
        return old

    def _stored(self, key: str) -> OwnVoice | None:
        return next((own for own in self._pipeline.catalogue.own if own.key == key), None)

    def _require_unused(self, voice: OwnVoice) -> None:
        users = self._pipeline.catalogue.users_of(voice.key)
        prompts = self._pipeline.cache.prompts if self._pipeline.cache else ()
        if voice.key in {name_key(prompt.voice or "") for prompt in prompts}:
            users.append("the prompts file")
        if users:
            message = f"The voice {voice.id} is used by {', '.join(users)}. Change that first."
            raise VoiceConflictError(message)

    async def _store_for(
        self, old: OwnVoice | None, *, to_delete: bool = False
    ) -> VoiceFolder | RedisVoices:
        """A voice stays where it is. A new one goes to `voices_dir`, or else to a durable Redis."""
        path = self._settings.voices_dir
        folder = next((folder for folder in self._folders if folder.path == path), None)
        is_writable = folder is not None and await asyncio.to_thread(folder.is_writable)
        if old and old.file and not (is_writable and old.file.parent == path):
            raise VoiceConflictError(f"The voice {old.id} is in a folder that cannot be changed.")
        if folder and is_writable and (not old or old.file):
            return folder
        why = "there is no redis_url"
        if self._redis and (to_delete or not (why := await self._redis.why_not_durable() or "")):
            return self._redis
        state = "read-only" if path else "not set"
        raise VoiceConflictError(f"The voice cannot be kept: voices_dir is {state}, and {why}.")

    async def _apply(
        self, store: VoiceFolder | RedisVoices, key: str, voice: OwnVoice | None
    ) -> None:
        """Saves the voice, or deletes the key if there is none."""
        try:
            if isinstance(store, RedisVoices):
                await (store.save(voice) if voice else store.delete(key))
            elif voice:
                await asyncio.to_thread(store.save, voice)
            else:
                await asyncio.to_thread(store.delete, key)
        except FileExistsError as error:
            raise VoiceConflictError(f"In voices_dir, {error} Move that file first.") from None
        except OSError as error:
            logger.error("Could not change the voices: %s", error)
            raise UnavailableError(f"The change was not stored: {error.strerror}.") from error

    async def _spread(self) -> None:
        stored_at = time.monotonic()
        await asyncio.sleep(FRESH_S)
        await self.catch_up(stored_at)

    async def _read(self) -> None:
        began = time.monotonic()
        try:
            if self._folders or self._redis or self._pipeline.catalogue.own:
                await self._use_stored()
        finally:
            self._current_as_of = began

    async def _use_stored(self) -> None:
        found = await asyncio.to_thread(read_all, self._folders) if self._folders else Found()
        if self._redis:
            found += await self._redis.read()
        before, is_first = self._pipeline.catalogue.own, self._current_as_of == -math.inf
        if tuple(found.voices) != before:
            self._pipeline.catalogue = self._pipeline.catalogue.changed(own=found.voices)
            if not is_first:
                _log_changes(set(before), set(found.voices))
        problems = dict.fromkeys([*found.problems, *self._pipeline.catalogue.left_out])
        for problem in problems:
            if problem not in self._warned:
                logger.warning("%s", problem)
        self._warned = set(problems)


def _log_changes(before: set[OwnVoice], after: set[OwnVoice]) -> None:
    metrics.RELOADS.labels("voices").inc()
    for name in sorted(voice.id for voice in after - before):
        logger.info("Loaded the voice %s", name)
    for name in sorted({voice.id for voice in before} - {voice.id for voice in after}):
        logger.info("The voice %s was removed", name)


class FreshVoicesMiddleware:
    """Holds a request back while the catalogue may lack a change that has been confirmed."""

    def __init__(self, app: ASGIApp, keeper: VoiceKeeper) -> None:
        self._app, self._keeper = app, keeper

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and scope["path"] not in POLLED_PATHS:
            await self._keeper.catch_up(time.monotonic() - FRESH_S)
        await self._app(scope, receive, send)
