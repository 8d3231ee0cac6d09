"""Keeps a copy of a response's audio, to be downloaded later under a name that nobody can guess."""

import asyncio
import io
import json
import logging
import re
import secrets
import tempfile
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from serve_app.audio.encoder import Encoder, from_pcm
from serve_app.audio.file_writer import FileWriter
from serve_app.audio.formats import AudioFormat
from serve_app.audio.wav import wav_header
from serve_app.redis_link import RedisLink
from serve_app.speech.download_stores import DownloadStore, FolderDownloads, RedisDownloads
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, SpeechEvent, Synthesiser
from serve_app.speech.request import SpeechRequest

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 64 << 20
TIMING_SUFFIX = ".json"
_NAME = re.compile(rf"[0-9a-f]{{32}}\.(?:{'|'.join(AudioFormat)})(?:\{TIMING_SUFFIX})?")
_IN_MEMORY_BYTES = 1 << 20
_SWEEP_S = 60

DescribeTiming = Callable[[SpeechRequest, list[SegmentStarted], float], Awaitable[object]]
"""Makes the timing file's JSON from the request, its segments and its duration in seconds."""


def new_name(format: AudioFormat) -> str:
    return f"{secrets.token_hex(16)}.{format}"


class Downloads:
    """Files go to Redis, which every pod shares. Without it, they go to this machine's folder."""

    def __init__(self, folder: Path, redis: RedisLink | None) -> None:
        self._folder = FolderDownloads(folder)
        self._stores: list[DownloadStore] = [self._folder]
        if redis:
            self._stores.insert(0, RedisDownloads(redis))

    async def put(self, name: str, file: IO[bytes]) -> None:
        for store in self._stores:
            if await store.put(name, file):
                return

    async def find(self, name: str) -> tuple[DownloadStore, int] | None:
        """Returns the store that has the file, and the file's size. `name` may be any text."""
        for store in self._stores if _NAME.fullmatch(name) else ():
            if (size_bytes := await store.size_bytes(name)) is not None:
                return store, size_bytes
        return None

    async def sweep(self) -> None:
        """Deletes the folder's expired files, until it is cancelled. Redis deletes its own."""
        while True:
            await asyncio.to_thread(self._folder.delete_expired)
            await asyncio.sleep(_SWEEP_S)


@dataclass(frozen=True)
class SavingSynthesiser:
    """Speaks as `pipeline` does, and stores the audio before it sends `Finished`."""

    pipeline: Synthesiser
    downloads: Downloads
    name: str
    format: AudioFormat
    describe_timing: DescribeTiming | None = None

    async def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        segments: list[SegmentStarted] = []
        with closing(_Copy()) as copy:
            speak = self._copying if self.format is request.format else self._encoding_twice
            async with aclosing(speak(request, copy)) as events:
                async for event in events:
                    if isinstance(event, SegmentStarted):
                        segments.append(event)
                    elif isinstance(event, Finished) and not copy.file.closed:
                        await self._store(request, copy.file, segments, event.duration_s)
                    yield event

    async def _copying(self, request: SpeechRequest, copy: "_Copy") -> AsyncGenerator[SpeechEvent]:
        async with aclosing(self.pipeline.speak(request)) as events:
            async for event in events:
                if isinstance(event, AudioChunk):
                    copy.write(event.data)
                yield event

    async def _encoding_twice(
        self, request: SpeechRequest, copy: "_Copy"
    ) -> AsyncGenerator[SpeechEvent]:
        """Asks for PCM, so that the file is not made from the response's lossy audio."""
        rate, bit_rate = request.sample_rate, request.bit_rate
        events = self.pipeline.speak(replace(request, format=AudioFormat.PCM))
        copy.encode_as(self.format, rate, bit_rate)
        with closing(Encoder(request.format, rate, rate, bit_rate=bit_rate)) as for_response:
            async with aclosing(events):
                async for event in events:
                    data = b""
                    if isinstance(event, AudioChunk):
                        data = for_response.write(from_pcm(event.data))
                        copy.write(event.data)
                    elif isinstance(event, Finished):
                        data = for_response.finish()
                        copy.finish()
                    if data:
                        yield AudioChunk(data)
                    if not isinstance(event, AudioChunk):
                        yield event

    async def _store(
        self,
        request: SpeechRequest,
        file: IO[bytes],
        segments: list[SegmentStarted],
        duration_s: float,
    ) -> None:
        if self.format is request.format is AudioFormat.WAV:
            data_bytes = file.tell() - len(wav_header(request.sample_rate))
            file.seek(0)
            file.write(wav_header(request.sample_rate, data_bytes))
        await self.downloads.put(self.name, file)
        if self.describe_timing:
            timing = await self.describe_timing(request, segments, duration_s)
            content = io.BytesIO(json.dumps(timing).encode())
            await self.downloads.put(self.name + TIMING_SUFFIX, content)


class _Copy:
    """A temporary file. It is closed if it cannot be kept, and the response goes on without it."""

    def __init__(self) -> None:
        self.file: IO[bytes] = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._writer: FileWriter | None = None

    def encode_as(self, format: AudioFormat, sample_rate: int, bit_rate: int | None) -> None:
        """Makes `write` take PCM, and `finish` complete a file that states its length."""
        coded_rate = format.coded_rate(sample_rate)
        self._resampler = Encoder(AudioFormat.PCM, sample_rate, coded_rate)
        self._writer = FileWriter(self.file, format, coded_rate, bit_rate)

    def write(self, data: bytes) -> None:
        if self.file.closed:
            return
        with self._given_up_on_failure():
            if self._writer:
                self._writer.write(self._resampler.write(from_pcm(data)))
            else:
                self.file.write(data)
            if self.file.tell() > MAX_FILE_BYTES:
                raise OSError(f"it is over {MAX_FILE_BYTES:,} bytes")

    def finish(self) -> None:
        if self._writer and not self.file.closed:
            with self._given_up_on_failure():
                self._writer.write(self._resampler.finish())
                self._writer.finish()

    @contextmanager
    def _given_up_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            logger.warning("A response is not kept for download: %s", error)
            self.close()

    def close(self) -> None:
        with suppress(OSError):
            if self._writer:
                self._writer.close()
        with suppress(OSError):
            self.file.close()
