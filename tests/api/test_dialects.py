import base64
import io
import json
import wave

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from tests.support.server import answer, wait_until
from tests.support.sound import RATE, decode, from_pcm, is_speech


@pytest.mark.parametrize("format", ["wav", "ogg", "pcm"])
def test_the_text_form_answers_with_json(server, format):
    body = {"text": "你好。", "language": "Chinese", "format": format, "sample_rate": 16000}
    response = server.http.post("/v1/audio/speech", json=body, headers={"X-Request-ID": "call-7"})
    reply = response.json()
    audio = base64.b64decode(reply.pop("audio_base64"))
    samples, rate = (from_pcm(audio), 16000) if format == "pcm" else decode(audio)
    assert is_speech(samples, rate)
    assert reply == {
        "format": format,
        "sample_rate": 16000,
        "duration_s": pytest.approx(len(samples) / rate, abs=0.03),
        "request_id": "call-7",
    }
    assert response.headers.get_list("x-request-id") == ["call-7"]


def test_long_audio_in_json_is_one_whole_wav(server):
    reply = server.http.post("/v1/audio/speech", json={"text": "huge", "voice": "hum"}).json()
    with wave.open(io.BytesIO(base64.b64decode(reply["audio_base64"], validate=True))) as file:
        assert file.getnframes() == len(file.readframes(10**8)) / 2 == round(100.7 * RATE)


def test_framed_wavs_are_each_complete(server):
    rest = server.http.post("/api/tts/stream", json={"text": "Good day.", "speed": 1.2}).content
    parts = []
    while rest:
        length = int.from_bytes(rest[:4], "little")
        with wave.open(io.BytesIO(rest[4 : 4 + length])) as file:
            assert file.getnframes() * 2 == length - 44 > 0
            parts.append(file.readframes(length))
        rest = rest[4 + length :]
    assert len(parts) > 1 and is_speech(from_pcm(b"".join(parts)))


def test_a_socket_serves_request_after_request_in_whole_samples(server):
    with server.socket() as socket:
        assert socket.response.headers["x-request-id"]
        socket.send(json.dumps({"text": "Hello.", "format": "pcm", "sample_rate": 22050}))
        socket.send("{not json")
        socket.send(json.dumps({"text": "Hi.", "voice": "nobody"}))
        socket.send(json.dumps({"text": "x" * 2_200_000}))
        socket.send(json.dumps({"text": "再见。"}).encode())

        frames, end = answer(socket)
        assert end["type"] == "end" and all(len(frame) % 2 == 0 for frame in frames)
        assert is_speech(from_pcm(b"".join(frames)), 22050)
        for status in (422, 404, 413):
            frames, error = answer(socket)
            assert (frames, error["type"], error["status"]) == ([], "error", status)
        frames, end = answer(socket)
        assert end["type"] == "end" and is_speech(*decode(b"".join(frames)))


def test_a_failure_on_a_socket_is_an_error_and_never_an_end(server):
    with server.socket() as socket:
        socket.send(json.dumps({"text": "Fine. Then crash.", "voice": "hum"}))
        frames, last = answer(socket)
    assert frames and (last["type"], last["status"]) == ("error", 500)


def test_a_socket_needs_a_key(server):
    with pytest.raises(InvalidStatus) as refused:
        server.socket("wrong")
    assert refused.value.response.status_code == 401


def test_too_many_waiting_requests_close_the_socket(server):
    with server.socket() as socket, pytest.raises(ConnectionClosedError, match="1008"):
        for _ in range(40):
            socket.send(json.dumps({"text": "hang in a queue", "voice": "hum"}))
        socket.recv(30)


def test_closing_a_socket_stops_its_work(server):
    with server.socket() as socket:
        socket.send(json.dumps({"text": "hang on a socket", "voice": "hum"}))
        wait_until(lambda: server.steps("on a socket"))
    server.wait_until_idle("on a socket")


def test_listings_health_and_docs_need_no_key(server):
    def get(path):
        return server.http.get(path, headers={"Authorization": ""}).raise_for_status()

    voices = get("/v1/audio/voices").json()["voices"]
    assert voices[0] == {
        **{"id": "af_heart", "name": "Heart", "language": "en-US", "gender": "female"},
        **{"languages": ["en-US"], "engine": "kokoro"},
        "supports": ["blends", "phonemes", "timings"],
    }
    assert {voice["language"] for voice in voices} == {"en-US", "en-GB", "zh-CN", "de"}
    assert get("/v1/audio/models").json()["models"][0]["id"] == "kokoro"
    assert get("/health/live").json()["status"] == "ok"
    health = get("/v1/health").json()
    assert health["status"] == "ok"
    assert {name: shard["state"] for name, shard in health["shards"].items()} == dict.fromkeys(
        ("en", "zh", "hum"), "ready"
    )
    assert "swagger" in get("/docs").text and "://" not in get("/docs").text


def test_the_examples_in_the_api_description_work(server):
    description = server.http.get("/openapi.json")
    assert "#/$defs" not in description.text
    examples = [
        (path, example["value"])
        for path, methods in description.json()["paths"].items()
        if "post" in methods
        for example in methods["post"]["requestBody"]["content"]["application/json"][
            "examples"
        ].values()
    ]
    assert [server.http.post(path, json=body).status_code for path, body in examples] == [200] * 19
