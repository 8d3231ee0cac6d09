import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import HUM, answer, running, wait_until
from tests.support.synthetic import WINDOWS


def outcomes(server, text, times=2, **fields):
    responses = [server.speak(text, **fields) for _ in range(times)]
    assert len({response.raise_for_status().content for response in responses}) == 1
    return [response.headers["x-cache"] for response in responses]


def test_only_fixed_prompts_are_stored(service):
    assert outcomes(service, "Said once.") == ["miss", "miss"]
    assert outcomes(service, "Said often.", 3, cache=True) == ["miss", "hit", "hit"]
    assert len(service.steps("Said often")) == WINDOWS
    assert outcomes(service, "Said often.", cache=False) == ["miss", "miss"]


def test_listed_prompts_are_rendered_at_start_and_cached_in_any_other_form(service):
    wait_until(lambda: "Rendered 3 of 3" in service.output)
    for format in ("mp3", "wav", "pcm"):
        assert outcomes(service, "Please hold.", response_format=format) == ["hit", "hit"]
    assert outcomes(service, "Please hold.", response_format="mulaw") == ["miss", "hit"]
    assert outcomes(service, "Please hold.", cache=False) == ["miss", "miss"]


def test_every_dialect_shares_the_entry(service):
    body = {"text": "One for all.", "cache": True}
    audio = service.speak(body["text"], cache=True).content

    whole = service.http.post("/v1/audio/speech", json={**body, "format": "pcm"})
    assert base64.b64decode(whole.json()["audio_base64"]) == audio
    assert whole.json()["duration_s"] == len(audio) / 48_000
    framed = service.http.post("/api/tts/stream", json=body)
    sent = service.speak(body["text"], cache=True, stream_format="sse")
    assert {response.headers["x-cache"] for response in (whole, framed, sent)} == {"hit"}
    with service.socket() as socket:
        socket.send(json.dumps({**body, "format": "pcm"}))
        frames, end = answer(socket)
    assert (b"".join(frames), end["cache"]) == (audio, "hit")
    assert len(service.steps("One for all")) == WINDOWS


def test_concurrent_misses_synthesise_once(service):
    with ThreadPoolExecutor(12) as pool:
        responses = list(pool.map(lambda _: service.speak("Herd. " * 4, cache=True), range(12)))
    assert sorted(response.headers["x-cache"] for response in responses) == ["hit"] * 11 + ["miss"]
    assert len({response.content for response in responses}) == 1
    assert len(service.steps("Herd")) == 4 * WINDOWS


def test_the_first_callers_hang_up_costs_the_others_nothing(single):
    text, fields = "Shared. " * 20, {"cache": True, "sample_rate": 8000}
    with single.stream(text, **fields) as first, single.stream(text, **fields) as second:
        first.close()
        assert second.read() == single.speak(text, sample_rate=8000).content


def test_only_complete_audio_of_a_bounded_size_is_stored(service):
    with service.stream("Cut off. " * 9, cache=True, sample_rate=8000):
        pass
    service.wait_until_idle("Cut off")
    assert outcomes(service, "Cut off. " * 9, cache=True, sample_rate=8000) == ["miss", "hit"]
    for _ in range(2):
        with service.stream("Fine. Then crash.", cache=True) as response:
            assert response.headers["x-cache"] == "miss"
        wait_until(lambda: service.metric("live_streams") == 0)
    assert outcomes(service, "Too large.", cache=True) == ["miss", "miss"]


def test_entries_in_memory_expire_and_make_room(tmp_path):
    with running(tmp_path, {**HUM, "cache": {"ttl_s": 2, "memory_bytes": 50_000}}) as server:
        server.wait_for("/health/ready")
        for text in ("One.", "Two.", "One."):
            assert outcomes(server, text, cache=True) == ["miss", "hit"]
        wait_until(lambda: outcomes(server, "One.", 1, cache=True) == ["miss"])


def stored_key(fleet, redis, text):
    wait_until(lambda: "Rendered 3 of 3" in fleet.output)
    before = set(redis.client.keys("onset:prompt:*"))
    assert outcomes(fleet, text, cache=True) == ["miss", "hit"]
    (key,) = {key for key in redis.client.keys("onset:prompt:*") if key.count(b":") == 3} - before
    return key


def test_an_entry_in_redis_has_a_ttl_and_no_text_in_its_key(fleet, redis):
    key = stored_key(fleet, redis, "Secret words.")
    assert 86_000 < redis.client.ttl(key) <= 86_400 and b"ecret" not in key


@pytest.mark.parametrize("harm", ["flipped", "cut", "empty", "enormous", "a list", "another's"])
def test_a_corrupt_entry_is_made_again(fleet, redis, harm):
    text = f"Count {harm}."
    key, good = stored_key(fleet, redis, text), fleet.speak(text).content
    entry = redis.client.getdel(key)
    if harm == "a list":
        redis.client.rpush(key, entry)
    else:
        harmed = {
            "flipped": entry[:500] + bytes([entry[500] ^ 1]) + entry[501:],
            "cut": entry[:-20],
            "empty": b"",
            "enormous": entry * 100,
            "another's": redis.client.get(stored_key(fleet, redis, f"Not {harm}.")),
        }
        redis.client.set(key, harmed[harm])
    assert outcomes(fleet, text, cache=True) == ["miss", "hit"]
    assert fleet.speak(text, cache=True).content == good


@pytest.mark.parametrize("trouble", ["down", "frozen"])
def test_redis_in_trouble_costs_only_speed(fleet, redis, trouble):
    text, keyed = f"Redis is {trouble}.", {"Authorization": "Bearer pair-key"}
    with getattr(redis, trouble)():
        assert outcomes(fleet, text, 4, cache=True, headers=keyed)[0] == "miss"
        wait_until(lambda: fleet.metric("redis_up") == 0)
        assert fleet.http.get("/health/ready").status_code == 200
    wait_until(lambda: fleet.metric("redis_up") == 1)
    assert outcomes(fleet, f"No longer {trouble}.", cache=True) == ["miss", "hit"]
