"""What stands between a dialect and the pipeline: the key's limits, and the request's account."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

from serve_app.api.access import Key
from serve_app.api.quotas import Quotas, Ticket
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, SpeechEvent, Synthesiser
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.preview import Previewed
from serve_app.speech.request import SpeechRequest
from serve_app.telemetry import metrics
from serve_app.telemetry.request_record import LogFields, RequestRecord


@dataclass
class History:
    """What a connection's earlier utterances tell about its next."""

    last: LogFields = field(default_factory=LogFields)
    """The account of the latest, which has its language."""


class QuotaGuard:
    def __init__(self, pipeline: Pipeline, quotas: Quotas, *, log_text: bool) -> None:
        self._pipeline = pipeline
        self._quotas = quotas
        self._log_text = log_text
        self._live = 0

    def serving(
        self, key: Key | None, record: RequestRecord, history: History | None = None
    ) -> Synthesiser:
        return _Serving(self, key, record, history or History())

    async def speak(
        self,
        request: SpeechRequest,
        key: Key | None,
        record: RequestRecord,
        expected_language: str | None = None,
    ) -> AsyncGenerator[SpeechEvent]:
        log_fields, ticket = record.log_fields, await self._ticket(request, key, record)
        charged = len(request.text)
        self._count(+1)
        log_fields.concurrency, log_fields.chunks = self._live, 0
        try:
            events = self._pipeline.speak(request, record, expected_language=expected_language)
            async with aclosing(events):
                async for event in events:
                    if isinstance(event, AudioChunk):
                        log_fields.chunks += 1
                        if log_fields.chunks == 1:
                            _note_first_sound(request, record)
                    elif isinstance(event, SegmentStarted) and request.text_stream:
                        more = max(event.end - charged, 0)
                        log_fields.text_chars = charged = charged + more
                        log_fields.text = request.text_stream.text if self._log_text else None
                        await self._quotas.charge(ticket, more)
                    elif isinstance(event, Finished):
                        log_fields.audio_s = event.duration_s
                        log_fields.skipped_chars = (
                            sum(len(one.text) for one in event.skipped) or None
                        )
                        # Before the caller learns of the end, and sends its next request.
                        await self._quotas.give_back(ticket)
                    yield event
        except Exception:
            await self._quotas.give_back(ticket, refund=not log_fields.chunks)
            raise
        finally:
            self._count(-1)
            await self._quotas.give_back(ticket)

    async def preview(
        self, request: SpeechRequest, key: Key | None, record: RequestRecord
    ) -> list[Previewed]:
        ticket = await self._ticket(request, key, record)
        try:
            return await self._pipeline.preview(request, record)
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
class _Serving:
    desk: QuotaGuard
    key: Key | None
    record: RequestRecord
    history: History

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        earlier, self.history.last = self.history.last, self.record.log_fields
        return self.desk.speak(request, self.key, self.record, earlier.language)


def _note_first_sound(request: SpeechRequest, record: RequestRecord) -> None:
    if request.listener:
        record.log_fields.first_sound_s = record.elapsed_s
        metrics.FIRST_SOUND.labels(record.log_fields.shard).observe(record.log_fields.first_sound_s)
