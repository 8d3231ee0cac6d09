"""Onset's MCP tools. None takes a path or an address."""

import base64
import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from typing import Annotated, Any, Literal, Protocol

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import AudioContent, TextContent, ToolAnnotations
from pydantic import Field

from engines.contract import Delivery
from serve_app.api.bodies import ANY_CASE, Speed
from serve_app.audio.formats import AudioFormat
from serve_app.speech.errors import InvalidRequestError, SpeechError, quoted
from serve_app.speech.events import Synthesiser
from serve_app.speech.recording import write_file
from serve_app.speech.request import SpeechRequest
from serve_app.text.languages import parse_language, primary

MAX_CHARS = 4096
LONGEST_S = 600
"""An answer is one message, and so is held whole in memory."""

_Text = Annotated[
    str, Field(max_length=MAX_CHARS, description="Plain text or Markdown. SSML works too.")
]
_Voice = Annotated[str | None, Field(description="An id from list_voices. By default, the best.")]
_Language = Annotated[str | None, Field(description="Such as en or zh. By default, detected.")]


class Service(Synthesiser, Protocol):
    async def preview(self, request: SpeechRequest) -> list[dict[str, Any]]: ...

    async def voices(self) -> list[dict[str, Any]]: ...


def create_server(service_for: Callable[[Any], AbstractContextManager[Service]]) -> MCPServer[Any]:
    """`service_for` takes a call's HTTP request, or None. A `SpeechError` reaches the caller."""

    @contextmanager
    def serving(context: Context[Any, Any]) -> Iterator[Service]:
        try:
            with service_for(context.request_context.request) as service:
                yield service
        except SpeechError as error:
            raise ToolError(str(error)) from None

    server: MCPServer[Any] = MCPServer(
        "onset", "Onset", version=version("onset-tts"), log_level=None, subscriptions=False
    )
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))

    @tool
    async def speak(
        context: Context[Any, Any],
        text: _Text,
        voice: _Voice = None,
        language: _Language = None,
        speed: Speed = 1.0,
        format: Annotated[Literal["mp3", "wav", "opus", "flac", "aac", "m4a"], ANY_CASE] = "mp3",
        instructions: Annotated[
            str | None, Field(description="How to say it, for a voice that supports them.")
        ] = None,
    ) -> list[AudioContent | TextContent]:
        """Turn text into speech, and return the audio."""
        file, kind = io.BytesIO(), AudioFormat(format)
        request = SpeechRequest(text, voice, language, speed, kind, delivery=Delivery(instructions))
        with serving(context) as service:
            duration_s = await write_file(service, request, file, LONGEST_S)
        data = base64.b64encode(file.getvalue()).decode()
        return [
            AudioContent(data=data, mime_type=kind.media_type),
            TextContent(text=f"{duration_s:.1f} s of speech."),
        ]

    @tool
    async def list_voices(
        context: Context[Any, Any],
        language: Annotated[str | None, Field(description="Only those that speak this.")] = None,
    ) -> dict[str, Any]:
        """List the voices. The first of each language is its default."""
        with serving(context) as service:
            voices = await service.voices()
            if language and not (language := parse_language(written := language)):
                raise InvalidRequestError(f"{quoted(written)} is not a language such as en or zh.")
        return {"voices": [voice for voice in voices if _speaks(voice, language)]}

    @tool
    async def preview_text(
        context: Context[Any, Any], text: _Text, voice: _Voice = None, language: _Language = None
    ) -> dict[str, Any]:
        """Show how a text would be read: its numbers and symbols in words, and its phonemes."""
        with serving(context) as service:
            return {"segments": await service.preview(SpeechRequest(text, voice, language))}

    return server


def _speaks(voice: dict[str, Any], language: str | None) -> bool:
    tags = voice.get("languages") or [voice["language"]]
    return not language or primary(language) in map(primary, tags)
