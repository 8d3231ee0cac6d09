"""The library's async interface. The blocking one is a wrapper around it."""

import asyncio
import io
import os
from collections.abc import AsyncGenerator, AsyncIterable, Coroutine, Iterable, Sequence
from contextlib import aclosing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

import anyio.to_thread

from engines.contract import EngineError
from onset_tts.local import LocalPipeline
from onset_tts.options import Options, make_request
from onset_tts.results import Chunk, Speech, Voice, Word
from serve_app.audio.encoder import from_pcm
from serve_app.settings import load_settings
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import SpeechError
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, SpeechEvent
from serve_app.speech.preview import Previewed
from serve_app.speech.recording import write_file
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream

Tokens = Iterable[str | None] | AsyncIterable[str | None]
"""A text in pieces of any size. None is skipped, as OpenAI's deltas can be None."""

CLOSED = "This Onset is closed."
_READ_AHEAD_EVENTS = 100
"""Ten seconds of audio or more, so that the next sentence is made while this one plays."""
_WHOLE_TEXTS_AT_ONCE = 8
"""Further calls wait here, where a server would refuse them."""
_END = object()

T = TypeVar("T")


class _TokenSourceError(Exception):
    """Carries the caller's own exception through the pipeline."""


class AsyncOnset:
    """Text to speech in this process. Use it from one event loop, in any number of tasks."""

    def __init__(
        self,
        languages: Sequence[str] | str | None = None,
        *,
        config: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        """Takes the server's settings: keywords first, then `ONSET_*` variables, then `config`.

        The models are fetched and loaded by `async with`, by `load`, or on first use.
        """
        loaded = load_settings(Path(config) if config else None, languages=languages, **settings)
        self._limits, self._catalogue = loaded.limits, Catalogue.of(loaded)
        self._local = LocalPipeline(loaded, self._catalogue)
        self._whole_texts = asyncio.Semaphore(_WHOLE_TEXTS_AT_ONCE)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_closed = False

    async def __aenter__(self) -> Self:
        try:
            await self.load()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def load(self) -> None:
        await self._run(self._local.load())

    async def close(self) -> None:
        """Frees the models. Calls that are still running raise `RuntimeError`."""
        self._is_closed = True
        if tasks := [task for task in self._tasks if task.cancel()]:
            await asyncio.wait(tasks)
        await self._local.close()

    async def speak(self, text: str, *, format: str = "wav", **options: Unpack[Options]) -> bytes:
        """Returns a complete audio file."""
        request, file = make_request(text, format, options), io.BytesIO()
        await write_file(_Tracked(self), request, file)
        return file.getvalue()

    async def generate(self, text: str, **options: Unpack[Options]) -> Speech:
        """Returns the audio as a NumPy array, with the times of its words."""
        request = make_request(text, "pcm", options)
        plan = self._local.pipeline.planner_for
        speakers = await asyncio.to_thread(lambda: plan(request).all_speakers)
        timings = all(speaker.shard.capabilities.timings for speaker in speakers)
        pcm, words = bytearray(), []
        async with aclosing(self._events(replace(request, timings=timings))) as events:
            async for event in events:
                if isinstance(event, AudioChunk):
                    pcm += event.data
                elif isinstance(event, SegmentStarted):
                    words += _words(text, event)
        assert isinstance(event, Finished)
        return Speech(from_pcm(pcm), request.sample_rate, tuple(words), event.skipped)

    async def stream(
        self, text: str | Tokens, *, format: str = "pcm", **options: Unpack[Options]
    ) -> AsyncGenerator[bytes]:
        """Yields audio as it is made, from a text or from an LLM's tokens. Closing it stops."""
        async with aclosing(self._chunks(text, format, options, timings=False)) as chunks:
            async for chunk in chunks:
                yield chunk.audio

    def stream_with_words(
        self, text: str | Tokens, *, format: str = "pcm", **options: Unpack[Options]
    ) -> AsyncGenerator[Chunk]:
        """`stream`, with the times of the words."""
        return self._chunks(text, format, options, timings=True)

    async def preview(self, text: str, **options: Unpack[Options]) -> list[Previewed]:
        """Returns each sentence as it would be spoken, and its phonemes. No audio is made."""
        request = make_request(text, "pcm", options)
        async with self._whole_texts:
            segments = await self._run(self._local.preview(request))
        return [Previewed(**segment) for segment in segments]

    def voices(self) -> list[Voice]:
        """The first voice of each language is its default. No model is loaded."""
        return [Voice(**voice) for voice in self._catalogue.listing()]

    async def _chunks(
        self, text: str | Tokens, format: str, options: Options, *, timings: bool
    ) -> AsyncGenerator[Chunk]:
        whole, tokens = (text, None) if isinstance(text, str) else ("", text)
        request = replace(make_request(whole, format, options), listener=True, timings=timings)
        stream = None if tokens is None else TextStream(self._limits, request.text_options)
        if stream and tokens is not None:
            self._catalogue.choose(request.voice, request.language, "")
            feeding = asyncio.create_task(_feed(tokens, stream))
        words: list[Word] = []
        try:
            async with aclosing(self._events(request, stream)) as events:
                async for event in events:
                    if isinstance(event, SegmentStarted):
                        words += _words(stream.text if stream else whole, event)
                    elif isinstance(event, AudioChunk):
                        yield Chunk(event.data, tuple(words))
                        words.clear()
        finally:
            if stream:
                feeding.cancel()

    async def _events(
        self, request: SpeechRequest, stream: TextStream | None = None
    ) -> AsyncGenerator[SpeechEvent]:
        """Runs the request in a task that reads ahead of the caller, and that `close` can stop."""
        queue: asyncio.Queue[SpeechEvent | None] = asyncio.Queue()
        room = asyncio.Semaphore(_READ_AHEAD_EVENTS)

        async def produce() -> None:
            ready = await self._local.pipeline.request_for(stream, request) if stream else request
            if ready is None:
                return
            slot = nullcontext() if request.listener else self._whole_texts
            async with slot, aclosing(self._local.speak(ready)) as events:
                async for event in events:
                    await room.acquire()
                    queue.put_nowait(event)

        producer = asyncio.create_task(self._run(produce()))
        producer.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while event := await queue.get():
                self._require_open()
                room.release()
                yield event
            producer.result()
        finally:
            producer.cancel()
            await asyncio.gather(producer, return_exceptions=True)

    async def _run(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs work that `close` can stop. An engine's own exception becomes a `SpeechError`."""
        self._tasks.add(task := asyncio.create_task(work))
        try:
            self._require_open()
            await asyncio.wait([task])
            self._require_open()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            self._tasks.discard(task)
        if isinstance(error := task.exception(), _TokenSourceError):
            raise error.args[0]
        if error and not isinstance(error, SpeechError | EngineError):
            raise SpeechError(f"Synthesis failed: {error!r}") from error
        return task.result()

    def _require_open(self) -> None:
        if self._is_closed:
            raise RuntimeError(CLOSED)


class _Tracked:
    """A `Synthesiser` whose requests `AsyncOnset.close` can stop."""

    def __init__(self, onset: AsyncOnset) -> None:
        self._onset = onset

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        return self._onset._events(request)


async def _feed(tokens: Tokens, stream: TextStream) -> None:
    """Whatever the tokens' source raises reaches the reader of the audio."""
    try:
        async for token in tokens if isinstance(tokens, AsyncIterable) else _on_thread(tokens):
            if not isinstance(token, str | None):
                raise TypeError(f"A token must be a str, not {type(token).__name__}.")
            stream.add(token or "")
            # A source that never waits would otherwise block the event loop.
            await asyncio.sleep(0)
    except Exception as error:
        stream.fail(_TokenSourceError(error))
    else:
        stream.finish()


async def _on_thread(tokens: Iterable[object]) -> AsyncGenerator[object]:
    """Audio goes on while the source blocks, as a call to an LLM does."""
    source, run = iter(tokens), anyio.to_thread.run_sync
    while (token := await run(next, source, _END, abandon_on_cancel=True)) is not _END:
        yield token


def _words(text: str, event: SegmentStarted) -> list[Word]:
    return [
        Word(text[word.start : word.end], word.start_s, word.end_s, word.start, word.end)
        for word in event.words_in_response()
    ]
