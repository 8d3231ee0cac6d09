"""Generates the utterances and voices for calibration and its held-out check, from fixed seeds."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engines.contract import Blend, Span
from engines.kokoro.files import VOICE_IDS
from engines.kokoro.layout import MAX_PHONEMES, STYLE_SIZE
from engines.kokoro.voices import LANGUAGES, describe

_HELD_OUT_EVERY = 5
_SHORT_CHARACTERS = dict.fromkeys(LANGUAGES.values(), 15) | {"zh-CN": 7, "ja": 9}
_LONG_PHONEMES = 60
_NEW_VOICE_LINES = 8
_CHECKED_SPEEDS = (0.7, 1.5, 0.5, 0.7, 1.5, 2.0, 0.7, 1.5, 0.25, 0.7, 1.5, 4.0)
_FAST_SPEEDS = (2.5, 3.0, 4.0)
_OCTAVES = {(0, 0): 45, (-0.75, 0.75): 30, (-2, 2): 10, (0.75, 2): 15, (2, 2): 4}
"""Ranges of log2(speed), and their shares of the examples. Most speech is near speed 1, but the
statistics of fast speech vary the most."""

Lines = dict[str, list[tuple[str, str]]]
"""For each language, its lines of text, each with its phonemes."""
MADE_UP_FOLDER = "made-up-voices"
_MADE_UP_DISTANCE = 0.5


@dataclass(frozen=True)
class Utterance:
    phonemes: str
    voice: Blend
    speed: float = 1.0
    group: str = "calibration"
    calibration: tuple[str, ...] = ()
    """For a voice that is new to the predictor, the phonemes of the lines that calibrate it."""


def phonemise_lines(cache_dir: Path) -> Lines:
    # Imported here so that a GPU machine can work from saved phonemes without these packages.
    from engines.kokoro.phonemes import Phonemizer

    subtags = {language: language.partition("-")[0] for language in LANGUAGES.values()}
    phonemizer = Phonemizer(set(subtags.values()), cache_dir)
    return {
        language: [
            (text, phonemizer([Span(text, language, 0, len(text))])) for text in _texts(language)
        ]
        for language in subtags
    }


def new_voice_lines(language: str) -> list[str]:
    """Return a new voice's calibration lines: of all lengths but the longest, none held out."""
    kept = sorted((t for i, t in enumerate(_texts(language)) if i % _HELD_OUT_EVERY), key=len)
    step = 0.75 * len(kept) / _NEW_VOICE_LINES
    return [kept[int((i + 0.5) * step)] for i in range(_NEW_VOICE_LINES)]


def calibration_set(lines: Lines, voices: Sequence[str]) -> Iterator[Utterance]:
    """Yield utterances endlessly, cycling through the voices, each in its own language."""
    rng = random.Random(1)
    kept = {
        language: [phonemes for i, (_, phonemes) in enumerate(pairs) if i % _HELD_OUT_EVERY]
        for language, pairs in lines.items()
    }
    for i in itertools.count():
        lead = voices[i % len(voices)]
        voice = _blend(rng, lead, voices) if rng.random() < 0.3 else ((lead, 1.0),)
        phonemes = _vary(rng, kept[describe(lead).language])
        speed = 2 ** rng.uniform(*rng.choices(list(_OCTAVES), list(_OCTAVES.values()))[0])
        # Slow speech is long, and costs in proportion.
        limit = min(MAX_PHONEMES, math.ceil(MAX_PHONEMES * speed))
        phonemes = phonemes[:limit].strip()
        # Long utterances are also the most alike, so one in five of them is enough.
        if len(phonemes) / speed <= _LONG_PHONEMES or i % 5 == 0:
            yield Utterance(phonemes, voice, speed)


