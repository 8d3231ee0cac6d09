"""One utterance's line to its shards. It gets admitted once, and outlives any replica."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace

import numpy as np
from cachetools import TTLCache

from engines.contract import Audio, Done, RejectedError, Resume, Samples, Segment, Started
from serve_app.shards.interface import (
    Claim,
    Refused,
    ReplicaLostError,
    Shard,
    ShardDownError,
    ShardUnavailableError,
    lease_on,
)
from serve_app.shards.plan import ShardPlan
from serve_app.speech.errors import (
    InvalidRequestError,
    OverloadedError,
    SpeechError,
    TimedOutError,
    UnavailableError,
)
from serve_app.speech.playback import Playback
from serve_app.telemetry import metrics
from serve_app.telemetry.request_record import RequestRecord

logger = logging.getLogger(__name__)

LOSSES_IN_A_ROW = 3
"""A segment is given up when this many replicas in a row died with it and gave no more audio."""
LOSSES_IN_ALL = 8
QUARANTINE_S = 300
_RETRY_S = 0.2
_SEAM_S = 0.005
_RESTART_PAUSE_S = 0.3


class Quarantine:
    """Segments that were given up. Clients retry, and each retry would cost more replicas."""

    def __init__(self) -> None:
        self._held: TTLCache[int, None] = TTLCache(10_000, QUARANTINE_S)

    def add(self, segment: Segment) -> None:
        self._held[self._key(segment)] = None

    def __contains__(self, segment: Segment) -> bool:
        return self._key(segment) in self._held

    def _key(self, segment: Segment) -> int:
        return hash((segment.voice, segment.speed, segment.delivery, segment.spoken))


@dataclass
class _Progress:
    """How much of a segment the listener has."""

    token: bytes | None = None
    samples: int = 0
    last_sample: float = 0


class FailoverStream:
    def __init__(
        self,
        shards: Mapping[str, Shard],
        plan: ShardPlan,
        wait_s: float,
        quarantine: Quarantine,
        record: RequestRecord,
    ) -> None:
        self.playback = Playback()
        self._shards = shards
        self._lease = lease_on(shards[plan.name])
        self._plan, self._name = plan, plan.name
        self._wait_s = wait_s
        self._quarantine = quarantine
        self._log_fields = record.log_fields
        self._claim = Claim(plan.name, admitted=False, trace=record.trace)
        self._finished = self._is_heard = False
        self._began = time.monotonic()
        self._queue_span, _ = record.trace.start("queue")

    def move_to(self, plan: ShardPlan) -> None:
        """Once admitted, an utterance is not refused by the shard of its next voice either."""
        if plan.name != self._name:
            if admitted := self._claim.admitted:
                self._lease.release(self._claim)
            self._lease = lease_on(self._shards[plan.name])
            self._plan, self._name = plan, plan.name
            self._claim = Claim(plan.name, admitted=admitted, trace=self._claim.trace)

    async def say(
        self,
        segment: Segment,
        *,
        audio_s: float,
        last: bool,
        listener: bool,
        stretch: float = 1,
        patient: bool = True,
    ) -> AsyncGenerator[Started | Samples]:
        """Each sample once, whatever happens to the replicas, if the engine can repeat itself.

        `audio_s` is as in `Claim`. The sound will be played `stretch` times as fast. Unless
        `patient`, it does not wait for a shard that is down.
        """
        self._claim = replace(self._claim, audio_s=audio_s, last=last, listener=listener)
        self._rate = self._plan.capabilities.sample_rate * stretch
        resumes = self._plan.capabilities.repeatable
        progress, losses, losses_in_a_row = _Progress(), 0, 0
        give_up_at = time.monotonic() + self._wait_s
        # With nobody listening, a false start can be kept out of the recording.
        holds = not listener and not (resumes and patient)
        held: list[Samples] = []
        while segment not in self._quarantine:
            if progress.samples and not resumes:
                progress, held = _Progress(progress.token), []
                if listener:
                    self._log_fields.restarts = (self._log_fields.restarts or 0) + 1
                    with self.playback.sending(_RESTART_PAUSE_S):
                        yield np.zeros(round(_RESTART_PAUSE_S * self._rate), np.float32)
            before = progress.samples
            try:
                async with aclosing(self._attempt(segment, progress)) as events:
                    async for event in events:
                        if isinstance(event, Done):
                            self._finished = last
                            for samples in held:
                                yield samples
                            return
                        if not holds or isinstance(event, Started):
                            yield event
                        else:
                            held.append(event)
                        give_up_at = time.monotonic() + self._wait_s
            except ReplicaLostError as error:
                self._note_failover(error)
                losses += 1
                got_further = resumes and progress.samples > before
                losses_in_a_row = 1 if got_further else losses_in_a_row + 1
                if losses_in_a_row >= LOSSES_IN_A_ROW or losses >= LOSSES_IN_ALL:
                    if self._plan.options.urls:
                        # Trying it again later costs no replica, and may well succeed.
                        message = f"The upstreams of the shard {self._name} kept failing."
                        raise (SpeechError if patient else UnavailableError)(message) from None
                    self._quarantine.add(segment)
            except ShardUnavailableError as error:
                is_unheard = isinstance(error, ShardDownError) and not self._is_heard
                waits = patient and self._claim.admitted and not is_unheard
                if not waits or time.monotonic() > give_up_at:
                    message = f"The shard {self._name} is not ready. {error}"
                    raise UnavailableError(message) from error
                await asyncio.sleep(_RETRY_S)
            except RejectedError as error:
                message = f"The engine of the shard {self._name} refused the request. {error}"
                raise InvalidRequestError(message) from None
        raise SpeechError(
            f"Replicas kept failing on a part of this text. It is refused for {QUARANTINE_S} s."
        )

    def note_fallback(self, voice: str) -> None:
        metrics.FALLBACKS.labels(self._name).inc()
        self._log_fields.fallback = voice
        if not self._is_heard:
            # It has yet to begin, so the fallback's shard may still refuse it.
            self._lease.release(self._claim)
            self._claim = replace(self._claim, admitted=False)

    def close(self) -> None:
        if not self._claim.admitted:
            self._leave_queue()
        elif not self._finished:
            self._lease.release(self._claim)

    async def _attempt(
        self, segment: Segment, progress: _Progress
    ) -> AsyncGenerator[Started | Samples | Done]:
        """Ends without `Done` if the utterance is to wait at another replica."""
        # One sample is asked for again, to see how far apart the two replicas are.
        overlap = min(progress.samples, 1)
        if progress.token is not None and self._plan.capabilities.repeatable:
            segment = replace(segment, resume=Resume(progress.token, progress.samples - overlap))
        claim = replace(
            self._claim,
            slack_s=self.playback.slack_s,
            audio_s=max(self._claim.audio_s - progress.samples / self._rate, 0),
        )
        async with aclosing(self._lease.speak(segment, claim)) as replies:
            while True:
                try:
                    async with asyncio.timeout(self._wait_s):
                        reply = await anext(replies)
                except StopAsyncIteration:
                    message = f"The shard {self._name} stopped in the middle of a segment."
                    raise SpeechError(message) from None
                except TimeoutError:
                    message = f"The shard {self._name} gave nothing for {self._wait_s:g} s."
                    raise TimedOutError(message) from None

                if isinstance(reply, Refused):
                    self._refused(reply)
                    return
                if not self._claim.admitted:
                    self._claim = replace(self._claim, admitted=True)
                    metrics.QUEUE_WAIT.labels(self._name).observe(self._leave_queue())
                if isinstance(reply, Started) and progress.token is None:
                    progress.token = reply.resume_token
                    yield reply
                elif isinstance(reply, Audio) and len(samples := reply.samples):
                    if overlap:
                        samples, overlap = _joined(progress.last_sample, samples, self._rate), 0
                    progress.samples += len(samples)
                    progress.last_sample, self._is_heard = reply.samples[-1], True
                    slack_s = self.playback.slack_s
                    with self.playback.sending(len(samples) / self._rate) as stall_s:
                        self._note_playback(slack_s, stall_s)
                        yield samples
                elif isinstance(reply, Done):
                    yield reply

    def _refused(self, refusal: Refused) -> None:
        if refusal.final:
            message = f"The shard {self._name} is full: another stream would make others stall."
            raise OverloadedError(message, refusal.retry_after_s)
        self._claim = replace(self._claim, waited_s=time.monotonic() - self._began)

    def _leave_queue(self) -> float:
        if self._queue_span.is_recording():
            self._queue_span.end()
        self._log_fields.queue_s = time.monotonic() - self._began
        return self._log_fields.queue_s

    def _note_playback(self, slack_s: float | None, stall_s: float) -> None:
        if self._claim.listener and slack_s is not None:
            metrics.PLAYBACK_SLACK.labels(self._name).observe(slack_s)
            if stall_s:
                metrics.STALLS.labels(self._name).inc()
                metrics.STALLED.labels(self._name).inc(stall_s)
                self._log_fields.stall_s = (self._log_fields.stall_s or 0) + stall_s

    def _note_failover(self, error: ReplicaLostError) -> None:
        request_id = self._claim.trace.request_id
        logger.warning("Request %s fails over on the shard %s. %s", request_id, self._name, error)
        metrics.FAILOVERS.labels(self._name).inc()
        self._log_fields.failovers = (self._log_fields.failovers or 0) + 1


def _joined(last_sample: float, samples: Samples, rate: float) -> Samples:
    """Drop the repeated first sample, and fade out any step between the two replicas' sound."""
    rest = samples[1:].copy()
    fade = np.linspace(last_sample - samples[0], 0, round(_SEAM_S * rate), dtype=np.float32)
    rest[: len(fade)] += fade[: len(rest)]
    return rest
