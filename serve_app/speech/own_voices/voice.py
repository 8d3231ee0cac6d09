"""One of the operator's voices, and the rules for its name."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from engines.contract import Gender
from engines.kokoro.voice_files import VoiceFileError, read_voice_file
from engines.kokoro.voices import describe, has_prefix
from serve_app.speech.blends import name_key
from serve_app.speech.errors import quoted
from serve_app.text.languages import parse_language

MAX_NAME_BYTES = 200
MAX_DESCRIPTION_BYTES = 4096
_RESERVED = re.compile(r'\s*(?:[+(),\[\]/\\:*?"<>|\x00-\x1f\x7f-\x9f\ud800-\udfff]\s*)+')
"""These have a meaning in blends, lists and markup, or cannot be part of a file's name."""


class UnusableVoiceError(Exception):
    """The message says why, as a clause that can follow a colon."""


class Description(BaseModel):
    """What a voice's file does not say. In a folder, this is NAME.json."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    language: str | None = None
    gender: Gender | None = None
    blend: str | None = None

    @field_validator("language")
    @classmethod
    def _language(cls, written: str | None) -> str | None:
        if written and not (tag := parse_language(written)):
            raise ValueError(f"{quoted(written)} is not a language such as en-GB or zh")
        return tag if written else None

    @field_validator("gender", mode="before")
    @classmethod
    def _any_case(cls, written: Any) -> Any:
        return written.strip().lower() or None if isinstance(written, str) else written

    @classmethod
    def read(cls, content: bytes) -> Self:
        if len(content) > MAX_DESCRIPTION_BYTES:
            raise UnusableVoiceError(f"its JSON is over {MAX_DESCRIPTION_BYTES:,} bytes")
        try:
            fields = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise UnusableVoiceError(f"its JSON is not valid ({error})") from None
        if not isinstance(fields, dict):
            raise UnusableVoiceError('its JSON must be an object, such as {"language": "en-GB"}')
        return cls.of({name.lower(): value for name, value in fields.items()})

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            why = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                why = f"the fields are {', '.join(cls.model_fields)}"
            name = quoted(str(first["loc"][0])) if first["loc"] else "a field's name"
            raise UnusableVoiceError(f"{name} is wrong ({why})") from None


@dataclass(frozen=True)
class OwnVoice:
    """A named blend if its description has `blend`, and otherwise the voice in `data`."""

    id: str
    description: Description
    data: bytes = field(default=b"", compare=False, repr=False)
    digest: str = ""
    file: Path | None = None
    """None for a voice that is kept in Redis."""

    @classmethod
    def of(
        cls,
        name: str,
        description: Description,
        content: bytes | None,
        limit_bytes: int,
        file: Path | None = None,
    ) -> Self:
        """`content` is that of the voice's file, which a blend does not have."""
        if (content is None) == (not description.blend):
            raise UnusableVoiceError("it needs either a .bin, .npy or .pt file, or a blend")
        if content is None:
            if description.language or description.gender:
                raise UnusableVoiceError("a blend has the language and gender of its first voice")
            return cls(name, description, file=file)
        try:
            data = read_voice_file(content, limit_bytes)
        except VoiceFileError as error:
            raise UnusableVoiceError(str(error)) from error
        return cls(name, description, data, hashlib.sha256(data).hexdigest(), file)

    @property
    def key(self) -> str:
        return name_key(self.id)

    def details(self) -> tuple[str, str | None, Gender]:
        """The name to show, the language and the gender. An id such as `bf_anna` implies them."""
        given = self.description
        if not has_prefix(self.id.lower()):
            return self.id, given.language, given.gender or "unknown"
        implied = describe(self.id.lower())
        language, gender = given.language or implied.language, given.gender or implied.gender
        return implied.name or self.id, language, gender


def id_from(written: str) -> str:
    """The id for a file's stem. `voice (2)` would read as a blend, and so becomes `voice_2`."""
    parts = _RESERVED.split(unicodedata.normalize("NFC", written))
    name = " ".join("_".join(filter(None, parts)).split()).strip(". ")
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES:
        raise UnusableVoiceError(f"its name must have 1 to {MAX_NAME_BYTES} bytes, besides signs")
    return name
