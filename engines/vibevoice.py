"""VibeVoice-Realtime-0.5B, through the socket of its own demo server."""

import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlencode

from pydantic import Field
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode

from engines.contract import (
    MAX_CFG,
    MAX_STEPS,
    Capabilities,
    EngineOptions,
    Gender,
    Segment,
    Voice,
)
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
        """Only the settings name an upstream."""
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
            # Always sent, because the server keeps the last caller's.
            "steps": segment.delivery.steps or self._own.steps,
        }
        socket = await _open(f"ws{url.removeprefix('http').removeprefix('ws')}", query, headers)
        try:
            while isinstance(message := await socket.recv(), bytes) or not _is_last(message):
                if isinstance(message, bytes):
                    yield Pcm(message, _RATE)
            # It takes no other caller until it has closed this socket.
            with suppress(ConnectionClosed):
                await socket.recv()
        except ConnectionClosed as closed:
            is_busy = closed.rcvd and closed.rcvd.code == CloseCode.TRY_AGAIN_LATER
            raise (BusyError if is_busy else UpstreamError)(f"It closed: {closed}") from None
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
    """A failure is reported first, and then completion all the same."""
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
    """A name that is not like a preset's is taken to speak the shard's first language."""
    # The server matches case, and for a name that it lacks uses its default without a word.
    name = next((preset for preset in _PRESETS if preset.lower() == name.lower()), name)
    prefix, hyphen, rest = name.partition("-")
    language = _PREFIXES.get(prefix, prefix) if hyphen and len(prefix) == 2 else languages[0]
    gender = _GENDERS.get(name.rpartition("_")[2], "unknown")
    return Voice(name, rest.partition("_")[0] or name, language, gender)
