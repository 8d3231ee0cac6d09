import subprocess
import sys
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.contract import EngineError, Span, UnspeakableError
from engines.kokoro.phonemes import Phonemizer
from engines.kokoro.phonemes.symbols import ALPHABET, SOUNDS


@pytest.fixture(scope="module")
def cache_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("phonemes")


@pytest.fixture(scope="module")
def phonemizer(cache_dir):
    return Phonemizer(["en", "zh"], cache_dir)


def span(text, language="en-US", phonemes=None):
    return Span(text, language, 0, len(text), phonemes)


@pytest.mark.parametrize(
    ("text", "phonemes"),
    [
        ("The apple and the pear.", "ði ˈæpᵊl ænd ðə pˈɛɹ."),
        ("I want to eat, to sleep.", "ˌI wˈɑnt tʊ ˈit, tə slˈip."),
        ("A plan: plan A is an egg.", "ɐ plˈæn: plˈæn ˈA ɪz ɐn ˈɛɡ."),
        ("Yes, it can.", "jˈɛs, ɪt kˈæn."),
        ("I used to live here", "ˌI jˈust tə lˈɪv hˈɪɹ"),
        ("That shows that I want that.", "ðˈæt ʃˈOz ðæt ˌI wˈɑnt ðˈæt."),
        ("water", "wˈɔTəɹ"),
        ("texted unfriended Bob'll", "tˈɛkstᵻd ˌʌnfɹˈɛndᵻd bˈɑbəl"),
        ("NASA, the US, PDFs, NOT", "nˈæsə, ðə jˌuˈɛs, pˌidˌiˈɛfs, nˈɑt"),
        ("Dr. Lee at six p.m.", "dˈɑktəɹ lˈi æt sˈɪks pˌiˈɛm."),
        ('"No" -- (no)... no?', "“nˈO” — (nˈO)… nˈO?"),
        ("café naïve", "kæfˈA nɑˈiv"),
        ("Blorfington", "blˈɔɹfɪŋtən"),
        ("MP3 & π", "ˌɛmpˈi θɹˈi ænd pˈI"),
        ("*no* 🚀", "nˈO"),
    ],
)
def test_american_english(phonemizer, text, phonemes):
    assert phonemizer([span(text)]) == phonemes


def test_british_voices_get_british_sounds(phonemizer):
    assert phonemizer([span("No water, Blorfington", "en-GB")]) == "nˈQ wˈɔːtə, blˈɔːfɪŋtən"


def test_curly_apostrophes_equal_straight_ones(phonemizer):
    assert phonemizer([span("We’re sure it wasn’t late.")]) == phonemizer(
        [span("We're sure it wasn't late.")]
    )


def test_context_crosses_span_borders(phonemizer):
    assert phonemizer([span("the "), span("eighth")]) == phonemizer([span("the eighth")])
    override = span("Nginx", phonemes="ˈɛnʤɪn ˈɛks")
    assert phonemizer([span("the "), override, span(" log.")]) == "ði ˈɛnʤɪn ˈɛks lˈɔɡ."


def test_an_override_is_fitted_to_the_model_or_refused(phonemizer):
    assert phonemizer([span("girl", phonemes="g'ɝɫ")]) == "ɡˈɜɹl"
    with pytest.raises(UnspeakableError, match="ʘ"):
        phonemizer([span("click", phonemes="ʘa")])


@pytest.mark.parametrize(
    ("text", "phonemes"),
    [
        ("你好，世界！", "ni↗xau↓, ʂɨ↘ʨje↘!"),
        ("请把 PDF 发到我的email里。", "ʨʰi↗ŋ pa↓ pˌidˌiˈɛf fa→tau↘ wo↓ tɤ ˈimˌAl li↓."),
        ("〇", "li↗ŋ"),
        ("3", "sa→n"),
        ("㐀", "ʨʰjou→"),
        ("𪛖", "mou↓"),
    ],
)
def test_chinese(phonemizer, text, phonemes):
    assert phonemizer([span(text, "zh-CN")]) == phonemes


def test_the_alphabet_is_the_models_own(vocabulary):
    assert vocabulary.keys() - {"$"} == ALPHABET


@pytest.mark.parametrize(("name", "language"), [("en", "en-US"), ("en", "en-GB"), ("zh", "zh-CN")])
def test_calibration_text_is_all_speakable(phonemizer, name, language):
    text = (files("engines.kokoro") / "calibration" / f"{name}.txt").read_text(encoding="utf-8")
    for line in text.splitlines():
        symbols = set(phonemizer([span(line, language)]))
        assert symbols <= ALPHABET and symbols & SOUNDS, line


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(
    st.text(st.sampled_from("aAeIsZé'.- 09好\ud800") | st.characters(), max_size=20),
    st.sampled_from(["en-US", "en-GB", "zh-CN"]),
)
def test_any_text_gives_known_symbols_and_letters_are_heard(phonemizer, text, language):
    symbols = set(phonemizer([span(text, language)]))
    assert symbols <= ALPHABET
    if any(character.isascii() and character.isalnum() for character in text):
        assert symbols & SOUNDS


def test_the_end_of_a_giant_word_is_heard(phonemizer):
    assert phonemizer([span("ba" * 200 + "fish")]).endswith("fˈɪʃ")


def test_languages_that_were_not_loaded_are_refused(cache_dir):
    with pytest.raises(UnspeakableError):
        Phonemizer(["en"], cache_dir)([span("你好", "zh-CN")])
    with pytest.raises(EngineError, match="sw"):
        Phonemizer(["sw"], cache_dir)


def test_a_damaged_word_cache_is_rebuilt_with_one_warning(phonemizer, cache_dir):
    (cache,) = cache_dir.glob("*/*.marshal")
    whole_bytes = cache.stat().st_size
    cache.write_bytes(cache.read_bytes()[:1000])
    program = (
        "import pathlib, sys; from engines.kokoro.phonemes import Phonemizer;"
        "Phonemizer(['zh'], pathlib.Path(sys.argv[1]))"
    )
    run = subprocess.run([sys.executable, "-c", program, cache_dir], capture_output=True)
    warning = f"{cache} is damaged, and is being rebuilt\n".encode()
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", warning)
    assert cache.stat().st_size > whole_bytes / 2
