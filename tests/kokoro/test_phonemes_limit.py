import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.subdivision import subdivide


@pytest.mark.parametrize(
    "pieces",
    [
        [],
        ["wˈʌn, tˈu. θɹˈi"],
        ["aa bb cc.”", "dd, ee ff gg hh"],
        ["aa bb cc,", "dd ee ff gg hh"],
        ["a. bb cc dd", "ee ff gg hh"],
    ],
)
def test_cuts_fall_at_the_most_natural_place(pieces):
    assert subdivide(" ".join(pieces), limit=20) == pieces


def test_speech_without_punctuation_is_cut_evenly_between_words():
    phonemes = "ɹˈɛd ɡɹˈin blˈu " * 66 + "fˈɪnɪʃ"
    pieces = subdivide(phonemes)
    assert " ".join(pieces) == phonemes
    assert len(pieces) == 3
    assert max(map(len, pieces)) - min(map(len, pieces)) < 12


def test_a_hard_cut_keeps_a_tone_with_its_vowel():
    assert subdivide("a↓" * 7, limit=9) == ["a↓" * 3, "a↓" * 4]


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("aˈ↓ .,”—", max_size=80), st.integers(1, 30))
def test_nothing_is_lost_and_every_piece_fits(phonemes, limit):
    pieces = subdivide(phonemes, limit)
    assert "".join(pieces).replace(" ", "") == phonemes.replace(" ", "")
    assert all(0 < len(piece) <= limit for piece in pieces)
