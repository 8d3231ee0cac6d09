"""Find a voice's two files: in the operator's folder, or in a cache filled on first use."""

import json
from difflib import get_close_matches
from pathlib import Path

from engines.contract import EngineError, EngineOptions
from engines.download import Pin, download_from_hub

_REPOSITORY = "rhasspy/piper-voices"
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
_INDEX = "voices.json"
_INDEX_PIN = Pin("d842a182959bdff6014a726b25e4b9dc882ed745ca5419b33bfb3b80007fcde4", 264_273)
"""The index holds the checksum of every other file, so pinning it pins them all."""


def files_of(model: str, folder: Path) -> tuple[Path, Path]:
    """Return the paths of a voice's graph and configuration, as Piper's downloader names them."""
    return folder / f"{model}.onnx", folder / f"{model}.onnx.json"


def locate(model: str, options: EngineOptions) -> tuple[Path, Path]:
    folder = options.model_dir or options.cache_dir / "piper"
    files = files_of(model, folder)
    if missing := [file for file in files if not file.is_file()]:
        if options.model_dir:
            raise EngineError(f"{missing[0]} is missing. Without model_dir, it is downloaded.")
        _fetch(model, folder)
    return files


def _fetch(model: str, folder: Path) -> None:
    download_from_hub(_REPOSITORY, REVISION, _INDEX, folder / _INDEX, _INDEX_PIN)
    index = json.loads((folder / _INDEX).read_bytes())
    if model not in index:
        near = "".join(f" Did you mean {name}?" for name in get_close_matches(model, index, 1))
        raise EngineError(f"{_REPOSITORY} has no voice {model}.{near}")
    for name, listed in index[model]["files"].items():
        if (file := folder / Path(name).name) in files_of(model, folder):
            pin = Pin("", listed["size_bytes"], md5=listed["md5_digest"])
            download_from_hub(_REPOSITORY, REVISION, name, file, pin)
