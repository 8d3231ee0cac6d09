"""What stands between a dialect and the pipeline: the key's limits, and the request's account."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

from serve_app.api.access import Key
from serve_app.api.quotas import Quotas, Ticket
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, Speaks, SpeechEvent
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.preview import Previewed
from serve_app.speech.request import SpeechRequest
from serve_app.telemetry import metrics
from serve_app.telemetry.call import Call, Facts


@dataclass
class History:
    """What a connection's earlier utterances tell about its next."""

    last: Facts = field(default_factory=Facts)
    """The account of the latest, which has its language."""


class Desk:
    def __init__(self, pipeline: Pipeline, quotas: Quotas, *, log_text: bool) -> None:
        self._pipeline = pipeline
        self._quotas = quotas
        self._log_text = log_text
        self._live = 0

    def serving(self, key: Key | None, call: Call, history: History | None = None) -> Speaks:
        return _Serving(self, key, call, history or History())

    async def speak(
        self,
        request: SpeechRequest,
        key: Key | None,
        call: Call,
        expected_language: str | None = None,
    ) -> AsyncGenerator[SpeechEvent]:
        facts, ticket = call.facts, await self._ticket(request, key, call)
        charged = len(request.text)
        self._count(+1)
        facts.concurrency, facts.chunks = self._live, 0
        try:
            events = self._pipeline.speak(request, call, expected_language=expected_language)
            async with aclosing(events):
                async for event in events:
                    if isinstance(event, AudioChunk):
                        facts.chunks += 1
                        if facts.chunks == 1:
                            _note_first_sound(request, call)
                    elif isinstance(event, SegmentStarted) and request.script:
                        more = max(event.end - charged, 0)
                        facts.text_chars = charged = charged + more
                        facts.text = request.script.text if self._log_text else None
                        await self._quotas.charge(ticket, more)
                    elif isinstance(event, Finished):
                        facts.audio_s = event.duration_s
                        facts.skipped_chars = sum(len(one.text) for one in event.skipped) or None
                        # Before the caller learns of the end, and sends its next request.
                        await self._quotas.give_back(ticket)
                    yield event
        except Exception:
            await self._quotas.give_back(ticket, refund=not facts.chunks)
            raise
        finally:
            self._count(-1)
            await self._quotas.give_back(ticket)

    async def preview(self, request: SpeechRequest, key: Key | None, call: Call) -> list[Previewed]:
        ticket = await self._ticket(request, key, call)
        try:
            return await self._pipeline.preview(request, call)
        finally:
            await self._quotas.give_back(ticket)

    async def _ticket(self, request: SpeechRequest, key: Key | None, call: Call) -> Ticket | None:
        call.facts.key = key.name if key else None
        call.facts.text_chars = len(request.text)
        call.facts.text = request.text if self._log_text else None
        return await self._quotas.take(key, len(request.text))

    def _count(self, change: int) -> None:
        self._live += change
        metrics.LIVE_STREAMS.inc(change)


@dataclass(frozen=True)
class _Serving:
    desk: Desk
    key: Key | None
    call: Call
    history: History

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        earlier, self.history.last = self.history.last, self.call.facts
        return self.desk.speak(request, self.key, self.call, earlier.language)


def _note_first_sound(request: SpeechRequest, call: Call) -> None:
    if request.listener:
        call.facts.first_sound_s = call.elapsed_s
        metrics.FIRST_SOUND.labels(call.facts.shard).observe(call.facts.first_sound_s)
