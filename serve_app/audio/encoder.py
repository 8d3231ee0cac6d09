"""Encodes samples as the bytes of a response."""

import io

import numpy as np

from engines.contract import Samples
from serve_app.audio.codec import Codec, Pcm
from serve_app.audio.file_writer import FileWriter
from serve_app.audio.formats import AudioFormat, frame_samples
from serve_app.audio.gain import without_overshoot
from serve_app.audio.resampler import Resampler
from serve_app.audio.wav import wav_file, wav_header

__all__ = ["Encoder", "encode_file", "from_pcm", "wav_file"]

_PLAIN_PCM = (AudioFormat.PCM, AudioFormat.PCM_F32, AudioFormat.WAV)


class Encoder:
    """Encodes one response as a single stream. Use it from one thread at a time."""

    def __init__(
        self,
        format: AudioFormat,
        source_rate: int,
        sample_rate: int,
        *,
        bit_rate: int | None = None,
        frame_ms: int | None = None,
    ) -> None:
        """With `frame_ms`, it returns only whole frames, and pads the last with silence."""
        coded_rate = format.coded_rate(sample_rate)
        self._source_rate = source_rate
        self._source_samples = 0
        self._resampler = Resampler(source_rate, coded_rate)
        self._frame = frame_samples(format, coded_rate, frame_ms) if frame_ms else 1
        self._partial_frame: Samples = np.empty(0, np.float32)
        self._is_float = format is AudioFormat.PCM_F32
        self._codec = None
        if format not in _PLAIN_PCM:
            self._codec = Codec(format, coded_rate, live=True, bit_rate=bit_rate)
        self._header = wav_header(coded_rate) if format is AudioFormat.WAV else b""
        self._closed = False

    @property
    def duration_s(self) -> float:
        """Of the audio written so far."""
        return self._source_samples / self._source_rate

    def write(self, samples: Samples) -> bytes:
        """Return the bytes that are ready, which may be none."""
        self._require_open()
        self._source_samples += len(samples)
        resampled = self._resampler.push(_bounded(samples))
        if len(self._partial_frame):
            resampled = np.concatenate([self._partial_frame, resampled])
        whole = len(resampled) - len(resampled) % self._frame
        self._partial_frame = resampled[whole:]
        return self._encode(resampled[:whole]) if whole else b""

    def finish(self) -> bytes:
        """Return the rest of the stream, and close."""
        self._require_open()
        try:
            last = np.concatenate([self._partial_frame, self._resampler.flush()])
            rest = self._encode(np.pad(last, (0, -len(last) % self._frame)))
            return rest + self._codec.finish() if self._codec else rest
        finally:
            self.close()

    def close(self) -> None:
        """Abandon the stream. Safe to repeat, and to call after `finish`."""
        if self._codec and not self._closed:
            self._codec.close()
        self._closed = True

    def _encode(self, samples: Samples) -> bytes:
        if self._is_float:
            return without_overshoot(samples).astype("<f4", copy=False).tobytes()
        pcm = _quantised(samples)
        if self._codec:
            return self._codec.write(pcm)
        header, self._header = self._header, b""
        return header + _little_endian(pcm)

    def _require_open(self) -> None:
        if self._closed:
            raise ValueError("The encoder is closed")


def encode_file(
    samples: Samples,
    format: AudioFormat,
    source_rate: int,
    sample_rate: int,
    *,
    bit_rate: int | None = None,
    frame_ms: int | None = None,
) -> bytes:
    """A complete file, whose header states its length wherever the format has a place for it."""
    coded_rate = format.coded_rate(sample_rate)
    resampler = Resampler(source_rate, coded_rate)
    pcm = _quantised(np.concatenate([resampler.push(_bounded(samples)), resampler.flush()]))
    if frame_ms:
        pcm = np.pad(pcm, (0, -len(pcm) % frame_samples(format, coded_rate, frame_ms)))
    writer = FileWriter(file := io.BytesIO(), format, coded_rate, bit_rate)
    writer.write(_little_endian(pcm))
    writer.finish()
    return file.getvalue()


def from_pcm(pcm: bytes | bytearray) -> Samples:
    samples: Samples = np.frombuffer(pcm, "<i2") / np.float32(32767)
    return samples


def _bounded(samples: Samples) -> Samples:
    """One NaN or huge value would otherwise spread through the resampler's whole block."""
    if not _is_in_range(samples):
        samples = np.nan_to_num(samples).clip(-1, 1)
    return samples.astype(np.float32, copy=False)


def _is_in_range(samples: Samples) -> bool:
    """False if there is a NaN. Nearly all audio passes, and the test costs less than the repair."""
    return not len(samples) or bool(samples.min() >= -1 and samples.max() <= 1)


def _quantised(samples: Samples) -> Pcm:
    scaled = without_overshoot(samples) * np.float32(32767)
    pcm: Pcm = np.rint(scaled, out=scaled).astype(np.int16)
    return pcm


def _little_endian(pcm: Pcm) -> bytes:
    return pcm.astype("<i2", copy=False).tobytes()
