"""What the hosted vendors' dialects share: keys, error shapes, voice IDs and extra fields."""

import re
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any

from fastapi.routing import APIRoute
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.routing import Match
from starlette.types import Scope

from serve_app.api.access import ANONYMOUS, Access, offered_key
from serve_app.api.bodies import Cache, OutputFields, TextFields
from serve_app.api.context import caller_for, drain_of, pipeline_of
from serve_app.api.errors import Failure
from serve_app.api.streaming import LiveResponse, audio_of
from serve_app.audio.formats import AudioFormat
from serve_app.audio.wav import wav_header
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import InvalidRequestError
from serve_app.speech.request import SpeechRequest

_LIKE_OWN_VOICE = re.compile(r"(?i)[a-z][fm]_[a-z0-9_]+|(fe)?male[-_][0-9]+|.*[+(].*")
"""Such a name is not a vendor's ID, so a mistake in it gets an error, and not the default voice."""


@dataclass(frozen=True)
class Vendor:
    key_header: str
    """How its clients send a key, as `Name: value`."""
    translate: Callable[[Failure, str], Failure]
    """Takes a failure and its request's ID, and gives it the vendor's status and body."""
    text_field: str = "text"
    key_parameters: tuple[str, ...] = ()
    """The query parameters that may hold a socket's key, since a browser cannot set its headers."""

    async def check_access(self, connection: HTTPConnection) -> None:
        """`NEEDS_KEY`, with the vendor's ways to send a key and its shape of errors."""
        self._admit(connection, self._offered_key(connection))

    async def check_access_unless_keyless(self, connection: HTTPConnection) -> None:
        """For a socket whose first message may hold the key. Until then it cannot speak."""
        self._admit(connection, self._offered_key(connection) or None)

    def _admit(self, connection: HTTPConnection, offered: str | None) -> None:
        connection.state.vendor, connection.state.text_field = self, self.text_field
        access: Access = connection.app.state.access
        access.check_origin(connection)
        key = None if offered is None else access.key_for(offered, self.key_header)
        connection.state.key = key or ANONYMOUS
        drain_of(connection).refuse_if_closed()

    def _offered_key(self, connection: HTTPConnection) -> str:
        name, _, form = self.key_header.partition(": ")
        offers = [connection.headers.get(name) if form == "KEY" else None, offered_key(connection)]
        if connection.scope["type"] == "websocket":
            offers += map(connection.query_params.get, self.key_parameters)
        return without_scheme(next(filter(None, offers), ""))


def query_fields(connection: HTTPConnection) -> dict[str, Any]:
    """A parameter that is empty counts as left out."""
    return {name: value for name, value in connection.query_params.items() if value}


def without_scheme(key: str) -> str:
    return re.sub(r"(?i)^bearer ", "", key).strip(" \t")


def route_for_clients(is_theirs: Callable[[Headers], bool]) -> type[APIRoute]:
    """A kind of route for a path that OpenAI's API has too. Other clients get the later route."""

    class VendorRoute(APIRoute):
        def matches(self, scope: Scope) -> tuple[Match, Scope]:
            match = super().matches(scope)
            is_other = match[0] is not Match.NONE and not is_theirs(Headers(scope=scope))
            return (Match.NONE, {}) if is_other else match

    return VendorRoute


class VendorFields(OutputFields, TextFields):
    """Onset's own options, which a caller may add to any vendor's request."""

    cache: Cache = None

    def completed(self, request: SpeechRequest, catalogue: Catalogue) -> SpeechRequest:
        """Adds these options, and turns a vendor's voice ID into a voice of this server."""
        voice, language = request.voice, request.language
        if voice and not (catalogue.knows(voice) or _LIKE_OWN_VOICE.fullmatch(voice[:400])):
            voice = None
        elif voice and language:
            # Clients send `en` unless told otherwise, even beside a voice of another language.
            language = None
            with suppress(InvalidRequestError):
                catalogue.speaker(voice, request.language, None)
                language = request.language
        catalogue.speaker(voice, language, None)
        chosen = replace(request, voice=voice, language=language, estimates_timings=True)
        complete = self.with_output(self.with_reading(chosen))
        return replace(complete, cache=self.cache, bit_rate=request.bit_rate or self.bit_rate)


def listed_voices(connection: HTTPConnection, search: str = "") -> list[dict[str, str]]:
    """The voices whose ID, name, language or gender holds `search`, each with its `owner`."""
    names = ("id", "name", "language", "gender")
    voices = (
        {name: voice[name] for name in names} | {"owner": "operator" if voice.get("is_own") else ""}
        for voice in pipeline_of(connection).catalogue.listing()
    )
    return [voice for voice in voices if search.lower() in " ".join(voice.values()).lower()]


def described_voice(connection: HTTPConnection, voice_id: str) -> dict[str, str]:
    """The voice that would speak for this ID, under that ID."""
    catalogue = pipeline_of(connection).catalogue
    chosen = VendorFields().completed(SpeechRequest("", voice_id), catalogue).voice
    listed = {voice["id"]: voice for voice in listed_voices(connection)}
    first_id = catalogue.speaker(chosen, None, None).blend[0][0]
    return (listed.get(voice_id) or listed[first_id]) | {"id": voice_id}


def audio_response(
    connection: HTTPConnection,
    request: SpeechRequest,
    headers: Mapping[str, str] | None = None,
    *,
    in_wav: bool = False,
) -> LiveResponse:
    """Streams the audio. `in_wav` puts a WAV header before a format that has no header."""
    events = caller_for(connection).speak(request)
    if not in_wav:
        return LiveResponse(events, request.format.media_type, headers)

    async def with_header() -> AsyncGenerator[bytes]:
        header = wav_header(request.sample_rate, encoding=request.format)
        async with aclosing(audio_of(events)) as chunks:
            async for chunk in chunks:
                yield header + chunk
                header = b""

    return LiveResponse(with_header(), AudioFormat.WAV.media_type, headers)
