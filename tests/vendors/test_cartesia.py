import io
import json

import av
import numpy as np
import pytest

from serve_app.api.contexts import MAX_CONTEXTS
from tests.support.server import KEY
from tests.support.vendors import (
    CARTESIA_VOICE,
    RAW,
    audio,
    cartesia,
    generation,
    post_to_cartesia,
)


def events(response):
    lines = response.text.splitlines()
    return [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data:")]


def timed(messages, field):
    stamps = (message["word_timestamps"] for message in messages if message["type"] == "timestamps")
    return [value for one in stamps for value in one[field]]


@pytest.mark.parametrize("encoding", ["pcm_s16le", "pcm_f32le", "pcm_mulaw", "pcm_alaw"])
def test_a_wav_holds_the_same_bytes_as_raw_audio_in_every_encoding(server, encoding):
    raw, wav = (
        post_to_cartesia(
            server, "a", output_format={**RAW, "encoding": encoding, "container": kind}
        )
        for kind in ("raw", "wav")
    )
    assert wav.content[44:] == raw.content
    with av.open(io.BytesIO(wav.content)) as file:
        assert file.streams.audio[0].codec_context.name == encoding
        assert sum(frame.samples for frame in file.decode()) == 0.7 * 24_000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('"Well-known," she said: $4.75!', ['"Well-known,"', "she", "said:", "$4.75!"]),
        ('<emotion value="sad"/>Code <spell>AB1</spell>, now.', ["Code", "AB1,", "now."]),
        ("你好，世界。", ["你好，", "世界。"]),
    ],
)
def test_words_are_timed_as_written_with_their_punctuation(server, text, words):
    messages = events(
        post_to_cartesia(server, text, CARTESIA_VOICE, route="sse", add_timestamps=True)
    )
    assert timed(messages, "words") == words
    assert timed(messages, "start") == sorted(timed(messages, "start"))
    assert 0 < len(audio(messages)) / 48_000 - timed(messages, "end")[-1] < 0.5
    assert [message["done"] for message in messages] == [False] * (len(messages) - 1) + [True]


def test_volume_and_speed_are_obeyed_as_settings_and_as_tags(server):
    def said(text, **more):
        return np.frombuffer(post_to_cartesia(server, text, "af_heart", **more).content, "<i2")

    usual = said("Good day.")
    changed = said("Good day.", generation_config={"speed": 1.5, "volume": 0.5})
    assert len(changed) < 0.85 * len(usual) and changed.std() < 0.7 * usual.std()
    np.testing.assert_array_equal(
        said('<speed ratio="1.5"/><volume ratio="0.5"/>Good day.'), changed
    )


def test_the_language_that_clients_send_by_default_gives_way_to_a_named_voice(server):
    assert (
        post_to_cartesia(server, "a", language="en").content
        == server.speak("a", voice="hum").content
    )


def test_a_context_keeps_its_first_settings_and_counts_time_across_flushes(server):
    with cartesia(server) as wire:
        wire.send(**generation("a", "eins", True, flush=True, add_timestamps=True))
        wire.send(**generation("a", "", True, flush=True))
        wire.send(**generation("a", "zwei", True))
        wire.send(context_id="a", transcript="", voice="af_nobody", output_format={})
        messages = wire.until(done=True)
    marks = [(m["type"], m.get("flush_id")) for m in messages if m["type"] != "chunk"]
    assert marks == [
        *[("timestamps", 1), ("flush_done", 1), ("flush_done", 2)],
        *[("timestamps", 3), ("done", None)],
    ]
    assert len(audio(messages, flush_id=1)) == len(audio(messages, flush_id=3)) == 0.7 * 48_000
    assert timed(messages, "start") == [0, 0.7]


def test_contexts_speak_at_once_and_a_cancelled_one_sends_nothing_more(server):
    with cartesia(server) as wire:
        wire.send(**generation("a", "Oncartesia. " * 2000))
        wire.send(**generation("b", "b"))
        assert wire.until(done=True)[-1]["context_id"] == "b"
        wire.send(context_id="a", cancel=True)
        wire.send(context_id="unknown", cancel=True)
        wire.send(**generation("c", "c"))
        assert not any(message["done"] for message in wire.until(context_id="c"))
        assert {message["context_id"] for message in wire.until(done=True)} == {"c"}
        server.wait_until_idle("Oncartesia")


