import base64
import json

from tests.support.makers import vllm_omni
from tests.support.server import HUM, running
from tests.support.sound import decode, is_speech

PATH = "/v1/audio/speech/batch"


def test_each_item_gets_its_own_result_or_error(server):
    items = [
        {"input": "Hello there.", "speaker": "af_heart", "response_format": "mp3", "speed": None},
        {"input": "Guten Tag."},
        {"input": "Hi.", "voice": "nobody"},
        {"input": "A crash."},
        {"input": "Hi.", "speed": 9},
        "Hi.",
        {"input": "Noch da.", "sample_rate": 8000},
    ]
    answer = server.http.post(PATH, json={"items": items, "voice": "hum", "model": "any"}).json()
    vllm_omni("BatchSpeechResponse").model_validate(answer)
    assert (answer["total"], answer["succeeded"], answer["failed"]) == (7, 3, 4)
    results = answer["results"]
    assert [result["index"] for result in results] == list(range(7))
    codes = ["voice_not_found", "synthesis_failed", "invalid_request", "invalid_request"]
    assert [result["code"] for result in results[2:6]] == codes
    assert "secret" not in results[3]["error"]
    sounds = [decode(base64.b64decode(results[i]["audio_data"])) for i in (0, 1, 6)]
    assert is_speech(*sounds[0]) and results[0]["media_type"] == "audio/mpeg"
    assert [len(samples) / rate for samples, rate in sounds[1:]] == [0.7, 0.7]
    assert [rate for _, rate in sounds] == [24_000, 24_000, 8_000]


def test_a_batch_that_is_wrong_as_a_whole_is_refused(embedded_server):
    def status(body, **options):
        return embedded_server.http.post(PATH, json=body, **options).status_code

    one = [{"input": "Hi."}]
    assert status({"items": []}) == status({"items": one, "speed": 9}) == 422
    assert status({"items": one * 1001}) == 413
    assert status({"items": one}, headers={"Authorization": "Bearer wrong"}) == 401


def test_a_drain_ends_the_answer_whole_and_says_what_is_left(tmp_path):
    with running(tmp_path, HUM) as server:
        server.wait_for("/health/ready")
        with server.http.stream("POST", PATH, json={"items": [{"input": "Tag."}] * 200}) as answer:
            chunks = answer.iter_bytes()
            first = next(chunks) + next(chunks)
            server.process.terminate()
            document = json.loads(first + b"".join(chunks))
    assert document["succeeded"] and document["results"][-1]["code"] == "unavailable"
