"""The voice and format columns that prompts files and batch files share."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from serve_app.audio.formats import (
    MAX_SPEED,
    MAX_VOLUME,
    MIN_SPEED,
    AudioFormat,
    format_of,
    supported_rate,
)
from serve_app.settings.model import MAX_LOUDNESS, MIN_LOUDNESS
from serve_app.settings.tables import Layout, Warn, read_rows
from serve_app.speech.request import SpeechRequest, default_sample_rate

SYNONYMS = {"input": "text", "response_format": "format", "speaker": "voice", "lang": "language"}
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d?,\d{3}(?!\d)")


def _typed(written: str) -> str:
    """Without spaces, capitals or the full-width digits of a Chinese or Japanese keyboard."""
    return "".join(unicodedata.normalize("NFKC", written).lower().replace("−", "-").split())


def _decimal(unit: str) -> BeforeValidator:
    def read(written: Any) -> Any:
        if isinstance(written, bool):
            raise ValueError("Input should be a number")
        pattern = rf"([-+]?\d*[.,]?\d+)(?:{unit})?"
        found = isinstance(written, str) and re.fullmatch(pattern, _typed(written))
        return found[1].replace(",", ".") if found else written

    return BeforeValidator(read)


def _hertz(written: Any) -> Any:
    """No rate is under 1,000 Hz, so 16,000 and 16.000 can only mean sixteen thousand."""
    typed = _typed(written).removesuffix("hz") if isinstance(written, str) else ""
    if found := re.fullmatch(r"(\d{1,2}(?:[.,]\d+)?)k|(\d{1,2}[.,'’]?\d{3})", typed):
        kilohertz, hertz = found.groups()
        return (
            re.sub(r"\D", "", hertz) if hertz else round(float(kilohertz.replace(",", ".")) * 1e3)
        )
    return written


def _format(written: object) -> AudioFormat:
    return format_of(written.strip().removeprefix(".") if isinstance(written, str) else written)


class Sound(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False
    )

    voice: str | None = None
    language: str | None = None
    speed: Annotated[float, Field(ge=MIN_SPEED, le=MAX_SPEED), _decimal("x|×")] = 1.0
    format: Annotated[AudioFormat, BeforeValidator(_format)] | None = None
    sample_rate: Annotated[int, BeforeValidator(_hertz), AfterValidator(supported_rate)] | None = (
        None
    )
    volume: Annotated[float, Field(ge=0, le=MAX_VOLUME), _decimal("x|×")] = 1.0
    loudness: Annotated[float, Field(ge=MIN_LOUDNESS, le=MAX_LOUDNESS), _decimal("lufs")] | None = (
        None
    )

    def request(self, text: str, format: AudioFormat) -> SpeechRequest:
        """The request has no listener, so it runs in spare time."""
        sound = (self.voice, self.language, self.speed, format)
        rate = self.sample_rate or default_sample_rate(format)
        return SpeechRequest(
            text, *sound, rate, listener=False, volume=self.volume, loudness=self.loudness
        )


def read_sound_rows(
    path: Path, layout: Layout, warn: Warn
) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """The file's rows, with one warning if a comma in a number could mean thousands."""
    has_warned = False
    for number, place, row in read_rows(path, layout, warn):
        for name in ("speed", "volume", "loudness"):
            cell = row.get(name)
            if not has_warned and isinstance(cell, str) and _MAYBE_THOUSANDS.match(_typed(cell)):
                read_as = cell.replace(",", ".")
                warn(f"{path}, {place}: Reading the {name} {cell} as {read_as}. Use a point.")
                has_warned = True
        yield number, place, row
