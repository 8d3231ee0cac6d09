import numpy as np
import pytest

from engines.contract import Loudness
from engines.loudness import loudness_lufs
from loadtest.drills.loudness import measured_lufs
from serve_app.audio.encoder import Encoder
from serve_app.audio.formats import AudioFormat
from serve_app.audio.leveller import Leveller

RATE = 24_000


def bursts(gain, rate=RATE):
    """Four seconds of noise that comes and goes as syllables do, with a pause in it."""
    t = np.arange(4 * rate) / rate
    envelope = np.sin(2 * np.pi * 2 * t) ** 2 * (abs(t - 2) > 0.4)
    return (gain * envelope * np.random.default_rng(0).uniform(-1, 1, len(t))).astype(np.float32)


@pytest.mark.parametrize("rate", [16_000, 22_050, 48_000])
def test_the_meter_agrees_with_ffmpegs_and_with_the_standards_tone(rate):
    noise = bursts(0.2, rate)
    assert loudness_lufs(noise, rate) == pytest.approx(measured_lufs(noise, rate), abs=0.2)
    tone = np.sin(2 * np.pi * 997 * np.arange(rate) / rate, dtype=np.float32)
    assert loudness_lufs(tone, rate) == pytest.approx(-3.01, abs=0.05)


@pytest.mark.parametrize("gain", [0.02, 0.9])
def test_a_voice_with_no_estimate_is_levelled_and_no_sample_is_held_back(gain):
    leveller, windows = Leveller(RATE, -20), np.split(bursts(gain), 16)
    levelled = list(map(leveller.apply, windows))
    assert list(map(len, levelled)) == list(map(len, windows))
    assert measured_lufs(np.concatenate(levelled)) == pytest.approx(-20, abs=2)


def test_an_estimate_sets_the_first_samples_gain_and_silence_stays_silent():
    leveller = Leveller(RATE, -30)
    leveller.begin_segment("voice", Loudness(-10, 0.5))
    np.testing.assert_allclose(leveller.apply(np.full(10, 0.5, np.float32)), 0.05)
    assert not leveller.apply(np.zeros(RATE, np.float32)).any()


def test_peaks_that_resampling_raises_do_not_clip():
    square = np.tile(np.repeat(np.float32([0.95, -0.95]), 20), 100)
    pcm = np.frombuffer(Encoder(AudioFormat.PCM, RATE, 48_000).write(square), "<i2")
    assert 31_000 < abs(pcm).max() < 32_767
