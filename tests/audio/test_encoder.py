import io
import struct
import wave

import av
import numpy as np
import pytest
import soxr

from serve_app.audio.encoder import Encoder, encode_file, wav_file
from serve_app.audio.formats import SAMPLE_RATES, AudioFormat

SOURCE_RATE = 24_000
HEADERLESS = {
    AudioFormat.PCM: "s16le",
    AudioFormat.MULAW: "mulaw",
    AudioFormat.ALAW: "alaw",
    AudioFormat.PCM_F32: "f32le",
}
# A streamed MP3 or AAC cannot say how much of it is the codec's lead-in, so a player plays that.
LEAD_IN_SAMPLES = {AudioFormat.MP3: 1105, AudioFormat.AAC: 1024}
IN_LONG_FRAMES = (*LEAD_IN_SAMPLES, AudioFormat.M4A)

every_format = pytest.mark.parametrize("format", AudioFormat)
every_rate = pytest.mark.parametrize("rate", SAMPLE_RATES)


def sweep(duration_s, rate=SOURCE_RATE):
    """A rising tone, so that audio lost, repeated or shifted no longer matches."""
    t = np.arange(round(duration_s * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * (200 + 400 * t) * t)).astype(np.float32)


def stream(samples, format, rate=SOURCE_RATE, piece=2_401):
    encoder = Encoder(format, SOURCE_RATE, rate)
    chunks = [encoder.write(samples[at : at + piece]) for at in range(0, len(samples), piece)]
    return [*chunks, encoder.finish()]


