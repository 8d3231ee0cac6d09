"""An upstream engine for VibeVoice-Realtime-0.5B, through its demo server's WebSocket."""

import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlencode

from pydantic import Field
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode

from engines.contract import MAX_CFG, MAX_STEPS, Capabilities, EngineOptions, Gender, Segment, Voice
from engines.options import OwnOptions
from engines.upstream import (
    BusyError,
    Pcm,
    UnreachableError,
    UpstreamEngine,
    UpstreamError,
    error_for_status,
)
from engines.upstream.errors import quoted

_RATE = 24_000
_PRESETS = """
    en-Carter_man en-Emma_woman en-Davis_man en-Frank_man en-Grace_woman en-Mike_man in-Samuel_man
    de-Spk0_man de-Spk1_woman fr-Spk0_man fr-Spk1_woman it-Spk0_woman it-Spk1_man jp-Spk0_man
    jp-Spk1_woman kr-Spk0_woman kr-Spk1_man nl-Spk0_man nl-Spk1_woman pl-Spk0_man pl-Spk1_woman
    pt-Spk0_woman pt-Spk1_man sp-Spk0_woman sp-Spk1_man
""".split()  # noqa: SIM905
_PREFIXES = {"in": "en-IN", "jp": "ja", "kr": "ko", "sp": "es"}
_GENDERS: dict[str, Gender] = {"man": "male", "woman": "female"}


class _Options(OwnOptions):
    cfg: Annotated[float, Field(gt=0, le=MAX_CFG)] = 1.5
    steps: Annotated[int, Field(ge=1, le=MAX_STEPS)] = 5


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Refuse redirects, so that only the settings decide which server is contacted."""
        return exc


class VibeVoice(UpstreamEngine):
    schemes = ("http", "https", "ws", "wss")
    concurrency = 1

    def __init__(self, options: EngineOptions) -> None:
        super().__init__(options)
        self._own = _Options.of(options)
        voices = (_describe(name, options.languages) for name in options.voices or _PRESETS)
        self.capabilities = Capabilities.bare(
            tuple(voice for voice in voices if voice.language.split("-")[0] in options.languages),
            _RATE,
            version=self.version,
            delivery=("cfg", "steps"),
        )

    async def request(
        self, url: str, segment: Segment, headers: Mapping[str, str]
    ) -> AsyncGenerator[Pcm]:
        query = {
            "text": segment.spoken,
            "voice": segment.voice[0][0],
            "cfg": segment.delivery.cfg or self._own.cfg,
            # This is always sent, because the server would reuse the previous request's value.
            "steps": segment.delivery.steps or self._own.steps,
        }
        socket = await _open(f"ws{url.removeprefix('http').removeprefix('ws')}", query, headers)
        try:
            while isinstance(message := await socket.recv(), bytes) or not _is_last(message):
                if isinstance(message, bytes):
                    yield Pcm(message, _RATE)
            # The server accepts no other client until it has closed this socket, so wait for that.
            with suppress(ConnectionClosed):
                await socket.recv()
        except ConnectionClosed as closed:
            is_busy = closed.rcvd and closed.rcvd.code == CloseCode.TRY_AGAIN_LATER
            raise (BusyError if is_busy else UpstreamError)(f"It hung up: {closed}") from None
        finally:
            # The server reads no message, so a closing handshake could only delay the cancel.
            socket.transport.abort()


async def _open(url: str, query: dict[str, Any], headers: Mapping[str, str]) -> ClientConnection:
    try:
        return await _Connect(
            f"{url}/stream?{urlencode(query)}",
            additional_headers=headers,
            compression=None,
            proxy=None,
            open_timeout=None,
            ping_interval=None,
        )
    except InvalidStatus as error:
        raise error_for_status(error.response.status_code, error.response.reason_phrase) from None
    except (OSError, WebSocketException) as error:
        raise UnreachableError(f"Cannot connect: {error}") from None


def _is_last(message: str) -> bool:
    """Whether this message ends the stream. A failure raises, as "complete" follows it too."""
    try:
        log = json.loads(message)
        event = log["event"]
    except (ValueError, TypeError, KeyError):
        raise UpstreamError(f"Cannot read its message {quoted(message)}") from None
    if event in ("generation_error", "backend_error", "backend_busy"):
        kind = BusyError if event == "backend_busy" else UpstreamError
        raise kind(f"It reported {quoted(log.get('data'))}")
    return bool(event == "backend_stream_complete")


def _describe(name: str, languages: tuple[str, ...]) -> Voice:
    """Describe a voice. A name with no language prefix gets the shard's first language."""
    # The server matches case, and silently uses its default voice for an unknown name.
    name = next((preset for preset in _PRESETS if preset.lower() == name.lower()), name)
    prefix, hyphen, rest = name.partition("-")
    language = _PREFIXES.get(prefix, prefix) if hyphen and len(prefix) == 2 else languages[0]
    gender = _GENDERS.get(name.rpartition("_")[2], "unknown")
    return Voice(name, rest.partition("_")[0] or name, language, gender)
