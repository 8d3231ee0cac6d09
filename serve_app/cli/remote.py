"""Asking a running server, for the commands that take `--url`."""

import asyncio
import base64
import json
import unicodedata
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator
from contextlib import aclosing, contextmanager
from functools import cache
from operator import itemgetter
from typing import Any

import httpx
from websockets.exceptions import WebSocketException

import onset_client
from engines.upstream import UpstreamError
from engines.upstream.wav import WavStream
from serve_app.cli.common import CommandError
from serve_app.speech.errors import (
    NothingToSayError,
    OverloadedError,
    SpeechError,
    UnavailableError,
)
from serve_app.speech.events import AudioChunk, SegmentStarted, SpeechEvent, TimedWord
from serve_app.speech.request import SpeechRequest

_PATIENCE_S = 300
_CHARACTER_S = 1
"""The time allowed for each character. It is generous, and only ends a dead connection."""
_TIMEOUT = httpx.Timeout(_PATIENCE_S, connect=10)
_LONGEST_WAIT_S = 60
_tls_context = cache(httpx.create_ssl_context)
_WORD = itemgetter("text_start", "text_end", "start_time", "end_time")
_CAPTIONED = "dev/captioned_speech"
_PING_S = 20
_INCOMPLETE = "No complete answer from the server"
_FAILURES: tuple[type[Exception], ...] = (
    *(httpx.HTTPError, httpx.InvalidURL, UpstreamError),
    *(WebSocketException, onset_client.ProtocolError),
)


class Remote:
    """A server in place of a pipeline, for whole recordings in PCM."""

    def __init__(self, url: str, api_key: str | None, *, may_fall_back: bool = True) -> None:
        self._url, self._api_key, self._may_fall_back = url, api_key, may_fall_back
        self._has_answered = False

    async def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        asking = _asking(self._api_key, request)
        # The server makes such audio in spare time, and says nothing until it has all of it.
        is_raw = request.timings or request.frame_ms
        asking["json"] |= {"response_format": "pcm" if is_raw else "wav", "stream": False}
        timeout = httpx.Timeout(_PATIENCE_S + len(request.text) * _CHARACTER_S, connect=10)
        address = _address(self._url, _CAPTIONED if request.timings else "v1/audio/speech")
        with _failing_clearly():
            try:
                async with (
                    httpx.AsyncClient(verify=_tls_context(), timeout=timeout) as client,
                    client.stream("POST", address, **asking) as response,
                ):
                    self._has_answered, wav = True, WavStream()
                    await self._check(response)
                    if request.timings:
                        audio, words = _captioned(await response.aread())
                        yield SegmentStarted(0, len(request.text), words=words)
                        yield AudioChunk(audio)
                    elif is_raw:
                        yield AudioChunk(await response.aread())
                    else:
                        async for chunk in response.aiter_bytes():
                            for piece in wav.feed(chunk):
                                yield AudioChunk(piece.data)
                        for piece in wav.finish():
                            yield AudioChunk(piece.data)
            except httpx.TransportError as error:
                if not self._has_answered:
                    raise
                raise UnavailableError(f"The server has gone away: {error!r}") from None

    async def _check(self, response: httpx.Response) -> None:
        if response.status_code != 200:
            await response.aread()
            raise _refusal(response)
        if "x-fallback-voice" in response.headers and not self._may_fall_back:
            raise UnavailableError("The voice's shard is down.")

    async def preview(self, request: SpeechRequest) -> list[dict[str, Any]]:
        return await asyncio.to_thread(preview, self._url, self._api_key, request)

    async def voices(self) -> list[dict[str, Any]]:
        return await asyncio.to_thread(fetch_voices, self._url)


def fetch_voices(url: str) -> list[dict[str, str]]:
    with _call("GET", url, "v1/audio/voices") as response:
        response.read()
        try:
            return [dict(voice) for voice in response.json()["voices"]]
        except (ValueError, LookupError, TypeError):
            raise CommandError("The server's answer is not a list of voices.") from None


def fetch_speech(url: str, api_key: str | None, request: SpeechRequest) -> Iterator[bytes]:
    with _call("POST", url, "v1/audio/speech", **_asking(api_key, request)) as response:
        yield from response.iter_bytes()


def speak(
    url: str, api_key: str | None, request: SpeechRequest, write: Callable[[bytes], object]
) -> list[TimedWord]:
    words: list[TimedWord] = []
    if not request.timings:
        for chunk in fetch_speech(url, api_key, request):
            write(chunk)
        return words
    with _call("POST", url, _CAPTIONED, **_asking(api_key, request)) as response:
        for audio, timed in map(_captioned, response.iter_lines()):
            write(audio)
            words += timed
    return words


