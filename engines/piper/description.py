"""Parses the `.onnx.json` configuration file that comes with a Piper voice."""

import codecs
from pathlib import Path
from typing import Annotated

from pydantic import AliasPath, BaseModel, Field, PositiveInt, ValidationError

from engines.contract import EngineError

_MAX_FILE_BYTES = 1_000_000
_Ids = Annotated[list[int], Field(min_length=1)]


class Description(BaseModel):
    sample_rate: PositiveInt = Field(validation_alias=AliasPath("audio", "sample_rate"))
    espeak_voice: str = Field(validation_alias=AliasPath("espeak", "voice"))
    noise_scale: float = Field(0.667, validation_alias=AliasPath("inference", "noise_scale"))
    length_scale: float = Field(1, validation_alias=AliasPath("inference", "length_scale"))
    noise_w: float = Field(0.8, validation_alias=AliasPath("inference", "noise_w"))
    phoneme_type: str = "espeak"
    phoneme_id_map: dict[str, _Ids]
    vowel_clusters: list[list[str]] | None = None
    speaker_id_map: dict[str, int] = {}
    default_speaker_id: int = 0
    hop_length: PositiveInt = 256

    @classmethod
    def read(cls, path: Path) -> "Description":
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise EngineError(f"{path} is over {_MAX_FILE_BYTES:,} bytes.")
        try:
            read = cls.model_validate_json(path.read_bytes().removeprefix(codecs.BOM_UTF8))
        except ValidationError as error:
            first = error.errors()[0]
            where, reason = "".join(f"{step}: " for step in first["loc"]), first["msg"]
            raise EngineError(f"{path} is not a Piper voice's config: {where}{reason}.") from None
        if read.phoneme_type not in ("espeak", "text"):
            raise EngineError(f"{path.name} needs {read.phoneme_type} phonemes, which Onset lacks.")
        if not read.phoneme_id_map.keys() >= set("^_$"):
            raise EngineError(f"{path} is not a Piper voice's config: it lacks ids for ^, _ or $.")
        return read

    def speaker_id(self, speaker: str | None) -> int:
        """Look a speaker up by name, or else by number."""
        ids = {str(id): id for id in self.speaker_id_map.values()}
        ids |= {name.lower(): id for name, id in self.speaker_id_map.items()}
        if speaker is not None and speaker not in ids:
            some = ", ".join(list(self.speaker_id_map)[:12]) or "only one"
            raise EngineError(f"The Piper voice has no speaker {speaker}. It has {some}.")
        return self.default_speaker_id if speaker is None else ids[speaker]
