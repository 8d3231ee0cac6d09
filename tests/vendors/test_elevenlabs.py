import base64
import io
import json
import wave

import av
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from serve_app.api.contexts import MAX_CONTEXTS
from tests.support.server import KEY
from tests.support.vendors import ELEVENLABS_VOICE, audio, elevenlabs, post_to_elevenlabs

TEXT = 'It is $4.75.  <break time="0.3s"/>"Really?" 🙂\n'


def close_code(wire):
    with pytest.raises(ConnectionClosed) as closed:
        wire.receive()
    return closed.value.rcvd.code


@pytest.mark.parametrize(
    ("name", "codec", "rate", "bit_rate"),
    [
        ("mp3_22050_32", "mp3float", 22_050, 32_000),
        ("mp3_44100_192", "mp3float", 44_100, 192_000),
        ("opus_48000_64", "opus", 48_000, None),
        ("wav_32000", "pcm_s16le", 32_000, 512_000),
    ],
)
def test_a_formats_name_gives_its_codec_rate_and_bit_rate(server, name, codec, rate, bit_rate):
    with av.open(io.BytesIO(post_to_elevenlabs(server, "a", format=name).content)) as file:
        stream = file.streams.audio[0].codec_context
        assert (stream.name, stream.sample_rate) == (codec, rate)
        assert bit_rate in (None, stream.bit_rate)


def test_a_converted_wav_states_its_length(server):
    content = post_to_elevenlabs(server, "a", route="", format="wav_16000").content
    with wave.open(io.BytesIO(content)) as file:
        assert file.getnframes() == 0.7 * 16_000


@pytest.mark.parametrize("route", ["/with-timestamps", "/stream/with-timestamps"])
def test_every_character_is_timed_once_and_in_order(server, route):
    response = post_to_elevenlabs(server, TEXT, ELEVENLABS_VOICE, route=route)
    parts = list(map(json.loads, response.text.splitlines()))
    characters, starts, ends = (
        [value for part in parts if part["alignment"] for value in part["alignment"][name]]
        for name in ("characters", "character_start_times_seconds", "character_end_times_seconds")
    )
    pcm = b"".join(base64.b64decode(part["audio_base64"]) for part in parts)
    assert "".join(characters) == TEXT
    times = [time for pair in zip(starts, ends, strict=True) for time in pair]
    assert times == sorted(times)
    assert ends[-1] == pytest.approx(len(pcm) / 48_000, abs=0.1)
    words = server.http.post("/dev/captioned_speech", json={"input": TEXT, "stream": False}).json()
    for word in words["timestamps"]:
        assert starts[word["text_start"]] == pytest.approx(word["start_time"], abs=0.002)


def test_both_frameworks_ways_of_adding_up_times_agree(server):
    def starts(**query):
        with elevenlabs(server, "af_heart", **query) as wire:
            wire.send(text="One here.", flush=True)
            wire.send(text=" Two here.", flush=True, close_context=True)
            alignments = [m["alignment"] for m in wire.until(isFinal=True) if m["alignment"]]
        found, origin = [], 0
        for part in alignments:
            times = zip(part["chars"], part["charStartTimesMs"], strict=True)
            found += [(character, origin + start) for character, start in times if character != " "]
            if not query:
                assert part["chars"][-1] == " "
                origin += part["charStartTimesMs"][-1] + part["charDurationsMs"][-1]
        return found

    relative, absolute = starts(), starts(sync_alignment="true")
    assert [character for character, _ in relative] == list("Onehere.Twohere.")
    # The pause between the two depends on whether the second had arrived.
    assert [ms for _, ms in relative] == pytest.approx([ms for _, ms in absolute], abs=250)
    assert relative[8][1] > relative[7][1] + 100


def test_a_voice_with_no_timings_has_them_estimated(server):
    (line,) = post_to_elevenlabs(server, "ab cd", route="/with-timestamps").text.splitlines()
    starts = json.loads(line)["alignment"]["character_start_times_seconds"]
    assert 0 == starts[0] < starts[1] < starts[3] < starts[4]


@pytest.mark.parametrize("field", ["xi_api_key", "xi-api-key", "authorization"])
def test_the_first_message_may_hold_the_key_and_an_empty_text_ends_the_socket(server, field):
    with elevenlabs(server, route="stream-input", key=None) as wire:
        wire.send(text=" ", **{field: f"Bearer {KEY}" if field == "authorization" else KEY})
        wire.send(text="a ")
        wire.send(text="")
        *sound, last = wire.until(isFinal=True)
        assert close_code(wire) == 1000
    assert all(message["audio"] for message in sound) and last["audio"] is None
    assert audio(sound) == server.speak("a", voice="hum").content


@pytest.mark.parametrize("route", ["stream-input", "multi-stream-input"])
@pytest.mark.parametrize("first", [{}, {"xi_api_key": "wrong"}])
def test_a_socket_with_no_valid_key_is_told_so_and_says_nothing(server, route, first):
    with elevenlabs(server, route=route, key=None) as wire:
        wire.send(text="a ", flush=True, **first)
        assert wire.receive()["error"] == "invalid_api_key"
        assert close_code(wire) == 1008


def test_a_flush_speaks_at_once_and_the_socket_goes_on(server):
    with elevenlabs(server, route="stream-input") as wire:
        for word in ("eins", "zwei"):
            wire.send(text=word, flush=True)
            while not (alignment := wire.receive()["alignment"]):
                pass
            assert "".join(alignment["chars"]) == f"{word} "


