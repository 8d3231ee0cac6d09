import io

import av
import pytest
from websockets.exceptions import ConnectionClosedOK, InvalidStatus

from serve_app.api.contexts import MAX_UTTERANCES
from tests.support.server import KEY
from tests.support.vendors import audio, deepgram, post_to_deepgram


def kinds(messages):
    return [message["type"] for message in messages if "type" in message]


def turn(wire, *texts):
    for text in texts:
        wire.send(type="Speak", text=text)
    wire.send(type="Flush")


@pytest.mark.parametrize(
    ("encoding", "container", "codec", "rate"),
    [
        ("", "", "mp3float", 22_050),
        ("linear16", "", "pcm_s16le", 24_000),
        ("", "wav", "pcm_s16le", 24_000),
        ("mulaw", "", "pcm_mulaw", 8_000),
        ("opus", "ogg", "opus", 48_000),
        ("flac", "", "flac", 48_000),
        ("aac", "", "aac", 22_050),
    ],
)
def test_each_encoding_has_deepgrams_defaults(server, encoding, container, codec, rate):
    response = post_to_deepgram(server, "a", encoding=encoding, container=container)
    with av.open(io.BytesIO(response.content)) as file:
        stream = file.streams.audio[0].codec_context
        assert (stream.name, stream.sample_rate) == (codec, rate)
    assert response.headers["dg-char-count"] == "1"


def test_the_body_may_be_plain_text(server):
    query = {"model": "hum", "encoding": "linear16", "container": "none"}
    plain = {"Content-Type": "text/plain"}
    response = server.http.post("/v2/speak", params=query, content="ä", headers=plain)
    assert response.content == server.speak("ä", voice="hum").content


def test_a_models_language_chooses_the_voice_unless_it_is_english(server):
    hummed = server.speak("a", voice="hum").content
    assert post_to_deepgram(server, "a", "aura-2-julius-de").content == hummed
    assert (
        post_to_deepgram(server, "你好。", "aura-2-thalia-en").content
        == server.speak("你好。").content
    )


def test_errors_have_deepgrams_shape(server):
    wrong_key = post_to_deepgram(server, "a", key="wrong")
    assert (wrong_key.status_code, wrong_key.json()["err_code"]) == (401, "INVALID_AUTH")
    mismatch = post_to_deepgram(server, "a", encoding="mp3", container="wav")
    assert mismatch.status_code == 400 and "container" in mismatch.json()["err_msg"]
    with pytest.raises(InvalidStatus) as refused, deepgram(server, encoding="mp3"):
        pass
    assert refused.value.response.status_code == 400


def test_every_flush_is_answered_in_order_after_its_audio(server):
    with deepgram(server, key=None, subprotocols=["token", KEY]) as wire:
        assert wire.socket.subprotocol == "token"
        turn(wire, "Leng", "thy")
        turn(wire)
        turn(wire, "crash")
        turn(wire, "b")
        wire.send(type="Close")
        answers = [wire.until(type="Flushed") for _ in range(4)]
        with pytest.raises(ConnectionClosedOK):
            wire.receive()
    assert [len(audio(messages)) / 48_000 for messages in answers] == [5.2, 0, 0, 0.7]
    assert [messages[-1]["sequence_id"] for messages in answers] == [0, 1, 2, 3]
    assert kinds(answers[0]) == ["Metadata", "Flushed"] and kinds(answers[2]) == [
        "Error",
        "Flushed",
    ]


def test_a_turn_over_the_limit_fails_and_the_socket_goes_on(server):
    with deepgram(server) as wire:
        turn(wire, "On. " * 2000)
        for _ in range(MAX_UTTERANCES):
            turn(wire, "a")
        assert wire.until(type="Error")[-1]["code"] == "TOO_MANY_CONTEXTS"
        wire.send(type="Clear")
        wire.until(type="Cleared")
        turn(wire, "a")
        assert audio(wire.until(type="Flushed"))


def test_a_clear_drops_every_turn_and_a_bad_message_drops_none(server):
    with deepgram(server) as wire:
        turn(wire, "hangdeepgram")
        turn(wire, "waiting")
        wire.send(type="Speak", text="unflushed")
        wire.send(type="Clear")
        assert not audio(wire.until(type="Cleared"))
        wire.send(type="Speak", text="a")
        wire.send(type="Speak")
        wire.send(type="Shout")
        wire.send(type="Flush")
        messages = wire.until(type="Flushed")
        server.wait_until_idle("hangdeepgram")
    assert kinds(messages) == ["Warning", "Warning", "Flushed"]
    assert audio(messages) == server.speak("a", voice="hum").content


def test_an_interrupt_says_what_was_heard_even_after_the_turn_was_sent(server):
    text = "Your order has shipped. It will arrive on Friday."
    captions = server.http.post("/dev/captioned_speech", json={"input": text, "stream": False})
    will = captions.json()["timestamps"][5]
    with deepgram(server, "v2", model="flux-heather-en") as wire:
        turn(wire, "Hi.")
        first = wire.until(type="SpeechMetadata")
        assert kinds(first) == ["Connected", "SpeechStarted", "Flushed", "SpeechMetadata"]
        assert first[-1]["audio_duration_ms"] == round(len(audio(first)) / 48)
        turn(wire, f" {text}")
        wire.until(type="SpeechMetadata")
        played_ms = first[-1]["audio_duration_ms"] + round(will["end_time"] * 1000) + 20
        wire.send(type="Interrupt", playback_offset={"type": "time_ms", "value": played_ms})
        answer = wire.receive()
        assert answer["text_spoken"] == " Your order has shipped. It will"
        assert answer["text_remaining"] == " arrive on Friday."
        wire.send(type="Interrupt")
        assert wire.receive()["code"] == "NO_ACTIVE_SPEECH"
        wire.send(type="Close")
        totals = wire.receive()
    assert totals["total_audio_duration_ms"] == answer["audio_played_ms"] == played_ms
    assert totals["total_input_character_count"] == len(text) + 4


def test_configure_changes_the_speed_of_later_turns(server):
    with deepgram(server, "v2") as wire:
        wire.send(type="Configure", speed=9)
        wire.send(type="Configure", speed=2)
        turn(wire, "a")
        messages = wire.until(type="SpeechMetadata")
    assert kinds(messages)[1:3] == ["ConfigureFailure", "ConfigureSuccess"]
    assert audio(messages) == server.speak("a", voice="hum", speed=2).content


def test_the_voices_are_listed_as_models(server):
    headers = {"Authorization": f"Token {KEY}"}
    first = server.http.get("/v1/models", headers=headers).json()["tts"][0]
    assert first["canonical_name"] == "af_heart"
    assert server.http.get(f"/v1/models/{first['uuid']}", headers=headers).json() == first
