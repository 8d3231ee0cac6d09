"""Kokoro's stages, as one interface that both the CPU and the GPU implement."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from engines.kokoro.front import Encoding, Prosody
from engines.kokoro.layout import Floats
from engines.kokoro.vocoder import Progress
from engines.stepping import Stage

Decoded = Any
"""The decoder's output for an utterance: a `Decoding` on the CPU, or `StreamBuffers` on a GPU."""


class Phrase(NamedTuple):
    tokens: Sequence[int]
    style: Floats
    speed: float = 1.0


class OpenStream(Protocol):
    def __call__(
        self, decoded: Decoded, start: int, stop: int, correction: Floats | None = None, /
    ) -> Progress:
        """Open a vocoder stream over these frames, with predicted and corrected statistics."""


@dataclass(frozen=True)
class Stages:
    opening: Stage[None, None]
    encode: Stage[Phrase, Encoding]
    predict_prosody: Stage[Encoding, Prosody]
    decode: Stage[tuple[Encoding, Prosody], Decoded]

    open: OpenStream
    advance: Stage[Any, Floats]
    """Vocodes the next window of a stream that `open` returned."""

    vocode_exactly: Stage[Decoded, Floats]
    """Vocodes a whole utterance with measured statistics, as a reference. No request uses it."""
    exact_cost_s: Callable[[int], float]
    """Estimates the time that `vocode_exactly` takes for a number of frames."""
