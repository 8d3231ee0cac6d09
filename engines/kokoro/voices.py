"""Describes Kokoro's voices from their ids, and reads their style vectors."""

import re
from pathlib import Path

import numpy as np

from engines.contract import Blend, EngineError, OwnVoiceId, Voice
from engines.kokoro.layout import MAX_PHONEMES, STYLE_SIZE, Floats

LANGUAGES = {
    "a": "en-US",
    "b": "en-GB",
    "z": "zh-CN",
    "j": "ja",
    "e": "es",
    "f": "fr",
    "h": "hi",
    "i": "it",
    "p": "pt-BR",
}

# `female-1`, `male-1` and each language's default follow this order, and then the alphabet.
_PREFERRED = (
    *("af_heart", "af_bella", "am_michael", "am_fenrir", "am_puck"),
    *("bf_emma", "bm_george", "zf_xiaoxiao", "zm_yunxi"),
)
_PREFIX = re.compile(f"[{''.join(LANGUAGES)}][fm]_")
_VOICE_FILE = re.compile(rf"{_PREFIX.pattern}[a-z0-9_]+\.bin")
_ROW_BYTES = STYLE_SIZE * np.float32().itemsize


def has_prefix(voice_id: str) -> bool:
    """Whether the id begins with a language letter and a gender letter, as `describe` needs."""
    return bool(_PREFIX.match(voice_id))


def is_model_voice(path: Path) -> bool:
    """Whether the engine itself reads this file, if it is in the model's folder of voices."""
    return bool(_VOICE_FILE.fullmatch(path.name))


def voices_in(folder: Path) -> set[str]:
    """Return the ids of the voice files in a folder, where operators may add their own."""
    paths = [path for path in folder.glob("*.bin") if is_model_voice(path)]
    for path in paths:
        if path.stat().st_size < MAX_PHONEMES * _ROW_BYTES:
            raise EngineError(
                f"{path} is too short for a voice, which is {MAX_PHONEMES} rows of {STYLE_SIZE} "
                "float32 values."
            )
    return {path.stem for path in paths}


def describe(voice_id: str) -> Voice:
    """Describe a voice from its id: a language letter, a gender letter and a name (`af_heart`)."""
    gender = "female" if voice_id[1] == "f" else "male"
    return Voice(voice_id, voice_id[3:].title(), LANGUAGES[voice_id[0]], gender)  # type: ignore[arg-type]


def preference(voice_id: str) -> tuple[int, int, str]:
    rank = _PREFERRED.index(voice_id) if voice_id in _PREFERRED else len(_PREFERRED)
    return list(LANGUAGES).index(voice_id[0]), rank, voice_id


def style_vector(folder: Path, voice: Blend, phoneme_count: int) -> Floats:
    """Return a blend's style vector. A voice file has one row for each number of phonemes."""
    row = min(phoneme_count, MAX_PHONEMES) - 1
    rows = [weight * _read_rows(folder, name, row, 1) for name, weight in voice]
    style: Floats = np.sum(rows, axis=0, dtype=np.float32)
    return style


def style_table(folder: Path, voice: Blend) -> Floats:
    """Return all of a blend's style vectors, in the shape of a published voice."""
    tables = []
    for name, weight in voice:
        try:
            table = _read_rows(folder, name, 0, MAX_PHONEMES)
        except OSError as error:
            raise EngineError(f"The file of the voice {name} is not on this machine.") from error
        tables.append(weight * table.reshape(MAX_PHONEMES, 1, STYLE_SIZE))
    blended: Floats = np.sum(tables, axis=0, dtype=np.float32)
    return blended


def _read_rows(folder: Path, name: str, first: int, count: int) -> Floats:
    if isinstance(name, OwnVoiceId):
        return np.frombuffer(name.data, "<f4", count * STYLE_SIZE, first * _ROW_BYTES)
    return np.fromfile(folder / f"{name}.bin", "<f4", count * STYLE_SIZE, offset=first * _ROW_BYTES)
