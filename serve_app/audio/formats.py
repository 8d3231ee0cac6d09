"""The audio formats, sample rates and speeds that a client can ask for."""

from enum import StrEnum

SAMPLE_RATES = (8_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
MIN_SPEED, MAX_SPEED = 0.25, 4.0
MIN_BIT_RATE, MAX_BIT_RATE = 4_000, 650_000
MAX_VOLUME = 10
MAX_FINAL_PAUSE_MS = 10_000


class AudioFormat(StrEnum):
    """All are mono. `pcm` is 16-bit and `pcm_f32` is 32-bit float, both little-endian."""

    MP3 = "mp3"
    OPUS = "opus"
    AAC = "aac"
    FLAC = "flac"
    WAV = "wav"
    PCM = "pcm"
    MULAW = "mulaw"
    ALAW = "alaw"
    PCM_F32 = "pcm_f32"
    M4A = "m4a"

    @property
    def states_length(self) -> bool:
        """Whether a complete file has a place for its length. ADTS, which `aac` is, has none."""
        return not self.sample_bytes and self is not AudioFormat.AAC

    @property
    def sample_bytes(self) -> int | None:
        """The size of a sample, for the formats that are only samples with no header."""
        return {"pcm": 2, "pcm_f32": 4, "mulaw": 1, "alaw": 1}.get(self)

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES[self]

    def coded_rate(self, sample_rate: int) -> int:
        """The rate actually encoded. Opus lacks some, and takes the next up to lose nothing."""
        if self is AudioFormat.OPUS:
            return {22_050: 24_000, 32_000: 48_000, 44_100: 48_000}.get(sample_rate, sample_rate)
        return sample_rate


def format_name(written: str) -> str:
    """The `AudioFormat` value that a caller's word or a file's extension stands for."""
    name = written.lower()
    return {"ogg": "opus", "ulaw": "mulaw", "raw": "pcm"}.get(name, name)


def supported_rate(rate: int) -> int:
    if rate not in SAMPLE_RATES:
        raise ValueError(f"Input should be one of {', '.join(map(str, SAMPLE_RATES))}")
    return rate


def frame_samples(format: AudioFormat, sample_rate: int, frame_ms: int) -> int:
    if not format.sample_bytes:
        raw = ", ".join(other for other in AudioFormat if other.sample_bytes)
        raise ValueError(f"Frames need a format with no header: {raw}")
    if sample_rate * frame_ms % 1000:
        raise ValueError(f"{frame_ms} ms is not a whole number of samples at {sample_rate} Hz")
    return sample_rate * frame_ms // 1000


def format_of(written: object) -> AudioFormat:
    if (name := format_name(str(written).strip())) not in list(AudioFormat):
        raise ValueError(f"{str(written)[:40]!r} is not one of {', '.join(AudioFormat)}")
    return AudioFormat(name)


_MEDIA_TYPES = {
    AudioFormat.MP3: "audio/mpeg",
    # Clients choose a demuxer by this, so it names the container.
    AudioFormat.OPUS: "audio/ogg",
    AudioFormat.AAC: "audio/aac",
    AudioFormat.M4A: "audio/mp4",
    AudioFormat.FLAC: "audio/flac",
    AudioFormat.WAV: "audio/wav",
    AudioFormat.PCM: "audio/pcm",
    # Not audio/basic, which would promise 8 kHz.
    AudioFormat.MULAW: "audio/x-mulaw",
    AudioFormat.ALAW: "audio/x-alaw",
    AudioFormat.PCM_F32: "audio/x-float32",
}
