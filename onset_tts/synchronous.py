"""The library's blocking interface."""

import asyncio
import concurrent.futures
import os
import threading
import weakref
from collections.abc import AsyncGenerator, Coroutine, Generator, Iterable, Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar, Unpack

from onset_tts.asynchronous import CLOSED, AsyncOnset
from onset_tts.options import Options
from onset_tts.results import Chunk, Speech, Voice
from serve_app.speech.preview import Previewed

T = TypeVar("T")
_FORKED = "An Onset does not survive a fork. Create one in each process."


class Onset:
    """Text to speech in this process. Any number of threads may share it.

    It runs an event loop on a thread of its own, so it also works in a notebook.
    """

    def __init__(
        self,
        languages: Sequence[str] | str | None = None,
        *,
        config: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        """Takes the server's settings: keywords first, then `ONSET_*` variables, then `config`.

        The models are fetched and loaded by `with`, by `load`, or on first use.
        """
        self._async = AsyncOnset(languages, config=config, **settings)
        self._loop, stop = asyncio.new_event_loop(), asyncio.Event()
        arguments = self._async, self._loop, stop
        self._thread = threading.Thread(target=_serve, args=arguments, name="onset", daemon=True)
        self._thread.start()
        # This also frees an instance that is dropped, as when a notebook's cell is run again.
        self._stop = weakref.finalize(self, self._loop.call_soon_threadsafe, stop.set)
        self._stop.atexit = False
        self._pid = os.getpid()

    def __enter__(self) -> Self:
        try:
            self.load()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(self) -> None:
        self._call(self._async.load())

    def close(self) -> None:
        """Frees the models. Calls that are still running raise `RuntimeError`."""
        self._stop()
        self._thread.join()

    def speak(self, text: str, *, format: str = "wav", **options: Unpack[Options]) -> bytes:
        """Returns a complete audio file."""
        return self._call(self._async.speak(text, format=format, **options))

    def generate(self, text: str, **options: Unpack[Options]) -> Speech:
        """Returns the audio as a NumPy array, with the times of its words."""
        return self._call(self._async.generate(text, **options))

    def stream(
        self, text: str | Iterable[str | None], *, format: str = "pcm", **options: Unpack[Options]
    ) -> Generator[bytes]:
        """Yields audio as it is made, from a text or from an LLM's tokens. Closing it stops.

        Tokens are read on another thread, so audio goes on while their source blocks.
        """
        return self._iterate(self._async.stream(text, format=format, **options))

    def stream_with_words(
        self, text: str | Iterable[str | None], *, format: str = "pcm", **options: Unpack[Options]
    ) -> Generator[Chunk]:
        """`stream`, with the times of the words."""
        return self._iterate(self._async.stream_with_words(text, format=format, **options))

    def preview(self, text: str, **options: Unpack[Options]) -> list[Previewed]:
        """Returns each sentence as it would be spoken, and its phonemes. No audio is made."""
        return self._call(self._async.preview(text, **options))

    def voices(self) -> list[Voice]:
        """The first voice of each language is its default. No model is loaded."""
        return self._async.voices()

    def _submit(self, coroutine: Coroutine[Any, Any, T]) -> concurrent.futures.Future[T]:
        if not self._stop.alive or os.getpid() != self._pid:
            coroutine.close()
            raise RuntimeError(_FORKED if self._stop.alive else CLOSED)
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def _call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        future = self._submit(coroutine)
        try:
            return future.result()
        except concurrent.futures.CancelledError:
            raise RuntimeError(CLOSED) from None
        finally:
            # After Ctrl-C, this stops the work.
            future.cancel()

    def _iterate(self, items: AsyncGenerator[T]) -> Generator[T]:
        lock = asyncio.Lock()

        async def next_item() -> T | None:
            async with lock:
                return await anext(items, None)

        async def close() -> None:
            async with lock:
                await items.aclose()

        try:
            while (item := self._call(next_item())) is not None:
                yield item
        finally:
            # No waiting here: the garbage collector may run this on the event loop's own thread.
            with suppress(RuntimeError):
                self._submit(close())


def _serve(onset: AsyncOnset, loop: asyncio.AbstractEventLoop, stop: asyncio.Event) -> None:
    async def until_stopped() -> None:
        await stop.wait()
        await onset.close()

    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.run(until_stopped())
