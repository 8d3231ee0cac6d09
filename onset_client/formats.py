"""The duration of audio in the formats where it follows from the number of bytes."""

_SAMPLE_BYTES = {"pcm": 2, "pcm_f32": 4, "wav": 2, "mulaw": 1, "alaw": 1}
_WAV_HEADER_BYTES = 44


def duration_s(format: str, sample_rate: int, byte_count: int) -> float | None:
    """The duration of a stream's first `byte_count` bytes. None if the format is compressed."""
    if format not in _SAMPLE_BYTES:
        return None
    header_bytes = _WAV_HEADER_BYTES if format == "wav" else 0
    return max(byte_count - header_bytes, 0) / _SAMPLE_BYTES[format] / sample_rate
