"""Synthesises one segment with a Piper voice, a window at a time."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import soxr

from engines.contract import (
    Audio,
    Done,
    EngineError,
    Event,
    Loudness,
    Samples,
    Segment,
    Started,
    UnspeakableError,
    Word,
    WordPhonemes,
)
from engines.piper.model import Model, Phrase
from engines.subdivision import subdivide

_MAX_PHONEMES = 500
"""Longer input is split, because the encoder's time grows with the square of its length."""


class PiperSynthesis:
    def __init__(
        self,
        model: Model,
        speaker_id: int,
        segment: Segment,
        sample_rate: int,
        loudness: Loudness | None = None,
    ) -> None:
        self._model, self._speaker_id, self._segment = model, speaker_id, segment
        self._rate, self._loudness = sample_rate, loudness
        self._budget_s = 0.0
        self._steps = self._run()

    def step(self, budget_s: float) -> Sequence[Event]:
        self._budget_s = budget_s
        return next(self._steps, [Done()])

    def _run(self) -> Iterator[Sequence[Event]]:
        model, segment = self._model, self._segment
        phonemes = model.phonemizer(segment.spans)
        if segment.preview:
            found = model.phonemizer.words(segment.spans, phonemes)
            words = (WordPhonemes(start, end, phonemes[a:b]) for start, end, a, b in found)
            yield [Started(b"", phonemes=phonemes, word_phonemes=tuple(words))]
            return
        if not any(map(str.isalpha, phonemes)):
            raise UnspeakableError("The text has nothing that this voice can say.")
        pieces = subdivide(phonemes, _MAX_PHONEMES)
        ids = [model.phonemizer.ids(piece)[0] for piece in pieces]
        # The token has the durations, since another CPU could round one the other way.
        fixed = json.loads(segment.resume.token) if segment.resume else None
        if fixed and list(map(len, fixed)) != list(map(len, ids)):
            raise EngineError("Cannot resume a segment that began on another phonemizer.")
        phrases: list[Phrase] = []
        for i, piece_ids in enumerate(ids):
            if phrases:
                yield []
            durations = fixed[i] if fixed else None
            phrases.append(model.plan(piece_ids, self._speaker_id, segment.speed, durations))
        token = json.dumps([phrase.durations for phrase in phrases], separators=(",", ":"))
        timed = self._words(pieces, phrases) if segment.timings else ()
        yield [Started(token.encode(), timed, loudness=self._loudness)]

        skip = segment.resume.sample if segment.resume else 0
        for samples in self._resampled(self._windows(phrases)):
            yield [Audio(samples[skip:])] if skip < len(samples) else []
            skip = max(skip - len(samples), 0)

    def _windows(self, phrases: Sequence[Phrase]) -> Iterator[Samples]:
        for phrase in phrases:
            frame = 0
            while frame < phrase.frames:
                samples = self._model.decode(phrase, frame, self._budget_s)
                frame += len(samples) // self._model.description.hop_length
                yield samples

    def _resampled(self, windows: Iterator[Samples]) -> Iterator[Samples]:
        if (own_rate := self._model.description.sample_rate) == self._rate:
            yield from windows
            return
        stream = soxr.ResampleStream(own_rate, self._rate, 1)
        yield from map(stream.resample_chunk, windows)
        yield stream.resample_chunk(np.zeros(0, np.float32), last=True)

    def _words(self, pieces: Sequence[str], phrases: Sequence[Phrase]) -> tuple[Word, ...]:
        phonemizer, description = self._model.phonemizer, self._model.description
        frame_s, before = description.hop_length / description.sample_rate, 0
        times_s: list[float] = []
        for piece, phrase in zip(pieces, phrases, strict=True):
            edges = before + np.cumsum([0, *phrase.durations])
            times_s += (edges[phonemizer.ids(piece)[1]] * frame_s).tolist()
            before = edges[-1]
        found = phonemizer.words(self._segment.spans, " ".join(pieces))
        return tuple(Word(start, end, times_s[a], times_s[b]) for start, end, a, b in found)
