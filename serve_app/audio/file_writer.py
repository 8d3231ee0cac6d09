"""An audio file of any length, written in flat memory."""

from typing import IO

import numpy as np

from serve_app.audio.codec import Codec
from serve_app.audio.formats import AudioFormat
from serve_app.audio.wav import wav_header


class FileWriter:
    """Its header states its length, wherever the format has a place for it."""

    def __init__(
        self, file: IO[bytes], format: AudioFormat, sample_rate: int, bit_rate: int | None = None
    ) -> None:
        """`file` is empty and can seek. `sample_rate` is one that the format can code."""
        self._file, self._format, self._rate = file, format, sample_rate
        self._codec = None
        if format not in (AudioFormat.PCM, AudioFormat.WAV):
            self._codec = Codec(format, sample_rate, live=False, file=file, bit_rate=bit_rate)
        self._pcm_bytes = 0
        self._odd_byte = b""
        if format is AudioFormat.WAV:
            file.write(wav_header(sample_rate))

    @property
    def duration_s(self) -> float:
        return self._pcm_bytes / 2 / self._rate

    def write(self, pcm: bytes) -> None:
        """16-bit little-endian, cut anywhere."""
        self._pcm_bytes += len(pcm)
        if self._codec:
            pcm = self._odd_byte + pcm
            self._odd_byte = pcm[len(pcm) // 2 * 2 :]
            self._codec.write(np.frombuffer(pcm, "<i2", len(pcm) // 2).astype(np.int16))
        else:
            self._file.write(pcm)

    def finish(self) -> None:
        if self._codec:
            self._codec.finish()
        elif self._format is AudioFormat.WAV:
            self._file.seek(0)
            self._file.write(wav_header(self._rate, self._pcm_bytes))

    def close(self) -> None:
        """Finished or not. The file itself stays open."""
        if self._codec:
            self._codec.close()
