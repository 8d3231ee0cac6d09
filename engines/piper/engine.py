"""Piper's implementation of `Engine`. Importing this module loads no inference runtime."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from pydantic import Field

from engines.contract import (
    Audio,
    Capabilities,
    Done,
    EngineOptions,
    Event,
    Loudness,
    Segment,
    Span,
    Synthesis,
    UnspeakableError,
)
from engines.digest import code_digest, digest_of, phoneme_code
from engines.loudness import LoudnessMeter
from engines.options import OwnOptions
from engines.piper.description import Description
from engines.piper.voices import Name, default_voice, files_of, locate

SAMPLE_RATE = 22_050
"""The rate of nearly every Piper voice. The others are resampled to it."""
_LOUDNESS_TEXT = "Canada, Mexico, Portugal, Brazil, India."
"""A voice of any language can say these."""
_LOUDNESS_ERROR_LU = 2
_MOST_MEASURED = 16
"""Measuring a voice's loudness adds to the start-up time, and a model may have hundreds."""


class _Options(OwnOptions):
    """Each option, if set, overrides the value in the voice's configuration file."""

    noise_scale: Annotated[float, Field(ge=0, le=2)] | None = None
    noise_w: Annotated[float, Field(ge=0, le=2)] | None = None
    length_scale: Annotated[float, Field(ge=0.5, le=2)] | None = None


class Piper:
    def __init__(self, options: EngineOptions) -> None:
        self._options, self._own = options, _Options.of(options)
        names = map(Name.parse, options.voices or map(default_voice, options.languages))
        self._names = {
            name.voice.id: name
            for name in names
            if name.voice.language.partition("-")[0] in options.languages
        }
        self._files = dict.fromkeys(name.model for name in self._names.values())
        self.capabilities = Capabilities(
            tuple(name.voice for name in self._names.values()),
            SAMPLE_RATE,
            version=self._version(),
            trims_silence=False,
        )

    def fetch(self) -> None:
        for model in self._files:
            locate(model, self._options)

    def load(self) -> None:
        from engines.piper.model import Model
        from engines.runtimes.onnxruntime import OnnxRuntime

        runtime = OnnxRuntime(self._options.threads, reuses_memory=True)
        changes = self._own.model_dump(exclude_none=True)
        self._models = {}
        for model in self._files:
            graph, described = locate(model, self._options)
            description = Description.read(described).model_copy(update=changes)
            self._models[model] = Model(graph, description, runtime)
        self._speaker_ids = {
            id: self._models[name.model].description.speaker_id(name.speaker)
            for id, name in self._names.items()
        }
        self._loudness: dict[str, Loudness] = {}
        for id in list(self._names)[:_MOST_MEASURED]:
            self._measure_loudness(id)

    def open(self, segment: Segment) -> Synthesis:
        from engines.piper.synthesis import PiperSynthesis

        model = self._models[self._names[id := segment.voice[0][0]].model]
        loudness = self._loudness.get(id)
        return PiperSynthesis(model, self._speaker_ids[id], segment, SAMPLE_RATE, loudness)

    def _measure_loudness(self, id: str) -> None:
        span = Span(_LOUDNESS_TEXT, self._names[id].voice.language, 0, len(_LOUDNESS_TEXT))
        synthesis, meter = self.open(Segment((span,), ((id, 1.0),))), LoudnessMeter(SAMPLE_RATE)
        events: Sequence[Event] = ()
        with suppress(UnspeakableError):
            while Done() not in events:
                for event in (events := synthesis.step(1)):
                    if isinstance(event, Audio):
                        meter.add(event.samples)
        lufs, sound_s = meter.measure()
        if sound_s:
            self._loudness[id] = Loudness(lufs, _LOUDNESS_ERROR_LU)

    def _version(self) -> str:
        """Digest the package, which pins the published voices, and any voices in `model_dir`."""
        folder = self._options.model_dir
        own = [file for model in self._files if folder for file in files_of(model, folder)]
        code = code_digest(Path(__file__).parent, *phoneme_code())
        return f"{code} {digest_of(*own)} {version('espeakng-loader')} {self._own}"
