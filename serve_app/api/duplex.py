"""`/v1/audio/speech/stream`: text in as it is written, and audio out. It is vLLM-Omni's dialect."""

import asyncio
import base64
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, WebSocket
from pydantic import BaseModel, Field

from serve_app.api.bodies import ANY_CASE, validate
from serve_app.api.connection import Connection, Fields, WebSocketConnection
from serve_app.api.context import NEEDS_KEY
from serve_app.api.errors import Failure
from serve_app.api.openai_speech import SpeechFields
from serve_app.api.session import SocketSession, SocketUtterance
from serve_app.audio.encoder import Encoder, encode_file, from_pcm
from serve_app.audio.formats import AudioFormat
from serve_app.speech.errors import InvalidRequestError, quoted
from serve_app.speech.events import (
    AudioChunk,
    Finished,
    SegmentDone,
    SegmentStarted,
    SpeechEvent,
    TimedWord,
)
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import PAUSE_S, TextStream
from serve_app.telemetry import metrics

_ONE_FILE_CHARS = 4096
"""An utterance that is sent as one file is held in memory, and must fit in one frame."""

router = APIRouter(dependencies=[NEEDS_KEY])


class Config(SpeechFields):
    response_format: AudioFormat = AudioFormat.WAV
    stream_audio: bool = False
    word_timestamps: bool = False
    split_granularity: Annotated[Literal["none", "sentence", "clause"], ANY_CASE] = "clause"
    flush_after_ms: Annotated[float, Field(ge=20, le=60_000)] = PAUSE_S * 1000


class Text(BaseModel):
    text: str


class PlaybackReport(BaseModel):
    first_playback_ms: Annotated[float, Field(ge=0, le=600_000)] | None = None
    underruns: Annotated[int, Field(ge=0, le=10_000)] = 0


@router.websocket("/v1/audio/speech/stream")
async def duplex(socket: WebSocket) -> None:
    await _Session(WebSocketConnection(socket)).run()


class _Session(SocketSession):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.idle_s = self.limits.idle_s
        self._config: Config | None = None
        self._open: DuplexUtterance | None = None
        """The utterance whose text is still coming."""
        self._indices = itertools.count()
        self._reports_due = 0

    async def on_message(self, fields: Fields) -> None:
        match fields.get("type"):
            case "input.text":
                text = validate(Text, fields).text
                self._utterance().text_stream.add(text)
            case "input.done":
                self._utterance().text_stream.finish()
                self._open = None
            case "input.cancel":
                # Every cancel is answered, even one that crossed the end of its utterance.
                if not await self.cancel():
                    self._utterance()
                    await self.cancel()
                self._open = None
            case "session.config":
                self._configure(validate(Config, fields))
            case "playback.report":
                self._record_playback(validate(PlaybackReport, fields))
            case "ping":
                self.post({"type": "pong"})
            case "session.close":
                await self.cancel([self._open] if self._open else [])
                self.leave_when_done()
            case kind:
                raise InvalidRequestError(f"There is no message {quoted(str(kind))}.", "type")

    def _utterance(self) -> "DuplexUtterance":
        if self._config is None:
            raise InvalidRequestError("Send session.config first.", "type")
        if self._open is None:
            self._open = DuplexUtterance(self, self._config, next(self._indices))
            self._reports_due += 1
            self.start(self._open)
        return self._open

    def _configure(self, config: Config) -> None:
        if self._open:
            message = "session.config cannot come inside an utterance. Send input.done first."
            raise InvalidRequestError(message, "type")
        self.pipeline.catalogue.choose(config.voice, config.language, "")
        config.request("")
        self._config = config

    def _record_playback(self, report: PlaybackReport) -> None:
        if not self._reports_due:
            raise InvalidRequestError("Send one playback.report for each utterance.", "type")
        self._reports_due -= 1
        if report.first_playback_ms is not None:
            metrics.CLIENT_FIRST_PLAYBACK.observe(report.first_playback_ms / 1000)
        metrics.CLIENT_UNDERRUNS.inc(report.underruns)


