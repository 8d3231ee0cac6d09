import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.contract import Capabilities, EngineError
from engines.upstream import UpstreamError
from engines.upstream.wav import WavStream
from serve_app.audio.wav import wav_file, wav_header
from serve_app.settings import SettingsError, load_settings
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.conversion import SegmentConverter
from serve_app.text.detection import Detector

PCM = bytes(range(200))
TAGS = b"LIST\x05\0\0\0INFOx\0"
OPEN = wav_header(16_000)
QWEN = {"engine": "vllm-omni", "url": "http://qwen:8091"}


def read(*chunks):
    stream = WavStream()
    pieces = [piece for chunk in chunks for piece in stream.feed(chunk)]
    pieces += stream.finish()
    assert {piece.sample_rate for piece in pieces} == {16_000}
    return b"".join(piece.data for piece in pieces)


@pytest.mark.parametrize(
    "wav",
    [
        OPEN + PCM,
        OPEN[:36] + TAGS + OPEN[36:] + PCM,
        wav_file(PCM[:50], 16_000) + TAGS + wav_file(PCM[50:], 16_000) + TAGS,
        OPEN + PCM[:83] + OPEN + PCM[83:],
        wav_file(PCM[:50], 16_000) + wav_file(PCM[50:], 16_000),
    ],
)
@settings(derandomize=True, max_examples=25, deadline=None)
@given(size=st.integers(1, 300))
def test_a_wav_gives_its_samples_however_it_is_cut(wav, size):
    assert read(*(wav[i : i + size] for i in range(0, len(wav), size))) == PCM


@pytest.mark.parametrize(
    "wav",
    [
        wav_file(PCM, 16_000)[:-2],
        wav_file(PCM, 16_000) + PCM,
        OPEN[:30],
        b"ID3" + PCM,
        OPEN[:22] + b"\2" + OPEN[23:],
    ],
)
def test_a_wav_that_is_short_or_of_another_kind_fails(wav):
    with pytest.raises(UpstreamError):
        read(wav)


@pytest.mark.parametrize("speed", [0.25, 0.8, 1, 2, 4])
def test_stretching_keeps_the_pitch_and_measures_the_closing_silence(speed):
    tone = 0.3 * np.sin(np.arange(64_000) * 2 * np.pi * 200 / 16_000, dtype=np.float32)
    tone[48_000:] = 0
    fitting = SegmentConverter(Capabilities((), 16_000, trims_silence=False), speed, 24_000)
    made = np.concatenate([*map(fitting.push, np.split(tone, 40)), fitting.flush()])
    assert len(made) / 24_000 == pytest.approx(4 / speed, rel=0.05)
    assert abs(np.fft.rfft(made)).argmax() * 24_000 / len(made) == pytest.approx(200, abs=2)
    assert fitting.silence_s == pytest.approx(1 / speed, rel=0.2)


@pytest.mark.parametrize(
    ("shard", "message"),
    [
        ({"engine": "vllm-omni"}, "shards.it: url: this engine needs the address"),
        ({"url": "http://qwen:8091"}, "shards.it.url: kokoro runs in this process"),
        (QWEN | {"url": "qwen:8091"}, "must be like http://host:8091"),
        (QWEN | {"url": "http://me:hunter2@qwen"}, "no password"),
        (QWEN | {"engine": "magpie"}, "must begin with grpc://"),
        (QWEN | {"options": {"modle": "x"}}, "options.modle: This engine has model, "),
        (QWEN | {"engine": "vibevoice", "options": {"steps": 0}}, "options.steps"),
        (QWEN | {"options": {"instructions": "a" * 501}}, "options.instructions: over .* 500"),
        (QWEN | {"options": {"task_type": "Base"}}, "voices: .* or give options.ref_audio"),
        (QWEN | {"fallback": "ryan"}, "fallback: no other shard has ryan in it"),
        (QWEN | {"fallback": "af_heart"}, "fallback: no other shard has af_heart in it"),
        ({"options": {"cfg": 2}}, "This engine has no options"),
    ],
)
def test_a_mistake_in_a_shard_is_named(shard, message):
    shards = {"en": {"languages": "en"}, "it": {"languages": "it", **shard}}
    with pytest.raises((SettingsError, EngineError), match=message) as caught:
        Catalogue.of(load_settings(shards=shards))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("served", "text", "language"),
    [("en ru de", "Да.", "ru"), ("en mr", "नमस्कार", "mr"), ("en el", "It is π.", None)],
)
def test_a_script_picks_the_language_that_is_served(served, text, language):
    assert Detector(served.split())(text) == language
