"""The WAV header, for mono audio."""

import struct

from serve_app.audio.formats import AudioFormat

_UNKNOWN_SIZE = 0xFFFFFFFF
_TAGS = {AudioFormat.PCM: 1, AudioFormat.PCM_F32: 3, AudioFormat.ALAW: 6, AudioFormat.MULAW: 7}


def wav_header(
    sample_rate: int, data_bytes: int = _UNKNOWN_SIZE, encoding: AudioFormat = AudioFormat.PCM
) -> bytes:
    """With no size given, players read until the stream ends."""
    width = encoding.sample_bytes
    assert width
    layout = _TAGS[encoding], 1, sample_rate, width * sample_rate, width, 8 * width
    fmt = struct.pack("<4sIHHIIHH", b"fmt ", 16, *layout)
    riff = struct.pack("<4sI4s", b"RIFF", min(36 + data_bytes, _UNKNOWN_SIZE), b"WAVE")
    return riff + fmt + struct.pack("<4sI", b"data", min(data_bytes, _UNKNOWN_SIZE))


def wav_file(pcm: bytes, sample_rate: int) -> bytes:
    """A complete WAV with true sizes."""
    return wav_header(sample_rate, len(pcm)) + pcm
