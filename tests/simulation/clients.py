"""Simulated callers, each of which plays what it is sent and notes every gap."""

import asyncio
import math
import time
from contextlib import aclosing
from dataclasses import dataclass, field, replace

import numpy as np

from serve_app.settings import Limits
from serve_app.speech.errors import SpeechError
from serve_app.speech.events import AudioChunk, SegmentStarted
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.telemetry.request_record import RequestRecord
from serve_app.telemetry.traces import Trace
from serve_app.text.options import TextOptions
from tests.simulation.model import RATE

_JITTER_BUFFER_S = 0.1
_PLAIN = TextOptions(normalize=False, foreign_words=False)


@dataclass(frozen=True)
class Gap:
    at: float
    """When the player ran dry."""
    length_s: float
    position: int | None
    """Where the text of the late audio starts, if that audio begins a segment."""


@dataclass(frozen=True)
class Incident:
    kind: str
    at: float
    slack_s: float


@dataclass
class Client:
    name: str
    arrives_s: float
    sentences: list[str]
    key: object = None
    speed: float = 1
    kind: str = "listener"
    """Or "batch" or "preview"."""
    waits_s: list[float] | None = None
    """If given, an LLM writes the text, and takes this long over each sentence."""
    buffer_s: float = math.inf
    """The unplayed audio that the connection holds. With more, a send blocks."""
    stops_reading: tuple[float, float] = (math.inf, 0)
    """After how much audio the client pauses its player, and for how long."""
    cancels_after_s: float | None = None

    outcome: str = "waiting"
    pcm: list = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    written_at: dict[int, float] = field(default_factory=dict)
    """When the text up to each position had been sent."""
    incidents: list[Incident] = field(default_factory=list)
    began_at: float = 0
    first_sound_s: float | None = None
    ended_at: float = 0
    dry_at: float | None = None

    @property
    def text(self):
        return " ".join(self.sentences)

    @property
    def speech(self):
        """The samples that were received, without the pauses."""
        samples = np.frombuffer(b"".join(self.pcm), "<i2")
        return samples[samples != 0]

    def note(self, kind):
        now = time.monotonic()
        self.incidents.append(Incident(kind, now, (self.dry_at or now) - now))

    async def run(self, guard):
        await asyncio.sleep(self.arrives_s)
        self.began_at = time.monotonic()
        self.record = RequestRecord(Trace(self.name))
        try:
            async with asyncio.timeout(self.cancels_after_s):
                await self._ask(guard)
            self.outcome = "complete"
        except TimeoutError:
            self.outcome = "cancelled"
        except SpeechError as error:
            self.outcome = error.code
        self.ended_at = time.monotonic()

    async def _ask(self, guard):
        sound = {"speed": self.speed, "sample_rate": RATE, "text_options": _PLAIN}
        request = SpeechRequest(self.text, "sim", listener=self.kind == "listener", **sound)
        if self.kind == "preview":
            segments = await guard.preview(request, self.key, self.record)
            assert " ".join(segment.spoken for segment in segments) == self.text
        elif self.waits_s is None:
            await self._play(guard.speak(request, self.key, self.record))
        else:
            stream = TextStream(Limits(), _PLAIN, by_clause=False)
            writing = asyncio.create_task(self._write(stream))
            try:
                request = await guard.pipeline.request_for(stream, replace(request, text=""))
                self.began_at = time.monotonic()
                await self._play(guard.speak(request, self.key, self.record))
            finally:
                writing.cancel()

    async def _write(self, stream):
        for sentence, wait_s in zip(self.sentences, self.waits_s, strict=True):
            await asyncio.sleep(wait_s)
            stream.add(sentence + " ")
            self.written_at[len(stream.text)] = time.monotonic()
        stream.finish()

    async def _play(self, events):
        position, heard_s, (stop_s, stopped_s) = None, 0, self.stops_reading
        async with aclosing(events):
            async for event in events:
                if isinstance(event, SegmentStarted):
                    position = event.start
                if not isinstance(event, AudioChunk):
                    continue
                now, audio_s = time.monotonic(), len(event.data) / 2 / RATE
                if self.dry_at is None:
                    self.first_sound_s, self.dry_at = now - self.began_at, now + _JITTER_BUFFER_S
                elif now > self.dry_at and self.kind == "listener":
                    self.gaps.append(Gap(self.dry_at, now - self.dry_at, position))
                    self.dry_at = now + _JITTER_BUFFER_S
                self.pcm.append(event.data)
                position, heard_s, self.dry_at = None, heard_s + audio_s, self.dry_at + audio_s
                if heard_s > stop_s:
                    stop_s, self.dry_at = math.inf, self.dry_at + stopped_s
                    await asyncio.sleep(stopped_s)
                if (excess_s := self.dry_at - time.monotonic() - self.buffer_s) > 0:
                    await asyncio.sleep(excess_s)
