"""A socket's contexts: texts that are written piece by piece, and flushed, closed or cancelled.

ElevenLabs', Cartesia's and Deepgram's sockets all have them. A context is usually one utterance.
One that stays open between turns has several, so that it holds no quota while it is silent.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Generic, TypeVar

import regex

from serve_app.api.connection import Connection, Message
from serve_app.api.errors import Failure, report
from serve_app.api.session import SocketSession, SocketUtterance
from serve_app.speech.errors import OverloadedError
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, SpeechEvent
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream

MAX_CONTEXTS = 64
MAX_UTTERANCES = 256
_MOST_KEPT = 1024
"""Failed contexts count too. Each is kept until closed, so that none of its text is spoken."""
MAX_ID_CHARS = 200
SILENT_S = 20
"""An utterance ends when no text has come for this long."""
FLUSHED_S = 2
"""The same after a flush. Text that comes sooner keeps its admission, and its MP3 or Ogg stream."""

_TAIL_CHARS = 200
_CLOSING = r"""["'\p{Pf}\p{Pe}*_]{0,4}"""
_ENDS_IN_PUNCTUATION = regex.compile(rf"[\p{{Term}}…]{_CLOSING}\s*\Z")
_IS_SENTENCE = regex.compile(rf"(?:[。！？]{_CLOSING}\s*|(?:[!?]|\w \S*\w\.){_CLOSING}\s+)\Z")
"""An LLM's token is never several words with a full stop and a space, and "Dr. " is one word."""


class TooManyContextsError(OverloadedError):
    code = "too_many_contexts"

    def __init__(self, limit: int, what: str) -> None:
        super().__init__(f"A socket may have {limit} unfinished {what}. Let one end first.", 1)


class Context(ABC):
    text_field = "text"

    def __init__(
        self, session: "ContextSession[Context]", id: str, idle_s: float | None = None
    ) -> None:
        """Call `configure` next. After `idle_s` with no message, the context closes."""
        if len(session.contexts) >= _MOST_KEPT:
            raise TooManyContextsError(session.most_contexts, "contexts")
        self.session, self.id = session, id
        self.fields = SpeechRequest("")
        self.is_open = True
        """Whether it still takes text."""
        self.is_flushed = False
        """Whether the client has flushed all of its text."""
        self.failure: Failure | None = None
        """Once this is set, the rest of its text is dropped."""
        self.spoken_s = 0.0
        """The length of its finished utterances."""
        self.written_chars = 0
        self.utterances: list[ContextUtterance] = []
        self._writing: ContextUtterance | None = None
        self._idle_s = idle_s
        self._idle_timer, self._utterance_timer = _Timer(), _Timer()
        session.contexts.append(self)
        self.keep_alive()

    def on_utterance(self, start: int) -> None:  # noqa: B027
        """Called before each utterance. Its offsets count from `start` in the context's text."""

    @abstractmethod
    def on_sentence(self, text: str, sentence: SegmentStarted) -> None:
        """`text` is the utterance so far. The sentence's time counts from the context's start."""

    @abstractmethod
    def on_audio(self, data: bytes) -> None: ...

    @abstractmethod
    def on_error(self, failure: Failure) -> None: ...

    @abstractmethod
    def on_done(self) -> None:
        """Called when it has been closed and spoken, even after a failure. Not after `cancel`."""

    def configure(self, fields: SpeechRequest) -> None:
        """Takes a request with no text. If it raises, the context must be failed."""
        self.session.connection.app.drain.refuse_if_closed()
        if sum(not one.failure for one in self.session.contexts) > self.session.most_contexts:
            raise TooManyContextsError(self.session.most_contexts, "contexts")
        self.fields = fields

    def post(self, message: Message) -> None:
        (self.utterances[0] if self.utterances else self.session).post(message)

    def keep_alive(self) -> None:
        if self._idle_s and self.is_open:
            self._idle_timer.start(self._idle_s, self.close)

    def add(self, text: str, *, is_phrase: bool = False) -> None:
        """`is_phrase` is the client's promise that it sends whole sentences or clauses."""
        self.keep_alive()
        self.written_chars += len(text)
        if self.failure or not (text := text if self._writing else text.lstrip()):
            return
        stream = (
            self._writing or self._begin_utterance(self.written_chars - len(text))
        ).text_stream
        stream.add(text)
        if text.isspace():
            return
        self.is_flushed = False
        self._utterance_timer.start(SILENT_S, self._end_utterance)
        if (_ENDS_IN_PUNCTUATION if is_phrase else _IS_SENTENCE).search(text[-_TAIL_CHARS:]):
            stream.flush(force=False)

    def flush(self) -> None:
        """Speaks the text so far, with no wait for more."""
        self.is_flushed = True
        if not self._writing:
            return
        stream, cache = self._writing.text_stream, self.session.pipeline.cache
        if cache and cache.wants(replace(self.fields, text=stream.text.rstrip())):
            # Only a whole utterance can come from the cache.
            self._end_utterance()
        else:
            stream.flush()
            self._utterance_timer.start(FLUSHED_S, self._end_flushed_utterance)

    def after_speech(self, callback: Callable[[], None]) -> None:
        """Speaks the text so far, and calls back after its last audio."""
        self._end_utterance()
        if unfinished := self._unfinished():
            unfinished[-1].callbacks.append(callback)
        else:
            callback()

    def close(self) -> None:
        """Takes no more text, and speaks the rest."""
        if self.is_open:
            self.is_open = False
            self.stop_timers()
            self.after_speech(self._finish)

    async def cancel(self) -> bool:
        """Stops at once, and posts nothing more. Returns False if it had already finished."""
        self.is_open = False
        self.stop_timers()
        was_unfinished = self._forget()
        await self._stop_speaking()
        return was_unfinished

    @asynccontextmanager
    async def failing(self) -> AsyncIterator[None]:
        """An error ends the block, and stops and fails this context alone."""
        try:
            yield
        except Exception as error:
            await self._stop_speaking()
            self.fail(report(error, self.session.connection.trace.request_id, self.text_field))

    def fail(self, failure: Failure) -> None:
        """Reports the first failure, and speaks no more. The context stays open until closed."""
        if not self.failure:
            self.failure = failure
            self._end_utterance()
            self.on_error(failure)

    def stop_timers(self) -> None:
        self._idle_timer.cancel()
        self._utterance_timer.cancel()

    def _begin_utterance(self, start: int) -> "ContextUtterance":
        if len(self.session.utterances) >= MAX_UTTERANCES:
            raise TooManyContextsError(MAX_UTTERANCES, "flushes")
        self._writing = utterance = ContextUtterance(self, start)
        self.session.start(utterance, after=self._unfinished())
        self.utterances.append(utterance)
        return utterance

    def _unfinished(self) -> list["ContextUtterance"]:
        """Contexts that have the same ID speak in order, and others at the same time."""
        return [u for one in self.session.contexts if one.id == self.id for u in one.utterances]

    def _end_flushed_utterance(self) -> None:
        """A new utterance would not know that it begins inside a reasoning block."""
        if self._writing and self._writing.text_stream.is_hiding:
            self._utterance_timer.start(SILENT_S, self._end_utterance)
        else:
            self._end_utterance()

    def _end_utterance(self) -> None:
        self._utterance_timer.cancel()
        if self._writing:
            self._writing.text_stream.finish()
            self._writing = None

    async def _stop_speaking(self) -> None:
        await self.session.cancel(self.utterances)
        self.utterances.clear()

    def _finish(self) -> None:
        if self._forget():
            self.on_done()

    def _forget(self) -> bool:
        if is_known := self in self.session.contexts:
            self.session.contexts.remove(self)
        return is_known


class ContextUtterance(SocketUtterance):
    may_be_blank = True
    survives_drain = True
    """A context that is begun during a drain is refused, and an older one is finished."""

    def __init__(self, context: Context, start: int) -> None:
        super().__init__(context.session)
        self._context, self._start, self.text_field = context, start, context.text_field
        self.text_stream = TextStream(context.session.text_limits(), context.fields.text_options)
        self.callbacks: list[Callable[[], None]] = []
        """Called after its last message."""

    async def request(self) -> SpeechRequest | None:
        if self._context.failure:
            return None
        self._context.on_utterance(self._start)
        return await self.session.pipeline.request_for(self.text_stream, self._context.fields)

    async def on_event(self, event: SpeechEvent) -> None:
        context = self._context
        if isinstance(event, AudioChunk):
            context.on_audio(event.data)
        elif isinstance(event, SegmentStarted):
            in_context = replace(event, at_s=context.spoken_s + event.at_s)
            context.on_sentence(self.text_stream.text, in_context)

    def on_complete(self, finished: Finished) -> None:
        self._context.spoken_s += finished.duration_s
        self._end()

    async def on_error(self, failure: Failure) -> None:
        self._context.fail(failure)
        self._end()

    def _end(self) -> None:
        self._context.utterances.remove(self)
        for callback in self.callbacks:
            callback()


OwnContext = TypeVar("OwnContext", bound=Context, covariant=True)


class ContextSession(SocketSession, Generic[OwnContext]):
    most_waiting = MAX_UTTERANCES
    most_contexts = MAX_CONTEXTS

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.contexts: list[OwnContext] = []
        """Those that are open or still speaking, oldest first."""

    async def run(self) -> None:
        try:
            await super().run()
        finally:
            for context in self.contexts:
                context.stop_timers()

    async def on_drain(self) -> None:
        """Waits for open contexts, whose LLM may be calling a tool. Some are never closed."""
        wait_s = min(SILENT_S, self.connection.app.settings.drain.limit_s / 2)
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):
                while any(one.is_open and not one.failure for one in self.contexts):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)

    def open_context(self, id: str) -> OwnContext | None:
        return next((one for one in self.contexts if one.id == id and one.is_open), None)

    async def cancel_contexts(self, id: str | None = None) -> list[OwnContext]:
        """Cancels those with this ID, or all, and returns them."""
        chosen = [context for context in self.contexts if id in (None, context.id)]
        # Newest first, or one that was waiting would start when the one before it stopped.
        return [context for context in reversed(chosen) if await context.cancel()][::-1]


class _Timer:
    def __init__(self) -> None:
        self._handle: asyncio.TimerHandle | None = None

    def start(self, delay_s: float, callback: Callable[[], None]) -> None:
        self.cancel()
        self._handle = asyncio.get_running_loop().call_later(delay_s, callback)

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
