"""Kokoro's front: the stages before the vocoder. They see a whole utterance, in 1/5 of the time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engines.kokoro.layout import COLUMNS_PER_FRAME, Floats
from engines.kokoro.signals import source_spectrum
from engines.runtimes import Session, Tensors

# A frame's level in dBFS is close to 5 × energy - 50, so this is about -60 dBFS.
_AUDIBLE_ENERGY = -2.0
_LEAD_FRAMES = 2
_TAIL_FRAMES = 4


@dataclass(frozen=True)
class Encoding:
    text: Floats
    context: Floats
    durations: NDArray[np.int64]
    """Each token's duration, in pairs of frames. The first and last tokens are padding."""
    style: Floats


@dataclass(frozen=True)
class Prosody:
    pitch_hz: Floats
    energy: Floats

    def audible_frames(self) -> tuple[int, int]:
        """Return the start and stop frames of the speech, with a margin for soft consonants."""
        audible = self.energy > _AUDIBLE_ENERGY
        start, silent_tail = int(audible.argmax()), int(audible[::-1].argmax())
        return max(start - _LEAD_FRAMES, 0), len(audible) - max(silent_tail - _TAIL_FRAMES, 0)


@dataclass(frozen=True)
class Decoding:
    """The decoder's output for an utterance, which is all that the vocoder needs."""

    features: Floats
    source: Floats
    style: Floats
    moments: Sequence[Floats] | None = None
    """The result of `statistics.measure_moments`, if the front has already computed it."""

    @property
    def frames(self) -> int:
        return int(self.features.shape[1])

    def between(self, start_frame: int, stop_frame: int) -> "Decoding":
        columns = slice(start_frame * COLUMNS_PER_FRAME, stop_frame * COLUMNS_PER_FRAME + 1)
        return Decoding(
            self.features[:, start_frame:stop_frame], self.source[:, columns], self.style
        )

    def tensors(self) -> Tensors:
        arrays = {"features": self.features, "source": self.source, "style": self.style}
        return {name: np.ascontiguousarray(array[None]) for name, array in arrays.items()}


def round_durations(predicted: Floats, speed: float) -> NDArray[np.int64]:
    return np.maximum(np.round(predicted / speed), 1).astype(np.int64)


@dataclass(frozen=True)
class Front:
    text_stage: Session
    prosody_stage: Session
    decoder_stage: Session
    harmonic_mix: Floats

    def encode(self, tokens: Sequence[int], style: Floats, speed: float) -> Encoding:
        out = self.text_stage({"tokens": np.array([[0, *tokens, 0]]), "style": style[None]})
        durations = round_durations(out["durations"][0], speed)
        return Encoding(out["text"], out["context"], durations, style)

    def predict_prosody(self, encoding: Encoding) -> Prosody:
        context = encoding.context.repeat(encoding.durations, axis=2)
        out = self.prosody_stage({"context": context, "style": encoding.style[None]})
        return Prosody(out["pitch"].ravel(), out["energy"].ravel())

    def decode(self, encoding: Encoding, prosody: Prosody) -> Decoding:
        inputs = {
            "text": encoding.text.repeat(encoding.durations, axis=2),
            "pitch": prosody.pitch_hz[None, None],
            "energy": prosody.energy[None, None],
            "style": encoding.style[None],
        }
        source = source_spectrum(prosody.pitch_hz, self.harmonic_mix)
        return Decoding(self.decoder_stage(inputs)["features"][0], source, encoding.style)
