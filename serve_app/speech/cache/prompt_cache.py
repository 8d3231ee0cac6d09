"""Which requests are cached, and how a hit, a miss and many misses at once are answered."""

import asyncio
import logging
from bisect import bisect_left
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing

from serve_app.settings import CacheSettings
from serve_app.speech.cache import entries
from serve_app.speech.cache.stores import Store
from serve_app.speech.events import Degradation, Finished, SpeechEvent
from serve_app.speech.planner import expected_audio_s
from serve_app.speech.request import SpeechRequest
from serve_app.telemetry import metrics
from serve_app.telemetry.request_record import RequestRecord

logger = logging.getLogger(__name__)

LONGEST_PROMPT_S = 120
"""A response that is being cached is held whole in memory."""
_LISTENER_WAIT_S = 5
_OTHER_WAIT_S = 30

Synthesise = Callable[[], AsyncGenerator[SpeechEvent]]


def is_short_enough(request: SpeechRequest) -> bool:
    return expected_audio_s(request.text, request.speed) <= LONGEST_PROMPT_S


class SharedStream:
    """One stream of events that several requests read, each from its start."""

    def __init__(
        self, source: AsyncGenerator[SpeechEvent], degradation: Degradation | None = None
    ) -> None:
        self.degradation = degradation or Degradation()
        self._events: list[SpeechEvent] = []
        self._error: Exception | None = None
        self._changed = asyncio.Event()
        self._readers = 0
        self.task = asyncio.create_task(self._pump(source))

    @property
    def can_be_joined(self) -> bool:
        return not (self.task.done() or self.task.cancelling() or self._error)

    async def read(self) -> AsyncGenerator[SpeechEvent]:
        """The source is stopped when its last reader leaves."""
        self._readers += 1
        try:
            position, event = 0, None
            while not isinstance(event, Finished):
                if position < len(self._events):
                    yield (event := self._events[position])
                    position += 1
                elif self._error:
                    raise self._error
                else:
                    await self._changed.wait()
        finally:
            self._readers -= 1
            if not self._readers and not self._is_complete:
                self.task.cancel()

    @property
    def _is_complete(self) -> bool:
        return bool(self._events) and isinstance(self._events[-1], Finished)

    async def _pump(self, source: AsyncGenerator[SpeechEvent]) -> None:
        try:
            async with aclosing(source):
                async for event in source:
                    self._events.append(event)
                    self._notify()
        except Exception as error:
            self._error = error
            self._notify()

    def _notify(self) -> None:
        self._changed.set()
        self._changed.clear()


class PromptCache:
    def __init__(
        self, settings: CacheSettings, store: Store, prompts: Sequence[SpeechRequest] = ()
    ) -> None:
        self.list_prompts(prompts)
        self._entry_bytes = settings.entry_bytes
        self.store = store
        self._shared: dict[tuple[str, bool], SharedStream] = {}
        entries.rules_version()

    def list_prompts(self, prompts: Sequence[SpeechRequest]) -> None:
        self.prompts = prompts
        self._listed = {prompt.text for prompt in prompts}
        self._in_order = sorted(self._listed)

    def wants(self, request: SpeechRequest) -> bool:
        """Only fixed prompts are cached. An LLM's text is seldom said twice, and may be private."""
        fixed = request.text in self._listed if request.cache is None else request.cache
        return fixed and is_short_enough(request)

    def is_prefix_of_prompt(self, text: str) -> bool:
        place = bisect_left(self._in_order, text)
        return any(listed.startswith(text) for listed in self._in_order[place : place + 1])

    async def speak(
        self,
        key: str,
        listener: bool,
        record: RequestRecord,
        synthesise: Synthesise,
        *,
        seamless: bool = True,
        degradation: Degradation | None = None,
    ) -> AsyncGenerator[SpeechEvent]:
        """Replays the entry, or joins a synthesis of it that is under way, or starts one.

        `synthesise` fills in `degradation`. Unless `seamless`, a listener may hear a sentence
        restart, so a request with no listener does not join a listener's synthesis.
        """
        with record.trace.span("cache") as span:
            stored = await self._read(key)
            span.set_attribute("onset.stored", bool(stored))
        # A hit is any response that cost no synthesis of its own.
        record.log_fields.cache = "hit"
        try:
            if stored:
                for event in stored:
                    yield event
                return
            if not (shared := self._under_way(key, {listener, listener or seamless})):
                source = self._fill(
                    key, listener, record, synthesise, degradation := degradation or Degradation()
                )
                shared = self._share(key, listener, SharedStream(source, degradation))
            async with aclosing(shared.read()) as events:
                async for event in events:
                    record.log_fields.fallback = shared.degradation.fallback_voice
                    yield event
        finally:
            if record.trace.request_id:
                metrics.CACHE.labels(record.log_fields.cache).inc()

    def _under_way(self, key: str, kinds: set[bool]) -> SharedStream | None:
        """A listener cannot join work that is done in spare time, for it would stall."""
        streams = (self._shared.get((key, listener)) for listener in kinds)
        return next((stream for stream in streams if stream and stream.can_be_joined), None)

    def _share(self, key: str, listener: bool, stream: SharedStream) -> SharedStream:
        self._shared[key, listener] = stream

        def forget(_: object) -> None:
            if self._shared.get((key, listener)) is stream:
                del self._shared[key, listener]

        stream.task.add_done_callback(forget)
        return stream

    async def _fill(
        self,
        key: str,
        listener: bool,
        record: RequestRecord,
        synthesise: Synthesise,
        degradation: Degradation,
    ) -> AsyncGenerator[SpeechEvent]:
        wait_s = _LISTENER_WAIT_S if listener else _OTHER_WAIT_S
        async with self.store.lock(f"{key}:{'live' if listener else 'spare'}", wait_s):
            # The process that held the lock before has probably stored the entry.
            if stored := await self._read(key):
                for event in stored:
                    yield event
                return
            record.log_fields.cache = "miss"
            made = []
            async with aclosing(synthesise()) as events:
                async for event in events:
                    made.append(event)
                    yield event
            if (
                degradation == Degradation()
                and len(entry := entries.pack(key, made)) <= self._entry_bytes
            ):
                await self.store.put(key, entry)

    async def _read(self, key: str) -> list[SpeechEvent] | None:
        try:
            return entries.unpack(key, entry) if (entry := await self.store.get(key)) else None
        except entries.CorruptEntryError:
            logger.warning("The cache entry %s is corrupt, and will be made again", key)
            metrics.CACHE_CORRUPT.inc()
            return None
