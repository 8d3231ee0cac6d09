"""Programs as they were written against release 0.1.0. Imports are inside, since they warn."""

import asyncio
import base64
import json
from contextlib import nullcontext
from unittest.mock import AsyncMock, patch

import pytest
from fastapi import FastAPI, WebSocket
from fastapi.testclient import TestClient

from engines.contract import Audio, Done, Started
from serve_app.settings import Settings
from tests.support import synthetic
from tests.support.asgi import socket_to

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SETTINGS = Settings(shards={"hum": {"engine": synthetic.ENGINE, "languages": ["de"]}})


class OldShard:
    async def ready(self):
        return True

    async def speak(self, segment, slack_s):
        for event in (Started(b""), Audio(synthetic.HUM), Done()):
            yield event


class OldStore(dict):
    async def get(self, key):
        return super().get(key)

    async def put(self, key, entry):
        self[key] = entry

    def turn(self, name, wait_s):
        return nullcontext()


def pipeline(cache=None):
    from serve_app.speech.catalogue import Catalogue
    from serve_app.speech.pipeline import Pipeline

    return Pipeline(Catalogue.of(SETTINGS), {"hum": OldShard()}, SETTINGS.limits, cache)


def test_a_callers_own_shard_and_store_still_serve():
    from serve_app.telemetry.call import Call

    from serve_app.speech.cache.prompt_cache import PromptCache
    from serve_app.speech.request import SpeechRequest

    async def say():
        call = Call()
        events = [e async for e in made.speak(SpeechRequest("Ja.", cache=True), call=call)]
        await asyncio.sleep(0.01)
        return call.facts.cache, events[-1].duration_s

    made = pipeline(PromptCache(SETTINGS.cache, OldStore()))
    assert [asyncio.run(say()) for _ in range(2)] == [("miss", 0.3), ("hit", 0.3)]


def test_a_director_a_line_and_a_narration_still_speak():
    from serve_app.speech.line import Line, Quarantine
    from serve_app.speech.narration import Narration
    from serve_app.telemetry.call import Call

    from serve_app.speech.request import SpeechRequest

    async def narrate():
        director = pipeline().director_for(SpeechRequest("Eins. Zwei."))
        direction = director.direct(await director.script.peek())
        assert (direction.segment.spoken, direction.stretch) == ("Eins.", 1)
        line = Line({"hum": OldShard()}, direction.speaker.shard, 5, Quarantine(), call=Call())
        return [item async for item in Narration(director, line).run()]

    assert [item.at_s for item in asyncio.run(narrate()) if hasattr(item, "at_s")] == [0, 0.5]


def test_a_replica_still_speaks_a_lone_segment_and_under_a_lease():
    from serve_app.shards.replica import Replica
    from serve_app.shards.worker import Worker

    from serve_app.shards.interface import Admitted, Claim, lease_on
    from serve_app.shards.probe import probe_for

    async def run():
        replica = Replica(engine := synthetic.Synthetic(), worker=Worker())
        await replica.start()
        segment = probe_for(engine.capabilities.voices[0])
        alone = [event async for event in replica.speak(segment, None)]
        leased = [r async for r in lease_on(replica).speak(segment, Claim(admitted=False))]
        assert len(alone) == synthetic.WINDOWS + 2
        assert list(map(type, leased)) == [Admitted, *map(type, alone)]

    asyncio.run(run())


def test_a_dialect_built_on_conversation_still_answers():
    from serve_app.api.conversation import Conversation, Turn

    from serve_app.api.app import create_app
    from serve_app.api.context import NEEDS_KEY, desk_for
    from serve_app.api.streaming import audio_of
    from serve_app.speech.request import SpeechRequest

    app: FastAPI = create_app(SETTINGS, pipeline())

    @app.websocket("/old", dependencies=[NEEDS_KEY])
    async def old(socket: WebSocket):
        talk = Conversation(socket)

        async def handle(fields):
            async def answer():
                with talk.account() as (call, ending):
                    events = desk_for(socket, call).speak(SpeechRequest(fields["say"]))
                    pcm = b"".join([chunk async for chunk in audio_of(events)])
                    await talk.send({"audio": base64.b64encode(pcm).decode()})
                    ending.complete = True

            talk.start(Turn(answer, lambda: None))

        await talk.hold(handle, lambda failure: talk.post({"error": failure.status}))

    with socket_to(TestClient(app), "/old") as socket:
        socket.send_text("not JSON")
        assert socket.receive_json() == {"error": 422}
        socket.send_text(json.dumps({"say": "Ja."}))
        assert len(base64.b64decode(socket.receive_json()["audio"])) == 0.3 * 24_000 * 2


def test_the_rules_for_parts_of_speech_still_work():
    from engines.kokoro.phonemes.grammar import Context, verb_evidence

    from engines.kokoro.phonemes.word_classes import IRREGULAR_PAST, Kind, kind_of

    assert kind_of("the") is Kind.DETERMINER and "went" in IRREGULAR_PAST
    assert verb_evidence(Context(["we", "record", "it"], 1)) > 0
    assert verb_evidence(Context(["the", "record", "is"], 1)) < 0


def test_old_names_can_be_patched_and_imported_with_a_star():
    from serve_app.telemetry.call import Call

    from serve_app.shards.scheduler import Scheduler

    call, scheduler, made = Call(), Scheduler(float), pipeline()
    before = call.facts
    with patch.object(call, "facts", "fake"), patch.object(scheduler, "add", "fake"):
        assert call.log_fields == scheduler.add == "fake"
    assert call.facts is before and callable(scheduler.add)
    with patch.object(made, "preview") as preview:
        assert isinstance(preview, AsyncMock)
    exec("from serve_app.speech.script import *", names := {})
    assert {"Script", "PAUSE_S"} <= names.keys()
