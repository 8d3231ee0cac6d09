"""The grapheme-to-phoneme model, on words that no dictionary or list of this project has."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.espeak import Espeak
from engines.kokoro.phonemes.cmudict import cmudict
from engines.kokoro.phonemes.guess import Guesser, SpellingRules
from engines.kokoro.phonemes.lexicon import Lexicon
from engines.kokoro.phonemes.symbols import ALPHABET, PRIMARY
from engines.kokoro.training.g2p_alignment import align
from tests.support.growth import in_linear_time


@pytest.fixture(scope="module")
def guess():
    return Guesser(Espeak(), british=False)


@pytest.mark.parametrize(
    ("word", "phonemes"),
    [
        ("pitavastatin", "pˌɪɾəvəstˈæɾɪn"),
        ("rabeprazole", "ɹəbˈɛpɹəzˌOl"),
        ("Fosinopril", "fOsˈɪnəpɹˌɪl"),
        ("ocrelizumab", "ˌOkɹəlˈɪzumˌæb"),
        ("voriconazole", "vˌɔɹəkˈɑnəzˌOl"),
        ("olaparib", "Olˈæpəɹˌɪb"),
        ("dronedarone", "dɹOnˈɛdəɹˌOn"),
        ("Rexulti", "ɹɛksˈʌlti"),
        ("Chiamaka", "ʧˌiəmˈɑkə"),
        ("Venkataraman", "vˌɛŋkətˈɑɹəmən"),
        ("Ibáñez", "ˌɪbˈɑnjɛz"),
        ("webhook", "wˈɛbhˌʊk"),
    ],
)
def test_unlisted_words_are_said_right(guess, word, phonemes):
    assert not Lexicon(british=False).find(word)
    assert word.lower() not in cmudict()
    assert guess(word) == phonemes


def test_an_accent_moves_the_stress_of_a_listed_name(guess):
    assert guess("Solis").startswith("sˈ")
    assert guess("Solís").endswith("lˈis")


@pytest.mark.parametrize("word", ["xkcd", "gdrive", "nooo", "httpclient", "ul", "docx", "mmol"])
def test_letters_that_are_not_spelled_like_a_word_keep_the_spelling_rules(guess, word):
    assert guess(word) == SpellingRules(Espeak(), british=False)(word)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text("abcdefghijklmnopqrstuvwxyzAXZaeiouéáíñçłğßüİπ'\u0301", min_size=1, max_size=30))
def test_any_word_gets_only_phonemes_that_kokoro_has(guess, word):
    assert set(guess(word)) <= ALPHABET


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.from_regex("([bdklmnprstv][aeiou]){4,6}(statin|pril|mab|)", fullmatch=True))
def test_a_word_has_one_primary_stress(guess, word):
    assert guess(word).count(PRIMARY) == 1


def test_a_very_long_word_takes_linear_time(guess):
    assert in_linear_time(lambda chars: guess("Xiaoming" * (chars // 8)), 3200)


def test_alignment_gives_each_letter_its_phones():
    words = ["bat", "tab", "sat", "kit", "sit", "bit", "bill", "lit", "tax", "six", "w"]
    aligned = dict(zip(words, align([(w, cmudict().variants(w)[0]) for w in words]), strict=True))
    assert aligned["tax"] == ["T", "AE1", "K S"]
    assert sorted(aligned["bill"][2:]) == ["", "L"]
    assert aligned["w"] is None
