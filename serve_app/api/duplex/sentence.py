"""One unit of audio on the duplex socket, from its `audio.start` to its `audio.done`."""

import asyncio
import base64
import itertools
from collections.abc import Sequence
from typing import Any

from serve_app.api.duplex.messages import Config
from serve_app.api.session import Conversation, Fields
from serve_app.audio.encoder import Encoder, encode_file, from_pcm
from serve_app.speech.events import TimedWord


class Sentence:
    def __init__(
        self, talk: Conversation, config: Config, source_rate: int, utterance: int, index: int
    ) -> None:
        self._talk, self._config, self._source_rate = talk, config, source_rate
        self._ids = {"utterance_index": utterance, "sentence_index": index}
        format, rate = config.response_format, config.rate
        self._sound = {"format": format, "sample_rate": format.coded_rate(rate)}
        self._encoder = Encoder(format, source_rate, rate) if config.stream_audio else None
        self._held = bytearray()
        self._chunk_ids = itertools.count()
        self._samples = self._sent_samples = self._sent_bytes = 0

    def begin(self, text: str, start: int, end: int) -> None:
        place = {"sentence_text": text[start:end], "text_start": start, "text_end": end}
        timed = {"word_timestamps": True} if self._config.word_timestamps else {}
        self._talk.post({"type": "audio.start", **self._ids, **place, **self._sound, **timed})

    def time(self, text: str, words: Sequence[TimedWord], at_s: float) -> None:
        if self._config.word_timestamps:
            timestamps = [_timestamp(text, word, at_s) for word in words]
            self._talk.post(self._chunk(b"", timestamps))

    async def write(self, pcm: bytes) -> None:
        self._samples += len(pcm) // 2
        if self._encoder:
            await self._send(self._encoder.write(from_pcm(pcm)))
        else:
            self._held += pcm

    async def flush(self) -> None:
        if self._encoder:
            await self._send(self._encoder.finish())
        else:
            config = self._config
            whole = (from_pcm(self._held), config.response_format, self._source_rate, config.rate)
            await self._send(await asyncio.to_thread(encode_file, *whole))

    def end(self, reason: str) -> None:
        if self._encoder:
            self._encoder.close()
        ending = {"total_bytes": self._sent_bytes, "error": reason == "error"}
        self._talk.post(
            {"type": "audio.done", **self._ids, **ending, **self._sound, "finish_reason": reason}
        )

    async def _send(self, data: bytes) -> None:
        if data:
            self._sent_bytes += len(data)
            await self._talk.send(self._chunk(data) if self._config.word_timestamps else data)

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


def _timestamp(text: str, word: TimedWord, at_s: float) -> dict[str, Any]:
    return {
        "word": text[word.start : word.end],
        "start_ms": round((at_s + word.start_s) * 1000),
        "end_ms": round((at_s + word.end_s) * 1000),
        "text_start": word.start,
        "text_end": word.end,
    }
