"""The keyword arguments that say how a text is spoken."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypedDict

from pydantic import BeforeValidator, Field, ValidationError

from engines.contract import Delivery
from serve_app.audio.formats import (
    MAX_BIT_RATE,
    MAX_FINAL_PAUSE_MS,
    MIN_BIT_RATE,
    AudioFormat,
)
from serve_app.speech.errors import InvalidRequestError
from serve_app.speech.lexicons import WrittenEntry, as_items
from serve_app.speech.request import SpeechRequest
from serve_app.speech.rows import Sound
from serve_app.text.options import ALL_ON, TextOptions


class Options(TypedDict, total=False):
    """Each means the same as the HTTP API's field of that name."""

    voice: str | None
    language: str | None
    speed: float
    sample_rate: int | None
    instructions: str | None
    loudness: float | None
    volume: float
    bit_rate: int | None
    final_pause_ms: float | None
    lexicon: Mapping[str, Any] | Sequence[Mapping[str, str]]
    text_options: Mapping[str, bool]


class _Checked(Sound):
    instructions: str | None = None
    bit_rate: int | None = Field(None, ge=MIN_BIT_RATE, le=MAX_BIT_RATE)
    final_pause_ms: float | None = Field(None, ge=0, le=MAX_FINAL_PAUSE_MS)
    lexicon: Annotated[list[WrittenEntry], BeforeValidator(as_items)] = Field([])
    text_options: TextOptions = ALL_ON


def make_request(text: str, format: str, options: Options) -> SpeechRequest:
    """The request has no listener."""
    if unknown := options.keys() - Options.__annotations__:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"There is no option {min(unknown)!r}. The options are {known}.")
    if not isinstance(text, str):
        raise TypeError(f"The text must be a str, not {type(text).__name__}.")
    try:
        checked = _Checked.model_validate({**options, "format": format})
        lexicon = tuple(written.entry() for written in checked.lexicon)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        message = first["msg"].removeprefix("Value error, ")
        raise InvalidRequestError(f"{name}: {message}.", name) from None
    except ValueError as error:
        raise InvalidRequestError(f"lexicon: {error}.", "lexicon") from None
    request = checked.request(text, checked.format or AudioFormat.PCM)
    return replace(
        request,
        lexicon=lexicon,
        text_options=checked.text_options,
        delivery=Delivery(checked.instructions or None),
        bit_rate=checked.bit_rate,
        final_pause_s=None if checked.final_pause_ms is None else checked.final_pause_ms / 1000,
    )
