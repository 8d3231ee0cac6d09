"""What happens to streams when callers hang up, engines fail, and texts are long."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from tests.support.server import wait_until
from tests.support.sound import RATE, from_pcm, is_speech
from tests.support.synthetic import WINDOWS


def test_work_stops_when_the_caller_hangs_up(server):
    with server.stream("Abandoned early. " * 2000, voice="hum") as response:
        next(response.iter_bytes())
    server.wait_until_idle("Abandoned early")
    assert len(server.steps("Abandoned early")) < 20 * WINDOWS


@pytest.mark.parametrize("field", ["input", "text"])
def test_work_stops_inside_a_segment_even_before_the_first_byte(server, field):
    with pytest.raises(httpx.ReadTimeout):
        body = {field: f"hang as {field}", "voice": "hum"}
        server.http.post("/v1/audio/speech", json=body, timeout=1)
    wait_until(lambda: server.steps(f"as {field}"))
    server.wait_until_idle(f"as {field}")


def test_cancelling_four_of_eight_streams_leaves_the_others_whole(server):
    def listen(number):
        with server.stream("Keep going now." if number % 2 else "Stop this one. " * 50) as response:
            chunks = response.iter_bytes()
            return b"".join(chunks) if number % 2 else next(chunks)

    with ThreadPoolExecutor(8) as pool:
        kept = list(pool.map(listen, range(8)))[1::2]
    alone = from_pcm(server.speak("Keep going now.").content)
    assert is_speech(alone)
    for samples in map(from_pcm, kept):
        assert samples == pytest.approx(alone, abs=0.03)


@pytest.mark.parametrize("stream_format", ["audio", "sse"])
def test_a_failure_after_audio_never_looks_like_a_complete_response(server, stream_format):
    text = "Fine. Then crash."
    with server.stream(text, voice="hum", stream_format=stream_format) as response:
        assert response.status_code == 200
        with pytest.raises(httpx.RemoteProtocolError):
            response.read()


def test_a_segment_with_no_sound_does_not_cost_the_others(server):
    with_mute, without = (server.speak(t, voice="hum") for t in ("Go. Be mute. Go.", "Go. Go."))
    assert with_mute.content == without.content


@pytest.mark.slow
def test_ray_spreads_streams_over_replicas(ray_server):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: ray_server.speak("Spread out. " * 3, voice="hum"), range(8)))
    assert len(set(ray_server.steps("Spread out"))) == 2


@pytest.mark.slow
def test_kokoro_killed_in_mid_sentence_goes_on_from_the_very_sample(ray_server):
    text = "When the replica that is speaking this sentence dies, another must take it up."
    whole = from_pcm(ray_server.speak(text).content)
    # Found beforehand, since a quick host would finish the sentence during the search.
    (replica,) = ray_server.processes("onset:shard-en")
    failovers = ray_server.metric("failovers_total")
    with ray_server.stream(text, {"X-Request-ID": "killed"}) as response:
        chunks = response.iter_bytes()
        first = next(chunks)
        replica.kill()
        heard = from_pcm(first + b"".join(chunks))
    assert ray_server.lines_for("killed")[0]["failovers"] == 1
    assert ray_server.metric("failovers_total") == failovers + 1
    assert len(heard) == len(whole)
    # A shift by one sample would differ by far more than this.
    assert abs(heard - whole).max() < 0.01 < abs(np.diff(whole[len(whole) // 2 :])).max() / 5


@pytest.mark.parametrize(
    ("text", "language", "shortest_s", "last_word"),
    [
        ("red green blue " * 60 + "finish", "en", 25, "finish"),
        ("今天我们去河边散步。" * 40 + "到此结束。", "zh", 50, "到此"),
    ],
    ids=["no punctuation", "CJK stops"],
)
@pytest.mark.slow
@pytest.mark.longest
def test_the_end_of_a_long_text_is_heard(
    embedded_server, recogniser, text, language, shortest_s, last_word
):
    samples = from_pcm(embedded_server.speak(text, speed=1.3).content)
    assert len(samples) > shortest_s * RATE
    assert last_word in recogniser.transcribe(samples[-4 * RATE :], RATE, language).lower()


@pytest.mark.slow
def test_numbers_are_heard_in_the_language_of_the_voice(embedded_server, recogniser):
    english = from_pcm(embedded_server.speak("The battery is at 80%.", voice="bm_george").content)
    heard = recogniser.english_words(recogniser.transcribe(english, RATE, "en"))
    assert heard == ["the", "battery", "is", "at", "80%"]
    chinese = from_pcm(embedded_server.speak("我们一共有45人。").content)
    assert re.search("45|四十五", recogniser.transcribe(chinese, RATE, "zh"))
