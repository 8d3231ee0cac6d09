"""What the platform asks of a speech engine, and the values that cross that seam."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""Mono audio in [-1, 1]."""

Blend = tuple[tuple[str, float], ...]
"""Voice ids with weights that sum to one. A plain voice is a blend of one."""


class EngineError(Exception):
    """The engine cannot start or cannot go on. The message is written for an operator."""


class UnspeakableError(Exception):
    """The text holds nothing that the voice can say. Retrying cannot help."""


@dataclass(frozen=True)
class Voice:
    id: str
    name: str
    language: str
    """A BCP 47 tag such as `en-US`."""
    gender: Literal["female", "male"]


@dataclass(frozen=True)
class Capabilities:
    voices: tuple[Voice, ...]
    """Best first: the first voice of a language is that language's default."""
    sample_rate: int
    blends: bool = False
    version: str = ""
    """Changes whenever the same segment would sound different. It is part of every cache key."""
    ipa_letters: str = ""
    """Those that `Span.phonemes` may hold, besides marks. If empty, the ingress checks none."""


@dataclass(frozen=True)
class Span:
    """A run of text in one language, ready to be read out."""

    spoken: str
    """After normalisation. A segment's spans concatenate to its spoken text, spaces included."""
    language: str
    start: int
    end: int
    """`text[start:end]` is what the caller wrote."""
    phonemes: str | None = None
    """If set, these are said instead of `spoken`."""


@dataclass(frozen=True)
class Resume:
    """Where to take up a segment that another replica began. Audio starts at that sample."""

    token: bytes
    sample: int


@dataclass(frozen=True)
class Segment:
    """The unit of work: a sentence, or a clause of a long one."""

    spans: tuple[Span, ...]
    voice: Blend
    speed: float = 1.0
    resume: Resume | None = None
    timings: bool = False
    """Whether `Started` should list the words."""
    preview: bool = False
    """Nothing after `Started` will be read, and that should have the phonemes."""


@dataclass(frozen=True)
class Word:
    start: int
    end: int
    """Offsets into the segment's spoken text."""
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Started:
    """A segment's first event."""

    resume_token: bytes
    """Opaque. With it, any replica of the same model gives the segment the same timing."""
    words: tuple[Word, ...] = ()
    phonemes: str | None = None


@dataclass(frozen=True)
class Audio:
    samples: Samples


@dataclass(frozen=True)
class Done:
    """A segment's last event."""


Event = Started | Audio | Done


class Synthesis(Protocol):
    """One segment on its way to audio. To cancel it, stop calling `step`.

    Steps should be short, since nothing else runs meanwhile. A synthesis whose next step is long
    says so in an attribute, `next_step_s`, and that step waits until the listeners can bear it.
    One whose next step can be shared with others has a `Batcher` in the attribute `batcher`.
    """

    def step(self, budget_s: float) -> Sequence[Event]:
        """Do the next piece of work, and return what it produced, which may be nothing.

        `budget_s` is how long the call may take before some listener runs dry. An engine uses it
        to choose a window: small ones arrive sooner, large ones cost less. It always advances.
        """


class Batcher(Protocol):
    """Takes the next step of several syntheses at once, as a GPU does best."""

    @property
    def limit(self) -> int: ...

    def step(
        self, syntheses: Sequence[Any], budget_s: float
    ) -> Sequence[Sequence[Event] | Exception]:
        """An outcome for each. The most urgent is first, and any may be left where it was."""


@dataclass(frozen=True)
class EngineOptions:
    languages: tuple[str, ...]
    """Primary language subtags such as `en`. An engine loads only what these need."""
    cache_dir: Path
    model_dir: Path | None = None
    """A folder that already holds the model. If set, nothing is downloaded."""
    runtime: str = "auto"
    precision: str = "auto"
    threads: int | None = None
    device: str = "auto"
    gpu_share: float = 0
    """How much of a card is reserved for it. With 0, nothing is and it may take what it needs."""
    building: bool = False
    """Nobody is waiting to be served, so `load` may compile for minutes."""


class Engine(Protocol):
    """Built from `EngineOptions`, cheaply: an ingress builds one just to read `capabilities`."""

    @property
    def capabilities(self) -> Capabilities: ...

    def fetch(self) -> None:
        """Download whatever is missing. Safe to repeat, and from several processes at once."""

    def load(self) -> None:
        """Fetch, and get ready for `open`. Raises `EngineError` rather than fail on a request."""

    def open(self, segment: Segment) -> Synthesis:
        """Return at once: the work happens in `Synthesis.step`, which only one thread calls."""
