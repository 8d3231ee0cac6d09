"""Sends an utterance's segments to a shard, and retries on another replica if one dies."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from cachetools import TTLCache
from opentelemetry.trace import Span

from engines.contract import Audio, Done, RejectedError, Resume, Samples, Segment, Started
from serve_app.shards.deadline import Playback
from serve_app.shards.interface import (
    Claim,
    Refused,
    ReplicaLostError,
    Reply,
    Shard,
    ShardDownError,
    ShardUnavailableError,
    TakenOver,
)
from serve_app.shards.plan import ShardPlan
from serve_app.speech.errors import (
    InvalidRequestError,
    OverloadedError,
    SpeechError,
    TimedOutError,
    UnavailableError,
)
from serve_app.speech.events import Degradation
from serve_app.telemetry import metrics
from serve_app.telemetry.request_record import RequestRecord

logger = logging.getLogger(__name__)

LOSSES_IN_A_ROW = 3
"""A segment is given up when this many replicas in a row died with it and gave no more audio."""
LOSSES_IN_ALL = 8
FIRST_QUARANTINE_S, QUARANTINE_S = 5, 300
_RETRY_S = 0.2
_FIRST_WAIT_S = 0.001
_SEAM_S = 0.005
_RESTART_PAUSE_S = 0.3


class Quarantine:
    """Segments that were given up. They are refused, since each retry could kill more replicas.

    The replicas may have died of something else. So a segment is first refused only briefly, and
    is then a suspect: one success clears it, and one more loss has it refused for long.
    """

    def __init__(self) -> None:
        self._until: TTLCache[int, float] = TTLCache(10_000, 2 * QUARANTINE_S, time.monotonic)

    def add(self, segment: Segment) -> None:
        if segment not in self:
            refused_s = QUARANTINE_S if self.suspects(segment) else FIRST_QUARANTINE_S
            self._until[self._key(segment)] = time.monotonic() + refused_s

    def clear(self, segment: Segment) -> None:
        if self._until:
            self._until.pop(self._key(segment), None)

    def suspects(self, segment: Segment) -> bool:
        return self._key(segment) in self._until

    def left_s(self, segment: Segment) -> float:
        until = self._until.get(self._key(segment), 0) if self._until else 0
        return max(until - time.monotonic(), 0)

    def __contains__(self, segment: Segment) -> bool:
        return self.left_s(segment) > 0

    def _key(self, segment: Segment) -> int:
        return hash((segment.voice, segment.speed, segment.delivery, segment.spoken))


@dataclass
class _Progress:
    """How far one segment has come, over all of its attempts."""

    advanced_at: float
    token: bytes | None = None
    samples: int = 0
    last_sample: float = 0
    overlaps: bool = False
    """Whether the next audio repeats the last sample, to show how far apart two replicas are."""
    losses: int = 0
    losses_in_a_row: int = 0

    def add(self, window: Samples, rate: float) -> Samples:
        """Returns the new samples. After a failover, any step in the sound is faded out."""
        samples = window
        if self.overlaps:
            samples, self.overlaps = window[1:].copy(), False
            step = self.last_sample - window[0]
            fade = np.linspace(step, 0, round(_SEAM_S * rate), dtype=np.float32)
            samples[: len(fade)] += fade[: len(samples)]
        self.samples, self.last_sample = self.samples + len(samples), window[-1]
        return samples


class FailoverStream:
    """An utterance is admitted once, and no replica or shard refuses it afterwards."""

    def __init__(
        self,
        shards: Mapping[str, Shard],
        plan: ShardPlan,
        wait_s: float,
        quarantine: Quarantine,
        record: RequestRecord,
    ) -> None:
        self.playback, self.degradation = Playback(), Degradation()
        self._shards, self._plan = shards, plan
        self._wait_s, self._quarantine, self._log = wait_s, quarantine, record.log_fields
        self._claim = Claim(plan.name, admitted=False, trace=record.trace)
        self._has_audio = False
        self._used = {plan.name: None}
        """The shards that may hold the lease."""
        self._queue_span: Span | None = None
        self._asked_at = time.monotonic()
        """When the utterance began to look for a replica with room."""

    def move_to(self, plan: ShardPlan) -> None:
        """Sends the following segments to this shard, as when the voice changes.

        The lease stays, since shards may share a replica, and the voice may soon change back.
        """
        self._plan, self._used[plan.name] = plan, None

    async def speak(
        self,
        segment: Segment,
        *,
        audio_s: float,
        last: bool,
        listener: bool,
        stretch: float = 1,
        waits_for_shard: bool = True,
        segment_s: float = 0,
        is_open_ended: bool = False,
    ) -> AsyncGenerator[Started | Samples]:
        """Yields each sample once, whichever replicas die, if the engine can resume a segment.

        The arguments but for `waits_for_shard` are as in `Claim`.
        """
        self._claim = replace(
            self._claim,
            shard=self._plan.name,
            audio_s=audio_s,
            last=last,
            listener=listener,
            segment_s=segment_s,
            is_open_ended=is_open_ended,
            stretch=stretch,
        )
        if not self._claim.admitted and self._queue_span is None:
            self._queue_span, self._asked_at = self._claim.trace.start("queue")[0], time.monotonic()
        able, progress = self._plan.capabilities, _Progress(time.monotonic())
        rate = able.sample_rate * stretch
        # With no listener, audio that may have to be made again is held until the segment ends.
        holds = not listener and not (able.repeatable and waits_for_shard)
        held: list[Samples] = []
        while segment not in self._quarantine:
            if progress.samples and not able.repeatable:
                progress.samples, held = 0, []
                if listener:
                    self._log.restarts = self.degradation.restarts = self.degradation.restarts + 1
                    with self.playback.sending(_RESTART_PAUSE_S):
                        yield np.zeros(round(_RESTART_PAUSE_S * rate), np.float32)
            before = progress.samples
            try:
                async with aclosing(self._attempt(segment, progress, rate)) as replies:
                    while not isinstance(reply := await self._next(replies), Refused):
                        if isinstance(reply, Done):
                            self._quarantine.clear(segment)
                            for samples in held:
                                yield samples
                            return
                        if isinstance(reply, Started) and progress.token is None:
                            progress.token = reply.resume_token
                            yield reply
                        elif isinstance(reply, Audio) and len(reply.samples):
                            samples = progress.add(reply.samples, rate)
                            with self._sending(len(samples) / rate):
                                if holds:
                                    held.append(samples)
                                else:
                                    yield samples
                        elif isinstance(reply, TakenOver):
                            progress.overlaps = progress.samples > 0
                            self._count_failover("Its replica fell silent.")
                        else:
                            continue
                        progress.advanced_at = time.monotonic()
                self._look_elsewhere(reply)
            except ReplicaLostError as error:
                got_further = able.repeatable and progress.samples > before
                progress.losses_in_a_row = 1 if got_further else progress.losses_in_a_row + 1
                self._count_loss(segment, progress, error, waits_for_shard)
            except ShardUnavailableError as error:
                fails_fast = isinstance(error, ShardDownError) and not self._has_audio
                waits = waits_for_shard and self._claim.admitted and not fails_fast
                if not waits or time.monotonic() > progress.advanced_at + self._wait_s:
                    message = f"The shard {self._plan.name} is not ready. {error}"
                    raise UnavailableError(message) from error
                await asyncio.sleep(_RETRY_S)
            except RejectedError as error:
                message = f"The engine of the shard {self._plan.name} refused the request. {error}"
                raise InvalidRequestError(message) from None
        left_s = math.ceil(self._quarantine.left_s(segment))
        raise SpeechError(
            f"Replicas kept failing on a part of this text. It is refused for {left_s} s."
        )

    def note_fallback(self, voice: str) -> None:
        metrics.FALLBACKS.labels(self._plan.name).inc()
        self._log.fallback = self.degradation.fallback_voice = voice
        if not self._has_audio:
            # The utterance has not begun, so the fallback's shard may still refuse it.
            self._release()
            self._claim = replace(self._claim, admitted=False)

    def close(self) -> None:
        self._release()
        if self._queue_span:
            self._leave_queue()

    def _attempt(self, segment: Segment, progress: _Progress, rate: float) -> AsyncGenerator[Reply]:
        progress.overlaps = progress.samples > 0
        remainder = partial(self._remainder, segment, progress, rate)
        can_move = self._claim.listener and self._plan.capabilities.repeatable
        shard = self._shards[self._plan.name]
        return shard.synthesise(*remainder(), remainder if can_move else None)

    def _remainder(self, whole: Segment, progress: _Progress, rate: float) -> tuple[Segment, Claim]:
        segment, claim, made_s = whole, self._claim, progress.samples / rate
        if progress.token is not None and self._plan.capabilities.repeatable:
            segment = replace(whole, resume=Resume(progress.token, max(progress.samples - 1, 0)))
        audio_s, segment_s = max(claim.audio_s - made_s, 0), max(claim.segment_s - made_s, 0)
        return segment, replace(
            claim,
            slack_s=self.playback.slack_s,
            audio_s=audio_s,
            segment_s=segment_s,
            has_begun=self._has_audio,
        )

    async def _next(self, replies: AsyncGenerator[Reply]) -> Reply:
        name = self._plan.name
        try:
            async with asyncio.timeout(self._wait_s):
                reply = await anext(replies)
        except StopAsyncIteration:
            raise SpeechError(f"The shard {name} stopped in the middle of a segment.") from None
        except TimeoutError:
            raise TimedOutError(f"The shard {name} gave nothing for {self._wait_s:g} s.") from None
        if not isinstance(reply, Refused):
            if self._claim.waited_s or not self._claim.admitted:
                self._claim = replace(self._claim, admitted=True, waited_s=0)
            if self._queue_span:
                metrics.QUEUE_WAIT.labels(name).observe(self._leave_queue())
        return reply

    def _look_elsewhere(self, refusal: Refused) -> None:
        """Prepares to wait at another replica, or raises if the utterance may wait no longer."""
        name, now = self._plan.name, time.monotonic()
        if refusal.final:
            message = f"The shard {name} is full: another stream would make others stall."
            raise OverloadedError(message, refusal.retry_after_s)
        if self._claim.admitted and not self._claim.waited_s:
            self._asked_at = now - _FIRST_WAIT_S
        if self._claim.admitted and now > self._asked_at + self._wait_s:
            raise TimedOutError(f"The shard {name} had no room for {self._wait_s:g} s.")
        self._claim = replace(self._claim, waited_s=now - self._asked_at)

    @contextmanager
    def _sending(self, audio_s: float) -> Iterator[None]:
        name, slack_s, self._has_audio = self._plan.name, self.playback.slack_s, True
        with self.playback.sending(audio_s) as stall_s:
            if self._claim.listener and slack_s is not None:
                metrics.PLAYBACK_SLACK.labels(name).observe(slack_s)
                if stall_s:
                    metrics.STALLS.labels(name).inc()
                    metrics.STALLED.labels(name).inc(stall_s)
                    self._log.stall_s = (self._log.stall_s or 0) + stall_s
            yield

    def _count_failover(self, reason: str) -> None:
        name, request_id = self._plan.name, self._claim.trace.request_id
        logger.warning("Request %s fails over on the shard %s. %s", request_id, name, reason)
        metrics.FAILOVERS.labels(name).inc()
        self._log.failovers = (self._log.failovers or 0) + 1

    def _count_loss(
        self, segment: Segment, progress: _Progress, error: Exception, is_last_resort: bool
    ) -> None:
        self._count_failover(str(error))
        progress.losses += 1
        is_spent = progress.losses_in_a_row >= LOSSES_IN_A_ROW or progress.losses >= LOSSES_IN_ALL
        if is_spent or self._quarantine.suspects(segment):
            if self._plan.options.urls:
                # No quarantine: a later try kills no replica, and may well succeed.
                message = f"The upstreams of the shard {self._plan.name} kept failing."
                raise (SpeechError if is_last_resort else UnavailableError)(message) from None
            self._quarantine.add(segment)

    def _release(self) -> None:
        for name in self._used:
            self._shards[name].release(self._claim.lease)

    def _leave_queue(self) -> float:
        self._log.queue_s = waited_s = time.monotonic() - self._asked_at
        if self._queue_span and self._queue_span.is_recording():
            self._queue_span.end()
        self._queue_span = None
        return waited_s