class DuplexUtterance(SocketUtterance):
    """From its first `input.text` to its `session.done`."""

    def __init__(self, session: SocketSession, config: Config, index: int) -> None:
        super().__init__(session)
        self._config, self._index = config, index
        self._is_one_unit = config.split_granularity == "none"
        is_one_file = self._is_one_unit and not config.stream_audio
        self.text_stream = TextStream(
            session.text_limits(_ONE_FILE_CHARS if is_one_file else None),
            config.text_options,
            by_clause=config.split_granularity == "clause",
            pause_s=config.flush_after_ms / 1000,
        )
        speaker = session.pipeline.catalogue.choose(config.voice, config.language, "")
        self._rate = speaker.shard.capabilities.sample_rate
        self._unit: AudioUnit | None = None
        self._units = 0

    async def request(self) -> SpeechRequest | None:
        # Each unit is an audio stream of its own, and so is resampled and encoded here.
        fields = replace(self._config.request(""), format=AudioFormat.PCM, sample_rate=self._rate)
        fields = replace(fields, timings=self._config.word_timestamps, bit_rate=None, frame_ms=None)
        stream = self.text_stream
        if not self._is_one_unit:
            return await self.session.pipeline.request_for(stream, fields)
        await stream.finished()
        return replace(fields, text=stream.text) if await stream.peek() else None

    async def on_event(self, event: SpeechEvent) -> None:
        if isinstance(event, SegmentStarted):
            text = self.text_stream.text
            if self._unit is None:
                span = (0, len(text)) if self._is_one_unit else (event.start, event.end)
                self._unit = AudioUnit(self, self._config, self._rate, self._index, self._units)
                self._unit.begin(text, *span)
                self._units += 1
            self._unit.send_timestamps(text, event.words, event.at_s * self._is_one_unit)
        elif self._unit is None:
            # This is the end of the utterance, or the last samples of its closing pause.
            return
        elif isinstance(event, AudioChunk):
            await self._unit.write(event.data)
        elif not (self._is_one_unit and isinstance(event, SegmentDone)):
            await self._unit.flush()
            self._end_unit("complete")

    def on_complete(self, finished: Finished) -> None:
        self._end("complete", **finished.report)

    async def on_error(self, failure: Failure) -> None:
        partial = {"partial_audio": True, "action": "discard"} if self._unit else {}
        self.post(failure.message_for_socket() | {"utterance_index": self._index} | partial)
        self._end_unit("error")
        await self.text_stream.finished()
        self._end("error")

    def on_cancel(self) -> None:
        self._end("cancelled")

    def _end_unit(self, reason: str) -> None:
        if self._unit:
            self._unit.end(reason)
            self._unit = None

    def _end(self, reason: str, **report: object) -> None:
        self._end_unit(reason)
        counts = {"utterance_index": self._index, "total_sentences": self._units}
        outcome = {"finish_reason": reason, **self.log_fields.origin, **report}
        self.post({"type": "session.done", **counts, **outcome})


class AudioUnit:
    """The messages from one `audio.start` to its `audio.done`. Usually that is one sentence."""

    def __init__(
        self, sender: SocketUtterance, config: Config, source_rate: int, utterance: int, index: int
    ) -> None:
        self._post, self._config, self._source_rate = sender.post, config, source_rate
        self._ids = {"utterance_index": utterance, "sentence_index": index}
        format, rate = config.response_format, config.rate
        self._sound = {"format": format, "sample_rate": format.coded_rate(rate)}
        self._coding = coding = {"bit_rate": config.bit_rate, "frame_ms": config.frame_ms}
        self._encoder = (
            Encoder(format, source_rate, rate, **coding) if config.stream_audio else None
        )
        self._held = bytearray()
        self._chunk_ids = itertools.count()
        self._samples = self._sent_samples = self._sent_bytes = 0

    def begin(self, text: str, start: int, end: int) -> None:
        place = {"sentence_text": text[start:end], "text_start": start, "text_end": end}
        timed = {"word_timestamps": True} if self._config.word_timestamps else {}
        self._post({"type": "audio.start", **self._ids, **place, **self._sound, **timed})

    def send_timestamps(self, text: str, words: Sequence[TimedWord], at_s: float) -> None:
        if self._config.word_timestamps:
            timestamps = [_timestamp(text, word, at_s) for word in words]
            self._post(self._chunk(b"", timestamps))

    async def write(self, pcm: bytes) -> None:
        self._samples += len(pcm) // 2
        if self._encoder:
            self._send(self._encoder.write(from_pcm(pcm)))
        else:
            self._held += pcm

    async def flush(self) -> None:
        if self._encoder:
            self._send(self._encoder.finish())
        else:
            self._send(await asyncio.to_thread(self._whole_file))

    def _whole_file(self) -> bytes:
        format, rate = self._config.response_format, self._config.rate
        return encode_file(from_pcm(self._held), format, self._source_rate, rate, **self._coding)

    def end(self, reason: str) -> None:
        if self._encoder:
            self._encoder.close()
        ending = {"total_bytes": self._sent_bytes, "error": reason == "error"}
        self._post(
            {"type": "audio.done", **self._ids, **ending, **self._sound, "finish_reason": reason}
        )

    def _send(self, data: bytes) -> None:
        if data:
            self._sent_bytes += len(data)
            self._post(self._chunk(data) if self._config.word_timestamps else data)

    def _chunk(self, data: bytes, timestamps: list[Fields] | None = None) -> Fields:
        began = self._sent_samples
        self._sent_samples = self._samples if data else began
        return {
            "type": "audio.chunk",
            **self._ids,
            "chunk_id": next(self._chunk_ids),
            "chunk_start_ms": began * 1000 // self._source_rate,
            "chunk_end_ms": self._sent_samples * 1000 // self._source_rate,
            "sample_rate": self._sound["sample_rate"],
            "audio_b64": base64.b64encode(data).decode(),
            "timestamps": timestamps,
        }


def _timestamp(text: str, word: TimedWord, at_s: float) -> Fields:
    return {
        "word": text[word.start : word.end],
        "start_ms": round((at_s + word.start_s) * 1000),
        "end_ms": round((at_s + word.end_s) * 1000),
        "text_start": word.start,
        "text_end": word.end,
    }
