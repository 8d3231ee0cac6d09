"""The interface between the server and a speech engine, and the values that they exchange.

The server builds an `Engine`, calls `load` once, and calls `open` for each `Segment`. It then calls
`step` on the resulting `Synthesis`, which gives `Started`, any number of `Audio`, and `Done`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""Mono audio in [-1, 1]."""

Blend = tuple[tuple[str, float], ...]
"""Voice ids with weights that sum to one. A single voice is one id with the weight 1."""

Gender = Literal["female", "male", "unknown"]

QUIET = 0.004
"""A sample whose magnitude is below this counts as silence."""
MAX_CFG = 10
MAX_STEPS = 50
MAX_INSTRUCTIONS_CHARS = 4096


class EngineError(Exception):
    """The engine cannot start or cannot continue. The message is written for an operator."""


class UnspeakableError(Exception):
    """The text holds nothing that the voice can say. Retrying cannot help."""


class RejectedError(Exception):
    """The engine refuses this segment. The message is passed on to the client."""


@dataclass(frozen=True)
class Voice:
    """A voice in one language. A multilingual voice is listed once per language, under one id."""

    id: str
    name: str
    language: str
    """A BCP 47 tag such as `en-US`."""
    gender: Gender


class OwnVoiceId(str):
    """In a `Blend`, the id of a voice that the operator added, with the voice itself attached.

    So a replica needs no copy of the file, and a stream outlives any change to it.
    """

    data: bytes
    digest: str
    """Changes whenever `data` does."""
    language: str

    @classmethod
    def of(cls, voice: Voice, data: bytes, digest: str) -> "OwnVoiceId":
        made = cls(voice.id)
        made.data, made.digest, made.language = data, digest, voice.language
        return made


@dataclass(frozen=True)
class Capabilities:
    """What an engine supports. The server emulates or refuses whatever it does not."""

    voices: tuple[Voice, ...]
    """In order of preference: the first voice of a language is that language's default."""
    sample_rate: int
    blends: bool = False
    version: str = ""
    """Must change whenever a segment would sound different. It is part of every cache key."""
    ipa_letters: str = ""
    """The letters that `Span.phonemes` may hold, besides marks. If empty, none is checked."""
    phonemes: bool = True
    """Whether the engine obeys `Span.phonemes`. If not, a request with phonemes is refused."""
    timings: bool = True
    """Whether the engine can fill `Started.words`. If not, a request for timings is refused."""
    speed: bool = True
    """Whether the engine obeys `Segment.speed`. If not, the server time-stretches its audio."""
    repeatable: bool = True
    """Whether the engine obeys `Segment.resume`. If not, a failover restarts the segment."""
    trims_silence: bool = True
    """Whether segments end without silence. If not, the server shortens the next pause by it."""
    delivery: tuple[str, ...] = ()
    """The names of the `Delivery` fields that the engine uses. It is sent no others."""
    max_instructions_chars: int = MAX_INSTRUCTIONS_CHARS
    """A request with longer `Delivery.instructions` is refused."""
    own_voices: bool = False
    """Whether a blend may hold an `OwnVoiceId`, whose data is a Kokoro voice's `.bin` file."""

    @classmethod
    def bare(
        cls,
        voices: tuple[Voice, ...],
        sample_rate: int,
        version: str,
        delivery: tuple[str, ...] = (),
    ) -> "Capabilities":
        """Describe a model that takes only plain text, and whose audio differs on every run."""
        able = cls(voices, sample_rate, version=version, delivery=delivery, trims_silence=False)
        return replace(able, phonemes=False, timings=False, speed=False, repeatable=False)


@dataclass(frozen=True)
class Delivery:
    """Hints on how to speak. Clients send them to any voice, so unsupported ones are ignored."""

    instructions: str | None = None
    cfg: float | None = None
    """A diffusion model's guidance scale."""
    steps: int | None = None
    """A diffusion model's number of denoising steps."""

    def taken_by(self, capabilities: Capabilities) -> "Delivery":
        """Return a copy that has only the fields that the engine uses."""
        return Delivery(**{name: getattr(self, name) for name in capabilities.delivery})


@dataclass(frozen=True)
class Span:
    """A run of text in one language, ready to be read out."""

    spoken: str
    """The normalised text. A segment's spans concatenate to its spoken text, spaces included."""
    language: str
    start: int
    end: int
    """`start` and `end` are the span's offsets in the text that the client wrote."""
    phonemes: str | None = None
    """IPA to say in place of `spoken`, if the client or a lexicon gave any."""
    pinyin: str | None = None
    """Set if the user gave the phonemes in pinyin, as in `chong2 qing4`. `phonemes` is then an
    approximation with no tones, and a Mandarin voice should say this instead."""
    is_verbatim: bool = False
    """Whether `phonemes` is already in the model's own alphabet, and so must not be converted."""


@dataclass(frozen=True)
class Resume:
    """Continues a segment that another replica began, from its `Started.resume_token`."""

    token: bytes
    sample: int
    """How many samples were already delivered. The engine must leave those out."""