def probes(lines: Lines, voices: Sequence[str]) -> list[Utterance]:
    """Return a short utterance in each voice, on which to measure sensitivity."""
    found: dict[Blend, Utterance] = {}
    candidates = calibration_set(lines, voices)
    while len(found) < len(voices):
        each = next(candidates)
        if len(each.voice) == 1 and 8 < len(each.phonemes) < 20 and each.speed >= 1:
            found.setdefault(each.voice, each)
    return list(found.values())


def held_out_set(lines: Lines, voices: Sequence[str], rounds: int) -> Iterator[Utterance]:
    """Yield lines, blends and speeds for every voice. Calibration uses none of these lines."""
    rng, fast_rng = random.Random(2), random.Random(3)
    speeds, fast_speeds = itertools.cycle(_CHECKED_SPEEDS), itertools.cycle(_FAST_SPEEDS)
    for _ in range(rounds):
        for name in voices:
            language = describe(name).language
            pairs = lines[language][::_HELD_OUT_EVERY]
            every = [phonemes for _, phonemes in pairs]
            short = [p for text, p in pairs if len(text) < _SHORT_CHARACTERS[language]]
            voice = ((name, 1.0),)
            for phonemes in rng.sample(every, 3):
                yield Utterance(phonemes, voice, group="voices")
            yield Utterance(rng.choice(short), voice, group="short replies")
            yield Utterance(rng.choice(every), _blend(rng, name, voices), group="blends")
            for speed, source in ((next(speeds), rng), (next(fast_speeds), fast_rng)):
                yield Utterance(source.choice(every), voice, speed, f"speed {speed:g}")


def new_voice_set(lines: Lines, voices: Sequence[str], rounds: int) -> Iterator[Utterance]:
    """Yield held-out lines for voices that the predictor was not fitted on."""
    rng = random.Random(4)
    for name in voices:
        language = describe(name).language
        calibration = tuple(map(dict(lines[language]).__getitem__, new_voice_lines(language)))
        for _, phonemes in rng.choices(lines[language][::_HELD_OUT_EVERY], k=3 * rounds):
            yield Utterance(phonemes, ((name, 1.0),), 1.0, "own voices", calibration)


def _texts(language: str) -> list[str]:
    path = Path(__file__).with_name(f"{language.partition('-')[0]}.txt")
    return path.read_text("utf-8").splitlines()


def _blend(rng: random.Random, lead: str, voices: Sequence[str]) -> Blend:
    akin = [name for name in voices if name[0] == lead[0]]
    others = rng.choices(rng.choice((akin, voices)), k=rng.choice((1, 1, 1, 2, 3)))
    weights = [rng.uniform(0.1, 1) for _ in range(len(others) + 1)]
    return tuple((n, w / sum(weights)) for n, w in zip([lead, *others], weights, strict=True))


def _vary(rng: random.Random, lines: Sequence[str]) -> str:
    """Pick a line, two joined, or a few words of one, since a few hundred lines would repeat."""
    kind = rng.choices(("line", "two", "run"), weights=(45, 10, 45))[0]
    if kind != "run":
        return " ".join(rng.sample(lines, 1 if kind == "line" else 2))
    words = rng.choices(lines, weights=[len(line) for line in lines])[0].split()
    length = min(rng.choice((1, 1, 2, 2, 3, 4, 6, 10, 16)), len(words))
    start = rng.randrange(len(words) - length + 1)
    run = " ".join(words[start : start + length]).rstrip(".,;:!?")
    return run + rng.choice((".", ".", ".", "?", "!", ",", "")) if run else words[0]


def write_voices(published: Path, folder: Path) -> list[str]:
    """Make unseen voices as users do: per language, one with noise and one extrapolated."""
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
        made[f"{first}_noisy"] = styles[first] + _MADE_UP_DISTANCE * noise
        made[f"{second}_pushed"] = styles[second] + _MADE_UP_DISTANCE * (
            styles[second] - styles[other]
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, style in made.items():
        style.astype("<f4").tofile(folder / f"{name}.bin")
    return list(made)
