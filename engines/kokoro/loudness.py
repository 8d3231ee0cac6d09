"""Estimates how loud an utterance will be, before any of it has been vocoded."""

import numpy as np

from engines.kokoro.front import Prosody
from engines.kokoro.layout import Floats


def estimate_lufs(style: Floats, prosody: Prosody) -> float:
    levels_db = 5 * prosody.energy - 50
    return float(10 * np.log10(np.mean(10 ** (levels_db / 10))))
