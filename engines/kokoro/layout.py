"""Kokoro's fixed dimensions, and its languages.

Time has three units. A *frame* is one column of decoder features, 12.5 ms; durations count pairs
of them. A *column* is one step of the spectra that enter and leave the vocoder, 60 to a frame.
A *sample* is one step of the audio, 5 to a column.
"""

from collections.abc import Collection
from importlib.util import find_spec
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from engines.contract import EngineError

Floats = NDArray[np.float32]

SAMPLE_RATE = 24_000
COLUMNS_PER_FRAME = 60
SAMPLES_PER_COLUMN = 5
SAMPLES_PER_FRAME = COLUMNS_PER_FRAME * SAMPLES_PER_COLUMN

LANGUAGES = ("en", "zh", "ja", "es", "fr", "hi", "it", "pt")
EXTRAS = {"ja": ("fugashi", "unidic_lite")}
"""The libraries of each optional language, which the pip extra of the same name installs."""
MAX_PHONEMES = 510
FEATURE_CHANNELS = 512
STYLE_SIZE = 256
TIMBRE_SIZE = 128
"""The leading part of a style vector, which is all that the decoder and vocoder see."""

FFT_SIZE = 20
SPECTRUM_CHANNELS = 2 * (FFT_SIZE // 2 + 1)
"""The channels of a spectrum: the magnitudes, and then the phases."""

_BLOCK_CHANNELS = {
    **dict.fromkeys(("noise_res.0", "resblocks.0", "resblocks.1", "resblocks.2"), 256),
    **dict.fromkeys(("noise_res.1", "resblocks.3", "resblocks.4", "resblocks.5"), 128),
}
_NORM_CHANNELS = {
    f"{block}/adain{half}.{layer}": channels
    for block, channels in _BLOCK_CHANNELS.items()
    for layer in range(3)
    for half in (1, 2)
}
NORMS = {
    name: slice(stop - channels, stop)
    for (name, channels), stop in zip(
        _NORM_CHANNELS.items(), accumulate(_NORM_CHANNELS.values()), strict=True
    )
}
"""The vocoder's 48 instance norms, and where each lies in a vector over all their channels."""
NORM_CHANNELS = sum(_NORM_CHANNELS.values())
MEASURED_BY = {name: name for name in NORMS} | {
    f"resblocks.{block}/adain1.0": f"resblocks.{block // 3 * 3}/adain1.0" for block in range(6)
}
"""Maps each norm to the one whose statistics it uses. Three parallel blocks share their input."""


def installed_languages() -> tuple[str, ...]:
    """Return the languages whose libraries are installed, without importing any."""
    return tuple(tag for tag in LANGUAGES if all(map(find_spec, EXTRAS.get(tag, ()))))


def require_languages(languages: Collection[str]) -> None:
    if unknown := [tag for tag in languages if tag not in LANGUAGES]:
        raise EngineError(
            f"Kokoro is not set up for {', '.join(unknown)}. It has {', '.join(LANGUAGES)}."
        )
    for tag in languages:
        if tag not in installed_languages():
            raise EngineError(f"The language {tag} is an extra: pip install 'onset-tts[{tag}]'")
