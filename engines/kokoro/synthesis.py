"""Synthesises one segment with Kokoro, in steps short enough to interleave with other streams."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engines.contract import Audio, Event, Segment, Started, UnspeakableError
from engines.kokoro.architecture.vocoder import MASK_HISTORY_FRAMES
from engines.kokoro.front import Encoding, Prosody
from engines.kokoro.layout import MAX_PHONEMES, SAMPLE_RATE, SAMPLES_PER_FRAME, Floats
from engines.kokoro.loudness import estimate_loudness
from engines.kokoro.model import BaseModel
from engines.kokoro.phonemes.symbols import SOUNDS
from engines.kokoro.stages import Phrase
from engines.kokoro.timing import Timing, from_token, timed_words, to_token
from engines.kokoro.vocoder import Progress
from engines.kokoro.voices import style_vector
from engines.stepping import SteppedSynthesis, Steps
from engines.subdivision import subdivide

_FADE_SAMPLES = SAMPLE_RATE // 200
# Predicted energy finds the start of speech only to within a margin, which is mostly the model's
# background noise. The samples themselves decide how much of the margin is sent. Noise that peaks
# at -50 dBFS has a level of about -60 dBFS, at which a frame counts as silent too.
_AUDIBLE_PEAK = 10 ** (-50 / 20)
_MOST_QUIET_SAMPLES = SAMPLE_RATE // 4
_LEAST_OPENING_SAMPLES = SAMPLE_RATE // 20
"""The audio left after trimming must play at least until the next window is ready."""
# The model runs straight on after an ellipsis, and drawls if that is given a longer duration. So
# the phrases on either side go through it separately, with silence between them.
_AFTER_ELLIPSIS = re.compile("(?<=…)(?![….,;:!?—”)])")
_ELLIPSIS_S = 0.3

Events = Sequence[Event]


@dataclass(frozen=True)
class _Part:
    phonemes: str
    encoding: Encoding
    prosody: Prosody
    timing: Timing
    pause_samples: int = 0
    """The silence between this part and the next."""


@dataclass(frozen=True)
class _Vocoding:
    stream: Progress
    skipped_frames: int
    windows: list[Floats] = field(default_factory=list)
    """The windows that are vocoded but not yet sent."""


class KokoroSynthesis(SteppedSynthesis):
    def __init__(self, model: BaseModel, segment: Segment) -> None:
        self._model = model
        self._stages = model.stages
        self._segment = segment
        super().__init__(self._run(), model.stages.opening)

    def _run(self) -> Steps[None]:
        if self._segment.preview:
            phonemizer, spans = self._model.phonemizer, self._segment.spans
            words = phonemizer.word_phonemes(spans, phonemes := phonemizer(spans))
            yield Started(b"", phonemes=phonemes, word_phonemes=tuple(words))
            return
        parts = yield from self._plan()
        resume, vocoding = self._segment.resume, None
        if not resume:
            vocoding = yield from self._open(parts[0], 0)
            quiet = yield from self._count_quiet_samples(vocoding)
            parts[0] = replace(parts[0], timing=replace(parts[0].timing, quiet_samples=quiet))
        yield self._started(parts)

        skip = resume.sample if resume else 0
        for part in parts:
            if skip < part.timing.samples:
                vocoding = vocoding or (yield from self._open(part, skip))
                yield from self._stream(vocoding, part.timing, skip)
                vocoding = None
            skip = max(skip - part.timing.samples, 0)
            if skip < part.pause_samples:
                yield Audio(np.zeros(part.pause_samples - skip, np.float32))
            skip = max(skip - part.pause_samples, 0)

    def _started(self, parts: Sequence[_Part]) -> Started:
        model, segment, timings = self._model, self._segment, [part.timing for part in parts]
        written = list(model.phonemizer.words(segment.spans)) if segment.timings else []
        pieces, pauses = [part.phonemes for part in parts], [part.pause_samples for part in parts]
        words = timed_words(written, pieces, timings, pauses) if written else ()
        token = to_token(model.files.fingerprint, timings)
        loudness = estimate_loudness(parts[0].encoding.style, parts[0].prosody)
        return Started(token, tuple(words), loudness=loudness)

    def _plan(self) -> Steps[list[_Part]]:
        model, segment = self._model, self._segment
        phrases = _AFTER_ELLIPSIS.split(model.phonemizer(segment.spans))
        pieces = [piece for phrase in phrases for piece in subdivide(phrase, MAX_PHONEMES)]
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
            phrase = Phrase(ids, style, segment.speed)
            encoding = yield from self._stages.encode(phrase, size=len(ids))
            if fixed:
                encoding = replace(encoding, durations=np.array(fixed[i].durations))
            frames = int(encoding.durations.sum())
            prosody = yield from self._stages.predict_prosody(encoding, size=frames)
            hesitates = pieces[i].endswith("…") and i + 1 < len(pieces)
            pause = round(_ELLIPSIS_S / segment.speed * SAMPLE_RATE) if hesitates else 0
            measured = Timing(encoding.durations.tolist(), *prosody.audible_frames())
            timing = fixed[i] if fixed else measured
            parts.append(_Part(pieces[i], encoding, prosody, timing, pause))
        return parts

    def _open(self, part: _Part, skip: int) -> Steps[_Vocoding]:
        timing, pair = part.timing, (part.encoding, part.prosody)
        decoded = yield from self._stages.decode(pair, size=sum(timing.durations))
        # The vocoder remembers only a few frames, so a resumed stream need go back no further.
        skipped = max(skip // SAMPLES_PER_FRAME - MASK_HISTORY_FRAMES, 0)
        frames = timing.start_frame + skipped, timing.stop_frame
        correction = self._model.corrections(self._segment.voice)
        return _Vocoding(self._stages.open(decoded, *frames, correction), skipped)

    def _count_quiet_samples(self, vocoding: _Vocoding) -> Steps[int]:
        """Vocode the first windows, and count the samples that come before the sound's fade-in."""
        stream, windows = vocoding.stream, vocoding.windows
        while True:
            windows.append((yield from self._stages.advance(stream)))
            opening = _fade_edges(np.concatenate(windows), 0, stream.frames * SAMPLES_PER_FRAME)
            audible = np.flatnonzero(abs(opening) >= _AUDIBLE_PEAK)
            first = int(audible.min(initial=len(opening)))
            quiet = min(max(first - _FADE_SAMPLES, 0), _MOST_QUIET_SAMPLES)
            if len(opening) - quiet >= _LEAST_OPENING_SAMPLES or not stream.frames_left:
                return quiet

    def _stream(self, vocoding: _Vocoding, timing: Timing, skip: int) -> Steps[None]:
        """Yield the audible samples, except for the first `skip` of them."""
        stream, windows = vocoding.stream, vocoding.windows
        position = vocoding.skipped_frames * SAMPLES_PER_FRAME - timing.quiet_samples
        while windows or stream.frames_left:
            samples = windows.pop(0) if windows else (yield from self._stages.advance(stream))
            wanted = _fade_edges(samples, position, timing.samples)[max(skip - position, 0) :]
            position += len(samples)
            if len(wanted):
                yield Audio(wanted)


def _fade_edges(samples: Floats, position: int, length: int) -> Floats:
    """Fade both ends, because pauses are digital silence and an abrupt step to it would click."""
    index = np.arange(position, position + len(samples), dtype=np.int32)
    gain = np.minimum(np.minimum(index, length - 1 - index) / _FADE_SAMPLES, 1)
    return samples * gain.astype(np.float32)
