import numpy as np
import pytest

from loadtest.client import Response
from loadtest.measure import measure
from loadtest.player import SAMPLE_RATE, Arrival, first_sound_s, stalls_s


def arrivals(*pieces):
    """From pairs of arrival time and seconds of audio."""
    totals_s = np.cumsum([audio_s for _, audio_s in pieces])
    return [
        Arrival(at_s, 2 * round(total_s * SAMPLE_RATE))
        for (at_s, _), total_s in zip(pieces, totals_s, strict=True)
    ]


def audio(*runs):
    """From pairs of level and seconds."""
    parts = [np.full(round(length_s * SAMPLE_RATE), level) for level, length_s in runs]
    return np.concatenate(parts).astype(np.float32)


def pcm(*runs):
    return (audio(*runs) * 32767).astype("<i2").tobytes()


def test_sound_in_the_first_sample_is_heard_on_arrival():
    assert first_sound_s(arrivals((0.2, 1)), audio((-0.5, 1))) == 0.2


def test_leading_silence_has_to_be_played_through():
    heard_s = first_sound_s(arrivals((0.2, 0.1), (0.21, 0.9)), audio((0.009, 0.3), (0.011, 0.7)))
    assert heard_s == pytest.approx(0.5)


def test_sending_silence_early_earns_nothing():
    assert first_sound_s(arrivals((0.01, 0.1), (2, 1)), audio((0, 0.1), (0.5, 1))) == 2


def test_half_a_sample_cannot_be_heard():
    assert first_sound_s([Arrival(0.1, 1), Arrival(0.7, 48_000)], audio((0.5, 1))) == 0.7


def test_silence_is_never_heard():
    assert first_sound_s(arrivals((0.1, 1)), audio((0, 1))) is None


@pytest.mark.parametrize(
    ("pieces", "expected_s"),
    [
        ([], []),
        ([(5, 0.1), (5.19, 0.1)], []),
        ([(5, 0.1), (5.25, 0.1)], [0.05]),
        ([(0, 3), (2.9, 0.1), (3.1, 1)], []),
        ([(0, 0.1), (1, 0.1), (1.05, 0.1), (1.25, 1)], [0.8, 0.05]),
    ],
    ids=["nothing", "within slack", "past slack", "buffered ahead", "slack is given once"],
)
def test_the_player_stalls_only_when_it_runs_dry(pieces, expected_s):
    assert stalls_s(arrivals(*pieces)) == pytest.approx(expected_s)


def measured(text, data, outcome="complete"):
    return measure(Response(text, outcome, 200, "", data, (Arrival(0.25, len(data)),), 0.5))


SPEECH = pcm((0.3, 0.9), (0, 0.1))


def test_a_whole_response_is_not_truncated():
    row = measured("Good morning.", SPEECH)
    assert (row.truncation, row.audio_s, row.rtf, row.first_byte_s) == (None, 1, 0.5, 0.25)


@pytest.mark.parametrize(
    ("text", "data", "sign"),
    [
        ("Hello.", SPEECH + b"\0", "odd byte count"),
        ("Hello.", pcm((0, 1)), "no sound"),
        ("Hello.", b"", "no sound"),
        ("Hello there. " * 10, SPEECH, "too short for the text"),
        ("今天我们去河边散步。" * 2, SPEECH, "too short for the text"),
        ("Hello.", pcm((0.3, 1)), "ends while loud"),
    ],
    ids=["odd", "silent", "empty", "short", "short Chinese", "loud"],
)
def test_audio_that_was_cut_short_is_noticed(text, data, sign):
    assert measured(text, data).truncation == sign


def test_an_aborted_response_does_not_count_as_a_fast_one():
    row = measured("Hello.", SPEECH, "aborted")
    assert (row.truncation, row.total_s, row.rtf) == ("connection aborted", None, None)