def test_an_id_that_is_used_again_waits_for_its_earlier_text(server):
    with cartesia(server) as wire:
        wire.send(**generation("a", "Lengthy"))
        wire.send(**generation("a", "b"))
        lengths = [len(audio(wire.until(done=True))) / 48_000 for _ in range(2)]
    assert lengths == [5.2, 0.7]


@pytest.mark.parametrize(
    ("bad", "status"),
    [
        ({"transcript": ["a"]}, 400),
        ({"output_format": {**RAW, "container": "mp3"}}, 400),
        ({"output_format": {**RAW, "sample_rate": 1}}, 400),
        ({"language": "tlh", "voice": CARTESIA_VOICE}, 400),
        ({"voice": "af_hart"}, 404),
        ({"transcript": "x" * 100_001}, 413),
        ({"transcript": "crash"}, 500),
    ],
)
def test_bad_input_gets_one_error_and_ends_no_other_context(server, bad, status):
    with cartesia(server) as wire:
        wire.send(**generation("good", "a", True))
        wire.send(**generation("bad", "a") | bad)
        error = wire.receive()
        assert error.items() >= {"type": "error", "context_id": "bad", "done": True}.items()
        assert error["status_code"] == status and error["title"] and error["message"]
        wire.socket.send("[]")
        assert wire.receive().items() >= {"type": "error", "context_id": None}.items()
        wire.send(**generation("good", ""))
        messages = wire.until(done=True)
    assert messages[-1]["type"] == "done" and audio(messages, context_id="good")


@pytest.mark.parametrize(("text", "speed", "status"), [("crash! ", 1, 500), ("Do not ", 99, 400)])
def test_a_failed_context_says_none_of_its_later_text(server, text, speed, status):
    with cartesia(server) as wire:
        wire.send(**generation("a", text, True, speed=speed))
        assert wire.receive()["status_code"] == status
        wire.send(**generation("a", "pay", True))
        wire.send(**generation("a", ""))
        assert wire.receive()["status_code"] == status


def test_a_bad_closing_message_frees_its_id(server):
    with cartesia(server) as wire:
        wire.send(**generation("a", "a", True))
        wire.send(**generation("a", 5))
        wire.send(**generation("a", "b"))
        assert wire.receive()["status_code"] == 400
        assert audio(wire.until(type="done"))


def test_finished_contexts_do_not_count_towards_the_limit(server):
    with cartesia(server) as wire:
        for index in range(MAX_CONTEXTS + 1):
            wire.send(**generation(str(index), ""))
            assert wire.receive()["type"] == "done"
        for index in range(MAX_CONTEXTS + 1):
            wire.send(**generation(str(index), "", True))
        assert wire.receive()["status_code"] == 429


def test_a_browser_may_put_the_key_in_the_query_and_it_is_not_logged(server):
    with cartesia(server, key=None, api_key=KEY) as wire:
        wire.send(**generation("a", "a"))
        assert audio(wire.until(done=True))
    assert f"api_key={KEY}" not in server.output + json.dumps(server.log)


@pytest.mark.parametrize("route", ["bytes", "sse"])
def test_errors_have_cartesias_shape(server, route):
    wrong_key = post_to_cartesia(server, "a", key="wrong", route=route)
    blank = post_to_cartesia(server, " ", route=route)
    assert (wrong_key.status_code, blank.status_code) == (401, 400)
    assert blank.json().keys() == {"error_code", "title", "message", "request_id"}


def test_voices_come_in_pages_in_both_directions(server):
    def ids(**query):
        return [voice["id"] for voice in server.http.get("/voices", params=query).json()["data"]]

    everyone = ids()
    assert ids(limit=2, starting_after=everyone[0]) == ids(limit=2, ending_before=everyone[3])
    assert ids(limit=2, starting_after=everyone[0]) == everyone[1:3]
    assert ids(starting_after=everyone[-1]) == []
    assert ids(gender="masculine", q="hum") == ["hum"]
