"""Several engines behind one real server, embedded and under Ray."""

import json

import httpx
import pytest

from tests.support.duplex import duplex
from tests.support.server import HUM, running, wait_until
from tests.support.upstreams import FakeVibeVoice, FakeVllmOmni

TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


@pytest.fixture(scope="module", params=["--no-ray", pytest.param("--ray", marks=pytest.mark.slow)])
def mixed(request, tmp_path_factory):
    qwen, vibe = FakeVllmOmni().start(), FakeVibeVoice().start()
    shards = HUM["shards"] | {
        "qwen": {"engine": "vllm-omni", "languages": "de,ko", "url": qwen.url, "fallback": "hum"},
        "vibe": {"engine": "vibevoice", "languages": "fr", "url": vibe.url},
    }
    folder, key = tmp_path_factory.mktemp("mixed"), {"ONSET_SHARDS__QWEN__API_KEY": "far-key"}
    with running(folder, {"shards": shards}, request.param, **key) as server:
        server.wait_for("/health/ready")
        wait_until(lambda: server.metric("replicas") == 3)
        yield server, qwen, vibe
    qwen.stop()
    vibe.stop()


def test_a_voice_is_listed_once_with_what_it_can_do(mixed):
    voices = mixed[0].http.get("/v1/audio/voices").json()["voices"]
    (ryan,) = (voice for voice in voices if voice["id"] == "ryan")
    wanted = {"languages": ["de", "ko"], "engine": "vllm-omni", "supports": ["instructions"]}
    assert ryan.items() >= wanted.items()


def test_the_id_the_trace_the_key_and_each_dialects_delivery_reach_the_upstream(mixed):
    server, qwen, vibe = mixed
    headers = {"x-request-id": "call-7", "traceparent": TRACE}
    assert server.speak("Guten Tag.", headers, voice="ryan", instructions="Leise.").is_success
    assert qwen.headers[-1].items() >= (headers | {"authorization": "Bearer far-key"}).items()
    assert qwen.asked[-1]["instructions"] == "Leise."

    with server.socket(path="/v1/realtime") as socket:
        response = {
            "instructions": "Read it aloud.\n\nDelivery instructions: Laut.",
            "audio": {"output": {"voice": "ryan"}},
            "input": [{"content": [{"type": "input_text", "text": "Hallo."}]}],
        }
        socket.send(json.dumps({"type": "response.create", "response": response}))
        while json.loads(socket.recv(30))["type"] != "response.done":
            pass
    assert qwen.asked[-1]["instructions"] == "Laut."

    with server.socket(path="/stream?text=Bonjour.&voice=fr-Spk0_man&cfg=2&steps=999") as socket:
        assert any(isinstance(message, bytes) for message in list(socket))
    assert (vibe.asked[-1]["cfg"], vibe.asked[-1]["steps"]) == ("2.0", "50")


def test_failures_are_clear_or_drop_the_connection(mixed):
    server, qwen, _ = mixed
    qwen.faults = ["refuse"]
    refused = server.speak("Hallo.", voice="ryan")
    assert refused.status_code == 422 and "Traceback" not in refused.text
    qwen.faults = ["cut"] * 3
    with pytest.raises(httpx.RemoteProtocolError):
        server.speak("이 문장은 언제나 중간에 끊어집니다.", voice="ryan")


def test_with_its_upstream_down_a_shard_falls_back_and_the_server_stays_ready(mixed):
    server, qwen, _ = mixed
    qwen.stop()
    answer = server.speak("Guten Tag.", {"x-request-id": "fell"}, voice="ryan")
    assert answer.headers["x-fallback-voice"] == "hum" and answer.content
    assert server.lines_for("fell")[0]["fallback"] == "hum"
    with duplex(server, voice="ryan") as wire:
        assert wire.say("Guten Tag.")[-1]["fallback_voice"] == "hum"
    assert server.metric("fallbacks_total", shard="qwen") == 2
    assert server.metric("upstreams_down", shard="qwen") == 1

    korean = server.speak("안녕하세요.", voice="ryan")
    message = "The shard qwen is not ready. None of its upstreams answers."
    assert (korean.status_code, korean.json()["detail"]) == (503, message)
    health = server.http.get("/v1/health")
    assert health.is_success and health.json()["shards"]["qwen"]["state"] == "unavailable"
