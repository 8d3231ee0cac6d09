"""The layer between a dialect and the pipeline. It enforces quotas and fills in the log."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict, dataclass
from typing import Any

from serve_app.api.access import Access, Key
from serve_app.api.quotas import Quotas, Ticket
from serve_app.speech.errors import OverloadedError, UnavailableError
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, SpeechEvent
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.preview import Previewed
from serve_app.speech.request import SpeechRequest
from serve_app.telemetry import metrics
from serve_app.telemetry.request_record import RequestRecord


class QuotaGuard:
    def __init__(
        self, pipeline: Pipeline, quotas: Quotas, *, log_text: bool, access: Access | None = None
    ) -> None:
        self.pipeline = pipeline
        self._quotas = quotas
        self._log_text = log_text
        self._access = access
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
        charged, sent_s = len(request.text), 0.0
        self._count(+1)
        log.concurrency, log.chunks = self._live, 0
        try:
            events = await self.pipeline.start(request, record, expected_language=expected_language)
            async with aclosing(events):
                async for event in events:
                    if isinstance(event, SegmentStarted | Finished):
                        sent_s = event.duration_s if isinstance(event, Finished) else event.at_s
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
        except Exception as error:
            _note_failure(ticket.key if ticket else None, error)
            charged *= bool(log.chunks)
            await self._quotas.give_back(ticket, refund=not log.chunks)
            raise
        finally:
            self._count(-1)
            _note_use(ticket, charged, sent_s)
            await self._quotas.give_back(ticket)

    async def preview(
        self, request: SpeechRequest, key: Key | None, record: RequestRecord
    ) -> list[Previewed]:
        ticket = await self._ticket(request, key, record)
        try:
            return await self.pipeline.preview(request, record)
        except Exception as error:
            _note_failure(ticket.key if ticket else None, error)
            raise
        finally:
            _note_use(ticket, len(request.text), 0)
            await self._quotas.give_back(ticket)

    async def _ticket(
        self, request: SpeechRequest, key: Key | None, record: RequestRecord
    ) -> Ticket | None:
        log = record.log_fields
        log.key = (key.name or None) if key else None
        log.text_chars = len(request.text)
        log.text = request.text if self._log_text else None
        # A socket's key may have been removed since the socket was opened.
        key = self._access.check_again(key) if self._access else key
        if key and key.usage:
            key.usage.requests.inc()
            log.key_label = None if key.usage.label == key.name else key.usage.label
        try:
            return await self._quotas.take(key, len(request.text))
        except Exception as error:
            _note_failure(key, error)
            raise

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


def _note_use(ticket: Ticket | None, chars: int, audio_s: float) -> None:
    if ticket and (usage := ticket.key.usage):
        usage.characters.inc(chars)
        usage.audio_s.inc(audio_s)


def _note_failure(key: Key | None, error: Exception) -> None:
    if key and key.usage and isinstance(error, OverloadedError | UnavailableError):
        key.usage.refusals.inc()


def _note_first_sound(request: SpeechRequest, record: RequestRecord) -> None:
    if request.listener:
        record.log_fields.first_sound_s = record.elapsed_s
        metrics.FIRST_SOUND.labels(record.log_fields.shard).observe(record.log_fields.first_sound_s)
