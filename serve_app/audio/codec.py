"""FFmpeg's encoders and containers, set up to release audio as early as they can."""

import io
from dataclasses import dataclass, field
from typing import IO

import av
import numpy as np
from numpy.typing import NDArray

from serve_app.audio.formats import AudioFormat

Pcm = NDArray[np.int16]

_HIGHEST_OPUS_BIT_RATE = 256_000
"""For one channel. The other encoders take their nearest rate, but this one would fail."""


@dataclass(frozen=True)
class _Recipe:
    container: str
    codec: str
    bit_rate: int = 0
    container_options: dict[str, str] = field(default_factory=dict)
    codec_options: dict[str, str] = field(default_factory=dict)


def _recipe(format: AudioFormat, sample_rate: int, live: bool, bit_rate: int | None) -> _Recipe:
    usual = 32_000 if sample_rate < 16_000 else 64_000 if sample_rate <= 24_000 else 96_000
    lossy_bit_rate = bit_rate or usual
    opus_bit_rate = min(bit_rate or 48_000, _HIGHEST_OPUS_BIT_RATE)
    match format:
        case AudioFormat.MP3:
            # With a bit reservoir, a frame is not complete until later ones have filled its tail.
            options = {"reservoir": "0"} if live else {}
            return _Recipe("mp3", "libmp3lame", lossy_bit_rate, {"id3v2_version": "0"}, options)
        case AudioFormat.OPUS if live:
            # The muxer gathers a second per page unless told otherwise, and always keeps the
            # newest page back in case it is the last. So: one short packet to a page.
            pages, frames = {"page_duration": "1"}, {"frame_duration": "10"}
            return _Recipe("ogg", "libopus", opus_bit_rate, pages, frames)
        case AudioFormat.OPUS:
            return _Recipe("ogg", "libopus", opus_bit_rate)
        case AudioFormat.AAC:
            return _Recipe("adts", "aac", lossy_bit_rate, codec_options={"aac_coder": "fast"})
        case AudioFormat.M4A:
            # An ordinary MP4 cannot play until its index is complete, but a fragmented one can.
            fragments = {"movflags": "delay_moov+default_base_moof", "frag_duration": "40000"}
            return _Recipe(
                "ipod", "aac", lossy_bit_rate, fragments if live else {}, {"aac_coder": "fast"}
            )
        case AudioFormat.FLAC:
            # The defaults are 8 kB of padding for tags, and frames of about 100 ms.
            options = {"frame_size": str(sample_rate // 100)} if live else {}
            return _Recipe("flac", "flac", 0, {"metadata_header_padding": "0"}, options)
        case AudioFormat.MULAW | AudioFormat.ALAW:
            return _Recipe(format.value, f"pcm_{format.value}")
        case AudioFormat.PCM_F32:
            return _Recipe("f32le", "pcm_f32le")
        case _:
            raise ValueError(f"{format} needs no codec")


class _Buffer(io.BytesIO):
    """The muxer's output. If it can seek, it goes back at the end to state the length."""

    def __init__(self, live: bool) -> None:
        super().__init__()
        self._live = live

    def seekable(self) -> bool:
        return not self._live

    def take(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


class Codec:
    """One encoder and its container. Unless `live`, every byte waits for `finish`."""

    def __init__(
        self,
        format: AudioFormat,
        sample_rate: int,
        *,
        live: bool,
        file: IO[bytes] | None = None,
        bit_rate: int | None = None,
    ) -> None:
        """With a `file`, the bytes go there and are not returned."""
        recipe = _recipe(format, sample_rate, live, bit_rate)
        self._live = live
        self._sample_rate = sample_rate
        self._position = 0
        self._buffer = _Buffer(live)
        options = {**recipe.container_options, "flush_packets": "1"}
        self._container = av.open(
            file or self._buffer, "w", recipe.container, container_options=options
        )
        stream = self._container.add_stream(
            recipe.codec, sample_rate, dict(recipe.codec_options), layout="mono"
        )
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = recipe.bit_rate
        self._stream = stream

    def write(self, pcm: Pcm) -> bytes:
        if len(pcm):
            frame = av.AudioFrame.from_ndarray(pcm[np.newaxis], format="s16", layout="mono")
            frame.sample_rate = self._sample_rate
            frame.pts = self._position
            self._position += len(pcm)
            self._container.mux(self._stream.encode(frame))
        return self._buffer.take() if self._live else b""

    def finish(self) -> bytes:
        self._container.start_encoding()  # Without any audio there is no header yet.
        self._container.mux(self._stream.encode(None))
        self._container.close()
        return self._buffer.take()

    def close(self) -> None:
        self._container.close()
