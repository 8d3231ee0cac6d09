"""The WAV header, for 16-bit mono PCM."""

import struct

_UNKNOWN_SIZE = 0xFFFFFFFF


def wav_header(sample_rate: int, data_bytes: int = _UNKNOWN_SIZE) -> bytes:
    """With no size given, players read until the stream ends."""
    fmt = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, sample_rate, 2 * sample_rate, 2, 16)
    riff = struct.pack("<4sI4s", b"RIFF", min(36 + data_bytes, _UNKNOWN_SIZE), b"WAVE")
    return riff + fmt + struct.pack("<4sI", b"data", min(data_bytes, _UNKNOWN_SIZE))


def wav_file(pcm: bytes, sample_rate: int) -> bytes:
    """A complete WAV with true sizes."""
    return wav_header(sample_rate, len(pcm)) + pcm
