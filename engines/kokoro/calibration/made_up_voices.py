"""Voices that the predictor has never seen, made as users make theirs from the published ones."""

from pathlib import Path

import numpy as np

from engines.kokoro.files import VOICE_IDS
from engines.kokoro.layout import STYLE_SIZE
from engines.kokoro.voices import LANGUAGES

MADE_UP_FOLDER = "made-up-voices"
_DISTANCE = 0.5


def write_voices(published: Path, folder: Path) -> list[str]:
    """For each language: a voice with noise added, and one pushed away from another voice."""
    rng = np.random.default_rng(0)
    styles = {
        name: np.fromfile(published / f"{name}.bin", "<f4").reshape(-1, STYLE_SIZE)
        for name in VOICE_IDS
    }
    spread = np.std(list(styles.values()), axis=0)
    made = {}
    for letter in LANGUAGES:
        first, second = rng.choice([name for name in VOICE_IDS if name[0] == letter], 2)
        other = rng.choice([name for name in VOICE_IDS if name != second])
        noise = spread * rng.standard_normal(STYLE_SIZE)
        made[f"{first}_noisy"] = styles[first] + _DISTANCE * noise
        made[f"{second}_pushed"] = styles[second] + _DISTANCE * (styles[second] - styles[other])
    folder.mkdir(parents=True, exist_ok=True)
    for name, style in made.items():
        style.astype("<f4").tofile(folder / f"{name}.bin")
    return list(made)
