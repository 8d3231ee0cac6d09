import json
import time

import pytest

SPEECH = "/v1/audio/speech"


def assert_error(response, status, *words):
    body = response.json()
    assert response.status_code == status, body
    assert set(body["error"]) == {"message", "type", "param", "code"}
    assert body["detail"] == body["error"]["message"]
    assert all(word in body["detail"] for word in words), body
    assert len(body["detail"]) < 300 and len(response.headers.get_list("x-request-id")) == 1


@pytest.mark.parametrize(
    ("fields", "status", "param", "word"),
    [
        ({"input": ""}, 422, "input", "nothing to say"),
        ({"input": " \n"}, 422, "input", "nothing to say"),
        ({"input": "mute", "voice": "hum"}, 422, "input", "nothing to say"),
        ({"input": None}, 422, "input", "required"),
        ({"input": 5}, 422, "input", "string"),
        ({"input": "a" * 100_001}, 413, "input", "100,000"),
        ({"input": "你好", "voice": "af_heart"}, 422, "input", "cannot read"),
        ({"input": "Привет"}, 422, "input", "cannot read"),
        ({"input": "ありがとう"}, 422, "input", "ja"),
        ({"voice": "bella"}, 404, "voice", "af_bella"),
        ({"voice": "../../etc/passwd"}, 404, "voice", "no voice"),
        ({"voice": "x\r\n" * 100}, 404, "voice", "no voice"),
        ({"voice": "af_bella(0)+af_sky"}, 422, "voice", "above zero"),
        ({"voice": "af_bella+hum"}, 422, "voice", "blended"),
        ({"voice": "af_heart", "language": "zh"}, 422, "voice", "en-US"),
        ({"language": "Klingon"}, 422, "language", "en, zh"),
        ({"language": "fr"}, 422, "language", "en, zh"),
        ({"speed": 0.24}, 422, "speed", "0.25"),
        ({"speed": 4.1}, 422, "speed", "4"),
        ({"speed": "nan"}, 422, "speed", "finite"),
        ({"sample_rate": 11025}, 422, "sample_rate", "22050"),
        ({"response_format": "midi"}, 422, "response_format", "flac"),
        ({"stream_format": "smoke"}, 422, "stream_format", "sse"),
        ({"voice": "nobody", "stream_format": "sse"}, 404, "voice", "nobody"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_field_is_named_before_any_audio(server, fields, status, param, word):
    response = server.http.post(SPEECH, json={"input": "Hello.", **fields})
    assert_error(response, status, word)
    assert response.json()["error"]["param"] == param


@pytest.mark.parametrize("path", [SPEECH, "/api/tts/stream"])
@pytest.mark.parametrize(
    ("content", "status", "word"),
    [
        (b"", 422, "JSON"),
        (b'{"text": "Hi', 422, "JSON"),
        (b'["Hi"]', 422, "object"),
        (b'{"text": "\\ud800"}', 422, "JSON"),
        (b'{"text": "caf\xe9"}', 422, "UTF-8"),
        (b'{"text": "Hi", "speed": NaN}', 422, "JSON"),
        (b"[" * 100_000, 422, "JSON"),
        (b'{"text": ""}', 422, "nothing to say"),
        (b" " * 2_200_000, 413, "2,097,152"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_refused(server, path, content, status, word):
    assert_error(server.http.post(path, content=content), status, word)


def test_a_body_of_unstated_length_has_the_same_limit(server):
    assert_error(server.http.post(SPEECH, content=iter([b" " * 100_000] * 22)), 413)


@pytest.mark.parametrize("prompt_bytes", [0, 10])
def test_a_body_that_comes_late_is_read_whole(server, prompt_bytes):
    body = json.dumps({"input": "a", "voice": "hum"}).encode()

    def parts():
        yield body[:prompt_bytes]
        time.sleep(0.1)
        yield body[prompt_bytes:]

    response = server.http.post(SPEECH, content=parts())
    assert response.content == server.speak("a", voice="hum", response_format="mp3").content


def test_json_as_windows_saves_it_is_read_whatever_the_content_type(server):
    body = json.dumps({"input": "a", "voice": "hum", "speed": None}, indent=1).replace("\n", "\r\n")
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = server.http.post(SPEECH, content=body.encode("utf-8-sig"), headers=form)
    assert response.content == server.speak("a", voice="hum", response_format="mp3").content


@pytest.mark.parametrize("authorization", [b"", b"Bearer wrong", b"Basic test-key", b"Bearer \xe9"])
@pytest.mark.parametrize("path", [SPEECH, "/api/tts/stream"])
def test_speech_needs_the_key(server, path, authorization):
    headers = {b"Authorization": authorization}
    assert_error(server.http.post(path, json={"text": "Hi."}, headers=headers), 401, "Bearer")


def test_unknown_routes_get_the_same_kind_of_error(server):
    assert_error(server.http.get("/v1/nothing"), 404)
    assert_error(server.http.get(SPEECH), 405)


def test_an_engine_fault_is_a_500_that_keeps_its_cause_in_the_log(server):
    response = server.speak("crash", voice="hum")
    assert_error(response, 500, response.headers["x-request-id"])
    assert "secret" not in response.text
    assert server.speak("Fine.", voice="hum").status_code == 200
