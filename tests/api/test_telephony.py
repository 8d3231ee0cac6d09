"""Whole frames, the closing pause, float PCM, bit rates and volume."""

import base64
import json

import numpy as np
import pytest

from engines.contract import QUIET
from loadtest.player import to_samples
from tests.support.duplex import duplex, of


def trailing_silence_ms(pcm):
    return (abs(to_samples(pcm)[::-1]) > QUIET).argmax() / 24


@pytest.mark.parametrize(
    ("format", "rate", "frame_bytes"), [("mulaw", 8000, 160), ("pcm_f32", 22_050, 1764)]
)
def test_every_chunk_is_whole_frames_and_only_silence_is_added(server, format, rate, frame_bytes):
    fields = {"voice": "hum", "response_format": format, "sample_rate": rate, "final_pause_ms": 7}
    lines = server.speak("Count. Count.", frame_ms=20, stream_format="sse", **fields).text.split(
        "\n"
    )
    events = [json.loads(line[6:]) for line in lines if line.startswith("data: ")]
    chunks = [base64.b64decode(event["audio"]) for event in events if "audio" in event]
    assert len(chunks) > 2 and not any(len(chunk) % frame_bytes for chunk in chunks)
    plain, framed = server.speak("Count. Count.", **fields).content, b"".join(chunks)
    assert framed.startswith(plain) and 0 < len(framed) - len(plain) < frame_bytes
    assert set(framed[len(plain) :]) == {0xFF if format == "mulaw" else 0}
    with duplex(server, frame_ms=20, **fields) as wire:
        frames = of(wire.say("Count. Count."), "bytes", "data")
    assert frames and not any(len(chunk) % frame_bytes for chunk in frames)


@pytest.mark.parametrize("fields", [{"response_format": "wav"}, {"sample_rate": 22_050}])
def test_frames_that_cannot_be_whole_are_refused(server, fields):
    assert server.speak("a", frame_ms=10, **fields).json()["error"]["param"] == "frame_ms"


def test_the_closing_pause_can_be_set_down_to_nothing(server):
    usual, none = (
        server.speak("Goodbye.").content,
        server.speak("Goodbye.", final_pause_ms=0).content,
    )
    assert usual.startswith(none) and trailing_silence_ms(usual) > 200
    assert trailing_silence_ms(none) < 1
    assert server.speak("Goodbye. [pause:0s]").content == none
    longer = server.speak("Goodbye.", final_pause_ms=500).content
    assert trailing_silence_ms(longer) == pytest.approx(500, abs=1)


def test_float_pcm_is_the_same_sound(server):
    floats = np.frombuffer(server.speak("a", voice="hum", response_format="pcm_f32").content, "<f4")
    np.testing.assert_allclose(
        floats, to_samples(server.speak("a", voice="hum").content), atol=1e-4
    )


@pytest.mark.parametrize("format", ["mp3", "opus"])
def test_a_bit_rate_decides_the_size(server, format):
    def bit_rate(wanted):
        response = server.speak("Lengthy", voice="hum", response_format=format, bit_rate=wanted)
        return len(response.raise_for_status().content) * 8 / 5.2

    assert bit_rate(96_000) - bit_rate(32_000) == pytest.approx(64_000, rel=0.3)
    assert bit_rate(4_000) < bit_rate(650_000)