def decode(data, format, rate=SOURCE_RATE):
    """Return the samples, and the rate that they turn out to have."""
    options = {"sample_rate": str(rate)} if format in HEADERLESS else {}
    demuxer = HEADERLESS.get(format) or {AudioFormat.OPUS: "ogg"}.get(format, format.value)
    with av.open(io.BytesIO(data), format=demuxer, options=options) as container:
        to_float = av.AudioResampler("flt")
        frames = [out for frame in container.decode(audio=0) for out in to_float.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate


def pcm_samples(chunks):
    return np.frombuffer(b"".join(chunks), "<i2") / 32767


@every_format
@every_rate
def test_a_stream_plays_from_first_sample_to_last(format, rate):
    heard, heard_rate = decode(b"".join(stream(sweep(0.73), format, rate)), format, rate)
    assert heard_rate == (48_000 if format is AudioFormat.OPUS else rate)
    expected = sweep(0.73, heard_rate)
    heard = heard[LEAD_IN_SAMPLES.get(format, 0) :]
    last_frame_padding = 1152 if format in IN_LONG_FRAMES else 1
    assert -1 <= len(heard) - len(expected) <= last_frame_padding
    assert np.corrcoef(heard[: len(expected) - 1], expected[:-1])[0, 1] > 0.98


@pytest.mark.parametrize("format", [f for f in AudioFormat if f not in IN_LONG_FRAMES])
@every_rate
def test_most_of_the_first_window_can_be_played_at_once(format, rate):
    heard, heard_rate = decode(stream(sweep(0.1), format, rate)[0], format, rate)
    assert len(heard) / heard_rate >= (0.06 if format is AudioFormat.OPUS else 0.08)


@pytest.mark.parametrize(
    ("format", "held_s"), [(AudioFormat.MP3, 0.1), (AudioFormat.AAC, 0.13), (AudioFormat.M4A, 0.14)]
)
def test_lossy_codecs_keep_back_only_their_own_delay(format, held_s):
    heard, _ = decode(stream(sweep(0.3), format, piece=7_200)[0], format)
    assert (len(heard) - LEAD_IN_SAMPLES.get(format, 0)) / SOURCE_RATE >= 0.3 - held_s


def test_a_streamed_wav_has_one_open_ended_header_sent_with_the_first_audio():
    encoder = Encoder(AudioFormat.WAV, SOURCE_RATE, SOURCE_RATE)
    assert encoder.write(sweep(0)) == b""
    chunks = [*(encoder.write(sweep(0.1)) for _ in range(3)), encoder.finish()]
    assert b"".join(chunks).count(b"RIFF") == 1
    assert chunks[0][4:8] == chunks[0][40:44] == b"\xff" * 4
    assert len(chunks[0]) == 44 + 4_800


def test_a_streamed_mp3_is_as_long_as_the_pcm_however_many_sentences_it_has():
    heard, _ = decode(b"".join(stream(sweep(2), AudioFormat.MP3, piece=4_000)), AudioFormat.MP3)
    assert 0 <= len(heard) - 48_000 <= LEAD_IN_SAMPLES[AudioFormat.MP3] + 576


def test_a_streamed_opus_ends_with_an_end_of_stream_page():
    data, ends = b"".join(stream(sweep(1.234), AudioFormat.OPUS)), []
    while data:
        magic, flags, position, segments = struct.unpack_from("<4sxBq12xB", data)
        assert magic == b"OggS"
        ends.append(bool(flags & 4))
        data = data[27 + segments + sum(data[27 : 27 + segments]) :]
    assert ends[-1] and sum(ends) == 1
    assert position / 48_000 == pytest.approx(1.234, abs=0.01)


@every_rate
def test_every_pcm_chunk_holds_whole_samples(rate):
    assert all(len(chunk) % 2 == 0 for chunk in stream(sweep(0.3), AudioFormat.PCM, rate, 333))


@every_rate
@pytest.mark.parametrize("piece", [7, 480, 2_400, 9_000])
def test_resampling_in_pieces_leaves_no_seams(rate, piece):
    noise = np.random.default_rng(0).uniform(-0.4, 0.4, 9_600).astype(np.float32)
    heard = pcm_samples(stream(noise, AudioFormat.PCM, rate, piece))
    np.testing.assert_allclose(heard, soxr.resample(noise, SOURCE_RATE, rate), atol=1 / 32767)


def test_wild_samples_are_clipped_and_never_wrap():
    wild = np.array([1.5, -1.5, np.inf, -np.inf, np.nan], np.float32)
    assert pcm_samples(stream(wild, AudioFormat.PCM)).tolist() == [1, -1, 1, -1, 0]
    overshooting = np.ones(2_400, np.float32)
    assert pcm_samples(stream(overshooting, AudioFormat.PCM, 48_000))[:-1].min() > 0


@every_format
@pytest.mark.parametrize("samples", [0, 1])
def test_next_to_no_audio_is_not_an_error(format, samples):
    silence = np.zeros(samples, np.float32)
    assert isinstance(stream(silence, format, 16_000)[-1], bytes)
    assert isinstance(encode_file(silence, format, SOURCE_RATE, 16_000), bytes)


@every_format
def test_an_abandoned_stream_closes_quietly_and_stays_closed(format):
    Encoder(format, SOURCE_RATE, 16_000).close()
    encoder = Encoder(format, SOURCE_RATE, 16_000)
    encoder.write(sweep(0.25))
    encoder.close()
    encoder.close()
    assert encoder.duration_s == 0.25
    with pytest.raises(ValueError, match="closed"):
        encoder.write(sweep(0.1))


@every_format
@every_rate
def test_a_file_has_the_right_length(format, rate):
    data = encode_file(sweep(0.73), format, SOURCE_RATE, rate)
    heard, heard_rate = decode(data, format, rate)
    # ADTS has nowhere to record its lead-in and padding.
    slack_s = 2048 / rate if format is AudioFormat.AAC else 0.001
    length_s = len(heard) / heard_rate
    if format is AudioFormat.M4A:
        # Its edit list has the length. FFmpeg's decoder gives all of the last frame regardless.
        assert 0 <= length_s - 0.73 < 1024 / rate
        length_s = av.open(io.BytesIO(data)).duration / av.time_base
    assert length_s == pytest.approx(0.73, abs=slack_s)
    if format not in (*HEADERLESS, AudioFormat.AAC):
        with av.open(io.BytesIO(data)) as container:
            assert container.duration / av.time_base == pytest.approx(0.73, abs=0.01)


def test_a_wav_file_opens_with_the_standard_library():
    with wave.open(io.BytesIO(wav_file(b"\x01\x02" * 50, 16_000))) as file:
        assert file.getparams()[:4] == (1, 2, 16_000, 50)
        assert file.readframes(50) == b"\x01\x02" * 50


def test_media_types_are_ones_that_livekit_knows():
    known = {f"audio/{name}" for name in ("mpeg", "ogg", "aac", "flac", "wav", "pcm")}
    assert known <= {format.media_type for format in AudioFormat}
