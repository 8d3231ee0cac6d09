import asyncio
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engines.contract import Audio, Done, EngineError, Started
from serve_app.settings import Limits, Settings
from serve_app.shards.embedded import EmbeddedShards
from serve_app.shards.interface import ReplicaLostError, ShardUnavailableError
from serve_app.shards.plan import plan_shards
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import SpeechError
from serve_app.speech.events import AudioChunk, SegmentStarted
from serve_app.speech.failover import FIRST_QUARANTINE_S, LOSSES_IN_A_ROW, LOSSES_IN_ALL
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest
from tests.support.server import HUM, running, wait_until
from tests.support.sound import decode, from_pcm
from tests.support.synthetic import RATE, counting


@pytest.mark.parametrize(("fault", "format"), [("falter", "flac"), ("freeze", "pcm")])
def test_a_response_goes_on_from_another_replica_with_no_sample_lost_or_repeated(
    fleet, fault, format
):
    whole = fleet.speak("Count. Count on. Count.", response_format=format).content
    text, failovers = f"Count. Count {fault}. Count.", fleet.metric("failovers_total")
    response = fleet.speak(text, {"X-Request-ID": fault}, response_format=format)
    heard = (lambda data: decode(data)[0]) if format == "flac" else from_pcm
    assert np.array_equal(heard(response.content), heard(whole))
    assert len(set(fleet.steps(fault))) == 2
    assert fleet.lines_for(fault)[0]["failovers"] == 1
    assert fleet.metric("failovers_total") == failovers + 1

    gone = fleet.steps(fault)[0]
    wait_until(lambda: not Path(f"/proc/{gone}").exists(), 60)
    wait_until(lambda: fleet.metric("replicas", shard="hum") == 2, 60)


def test_text_that_kills_replicas_is_given_up_and_the_shard_recovers(fleet):
    def replicas():
        return fleet.metric("replicas", shard="hum")

    response = fleet.speak("die")
    assert response.status_code == 500 and "kept failing" in response.json()["detail"]
    assert len(fleet.steps("die")) == LOSSES_IN_A_ROW
    wait_until(lambda: replicas() == 2, 60)
    assert fleet.speak("Still here.").status_code == 200


def test_a_hung_engine_is_replaced_and_its_stream_goes_on(tmp_path):
    with running(tmp_path, {**HUM, "liveness": {"hang_s": 1}}) as server:
        server.wait_for("/health/ready")
        assert server.speak("Count stick.").content == server.speak("Count.").content
        assert server.metric("engine_replacements_total") == 1
        server.process.terminate()
        assert server.process.wait(20) == 0


def test_a_mute_engine_is_found_by_the_probe_and_a_busy_one_is_left_alone(tmp_path):
    with running(tmp_path, {**HUM, "liveness": {"probe_s": 0.5, "hang_s": 1}}) as server:
        server.wait_for("/health/ready")
        assert server.speak("Busy. " * 40).status_code == 200
        assert server.metric("engine_replacements_total") == 0
        server.speak("hush")
        wait_until(lambda: server.metric("engine_replacements_total") == 1)
        server.wait_for("/health/ready")
        assert from_pcm(server.speak("Hallo.").content).any()


class Flaky:
    """A shard of the simplest kind, whose every attempt gives so many samples and then fails."""

    def __init__(self, samples, errors, offset=0.0):
        self._samples, self._errors, self._offset = samples, iter(errors), offset
        self.attempts = 0

    async def speak(self, segment, slack_s):
        self.attempts += 1
        start = segment.resume.sample if segment.resume else 0
        error = next(self._errors, None)
        yield Started(b"token")
        stop = start + self._samples if error else 1000
        yield Audio(counting(start, stop) + np.float32(self._offset * (self.attempts - 1)))
        if error:
            raise error
        yield Done()


def pipeline_over(shard):
    catalogue = Catalogue(plan_shards(Settings.model_validate(HUM)), {})
    return Pipeline(catalogue, {"hum": shard}, Limits())


def events_of(pipeline, text="Count."):
    async def collect():
        request = replace(SpeechRequest(text), sample_rate=RATE)
        return [event async for event in pipeline.speak(request)]

    return asyncio.run(collect())


def samples_of(events):
    return from_pcm(b"".join(e.data for e in events if isinstance(e, AudioChunk)))[:1000]


def test_a_stream_outlasts_a_spell_with_no_replica_and_starts_its_segment_once():
    errors = [ReplicaLostError(), ShardUnavailableError(), ShardUnavailableError()]
    events = events_of(pipeline_over(Flaky(100, errors)))
    assert samples_of(events) == pytest.approx(counting(0, 1000), abs=2e-5)
    assert sum(isinstance(event, SegmentStarted) for event in events) == 1


def test_replicas_that_differ_join_without_a_click():
    samples = samples_of(events_of(pipeline_over(Flaky(100, [ReplicaLostError()], offset=0.5))))
    assert abs(np.diff(samples)).max() < 0.01


@pytest.mark.parametrize(("samples", "attempts"), [(0, LOSSES_IN_A_ROW), (10, LOSSES_IN_ALL)])
def test_a_deadly_segment_has_few_attempts_and_a_retry_has_none(samples, attempts):
    pipeline = pipeline_over(shard := Flaky(samples, [ReplicaLostError()] * attempts))
    for _ in range(2):
        with pytest.raises(SpeechError, match="kept failing"):
            events_of(pipeline)
    assert shard.attempts == attempts
    assert events_of(pipeline, "Another.")


@pytest.mark.parametrize(("losses", "is_innocent"), [(LOSSES_IN_A_ROW, True), (99, False)])
def test_a_segment_whose_replicas_died_of_something_else_is_soon_spoken_again(
    monkeypatch, losses, is_innocent
):
    clock, ahead = time.monotonic, [0]
    monkeypatch.setattr(time, "monotonic", lambda: clock() + ahead[0])
    pipeline = pipeline_over(shard := Flaky(0, [ReplicaLostError()] * losses))
    with pytest.raises(SpeechError, match=f"refused for {FIRST_QUARANTINE_S} s"):
        events_of(pipeline)
    for _ in range(3):
        ahead[0] += FIRST_QUARANTINE_S
        if is_innocent:
            assert events_of(pipeline)
        else:
            with pytest.raises(SpeechError, match=r"refused for (300|29\d) s"):
                events_of(pipeline)
            assert shard.attempts == LOSSES_IN_A_ROW + 1


def test_an_engine_that_never_loads_again_stops_the_server(monkeypatch, tmp_path):
    settings = Settings(**HUM, limits={"wait_s": 0.2}, liveness={"probe_s": 0.1})
    shards = EmbeddedShards(plan_shards(settings), settings)

    async def break_it():
        await shards.start()
        monkeypatch.setenv("SYNTHETIC_GATE", str(gate))
        shards.runner.on_hang[0]()
        await shards.keep_alive()

    gate = tmp_path / "gate"
    with pytest.raises(EngineError, match="did not load again"):
        asyncio.run(break_it())
    gate.touch()
