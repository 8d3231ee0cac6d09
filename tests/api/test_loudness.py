"""Loudness, volume and complete files, on the real model."""

import base64
import io

import av
import numpy as np
import pytest

import onset_tts
from loadtest.drills.loudness import measured_lufs
from loadtest.player import to_samples
from tests.support.server import HUM

TEXT = "Your order will arrive on Friday."


@pytest.mark.parametrize(
    ("voice", "text", "target"),
    [
        ("af_nicole", TEXT, -16),
        ("am_adam", TEXT, -30),
        ("bm_lewis+af_sky", TEXT, -14),
        ("zf_xiaobei", "您的订单将在周五送达。", -23),
    ],
)
def test_any_voice_meets_the_loudness_without_clipping(embedded_server, voice, text, target):
    samples = to_samples(embedded_server.speak(text, voice=voice, loudness=target).content)
    assert measured_lufs(samples) == pytest.approx(target, abs=2)
    assert abs(samples).max() < 0.9


def test_volume_applies_on_top_of_loudness_and_ssmls_is_the_same(server):
    def said(text, **fields):
        return to_samples(server.speak(text, voice="hum", **fields).content)

    levelled = measured_lufs(said("a", loudness=-30))
    assert measured_lufs(said("a", loudness=-30, volume=2)) == pytest.approx(levelled + 6, abs=0.2)
    for written, gain in {
        "50%": 0.5,
        "-6dB": 0.501,
        "+100%": 2,
        "soft": 0.501,
        "silent": 0,
        "1.0": 1,
        "50": 0.5,
        "eleven": 1,
    }.items():
        marked = said(f'<prosody volume="{written}">a</prosody>')
        np.testing.assert_allclose(marked, said("a", volume=gain), atol=0.001)
    assert server.speak("a", loudness=0).json()["error"]["param"] == "loudness"


def test_the_setting_is_the_default_loudness():
    with onset_tts.Onset(**HUM, loudness=-30) as tts:
        assert measured_lufs(tts.generate("Lengthy").samples) == pytest.approx(-30, abs=1)
        louder = tts.generate("Lengthy", loudness=-20).samples
        assert measured_lufs(louder) == pytest.approx(-20, abs=1)


@pytest.mark.parametrize("format", ["wav", "flac", "mp3", "opus", "m4a"])
def test_a_file_that_is_not_streamed_states_its_true_length(server, format):
    body = {"input": "Eins. Zwei.", "voice": "hum", "response_format": format, "stream": False}
    other = "flac" if format == "m4a" else "m4a"
    link = {"return_download_link": True, "download_format": other}
    spoken = server.http.post("/v1/audio/speech", json=body | link)
    captioned = server.http.post("/dev/captioned_speech", json=body).json()
    batch = server.http.post("/v1/audio/speech/batch", json=body | {"items": [body]}).json()
    for content in (
        spoken.content,
        server.http.get(f"/v1{spoken.headers['x-download-path']}").content,
        base64.b64decode(captioned["audio"]),
        base64.b64decode(batch["results"][0]["audio_data"]),
    ):
        with av.open(io.BytesIO(content)) as file:
            # An Ogg file's length includes the 6.5 ms that its player is told to skip.
            assert file.duration / av.time_base == pytest.approx(1.6, abs=0.007)
