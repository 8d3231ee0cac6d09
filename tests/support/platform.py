"""The whole pipeline with its shards, in this process and with no HTTP in front."""

import asyncio
import threading
from contextlib import contextmanager
from dataclasses import dataclass

from serve_app.settings import Settings
from serve_app.shards.embedded import EmbeddedShards
from serve_app.speech.cache.prompt_cache import PromptCache
from serve_app.speech.cache.stores import MemoryStore
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.events import AudioChunk, SegmentStarted
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest
from serve_app.telemetry.request_record import LogFields, RequestRecord
from serve_app.telemetry.traces import Trace
from tests.support.sound import RATE, from_pcm


@dataclass
class Heard:
    events: list
    log_fields: LogFields

    @property
    def samples(self):
        return from_pcm(b"".join(e.data for e in self.events if isinstance(e, AudioChunk)))

    @property
    def duration_s(self):
        return len(self.samples) / RATE

    @property
    def starts(self):
        return [event for event in self.events if isinstance(event, SegmentStarted)]


class Platform:
    def __init__(self, pipeline, loop):
        self.pipeline, self._loop = pipeline, loop

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(200)

    async def hear(self, text, **fields):
        record = RequestRecord(Trace("test"))
        events = self.pipeline.speak(SpeechRequest(text, **fields), record)
        return Heard([event async for event in events], record.log_fields)

    def say(self, text, **fields):
        return self.run(self.hear(text, **fields))

    def is_ready(self, shard):
        return self.run(self.pipeline.shards[shard].ready())


@contextmanager
def platform(shards, **others):
    settings = Settings(shards=shards, limits={"wait_s": 30}, **others)
    catalogue = Catalogue.of(settings)
    embedded = EmbeddedShards(catalogue.plans, settings)
    cache = PromptCache(settings.cache, MemoryStore(settings.cache))
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        (thread := threading.Thread(target=loop.run_forever)).start()
        try:
            running = Platform(Pipeline(catalogue, embedded.shards, settings.limits, cache), loop)
            running.run(embedded.start())
            yield running
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
