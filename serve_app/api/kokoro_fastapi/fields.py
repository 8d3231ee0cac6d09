"""The fields that Kokoro-FastAPI adds to OpenAI's speech request."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)
from pydantic_core import PydanticUseDefault

from serve_app.api.bodies import Speed
from serve_app.api.openai_speech import OpenAiSpeech
from serve_app.audio.formats import MAX_SPEED, MAX_VOLUME, MIN_SPEED, AudioFormat, format_of
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import SpeechError
from serve_app.speech.request import SpeechRequest
from serve_app.text.markup.voice_tags import names_in
from serve_app.text.options import DialectOptions, TagVoice

MAX_TAG_VOICES = 100
MAX_ALIASES = 1000


def _valid_or_default(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


_LENIENT = WrapValidator(_valid_or_default)
"""An invalid value counts as left out. Released versions accept any value in these fields."""
_Off = Annotated[bool, _LENIENT, Field(default=False)]
_On = Annotated[bool, _LENIENT, Field(default=True)]


class NormalizationOptions(BaseModel):
    normalize: _On
    url_normalization: _On
    email_normalization: _On
    phone_normalization: _On
    optional_pluralization_normalization: _On
    replace_remaining_symbols: _On

    def exemptions(self) -> dict[str, Any]:
        """The fields of `DialectOptions` to turn on."""
        is_normalised = {
            "verbatim_urls": self.url_normalization,
            "verbatim_emails": self.email_normalization,
            "verbatim_phone_numbers": self.phone_normalization,
            "verbatim_plurals": self.optional_pluralization_normalization,
            "verbatim_symbols": self.replace_remaining_symbols,
        }
        return {name: True for name, is_on in is_normalised.items() if not is_on}


class Alias(BaseModel):
    voice: str
    rate: Speed | None = None


def _alias(value: Any) -> Any:
    return {"voice": value} if isinstance(value, str) else value


class KokoroSpeech(OpenAiSpeech):
    """Other fields, `model` among them, are accepted and have no effect."""

    volume_multiplier: Annotated[float, Field(allow_inf_nan=False), _LENIENT] = 1.0
    normalization_options: Annotated[NormalizationOptions | None, _LENIENT] = None
    allow_voice_tags: _Off
    voice_aliases: Annotated[
        dict[str, Annotated[Alias, BeforeValidator(_alias)]],
        Field(max_length=MAX_ALIASES),
        _LENIENT,
    ] = Field({})
    return_download_link: _Off
    return_timing: _Off
    download_format: Annotated[
        AudioFormat | None,
        BeforeValidator(format_of),
        _LENIENT,
        WithJsonSchema({"enum": list(AudioFormat)}),
    ] = None

    def adjust(self, request: SpeechRequest, catalogue: Catalogue) -> SpeechRequest:
        """Applies the fields that change the sound. With voice tags, run it on a thread."""
        voices = VoiceNames(self.voice_aliases, catalogue)
        first = voices.resolve(request.voice or "")
        speed = min(max(request.speed * first.rate, MIN_SPEED), MAX_SPEED)
        options, added = request.text_options, {}
        if normalization := self.normalization_options:
            options = replace(options, normalize=options.normalize and normalization.normalize)
            added = normalization.exemptions()
        if self.allow_voice_tags:
            named = map(voices.resolve, names_in(request.text)[:MAX_TAG_VOICES])
            # The speed includes the first voice's rate, which must not apply to the others.
            scale = request.speed / speed
            known = (v._replace(rate=v.rate * scale) for v in named if voices.exists(v.voice))
            added |= {"voice_tags": True, "tag_voices": tuple(known)}
        return replace(
            request,
            voice=first.voice or None,
            speed=speed,
            volume=min(request.volume * abs(self.volume_multiplier), MAX_VOLUME),
            # Plain options where possible, so that the request shares its cache key with others.
            text_options=DialectOptions(**vars(options), **added) if added else options,
        )


class VoiceNames:
    """Resolves the voice names of one request, which may define aliases of its own."""

    def __init__(self, aliases: dict[str, Alias], catalogue: Catalogue) -> None:
        self._aliases = {name.strip().lower(): alias for name, alias in aliases.items()}
        self._catalogue = catalogue

    def resolve(self, name: str) -> TagVoice:
        """An alias that names no voice does not hide the server's own voice of that name."""
        alias = self._aliases.get(name.strip().lower())
        if alias and (self.exists(alias.voice) or not self.exists(name)):
            return TagVoice(name, alias.voice, alias.rate or 1.0)
        return TagVoice(name, name)

    def exists(self, voice: str) -> bool:
        try:
            self._catalogue.speaker(voice, None, None)
        except SpeechError:
            return False
        return True
