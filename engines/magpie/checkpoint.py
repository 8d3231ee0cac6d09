"""Finds a Magpie checkpoint, and loads it with NeMo."""

import json
import tarfile
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from engines.contract import EngineError, EngineOptions
from engines.download import Pin, download_from_hub
from engines.magpie.speakers import GENDERS

_BYTE_TOKENIZER = "google/byt5-small"


@dataclass(frozen=True)
class Published:
    """A .nemo file on the hub, which is named after its repository."""

    repository: str
    revision: str
    pin: Pin

    @property
    def file_name(self) -> str:
        return f"{self.repository.partition('/')[2]}.nemo"

    def locate(self, options: EngineOptions) -> Path:
        path = (options.model_dir or options.cache_dir / "magpie") / self.file_name
        if flaw := self.pin.flaw_if_changed(path, options.cache_dir):
            if options.model_dir:
                raise EngineError(f"{path} {flaw}. Without model_dir, it is downloaded.")
            download_from_hub(self.repository, self.revision, self.file_name, path, self.pin)
        return path


MAGPIE = Published(
    "nvidia/magpie_tts_multilingual_357m",
    "446bff55e1fe3d3aa29c771574e7d2b0fa322990",
    Pin("ec675fa8c02b9c1d5382c5c2b5a6acec6492c1e8344866c07cf3892185d18953", 1_470_208_000),
)
CODEC = Published(
    "nvidia/nemo-nano-codec-22khz-1.89kbps-21.5fps",
    "fc00890b604aa2de298d2641ffc6c5f6caf8c4d7",
    Pin("28c2518de3e3d5a2c7d9bca40a7ebc0644eb76c60b890970365325bdd8e9f099", 425_021_440),
)


def restore(
    model_class: Any, name: str, options: EngineOptions, device: str
) -> tuple[Any, dict[str, int]]:
    """Return the model, and the index of each speaker by its name in lower case."""
    is_pinned = name == MAGPIE.repository
    if is_pinned or name.endswith(".nemo"):
        path = MAGPIE.locate(options) if is_pinned else Path(name)
        load = partial(model_class.restore_from, str(path))
    else:
        load = partial(model_class.from_pretrained, name)
        path = Path(load(return_model_file=True))
    config = load(return_config=True)
    # Checkpoints differ in the order of their speakers. The pinned one's is alphabetical.
    usual = sorted(GENDERS) if is_pinned else GENDERS
    speakers = {name: index for index, name in enumerate(usual)} | _listed_speakers(path)

    # NeMo would download the latest revisions of the codec and the byte tokenizer, and run any code
    # that came with the tokenizer. That has no data, so its class's name is enough.
    if config["codecmodel_path"] == CODEC.repository:
        config["codecmodel_path"] = str(CODEC.locate(options).absolute())
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "tokenizer_config.json").write_text('{"tokenizer_class": "ByT5Tokenizer"}')
        for tokenizer in config.get("text_tokenizers", {}).values():
            if tokenizer.get("pretrained_model") == _BYTE_TOKENIZER:
                tokenizer["pretrained_model"] = scratch
        model = load(override_config_path=config, map_location=device)
    return model.eval(), {name.lower(): index for name, index in speakers.items()}


def _listed_speakers(path: Path) -> dict[str, int]:
    listed: dict[str, int] = {}
    if path.is_file():
        with tarfile.open(path) as archive:
            for member in archive:
                if member.name.endswith("speakers.json") and (file := archive.extractfile(member)):
                    listed = json.load(file)
    return listed
