"""The start-up check: a runtime must reproduce one phrase's reference output before it serves."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from engines.contract import EngineError
from engines.kokoro.calibration.distance import log_mel_distance_db
from engines.kokoro.front import Encoding, Prosody
from engines.kokoro.layout import Floats
from engines.kokoro.stages import Phrase, Stages
from engines.kokoro.voices import style_vector

logger = logging.getLogger(__name__)

SHIPPED_REFERENCE = Path(__file__).with_name("answer.npz")
"""The reference was made in fp32 on ONNX Runtime, which tests compare with the published graph."""
TOKENS = (131, 156, 102, 58, 61, 16, 61, 156, 24, 54, 46, 4)
"""The phonemes of "Ships sailed." """

_SOUND_LIMIT_DB = 0.7
_PITCH_LIMIT = 0.02

T = TypeVar("T")


class NoRuntimeError(EngineError):
    """No runtime for the device loaded and passed the self-check."""


@dataclass(frozen=True)
class ReferenceOutput:
    """What the stages produce for the self-check's phrase."""

    durations: NDArray[np.int64]
    pitch_hz: Floats
    energy: Floats
    samples: Floats

    @classmethod
    def of(cls, stages: Stages, phrase: Phrase) -> "ReferenceOutput":
        (encoding,) = stages.encode.complete([phrase])
        (prosody,) = stages.predict_prosody.complete([encoding])
        (samples,) = _vocode(stages, [encoding], prosody)
        return cls(encoding.durations, prosody.pitch_hz, prosody.energy, samples)

    @classmethod
    def shipped(cls) -> "ReferenceOutput":
        with np.load(SHIPPED_REFERENCE) as arrays:
            return cls(**arrays)


def known_phrase(voices: Path) -> Phrase:
    return Phrase(TOKENS, style_vector(voices, (("af_heart", 1.0),), len(TOKENS)))


def check(stages: Stages, phrase: Phrase, expected: ReferenceOutput) -> float:
    """Return the distance in dB from the reference, alone and in a full batch. Raise if too far.

    Each stage starts from the reference's durations and pitch. A duration that rounds the other way
    would change all the samples, though the result would sound no worse.
    """
    distances = []
    for copies in sorted({1, stages.advance.limit}):
        encodings = stages.encode.complete([phrase] * copies)
        worst_steps = max(abs(each.durations - expected.durations).max() for each in encodings)
        _require("durations", worst_steps, 1)
        encodings = [replace(encoding, durations=expected.durations) for encoding in encodings]
        pitches = np.array([each.pitch_hz for each in stages.predict_prosody.complete(encodings)])
        pitch_error = abs(pitches - expected.pitch_hz).mean() / abs(expected.pitch_hz).mean()
        _require("pitch", pitch_error, _PITCH_LIMIT)
        sounds = _vocode(stages, encodings, Prosody(expected.pitch_hz, expected.energy))
        distances += [log_mel_distance_db(expected.samples, samples) for samples in sounds]
        _require("sound, in dB,", np.max(distances), _SOUND_LIMIT_DB)
    return max(distances)


def first_that_works(
    attempts: Mapping[str, Callable[[], T]] | Iterable[tuple[str, Callable[[], T]]],
) -> T:
    """Call each named attempt to load a runtime in turn, and return the first that succeeds."""
    for name, attempt in attempts.items() if isinstance(attempts, Mapping) else attempts:
        try:
            loaded = attempt()
        except Exception as error:
            reason = f"Kokoro cannot use {name}. {error}"
            logger.warning(reason, exc_info=not isinstance(error, EngineError))
        else:
            logger.info("Loaded Kokoro on %s", name)
            return loaded
    raise NoRuntimeError(reason)


def _vocode(stages: Stages, encodings: list[Encoding], prosody: Prosody) -> list[Floats]:
    decoded = stages.decode.complete([(encoding, prosody) for encoding in encodings])
    streams = [stages.open(each, *prosody.audible_frames()) for each in decoded]
    windows = []
    while streams[0].frames_left:
        windows.append(stages.advance.complete(streams))
    return [np.concatenate(parts) for parts in zip(*windows, strict=True)]


def _require(what: str, error: float, limit: float) -> None:
    # The comparison is negated so that NaN fails too.
    if not error <= limit:
        raise EngineError(
            f"It failed its self-check: the error of its {what} is {error:.3g}, over {limit:g}."
        )
