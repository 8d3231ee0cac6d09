import numpy as np
import pytest

from serve_app.audio.gain import Gain

RATE = 24_000
SWELL = (np.linspace(0, 0.5, RATE) * np.sin(np.arange(RATE) / 20)).astype(np.float32)


@pytest.mark.parametrize("gain", [0, 0.3, 1, 1.15])
def test_a_gain_that_leaves_room_is_exact(gain):
    np.testing.assert_allclose(Gain(RATE).apply(SWELL, gain), SWELL * gain, atol=1e-6)


def test_loud_peaks_are_limited_and_keep_their_shape_however_the_stream_is_cut():
    whole, cut = Gain(RATE).apply(SWELL, 10), Gain(RATE)
    assert 0.8 < abs(whole).max() <= 0.9
    assert np.corrcoef(whole[-2000:], SWELL[-2000:])[0, 1] > 0.999
    pieces = [cut.apply(piece, 10) for piece in np.split(SWELL, [0, 1, 700, 20_000])]
    np.testing.assert_allclose(np.concatenate(pieces), whole, atol=1e-5)
