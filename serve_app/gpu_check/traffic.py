"""Simulates listeners on the engine alone, from phonemes to samples, in a replica's order."""

import heapq
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engines.contract import Audio, Done, EngineError, Event
from engines.kokoro.architecture.front import VOCABULARY
from engines.kokoro.layout import SAMPLE_RATE, Floats
from engines.kokoro.stages import Phrase, Stages
from engines.stepping import SteppedSynthesis, Steps
from serve_app.shards.deadline import Deadline
from serve_app.shards.scheduler import Scheduler

USUAL_PHONEMES = 85
_PHONEMES = (20, 150)
_DURATIONS = (2, 3, 3, 2, 3)
"""These average 65 ms a phoneme, as in real speech. Random weights could give any length."""
_SENTENCE_S = USUAL_PHONEMES * 0.065
_PLAYER_BUFFER_S = 0.1


@dataclass
class Measurements:
    first_audio_s: list[float] = field(default_factory=list)
    stalls: int = 0
    audio_s: float = 0
    wall_s: float = 0


class Sentence(SteppedSynthesis):
    def __init__(self, stages: Stages, phrase: Phrase, *, whole: bool = False) -> None:
        self._stages, self._phrase, self._whole = stages, phrase, whole
        self.asked_at = 0.0
        self.dry_at: float | None = None
        self.deadline = Deadline(clock=time.perf_counter)
        super().__init__(self._run(), stages.opening)

    def _run(self) -> Steps[None]:
        stages = self._stages
        encoding = yield from stages.encode(self._phrase)
        encoding = replace(encoding, durations=np.resize(_DURATIONS, len(encoding.durations)))
        prosody = yield from stages.predict_prosody(encoding)
        decoded = yield from stages.decode((encoding, prosody))
        if self._whole:
            yield Audio((yield from stages.vocode_exactly(decoded)))
            return
        stream = stages.open(decoded, 0, len(prosody.energy))
        while stream.frames_left:
            yield Audio((yield from stages.advance(stream)))


def phrases(styles: Floats, phonemes: int | None = None) -> Iterator[Phrase]:
    rng = np.random.default_rng(0)
    while True:
        tokens = rng.integers(1, VOCABULARY, phonemes or rng.integers(*_PHONEMES))
        yield Phrase(tokens.tolist(), rng.choice(styles))


def one_by_one(sentences: list[Sentence]) -> Measurements:
    measured = Measurements()
    for sentence in sentences:
        began, times = time.perf_counter(), []
        events: Sequence[Event] = []
        while Done() not in events[-1:]:
            (events,) = _step([sentence])
            for event in events:
                if isinstance(event, Audio):
                    times.append(time.perf_counter() - began)
                    measured.audio_s += len(event.samples) / SAMPLE_RATE
        measured.first_audio_s.append(times[0])
        measured.wall_s += times[-1]
    return measured


def run_concurrently(
    stages: Stages, script: Iterator[Phrase], listeners: int, seconds: float
) -> Measurements:
    """Simulate listeners who each ask for a sentence as their last one ends, with no buffer."""
    clock, measured = time.perf_counter, Measurements()
    scheduler, began = Scheduler[Sentence](clock), clock()
    due = [began + min(_SENTENCE_S, seconds) * i / listeners for i in range(listeners)]
    while True:
        while due and due[0] <= clock():
            sentence = Sentence(stages, next(script))
            sentence.asked_at = heapq.heappop(due)
            scheduler.enqueue(sentence, sentence.deadline)
        if step := scheduler.next_step():
            batch = scheduler.batch(step.job, step.job.batcher.limit, lambda each: each.batcher)
            for sentence, events in zip(batch, _step(batch), strict=True):
                for event in events:
                    if isinstance(event, Audio):
                        sentence.deadline.extend(_play(sentence, event, clock(), measured))
                    elif isinstance(event, Done):
                        scheduler.remove(sentence)
                        if (ends_at := (sentence.dry_at or 0) - _PLAYER_BUFFER_S) < began + seconds:
                            heapq.heappush(due, ends_at)
        elif due:
            time.sleep(max(due[0] - clock(), 0))
        else:
            return replace(measured, wall_s=clock() - began)


def _step(batch: list[Sentence]) -> Iterator[Sequence[Event]]:
    call = batch[0].call
    outcomes = call.stage.step(batch, math.inf)
    if batch[0].call is call and not outcomes[0]:
        raise EngineError("There is too little memory for so many streams.")
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
        yield outcome


def _play(sentence: Sentence, audio: Audio, now: float, measured: Measurements) -> float:
    if sentence.dry_at is None:
        measured.first_audio_s.append(now - sentence.asked_at)
        sentence.dry_at = now + _PLAYER_BUFFER_S
    measured.stalls += now > sentence.dry_at
    audio_s = len(audio.samples) / SAMPLE_RATE
    sentence.dry_at = max(sentence.dry_at, now) + audio_s
    measured.audio_s += audio_s
    return audio_s