async def speak_pieces(
    url: str,
    api_key: str | None,
    fields: SpeechRequest,
    pieces: AsyncIterable[str],
    *,
    by_clause: bool,
    pause_s: float,
) -> AsyncGenerator[SpeechEvent]:
    """Speaks a text as it arrives, through the duplex socket. `fields` asks for PCM."""
    config: dict[str, Any] = _fields(fields) | {
        "word_timestamps": fields.timings,
        "split_granularity": "clause" if by_clause else "sentence",
        "flush_after_ms": pause_s * 1000,
    }
    sent_bytes = sentence_at_bytes = 0
    with _failing_clearly(OSError, ValueError):
        async with (
            onset_client.Client(url, api_key, ping_s=_PING_S, **config) as client,
            aclosing(client.speak(pieces)) as events,
        ):
            async for event in events:
                match event:
                    case onset_client.SentenceStarted():
                        sentence, sentence_at_bytes = event, sent_bytes
                    case onset_client.Words(words):
                        timed = tuple(TimedWord(w.start, w.end, w.start_s, w.end_s) for w in words)
                        at_s = sentence_at_bytes / 2 / fields.sample_rate
                        yield SegmentStarted(sentence.start, sentence.end, at_s, timed)
                    case onset_client.Audio(data):
                        sent_bytes += len(data)
                        yield AudioChunk(data)
                    case onset_client.Discard() if sent_bytes > sentence_at_bytes:
                        # The client would send the sentence again, but its start is written.
                        raise CommandError(f"{_INCOMPLETE}: it stopped inside a sentence.")
    if not sent_bytes:
        raise NothingToSayError


def _captioned(written: str | bytes) -> tuple[bytes, tuple[TimedWord, ...]]:
    try:
        part = json.loads(written)
        words = tuple(TimedWord(*_WORD(word)) for word in part["timestamps"])
        return base64.b64decode(part["audio"]), words
    except (ValueError, LookupError, TypeError):
        raise CommandError("The server's answer is not Onset's captioned speech.") from None


def preview(url: str, api_key: str | None, request: SpeechRequest) -> list[dict[str, Any]]:
    with _call("POST", url, "v1/text/preview", **_asking(api_key, request)) as response:
        response.read()
        try:
            return [dict(segment) for segment in response.json()["segments"]]
        except (ValueError, LookupError, TypeError):
            raise CommandError("The server's answer is not a preview.") from None


def _asking(api_key: str | None, request: SpeechRequest) -> dict[str, Any]:
    body = {"input": request.text, "stream": request.listener, **_fields(request)}
    return {"json": body, "headers": {"Authorization": f"Bearer {api_key}"} if api_key else {}}


def _fields(request: SpeechRequest) -> dict[str, Any]:
    """How the text is to be said, in the fields that the routes and the socket share."""
    pause_s = request.final_pause_s
    fields = {
        "voice": request.voice,
        "language": request.language,
        "speed": request.speed,
        "response_format": request.format,
        "sample_rate": request.sample_rate,
        "instructions": request.delivery.instructions,
        "text_options": {name: False for name, on in vars(request.text_options).items() if not on},
        "lexicon": _lexicon(request) if request.lexicon else None,
        "cache": request.cache,
        "volume": request.volume,
        "loudness": request.loudness,
        "final_pause_ms": None if pause_s is None else pause_s * 1000,
        "bit_rate": request.bit_rate,
        "frame_ms": request.frame_ms,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _lexicon(request: SpeechRequest) -> list[dict[str, Any]]:
    """Of a lexicon that is too long for a request, only the words in the text are sent."""
    # Here, because it loads the web framework.
    from serve_app.api.bodies import MAX_REQUEST_ENTRIES

    entries = request.lexicon
    if request.text and len(entries) > MAX_REQUEST_ENTRIES:
        text = _letters(request.text)
        entries = tuple(entry for entry in entries if _letters(entry.word) in text)
    if len(entries) > MAX_REQUEST_ENTRIES:
        raise CommandError(
            f"A request may have {MAX_REQUEST_ENTRIES} lexicon entries, and this one needs "
            f"{len(entries):,}. Name the file in the server's `lexicon` setting instead."
        )
    return [{"word": e.word, "say": e.say, "language": e.language} for e in entries]


def _letters(text: str) -> str:
    """Drops whatever could hide a word from a search: case, accents, spaces and markup's signs."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


@contextmanager
def _call(method: str, url: str, path: str, **options: Any) -> Iterator[httpx.Response]:
    address = _address(url, path)
    with _failing_clearly(), httpx.stream(method, address, timeout=_TIMEOUT, **options) as response:
        if response.status_code != 200:
            response.read()
            raise CommandError(str(_refusal(response)))
        yield response


def _address(url: str, path: str) -> str:
    return f"{url.rstrip('/').removesuffix('/v1')}/{path}"


@contextmanager
def _failing_clearly(*others: type[Exception]) -> Iterator[None]:
    failures = (*_FAILURES, *others)
    try:
        yield
    except onset_client.ServerError as error:
        raise CommandError(_answered(error.status, str(error))) from None
    except failures as error:
        raise CommandError(f"{_INCOMPLETE}: {error}") from None


def _refusal(response: httpx.Response) -> Exception:
    """Returns a `SpeechError` if only this request failed, and else a `CommandError`."""
    status = response.status_code
    message = _answered(status, _why(response))
    if status in (429, 502, 503, 504):
        wait = response.headers.get("retry-after", "")
        return OverloadedError(message, min(int(wait), _LONGEST_WAIT_S) if wait.isdecimal() else 2)
    is_its_own = status in (413, 422, 500) or "voice_not_found" in response.text
    return (SpeechError if is_its_own else CommandError)(message)


def _answered(status: int, why: str) -> str:
    if status == 401:
        why = "The API key is missing or wrong. Give one of the server's keys with --api-key."
    return f"The server answered {status}: {why}"


def _why(response: httpx.Response) -> str:
    try:
        return str(response.json()["detail"])
    except (ValueError, LookupError, TypeError):
        return response.reason_phrase
