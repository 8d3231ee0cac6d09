"""Asking a running server, for the commands that take `--url`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from serve_app.cli.common import CommandError
from serve_app.speech.request import SpeechRequest

_TIMEOUT = httpx.Timeout(300, connect=10)


def fetch_voices(url: str) -> list[dict[str, str]]:
    with _call("GET", url, "audio/voices") as response:
        response.read()
        try:
            return [dict(voice) for voice in response.json()["voices"]]
        except (ValueError, LookupError, TypeError):
            raise CommandError("The server's answer is not a list of voices.") from None


def fetch_speech(url: str, api_key: str | None, request: SpeechRequest) -> Iterator[bytes]:
    body = {
        "input": request.text,
        "voice": request.voice,
        "language": request.language,
        "speed": request.speed,
        "response_format": request.format,
        "sample_rate": request.sample_rate,
    }
    headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
    with _call("POST", url, "audio/speech", json=body, headers=headers) as response:
        yield from response.iter_bytes()


@contextmanager
def _call(method: str, url: str, path: str, **options: Any) -> Iterator[httpx.Response]:
    address = f"{url.rstrip('/').removesuffix('/v1')}/v1/{path}"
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
