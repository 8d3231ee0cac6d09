"""What the platform asks of a speech engine, and the values that cross that seam."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""Mono audio in [-1, 1]."""

Blend = tuple[tuple[str, float], ...]
"""Voice ids with weights that sum to one. A plain voice is a blend of one."""

Gender = Literal["female", "male", "unknown"]

QUIET = 0.004
"""A sample below this is silence."""
MAX_CFG = 10
MAX_STEPS = 50


class EngineError(Exception):
    """The engine cannot start or cannot go on. The message is written for an operator."""


class UnspeakableError(Exception):
    """The text holds nothing that the voice can say. Retrying cannot help."""


class RejectedError(Exception):
    """The engine will not take this segment as it is. The message is passed to the caller."""


@dataclass(frozen=True)
class Voice:
    """One that speaks several languages is listed once for each, with the same id."""

    id: str
    name: str
    language: str
    """A BCP 47 tag such as `en-US`."""
    gender: Gender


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
    phonemes: bool = True
    """Whether it follows `Span.phonemes`. If not, a request that gives any is refused."""
    timings: bool = True
    """Whether `Started` can list the words. If not, a request for them is refused."""
    speed: bool = True
    """If not, it is asked only for speed 1, and the ingress stretches the sound."""
    repeatable: bool = True
    """Whether it honours `Segment.resume`. If not, a failover begins the segment again."""
    trims_silence: bool = True
    """If not, the silence at a segment's end is taken off the pause that follows it."""
    delivery: tuple[str, ...] = ()
    """The fields of `Delivery` that it follows. It is sent no others."""

    @classmethod
    def bare(
        cls,
        voices: tuple[Voice, ...],
        sample_rate: int,
        version: str,
        delivery: tuple[str, ...] = (),
    ) -> "Capabilities":
        """Of a model that takes plain text, and gives other sound each time."""
        able = cls(voices, sample_rate, version=version, delivery=delivery, trims_silence=False)
        return replace(able, phonemes=False, timings=False, speed=False, repeatable=False)


@dataclass(frozen=True)
class Delivery:
    """How a caller would like it said. Clients send these to any voice, so none is refused."""

    instructions: str | None = None
    cfg: float | None = None
    """A diffusion model's guidance scale."""
    steps: int | None = None

    def taken_by(self, capabilities: Capabilities) -> "Delivery":
        return Delivery(**{name: getattr(self, name) for name in capabilities.delivery})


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
    pinyin: str | None = None
    """Set if the user gave the phonemes in pinyin, as in `chong2 qing4`. `phonemes` is then an
    approximation with no tones, and a Mandarin voice should say this instead."""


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
    delivery: Delivery = Delivery()

    @property
    def spoken(self) -> str:
        """On one line."""
        return " ".join("".join(span.spoken for span in self.spans).split())

    @property
    def language(self) -> str:
        """A primary subtag such as `en`."""
        return self.spans[0].language.partition("-")[0]


@dataclass(frozen=True)
class Word:
    start: int
    end: int
    """Offsets into the segment's spoken text."""
    start_s: float
    end_s: float


@dataclass(frozen=True)
class WordPhonemes:
    """How one word is pronounced, for the preview."""

    start: int
    end: int
    """Offsets into the segment's spoken text."""
    phonemes: str
    pinyin: str | None = None
    """Of a Chinese word: a numbered syllable for each character, before tone sandhi."""


@dataclass(frozen=True)
class Started:
    """A segment's first event."""

    resume_token: bytes
    """Opaque. With it, any replica of the same model gives the segment the same timing."""
    words: tuple[Word, ...] = ()
    phonemes: str | None = None
    word_phonemes: tuple[WordPhonemes, ...] = ()
    """These two are given only for a preview."""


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
    """Takes the next step of several syntheses at once, as a GPU does best.

    It may also have `take_saving_s`, as `engines.stepping.Stage` does.
    """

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
    voices: tuple[str, ...] = ()
    """As the shard's settings name them. An engine with a fixed set may ignore this."""
    own: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The shard's `options`."""

    # These are for an engine whose model is behind other servers.
    urls: tuple[str, ...] = ()
    api_key: str | None = field(default=None, repr=False)
    concurrency: int | None = None
    timeout_s: float = 10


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
