"""Looking at audio."""

import io

import av
import numpy as np

RATE = 24_000


def from_pcm(data):
    return np.frombuffer(data, "<i2") / np.float32(32768)


def decode(data, **options):
    """Samples and their rate, by FFmpeg."""
    with av.open(io.BytesIO(data), **options) as container:
        frames = list(container.decode(audio=0))
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    scale = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
    return (samples / scale).astype(np.float32), frames[0].sample_rate


def is_speech(samples, rate=RATE):
    """Loud, and rising and falling as syllables do."""
    block = rate // 50
    levels = np.sqrt(np.mean(samples[: len(samples) // block * block].reshape(-1, block) ** 2, 1))
    return levels.max() > 0.04 and levels.std() > 0.3 * levels.mean() > 0.002


def silences_s(samples, rate=RATE):
    """The lengths of the runs of digital silence over 20 ms."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], samples == 0, [0]]).astype(int)))
    return [run / rate for run in edges[1::2] - edges[::2] if run > rate / 50]