@dataclass(frozen=True)
class Segment:
    """The unit of work: a sentence, or a clause of a long one."""

    spans: tuple[Span, ...]
    voice: Blend
    speed: float = 1.0
    resume: Resume | None = None
    timings: bool = False
    """Whether the engine should fill `Started.words`."""
    preview: bool = False
    """Whether only the phonemes in `Started` are wanted. No later event will be read."""
    delivery: Delivery = Delivery()

    @property
    def spoken(self) -> str:
        """The text of all the spans, with each run of whitespace reduced to one space."""
        return " ".join("".join(span.spoken for span in self.spans).split())

    @property
    def language(self) -> str:
        """The first span's primary language subtag, such as `en`."""
        return self.spans[0].language.partition("-")[0]


@dataclass(frozen=True)
class Word:
    """When a word is heard, in seconds from the segment's start."""

    start: int
    end: int
    """`start` and `end` are offsets into the spans' joined `spoken` text."""
    start_s: float
    end_s: float


@dataclass(frozen=True)
class WordPhonemes:
    """How one word is pronounced, for the preview."""

    start: int
    end: int
    """`start` and `end` are offsets into the spans' joined `spoken` text."""
    phonemes: str
    pinyin: str | None = None
    """For a Chinese word, a numbered syllable for each character, before tone sandhi."""


@dataclass(frozen=True)
class Loudness:
    """How loud a segment is expected to be."""

    lufs: float
    error_lu: float
    """The typical error. The larger it is, the sooner the measured audio outweighs the estimate."""


@dataclass(frozen=True)
class Started:
    """A segment's first event."""

    resume_token: bytes
    """Opaque data with which any replica of the same model reproduces the segment's timing."""
    words: tuple[Word, ...] = ()
    phonemes: str | None = None
    word_phonemes: tuple[WordPhonemes, ...] = ()
    """`phonemes` and `word_phonemes` are needed only if `Segment.preview` is set."""
    loudness: Loudness | None = field(default=None, compare=False)
    """Without it, a request's `loudness` is met by measuring the samples as they come."""


@dataclass(frozen=True)
class Audio:
    samples: Samples


@dataclass(frozen=True)
class Done:
    """A segment's last event."""


Event = Started | Audio | Done


class Synthesis(Protocol):
    """The synthesis of one segment, done in steps. The server cancels it by not calling `step`.

    Keep steps short, since no other stream advances during one. Two attributes are optional.
    `next_step_s` announces a long step, which is then put off until every live stream has enough
    audio buffered. `batcher` is a `Batcher` that can take the next step together with other
    syntheses.
    """

    def step(self, budget_s: float) -> Sequence[Event]:
        """Do the next piece of work, and return its events, of which there may be none.

        `budget_s` is how long the call may take before some client runs out of audio. Use it to
        choose how much audio to make: a little arrives sooner, and a lot is more efficient. A step
        must make progress even if the budget is too small.
        """


class Batcher(Protocol):
    """Runs the next step of several syntheses in one batch, which suits a GPU.

    It may also have a `take_saving_s` method, as `engines.stepping.Stage` does.
    """

    @property
    def limit(self) -> int:
        """The largest batch size."""

    def step(
        self, syntheses: Sequence[Any], budget_s: float
    ) -> Sequence[Sequence[Event] | Exception]:
        """Return each synthesis's events or error, or no events for one that was not advanced.

        `syntheses` has the most urgent first.
        """


@dataclass(frozen=True)
class EngineOptions:
    """The settings that an engine is built from."""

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
    """The fraction of a GPU reserved for the engine. 0 means no reservation and no limit."""
    building: bool = False
    """Whether this is `onset build`. No client is waiting, so `load` may compile for minutes."""
    voices: tuple[str, ...] = ()
    """The voices that the shard's settings name. An engine with a fixed set may ignore them."""
    own: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The shard's engine-specific `options`. Parse them with `engines.options.OwnOptions`."""

    # The rest are for an upstream engine, whose model runs on other servers.
    urls: tuple[str, ...] = ()
    api_key: str | None = field(default=None, repr=False)
    concurrency: int | None = None
    timeout_s: float = 10


class Engine(Protocol):
    """A speech engine that runs in this process. Its constructor takes `EngineOptions`.

    The constructor must be quick, because the HTTP front end calls it just to read `capabilities`.
    """

    @property
    def capabilities(self) -> Capabilities: ...

    def fetch(self) -> None:
        """Download any missing files. This must be safe to repeat, and from several processes."""

    def load(self) -> None:
        """Fetch and load the model. Raise `EngineError` here rather than fail on a request."""

    def open(self, segment: Segment) -> Synthesis:
        """Return at once, leaving the work to `Synthesis.step`, which only one thread calls."""


@runtime_checkable
class VoiceExporter(Protocol):
    """An engine whose voices can be saved, for other programs that run the same model."""

    def export_voice(self, voice: Blend) -> bytes:
        """Return the voice as a file for `torch.load`. This must work without `load`."""


@runtime_checkable
class VoiceCalibrator(Protocol):
    """An engine that adapts to an operator's voice, by default in the background on first use."""

    def calibrate_voice(self, voice: OwnVoiceId) -> None:
        """Return once that is done. It is called after `load`, on any thread."""
