"""The layer between a dialect and the pipeline. It enforces quotas and fills in the log."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict, dataclass
from typing import Any

from serve_app.api.access import Key
from serve_app.api.quotas import Quotas, Ticket
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, SpeechEvent
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.preview import Previewed
from serve_app.speech.request import SpeechRequest
from serve_app.telemetry import metrics
from serve_app.telemetry.request_record import RequestRecord


class QuotaGuard:
    def __init__(self, pipeline: Pipeline, quotas: Quotas, *, log_text: bool) -> None:
        self.pipeline = pipeline
        self._quotas = quotas
        self._log_text = log_text
        self._live = 0

    def for_caller(self, key: Key | None, record: RequestRecord) -> "Caller":
        return Caller(self, key, record)

    async def speak(
        self,
        request: SpeechRequest,
        key: Key | None,
        record: RequestRecord,
        expected_language: str | None = None,
    ) -> AsyncGenerator[SpeechEvent]:
        log, ticket = record.log_fields, await self._ticket(request, key, record)
        charged = len(request.text)
        self._count(+1)
        log.concurrency, log.chunks = self._live, 0
        try:
            events = await self.pipeline.start(request, record, expected_language=expected_language)
            async with aclosing(events):
                async for event in events:
                    if isinstance(event, AudioChunk):
                        log.chunks += 1
                        if log.chunks == 1:
                            _note_first_sound(request, record)
                    elif isinstance(event, SegmentStarted) and request.text_stream:
                        more = max(event.end - charged, 0)
                        log.text_chars = charged = charged + more
                        log.text = request.text_stream.text if self._log_text else None
                        await self._quotas.charge(ticket, more)
                    elif isinstance(event, Finished):
                        log.audio_s = event.duration_s
                        log.skipped_chars = sum(len(one.text) for one in event.skipped) or None
                        # Released now, because the caller may send its next request on this event.
                        await self._quotas.give_back(ticket)
                    yield event
        except Exception:
            await self._quotas.give_back(ticket, refund=not log.chunks)
            raise
        finally:
            self._count(-1)
            await self._quotas.give_back(ticket)

    async def preview(
        self, request: SpeechRequest, key: Key | None, record: RequestRecord
    ) -> list[Previewed]:
        ticket = await self._ticket(request, key, record)
        try:
            return await self.pipeline.preview(request, record)
        finally:
            await self._quotas.give_back(ticket)

    async def _ticket(
        self, request: SpeechRequest, key: Key | None, record: RequestRecord
    ) -> Ticket | None:
        record.log_fields.key = key.name if key else None
        record.log_fields.text_chars = len(request.text)
        record.log_fields.text = request.text if self._log_text else None
        return await self._quotas.take(key, len(request.text))

    def _count(self, change: int) -> None:
        self._live += change
        metrics.LIVE_STREAMS.inc(change)


@dataclass(frozen=True)
class Caller:
    """The pipeline as one request may use it, within the limits of its key."""

    guard: QuotaGuard
    key: Key | None
    record: RequestRecord

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        return self.guard.speak(request, self.key, self.record)

    async def preview(self, request: SpeechRequest) -> list[dict[str, Any]]:
        return list(map(asdict, await self.guard.preview(request, self.key, self.record)))

    async def voices(self) -> list[dict[str, Any]]:
        return self.guard.pipeline.catalogue.listing()


def _note_first_sound(request: SpeechRequest, record: RequestRecord) -> None:
    if request.listener:
        record.log_fields.first_sound_s = record.elapsed_s
        metrics.FIRST_SOUND.labels(record.log_fields.shard).observe(record.log_fields.first_sound_s)
