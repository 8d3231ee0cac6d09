"""One utterance on the duplex socket, from its first text to its `session.done`."""

from contextlib import aclosing
from dataclasses import replace
from typing import Literal

from serve_app.api.context import pipeline_of, settings_of, synthesiser_for, text_limit_of
from serve_app.api.duplex.messages import Config
from serve_app.api.duplex.sentence import Sentence
from serve_app.api.outcome import ResponseState
from serve_app.api.session import Conversation, Turn
from serve_app.audio.formats import AudioFormat
from serve_app.speech.events import AudioChunk, Finished, SegmentDone, SegmentStarted, SpeechEvent
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.telemetry.request_record import LogFields, RequestRecord

_ONE_FILE_CHARS = 4096
"""An utterance that is sent as one file is held in memory, and must fit in one frame."""


class Utterance:
    def __init__(self, talk: Conversation, config: Config, index: int) -> None:
        self._talk, self._config, self._index = talk, config, index
        self._is_one_unit = config.split_granularity == "none"
        limit_chars = text_limit_of(talk.socket)
        if self._is_one_unit and not config.stream_audio:
            limit_chars = min(limit_chars, _ONE_FILE_CHARS)
        by_clause = config.split_granularity == "clause"
        limits = settings_of(talk.socket).limits.model_copy(update={"text_chars": limit_chars})
        pause_s = config.flush_after_ms / 1000
        self.text_stream = TextStream(
            limits, config.text_options, by_clause=by_clause, pause_s=pause_s
        )
        self.turn = Turn(self._run, lambda: self._end("cancelled"))
        speaker = pipeline_of(talk.socket).catalogue.choose(config.voice, config.language, "")
        self._rate = speaker.shard.capabilities.sample_rate
        self._sentence: Sentence | None = None
        self._sentences = 0
        self._log_fields = LogFields()
        self._finished = Finished(0)

    async def _run(self) -> None:
        with self._talk.account() as (record, ending):
            if request := await self._opening():
                record.start_clock()
                await self._speak(request, record, ending)
            ending.complete = True
        if ending.failure:
            message = ending.failure.message_for_socket() | {"utterance_index": self._index}
            partial = {"partial_audio": True, "action": "discard"} if self._sentence else {}
            self._talk.post(message | partial)
            self._end_sentence("error")
            await self.text_stream.finished()
        self._end("error" if ending.failure else "complete")

    async def _opening(self) -> SpeechRequest | None:
        # Each sentence is a stream of its own, and so is resampled and encoded here.
        fields = replace(self._config.request(""), format=AudioFormat.PCM, sample_rate=self._rate)
        fields = replace(fields, timings=self._config.word_timestamps)
        if not self._is_one_unit:
            return await pipeline_of(self._talk.socket).opening_of(self.text_stream, fields)
        await self.text_stream.finished()
        return (
            replace(fields, text=self.text_stream.text) if await self.text_stream.peek() else None
        )

    async def _speak(
        self, request: SpeechRequest, record: RequestRecord, ending: ResponseState
    ) -> None:
        async with aclosing(synthesiser_for(self._talk.socket, record).speak(request)) as events:
            async for event in events:
                ending.status, self._log_fields = 200, record.log_fields
                if isinstance(event, Finished):
                    self._finished = event
                await self._relay(event)

    async def _relay(self, event: SpeechEvent) -> None:
        if isinstance(event, SegmentStarted):
            if self._sentence is None:
                span = (
                    (0, len(self.text_stream.text))
                    if self._is_one_unit
                    else (event.start, event.end)
                )
                place = self._index, self._sentences
                self._sentence = Sentence(self._talk, self._config, self._rate, *place)
                self._sentence.begin(self.text_stream.text, *span)
                self._sentences += 1
            self._sentence.time(self.text_stream.text, event.words, event.at_s * self._is_one_unit)
        elif self._sentence is None:
            # The end of the utterance, or some last samples of its closing pause.
            return
        elif isinstance(event, AudioChunk):
            await self._sentence.write(event.data)
        elif not (self._is_one_unit and isinstance(event, SegmentDone)):
            await self._sentence.flush()
            self._end_sentence("complete")

    def _end_sentence(self, reason: Literal["complete", "cancelled", "error"]) -> None:
        if self._sentence:
            self._sentence.end(reason)
            self._sentence = None

    def _end(self, reason: Literal["complete", "cancelled", "error"]) -> None:
        self._end_sentence(reason)
        counts = {"utterance_index": self._index, "total_sentences": self._sentences}
        outcome = {"finish_reason": reason, **self._log_fields.origin, **self._finished.report}
        self._talk.post({"type": "session.done", **counts, **outcome})
