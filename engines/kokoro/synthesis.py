"""One segment's way through Kokoro, in steps short enough to interleave with other streams."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engines.contract import Audio, Done, Event, Segment, Started, UnspeakableError
from engines.kokoro.front import Decoding, Encoding, Prosody
from engines.kokoro.layout import MAX_PHONEMES, SAMPLE_RATE, SAMPLES_PER_FRAME, Floats
from engines.kokoro.model import Model
from engines.kokoro.phonemes.limit import subdivide
from engines.kokoro.phonemes.symbols import SOUNDS
from engines.kokoro.signals import to_audio
from engines.kokoro.step_graph import MASK_HISTORY_FRAMES
from engines.kokoro.timing import Timing, from_token, to_token
from engines.kokoro.voices import style_vector
from engines.kokoro.words import timed_words

_FADE_SAMPLES = SAMPLE_RATE // 200

Events = Sequence[Event]


@dataclass(frozen=True)
class _Part:
    phonemes: str
    encoding: Encoding
    prosody: Prosody
    timing: Timing


class KokoroSynthesis:
    """Each `yield` below ends a step."""

    def __init__(self, model: Model, segment: Segment) -> None:
        self._model = model
        self._segment = segment
        self._budget_s = 0.0
        self.next_step_s = 0.0
        self._steps = self._run()

    def step(self, budget_s: float) -> Events:
        self._budget_s = budget_s
        self.next_step_s = 0.0
        return next(self._steps)

    def _run(self) -> Iterator[Events]:
        if self._segment.preview:
            yield [Started(b"", phonemes=self._model.phonemizer(self._segment.spans)), Done()]
            return
        parts = yield from self._plan()
        yield [self._started(parts)]

        skip = self._segment.resume.sample if self._segment.resume else 0
        for part in parts:
            if skip < part.timing.samples:
                decoding = self._model.front.decode(part.encoding, part.prosody)
                if not self._model.can_stream(self._segment):
                    self.next_step_s = self._model.whole_vocoder_cost_s(decoding.frames)
                yield []
                position = skip
                for samples in self._vocode(decoding, part.timing, skip):
                    faded = _fade_edges(samples, position, part.timing.samples)
                    position += len(samples)
                    yield [Audio(faded)] if len(samples) else []
            skip = max(skip - part.timing.samples, 0)
        yield [Done()]

    def _started(self, parts: Sequence[_Part]) -> Started:
        model, segment, timings = self._model, self._segment, [part.timing for part in parts]
        written = list(model.phonemizer.words(segment.spans)) if segment.timings else []
        words = timed_words(written, [part.phonemes for part in parts], timings) if written else ()
        return Started(to_token(model.files.fingerprint, timings), tuple(words))

    def _plan(self) -> Generator[Events, None, list[_Part]]:
        model, segment = self._model, self._segment
        pieces = subdivide(model.phonemizer(segment.spans), MAX_PHONEMES)
        pieces = [piece for piece in pieces if not SOUNDS.isdisjoint(piece)]
        tokens = list(map(model.tokenizer, pieces))
        if not tokens:
            raise UnspeakableError("The text has nothing that this voice can say.")
        fixed = segment.resume and from_token(
            segment.resume.token, model.files.fingerprint, [len(ids) for ids in tokens]
        )

        parts = []
        for i, ids in enumerate(tokens):
            style = style_vector(model.files.voices, segment.voice, len(ids))
            encoding = model.front.encode(ids, style, segment.speed)
            if fixed:
                encoding = replace(encoding, durations=np.array(fixed[i].durations))
            yield []
            prosody = model.front.predict_prosody(encoding)
            measured = Timing(encoding.durations.tolist(), *prosody.audible_frames())
            parts.append(_Part(pieces[i], encoding, prosody, fixed[i] if fixed else measured))
        return parts

    def _vocode(self, decoding: Decoding, timing: Timing, skip: int) -> Iterator[Floats]:
        """The audible frames, less their first `skip` samples."""
        if not self._model.can_stream(self._segment):
            whole = to_audio(self._model.whole_vocoder(decoding.tensors())["spectrum"][0])
            yield whole[timing.start_frame * SAMPLES_PER_FRAME :][skip : timing.samples]
            return

        # The vocoder remembers only a few frames, so a resumed stream need go back no further.
        unheard_frames = max(skip // SAMPLES_PER_FRAME - MASK_HISTORY_FRAMES, 0)
        skip -= unheard_frames * SAMPLES_PER_FRAME
        audible = decoding.between(timing.start_frame + unheard_frames, timing.stop_frame)
        stream = self._model.vocoder.open(audible, self._model.predictor(decoding))
        while stream.frames_left:
            samples = stream.advance(self._budget_s)
            yield samples[skip:]
            skip = max(skip - len(samples), 0)


def _fade_edges(samples: Floats, position: int, length: int) -> Floats:
    """Pauses are digital silence, and a step down to it would click."""
    index = np.arange(position, position + len(samples), dtype=np.int32)
    gain = np.minimum(np.minimum(index, length - 1 - index) / _FADE_SAMPLES, 1)
    return samples * gain.astype(np.float32)
