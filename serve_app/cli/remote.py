"""Asking a running server, for the commands that take `--url`."""

import base64
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

import httpx

from serve_app.cli.common import CommandError
from serve_app.speech.events import TimedWord
from serve_app.speech.request import SpeechRequest

_TIMEOUT = httpx.Timeout(300, connect=10)
_WORD = itemgetter("text_start", "text_end", "start_time", "end_time")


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
        "text_options": vars(request.text_options),
    }
    return {"json": body, "headers": {"Authorization": f"Bearer {api_key}"} if api_key else {}}


@contextmanager
def _call(method: str, url: str, path: str, **options: Any) -> Iterator[httpx.Response]:
    address = f"{url.rstrip('/').removesuffix('/v1')}/{path}"
    try:
        with httpx.stream(method, address, timeout=_TIMEOUT, **options) as response:
            if response.status_code != 200:
                response.read()
                raise CommandError(f"The server answered {response.status_code}: {_why(response)}")
            yield response
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise CommandError(f"No complete answer from the server: {error}") from None


def _why(response: httpx.Response) -> str:
    try:
        return str(response.json()["detail"])
    except (ValueError, LookupError, TypeError):
        return response.reason_phrase
