"""Reading JSON requests, the same way over HTTP and WebSocket, and the fields they share."""

import codecs
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import from_json
from starlette.requests import Request

from serve_app.api.context import settings_of
from serve_app.api.memory import trimmer
from serve_app.audio.formats import (
    MAX_BIT_RATE,
    MAX_FINAL_PAUSE_MS,
    MAX_SPEED,
    MAX_VOLUME,
    MIN_BIT_RATE,
    MIN_SPEED,
    SAMPLE_RATES,
    frame_samples,
    supported_rate,
)
from serve_app.settings.model import MAX_LOUDNESS, MIN_LOUDNESS
from serve_app.speech.errors import InvalidRequestError, TooLargeError
from serve_app.speech.lexicons import WrittenEntry, as_items
from serve_app.speech.request import SpeechRequest
from serve_app.text.options import ALL_ON, TextOptions

MAX_REQUEST_ENTRIES = 200
MAX_JSON_VALUES = 50_000
"""Parsing and validation block the event loop, for a time that grows with the count of values."""
_MOST_ERRORS_LISTED = 1000

Body = TypeVar("Body", bound=BaseModel)


def _voice_name(value: Any) -> Any:
    """OpenAI also sends a voice as `{"id": ...}`."""
    return value.get("id", value) if isinstance(value, dict) else value


def _complete(written: WrittenEntry) -> WrittenEntry:
    written.entry()
    return written


ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
VoiceName = Annotated[
    str | None,
    BeforeValidator(_voice_name),
    Field(description="An id, an OpenAI name, female-1 and so on, or af_bella(2)+af_sky(1)."),
]
Speed = Annotated[float, Field(ge=MIN_SPEED, le=MAX_SPEED, allow_inf_nan=False)]
Cache = Annotated[
    bool | None, Field(description="True for a fixed prompt, to be stored. False skips the cache.")
]
Instructions = Annotated[
    str | None,
    BeforeValidator(lambda value: value.strip() or None if isinstance(value, str) else None),
    Field(description="How to say it, for a voice that supports them. Others ignore them."),
]
SampleRate = Annotated[
    int, AfterValidator(supported_rate), WithJsonSchema({"enum": list(SAMPLE_RATES)})
]
BitRate = Annotated[int, Field(ge=MIN_BIT_RATE, le=MAX_BIT_RATE)]
Volume = Annotated[float, Field(ge=0, le=MAX_VOLUME, allow_inf_nan=False)]


class TextFields(BaseModel):
    """The options for reading a text. Every dialect that allows extra fields takes them."""

    text_options: TextOptions = ALL_ON
    lexicon: Annotated[
        list[Annotated[WrittenEntry, AfterValidator(_complete)]],
        # In this order, a list that is too long is refused before its entries are checked.
        Field(max_length=MAX_REQUEST_ENTRIES, description="Or a mapping from each word to `say`."),
        BeforeValidator(as_items),
    ] = []

    def with_reading(self, request: SpeechRequest) -> SpeechRequest:
        lexicon = tuple(written.entry() for written in self.lexicon)
        return replace(request, text_options=self.text_options, lexicon=lexicon)


class OutputFields(BaseModel):
    """The options that shape the audio, beyond its format and sample rate."""

    volume: Volume = Field(1.0, description="A gain. Peaks that it would clip are limited.")
    loudness: float | None = Field(
        None, ge=MIN_LOUDNESS, le=MAX_LOUDNESS, description="In LUFS, before `volume`."
    )
    final_pause_ms: float | None = Field(
        None, ge=0, le=MAX_FINAL_PAUSE_MS, description="The silence after the last word."
    )
    bit_rate: BitRate | None = Field(None, description="Bits a second, for the lossy formats.")
    frame_ms: int | None = Field(
        None, ge=1, le=1000, description="Makes every chunk a whole number of such frames."
    )

    def with_output(self, request: SpeechRequest) -> SpeechRequest:
        if self.frame_ms:
            try:
                frame_samples(request.format, request.sample_rate, self.frame_ms)
            except ValueError as error:
                raise InvalidRequestError(f"frame_ms: {error}.", "frame_ms") from None
        return replace(
            request,
            volume=self.volume,
            loudness=self.loudness,
            final_pause_s=None if self.final_pause_ms is None else self.final_pause_ms / 1000,
            bit_rate=self.bit_rate,
            frame_ms=self.frame_ms,
        )


async def read_fields(request: Request) -> dict[str, Any]:
    """The body is taken as JSON whatever its content type, which `curl -d` gets wrong."""
    return parse_fields(await read_body(request))


async def read_body(request: Request) -> bytes:
    limit = settings_of(request).limits.body_bytes
    check_size(int(request.headers.get("content-length", 0)), limit)
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            check_size(len(body), limit)
        return bytes(body)
    finally:
        trimmer.note_freed(len(body))
        # An exception's traceback would keep the body until the next garbage collection.
        body.clear()


def check_size(size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise TooLargeError(f"The request is over the limit of {limit_bytes:,} bytes.")


def check_value_count(body: bytes) -> None:
    """Counts without parsing: each value follows a comma or a bracket that is outside a string."""
    if len(body) <= MAX_JSON_VALUES:
        return
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A value and its name have four quotes at most, so the split can stop there.
    outside = b"".join(unescaped.split(b'"', 4 * MAX_JSON_VALUES)[::2])
    if sum(map(outside.count, b",[{")) > MAX_JSON_VALUES:
        raise InvalidRequestError(f"The request has more than {MAX_JSON_VALUES:,} JSON values.")


def parse_fields(body: bytes) -> dict[str, Any]:
    """A field that is null counts as left out."""
    check_value_count(body)
    try:
        fields = from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise InvalidRequestError(f"The request is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(fields, dict):
        raise InvalidRequestError("The request must be a JSON object.")
    return {name: value for name, value in fields.items() if value is not None}


def validate(model: type[Body], fields: dict[str, Any]) -> Body:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        # Pydantic cannot give the first error without building them all.
        if (count := error.error_count()) > _MOST_ERRORS_LISTED:
            raise InvalidRequestError(f"The request has {count:,} invalid values.") from None
        first = error.errors()[0]
        name = ".".join(str(step)[:40] for step in first["loc"])
        message = first["msg"].removeprefix("Value error, ")
        raise InvalidRequestError(f"{name}: {message}.", name) from None


def documented(*models: type[BaseModel]) -> dict[str, Any]:
    """The OpenAPI entry for a route that reads its own body. Swagger shows the first example."""
    schemas = [_inlined(model.model_json_schema()) for model in models]
    examples = {schema["title"]: {"value": schema["examples"][0]} for schema in schemas}
    content = {"application/json": {"schema": {"anyOf": schemas}, "examples": examples}}
    return {"requestBody": {"required": True, "content": content}, "security": [{"key": []}]}


def _inlined(schema: Any, definitions: dict[str, Any] | None = None) -> Any:
    """Inlines each `$ref`, which OpenAPI would resolve against the whole document."""
    if isinstance(schema, list):
        return [_inlined(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    definitions = definitions or schema.get("$defs", {})
    named = definitions.get(schema.get("$ref", "").rpartition("/")[2], {})
    merged = (named | schema).items()
    return {k: _inlined(v, definitions) for k, v in merged if k not in ("$ref", "$defs")}
