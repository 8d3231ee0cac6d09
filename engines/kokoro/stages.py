"""Kokoro's steps, as the CPU and the GPU both offer them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from engines.kokoro.front import Encoding, Prosody
from engines.kokoro.layout import Floats
from engines.kokoro.vocoder import Progress
from engines.stepping import Stage

Decoded = Any
"""An utterance that is ready for the vocoder, in the form that its device keeps."""


class Phrase(NamedTuple):
    tokens: Sequence[int]
    style: Floats
    speed: float = 1.0


class OpenStream(Protocol):
    def __call__(
        self, decoded: Decoded, start: int, stop: int, correction: Floats | None = None, /
    ) -> Progress:
        """A stream of these frames, with predicted statistics and the voice's correction."""


@dataclass(frozen=True)
class Stages:
    opening: Stage[None, None]
    encode: Stage[Phrase, Encoding]
    predict_prosody: Stage[Encoding, Prosody]
    decode: Stage[tuple[Encoding, Prosody], Decoded]

    open: OpenStream
    advance: Stage[Any, Floats]
    """Takes such a stream on by one window."""

    vocode_exactly: Stage[Decoded, Floats]
    """The whole utterance with measured statistics: a reference, which no request takes."""
    exact_cost_s: Callable[[int], float]
    """An estimate for so many frames."""
