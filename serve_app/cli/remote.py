"""Asking a running server, for the commands that take `--url`."""

import asyncio
import base64
import json
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from operator import itemgetter
from typing import Any

import httpx

from engines.upstream import UpstreamError
from engines.upstream.wav import WavStream
from serve_app.cli.common import CommandError
from serve_app.speech.errors import OverloadedError, SpeechError, UnavailableError
from serve_app.speech.events import AudioChunk, SpeechEvent, TimedWord
from serve_app.speech.request import SpeechRequest

_PATIENCE_S = 300
_CHARACTER_S = 1
"""The time allowed for each character. It is generous, and only ends a dead connection."""
_TIMEOUT = httpx.Timeout(_PATIENCE_S, connect=10)
_LONGEST_WAIT_S = 60
_tls_context = cache(httpx.create_ssl_context)
_WORD = itemgetter("text_start", "text_end", "start_time", "end_time")


class Remote:
    """A server in place of a pipeline, for whole recordings in PCM."""

    def __init__(self, url: str, api_key: str | None, *, may_fall_back: bool = True) -> None:
        self._url, self._api_key, self._may_fall_back = url, api_key, may_fall_back
        self._has_answered = False

    async def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        asking = _asking(self._api_key, request)
        # The server makes such a WAV in spare time, and says nothing until it has all of it.
        asking["json"] |= {"response_format": "wav", "stream": False}
        timeout = httpx.Timeout(_PATIENCE_S + len(request.text) * _CHARACTER_S, connect=10)
        address = _address(self._url, "v1/audio/speech")
        with _failing_clearly():
            try:
                async with (
                    httpx.AsyncClient(verify=_tls_context(), timeout=timeout) as client,
                    client.stream("POST", address, **asking) as response,
                ):
                    self._has_answered, wav = True, WavStream()
                    await self._check(response)
                    async for chunk in response.aiter_bytes():
                        for piece in wav.feed(chunk):
                            yield AudioChunk(piece.data)
            except httpx.TransportError as error:
                if not self._has_answered:
                    raise
                raise UnavailableError(f"The server has gone away: {error!r}") from None
            for piece in wav.finish():
                yield AudioChunk(piece.data)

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
    with _call("POST", url, "dev/captioned_speech", **_asking(api_key, request)) as response:
        try:
            for part in map(json.loads, response.iter_lines()):
                write(base64.b64decode(part["audio"]))
                words += (TimedWord(*_WORD(word)) for word in part["timestamps"])
        except (ValueError, LookupError, TypeError):
            raise CommandError("The server's answer is not Onset's captioned speech.") from None
    return words


def preview(url: str, api_key: str | None, request: SpeechRequest) -> list[dict[str, Any]]:
    with _call("POST", url, "v1/text/preview", **_asking(api_key, request)) as response:
        response.read()
        try:
            return [dict(segment) for segment in response.json()["segments"]]
        except (ValueError, LookupError, TypeError):
            raise CommandError("The server's answer is not a preview.") from None


def _asking(api_key: str | None, request: SpeechRequest) -> dict[str, Any]:
    body = {
        "input": request.text,
        "voice": request.voice,
        "language": request.language,
        "speed": request.speed,
        "response_format": request.format,
        "sample_rate": request.sample_rate,
        "instructions": request.delivery.instructions,
        "text_options": {name: False for name, on in vars(request.text_options).items() if not on},
    }
    return {"json": body, "headers": {"Authorization": f"Bearer {api_key}"} if api_key else {}}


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
def _failing_clearly() -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, httpx.InvalidURL, UpstreamError) as error:
        raise CommandError(f"No complete answer from the server: {error}") from None


def _refusal(response: httpx.Response) -> Exception:
    """Returns a `SpeechError` if only this request failed, and else a `CommandError`."""
    status = response.status_code
    message = f"The server answered {status}: {_why(response)}"
    if status in (429, 502, 503, 504):
        wait = response.headers.get("retry-after", "")
        return OverloadedError(message, min(int(wait), _LONGEST_WAIT_S) if wait.isdecimal() else 2)
    is_its_own = status in (413, 422, 500) or "voice_not_found" in response.text
    return (SpeechError if is_its_own else CommandError)(message)


def _why(response: httpx.Response) -> str:
    try:
        return str(response.json()["detail"])
    except (ValueError, LookupError, TypeError):
        return response.reason_phrase
