"""Collects a whole response, for callers who want it in one piece. A long one goes to disk."""

import asyncio
import base64
import json
import math
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from typing import IO, Any

from serve_app.audio.file_writer import FileWriter
from serve_app.audio.formats import AudioFormat
from serve_app.audio.wav import wav_header
from serve_app.speech.errors import TooLargeError
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, Synthesiser, TimedWord
from serve_app.speech.request import SpeechRequest

_IN_MEMORY_BYTES = 4 << 20
_BLOCK_BYTES = 3 << 16
"""A multiple of three, so that blocks can be put into base64 one by one."""


@dataclass(frozen=True)
class Recording:
    file: IO[bytes]
    duration_s: float
    words: list[TimedWord] = field(default_factory=list)

    def blocks(self) -> Iterator[bytes]:
        self.file.seek(0)
        return iter(lambda: self.file.read(_BLOCK_BYTES), b"")

    def in_json(self, others: dict[str, Any], name: str) -> Iterator[bytes]:
        """Yields a JSON object of `others` and the audio, in blocks that keep memory flat."""
        yield f'{json.dumps(others).removesuffix("}")}, "{name}": "'.encode()
        yield from map(base64.b64encode, self.blocks())
        yield b'"}'


async def in_turns(blocks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Lets other tasks run between blocks. Sending to a client that keeps up would never wait."""
    for block in blocks:
        yield block
        await asyncio.sleep(0)


@asynccontextmanager
async def record(pipeline: Synthesiser, request: SpeechRequest) -> AsyncIterator[Recording]:
    """The recording states its true length, wherever its format has a place for that."""
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        if request.format.states_length and request.format is not AudioFormat.WAV:
            yield await _encoded_whole(pipeline, request, file)
            return
        # These are kept as they stream, and so share a stream's entry in the cache.
        duration_s, words = await _collect(pipeline, request, file.write)
        if request.format is AudioFormat.WAV:
            data_bytes = file.tell() - len(wav_header(request.sample_rate))
            file.seek(0)
            file.write(wav_header(request.sample_rate, data_bytes))
        yield Recording(file, duration_s, words)


async def whole_file(pipeline: Synthesiser, request: SpeechRequest) -> AsyncGenerator[bytes]:
    async with record(pipeline, request) as recording:
        async for block in in_turns(recording.blocks()):
            yield block


async def write_file(
    pipeline: Synthesiser, request: SpeechRequest, file: IO[bytes], longest_s: float = math.inf
) -> float:
    """Writes a file whose header states its true length, and returns that length in seconds."""
    return (await _encoded_whole(pipeline, request, file, longest_s)).duration_s


async def _encoded_whole(
    pipeline: Synthesiser, request: SpeechRequest, file: IO[bytes], longest_s: float = math.inf
) -> Recording:
    def write(pcm: bytes) -> None:
        writer.write(pcm)
        if writer.duration_s > longest_s:
            raise TooLargeError(f"The speech is over the limit of {longest_s:g} s.", "text")

    rate = request.format.coded_rate(request.sample_rate)
    as_pcm = replace(request, format=AudioFormat.PCM, sample_rate=rate, bit_rate=None)
    with closing(FileWriter(file, request.format, rate, request.bit_rate)) as writer:
        _, words = await _collect(pipeline, as_pcm, write)
        writer.finish()
    return Recording(file, writer.duration_s, words)


async def _collect(
    pipeline: Synthesiser, request: SpeechRequest, write: Callable[[bytes], object]
) -> tuple[float, list[TimedWord]]:
    """Speaks in spare time, and returns the duration and the words."""
    duration_s, words = 0.0, []
    async with aclosing(pipeline.speak(replace(request, listener=False))) as events:
        async for event in events:
            if isinstance(event, AudioChunk):
                write(event.data)
                # A cached response never waits, and encoding all of it would stall other streams.
                await asyncio.sleep(0)
            elif isinstance(event, SegmentStarted):
                words += event.words_in_response()
            elif isinstance(event, Finished):
                duration_s = event.duration_s
    return duration_s, words
