"""Encodes each piece by itself, so that a book is made by joining packets, with no second encoding.

A piece's packets hold the encoder's lead-in, the speech, and a pause that is padded to a whole
packet. The joins fall in silence, and every time is counted in packets, so nothing drifts.
"""

from dataclasses import dataclass
from functools import cached_property

import av
import numpy as np

from serve_app.audio.encoder import from_pcm
from serve_app.audio.formats import AudioFormat

SIZE = np.dtype(">u4")
"""How a packet's size is stored, both in the work file and in MP4."""


@dataclass(frozen=True)
class Encoding:
    format: AudioFormat
    """M4A or MP3."""
    sample_rate: int
    bit_rate: int

    @property
    def codec(self) -> str:
        return "libmp3lame" if self.format is AudioFormat.MP3 else "aac"

    @cached_property
    def packet_samples(self) -> int:
        return self.open().frame_size

    def duration_s(self, packets: int) -> float:
        return packets * self.packet_samples / self.sample_rate

    def open(self) -> av.AudioCodecContext:
        context = av.CodecContext.create(self.codec, "w")
        assert isinstance(context, av.AudioCodecContext)
        context.sample_rate, context.bit_rate = self.sample_rate, self.bit_rate
        context.layout, context.format = "mono", "fltp"
        context.options = {"aac_coder": "fast"} if self.codec == "aac" else {}
        context.open()
        return context


class PieceEncoder:
    def __init__(self, encoding: Encoding) -> None:
        self._rate, self._context = encoding.sample_rate, encoding.open()
        self._packets: list[bytes] = []
        self._samples, self._odd_byte = 0, b""

    @property
    def duration_s(self) -> float:
        return self._samples / self._rate

    def write(self, pcm: bytes) -> None:
        """16-bit little-endian, cut anywhere."""
        pcm = self._odd_byte + pcm
        end = len(pcm) // 2 * 2
        self._odd_byte = pcm[end:]
        if end:
            samples = from_pcm(pcm[:end])[np.newaxis]
            frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
            frame.sample_rate, frame.pts = self._rate, self._samples
            self._samples += frame.samples
            self._packets += map(bytes, self._context.encode(frame))

    def finish(self, silence_s: float) -> tuple[bytes, bytes]:
        """Returns the packets' sizes, and the packets."""
        self.write(bytes(2 * round(silence_s * self._rate)))
        self._packets += map(bytes, self._context.encode(None))
        return np.array(list(map(len, self._packets)), SIZE).tobytes(), b"".join(self._packets)
