"""Requests PCM from an OpenAI-compatible server, and records when each chunk arrives."""

import time
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import httpx

from loadtest.errors import LoadtestError
from loadtest.player import SAMPLE_RATE, Arrival

Outcome = Literal["complete", "aborted", "refused", "error"]

# An overloaded server that works a sentence at a time can be silent for minutes.
_TIMEOUT = httpx.Timeout(300, connect=10)
_NOT_PCM = ("text/", "json", "mpeg", "mp3", "wav", "ogg", "opus", "flac", "aac")
_tls_context = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class Target:
    name: str
    url: str
    """With or without the final /v1."""
    model: str
    voice: str
    api_key: str | None = field(default=None, repr=False)
    bypass_cache: bool = True
    """Whether to send `cache: false`. Texts repeat, and a cache hit does not measure synthesis."""
    speed: float = 1


@dataclass(frozen=True)
class Response:
    text: str
    outcome: Outcome
    status: int | None
    detail: str
    pcm: bytes
    arrivals: tuple[Arrival, ...]
    total_s: float

    @property
    def unplayed_s(self) -> float:
        """Seconds from the end of the body until playback ends, or with no audio until 1 s."""
        first_byte_s = self.arrivals[0].at_s if self.arrivals else 1
        return first_byte_s + len(self.pcm) / 2 / SAMPLE_RATE - self.total_s


def api_root(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        root = httpx.URL(url.rstrip("/").removesuffix("/v1") + "/v1/")
        if root.scheme in ("http", "https") and root.host and (root.port or 0) < 2**16:
            return root
    raise LoadtestError(f"{url!r} is not a URL such as http://127.0.0.1:8000.")


def is_local(url: httpx.URL) -> bool:
    """Whether the host is loopback, which a proxy named in the environment cannot reach."""
    return url.host in ("127.0.0.1", "::1", "localhost")


def outcome_of(status: int) -> Outcome:
    return "complete" if status == 200 else "refused" if status in (429, 503) else "error"


def connect(target: Target) -> httpx.AsyncClient:
    """Returns an HTTP client with a single connection, for one listener."""
    root = api_root(target.url)
    headers = {"Accept-Encoding": "identity"}
    if target.api_key:
        headers["Authorization"] = f"Bearer {target.api_key}"
    return httpx.AsyncClient(
        base_url=root,
        headers=headers,
        timeout=_TIMEOUT,
        verify=_tls_context(),
        limits=httpx.Limits(max_connections=1, keepalive_expiry=None),
        trust_env=not is_local(root),
    )


async def open_connection(client: httpx.AsyncClient) -> None:
    """Opens the connection with a throwaway request, so that handshakes are not timed."""
    with suppress(httpx.HTTPError):
        await client.get("models")


async def speak(client: httpx.AsyncClient, target: Target, text: str) -> Response:
    """Requests speech for `text`. A failure is returned as the response's outcome, not raised."""
    body = {"model": target.model, "voice": target.voice, "input": text, "response_format": "pcm"}
    extra: dict[str, float] = {"cache": False} if target.bypass_cache else {}
    if target.speed != 1:
        extra["speed"] = target.speed
    request = client.build_request("POST", "audio/speech", json={**body, **extra})
    outcome: Outcome = "complete"
    status, detail, pcm, arrivals = None, "", bytearray(), []
    sent_s = time.perf_counter()
    try:
        async with aclosing(await client.send(request, stream=True)) as response:
            status, media_type = response.status_code, response.headers.get("Content-Type", "")
            if status != 200:
                await response.aread()
                outcome = outcome_of(status)
                detail = f"HTTP {status}: {response.text[:300]}"
            elif any(mark in media_type.lower() for mark in _NOT_PCM):
                outcome, detail = "error", f"asked for pcm but got {media_type}"
            else:
                async for chunk in response.aiter_bytes():
                    arrivals.append(Arrival(time.perf_counter() - sent_s, len(pcm) + len(chunk)))
                    pcm += chunk
    except httpx.HTTPError as error:
        outcome = "aborted" if status == 200 else "error"
        detail = f"{type(error).__name__}: {error}"
    total_s = time.perf_counter() - sent_s
    return Response(text, outcome, status, detail, bytes(pcm), tuple(arrivals), total_s)


async def warm_up(target: Target, text: str) -> Target:
    """Checks that the server speaks. The result has `bypass_cache` off if the server rejects it."""
    async with connect(target) as client:
        response = await speak(client, target, text)
        # Some servers reject any field that OpenAI's API lacks.
        if response.status in (400, 422):
            target = replace(target, bypass_cache=False)
            response = await speak(client, target, text)
    if response.outcome != "complete":
        advice = {None: " Is it running?", 401: " Check --api-key."}.get(response.status, "")
        # The server's own advice for a 401 is about a header, which a command's user cannot send.
        detail = "HTTP 401" if response.status == 401 else response.detail
        raise LoadtestError(
            f"The {target.name} at {public_url(target)} did not speak ({detail}).{advice}"
        )
    return target


def public_url(target: Target) -> str:
    """Returns the target's URL without any user name or password, so that it is safe to print."""
    return str(api_root(target.url).copy_with(userinfo=b"")).rstrip("/")