def test_a_failure_is_the_single_sockets_last_message(server):
    with elevenlabs(server, route="stream-input") as wire:
        wire.send(text="crash ")
        wire.send(text="")
        error = wire.receive()
        assert error["error"] == "synthesis_failed" and "secret" not in error["message"]
        assert close_code(wire) == 1011


@pytest.mark.parametrize("closes_first", [False, True])
def test_closing_without_a_flush_or_closing_again_is_a_barge_in(server, closes_first):
    word, end = f"On{'x' * closes_first}eleven", {"flush": closes_first}
    with elevenlabs(server) as wire:
        wire.send(text=f"{word}. " * 2000, context_id="a", **end, close_context=closes_first)
        wire.send(text="b", context_id="b", flush=True, close_context=True)
        assert audio(wire.until(isFinal=True, contextId="b"))
        wire.send(context_id="a", close_context=True)
        assert len(audio(wire.until(isFinal=True, contextId="a"))) < 500 * 48_000
        server.wait_until_idle(word)


def test_closing_the_socket_finishes_what_was_flushed_and_a_keep_alive_changes_nothing(server):
    with elevenlabs(server) as wire:
        wire.send(text="")
        wire.send(text="a", context_id="a", flush=True)
        wire.send(text="", context_id="a")
        wire.send(text="never", context_id="b")
        wire.send(close_socket=True)
        messages = wire.until(isFinal=True, contextId="a")
        assert close_code(wire) == 1000
    assert (
        audio(messages) == audio(messages, contextId="a") == server.speak("a", voice="hum").content
    )


def test_a_silent_context_is_spoken_and_closed(server):
    with elevenlabs(server, inactivity_timeout=0.1) as wire:
        wire.send(text="a", context_id="a")
        assert audio(wire.until(isFinal=True, contextId="a"))


@pytest.mark.parametrize(
    "bad",
    [{"text": 5}, {"text": "x" * 100_001}, {"text": "crash", "flush": True}, {"flush": "maybe"}],
)
def test_a_bad_message_ends_only_its_context_whose_id_can_be_used_again(server, bad):
    with elevenlabs(server) as wire:
        wire.send(text="a", context_id="good")
        wire.send(text=" ", context_id="bad")
        wire.send(context_id="bad", **bad)
        error, final = wire.until(isFinal=True)
        assert error["contextId"] == final["contextId"] == "bad" and error["error"]
        wire.socket.send("{")
        assert wire.receive()["error"] == "invalid_request"
        wire.send(text=" ", context_id="bad")
        for name in ("good", "bad"):
            wire.send(text="a", context_id=name, flush=True, close_context=True)
            assert audio(wire.until(isFinal=True), contextId=name)


@pytest.mark.parametrize("route", ["stream-input", "multi-stream-input"])
def test_a_context_with_bad_settings_says_nothing(server, route):
    with elevenlabs(server, route=route) as wire:
        wire.send(text=" ", voice_settings={"speed": 99})
        wire.send(text="a", flush=True, close_socket=True)
        error, *rest = map(json.loads, wire.socket) if "multi" in route else [wire.receive()]
        assert "speed" in error["message"] and [m["isFinal"] for m in rest] == [True] * len(rest)
        assert close_code(wire) == (1000 if rest else 1008)


def test_the_end_of_a_turn_that_comes_after_the_timeout_is_no_barge_in(server):
    with elevenlabs(server, inactivity_timeout=0.01) as wire:
        wire.send(text="Eins. " * 10, context_id="a")
        first = wire.until(alignment=None)
        wire.send(context_id="a", flush=True)
        wire.send(context_id="a", close_context=True)
        assert len(audio(first + wire.until(isFinal=True))) == round(8.8 * 48_000)


def test_the_context_over_the_limit_is_refused_and_the_others_speak(server):
    with elevenlabs(server) as wire:
        for index in range(MAX_CONTEXTS + 1):
            wire.send(text=" ", context_id=str(index))
        error = wire.receive()
        assert (error["error"], error["contextId"]) == ("too_many_contexts", str(MAX_CONTEXTS))
        assert wire.receive()["isFinal"]
        wire.send(text="a", context_id="0", flush=True, close_context=True)
        assert audio(wire.until(isFinal=True))


def test_errors_have_elevenlabs_shapes(server):
    wrong_key = post_to_elevenlabs(server, "a", key="wrong")
    assert (wrong_key.status_code, wrong_key.json()["detail"]["status"]) == (401, "invalid_api_key")
    assert "xi-api-key" in wrong_key.json()["detail"]["message"]
    bad_format = post_to_elevenlabs(server, "a", format="mp3")
    assert bad_format.status_code == 422
    assert bad_format.json()["detail"][0]["loc"] == ["body", "output_format"]
    with pytest.raises(InvalidStatus) as refused, elevenlabs(server, "af_hart"):
        pass
    assert refused.value.response.status_code == 404
    assert "af_heart" in json.loads(refused.value.response.body)["detail"]["message"]


def test_voices_come_in_pages_and_each_client_gets_its_own_list_of_models(server):
    headers, found, token = {"xi-api-key": KEY}, [], "0"
    while token:
        page = server.http.get("/v2/voices", params={"next_page_token": token}).json()
        found, token = found + page["voices"], page["next_page_token"]
    assert found == server.http.get("/v1/voices").json()["voices"] and len(found) > 10
    assert server.http.get("/v1/models", headers=headers).json()[0]["can_do_text_to_speech"]
    assert server.http.get("/v1/models").json()["object"] == "list"
