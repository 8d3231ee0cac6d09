import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.contract import EngineError, EngineOptions, Span, UnspeakableError
from engines.kokoro.engine import Kokoro
from engines.kokoro.layout import LANGUAGES, installed_languages
from engines.kokoro.phonemes import Phonemizer
from engines.kokoro.phonemes.kana import to_ipa
from engines.kokoro.phonemes.symbols import ALPHABET, PHONEME_WORD, SOUNDS, from_ipa
from tests.support.programs import lack

TAGS = ["es", "fr", "hi", "it", "pt-BR", "ja"]


@pytest.fixture(scope="module")
def phonemizer(tmp_path_factory):
    return Phonemizer(installed_languages(), tmp_path_factory.mktemp("phonemes"))


def spans(text, language):
    if language == "ja" and "ja" not in installed_languages():
        lack("needs the `ja` extra: run `make extras`")
    return [Span(text, language, 0, len(text))]


@pytest.mark.parametrize(
    ("language", "text", "phonemes"),
    [
        ("es", "Su pedido llegará mañana.", "su peðˈiðo ʎˌeɣaɾˈa maɲˈana."),
        ("fr", "Votre commande sera livrée.", "votʁ kɔmˈɑ̃d səʁˈa livʁˈe."),
        ("hi", "आपका सामान कल।", "ˌaːpkˌaː saːmˈaːn kˈʌl."),
        ("it", "Il suo ordine verrà domani.", "il sˌʊo ˈɔrdine verɾˈa domˈanɪ."),
        ("pt-BR", "O seu pedido.", "ʊ seʊ pˌeʤˈidʊ."),
        ("ja", "ご注文の商品は届く予定です。", "ɡo ʨɨːmoɴ no ɕoːçiɴ βa todokɯ joteː desɨ."),
    ],
)
def test_sentences_have_the_phonemes_that_misaki_gave_in_training(
    phonemizer, language, text, phonemes
):
    assert phonemizer(spans(text, language)) == phonemes


READINGS = """
    三本=さんぼん 一本=いっぽん 四本=よんほん 何本=なんぼん 一分=いっぷん 四分=よんぷん 二分=にふん
    三十分間=さんじゅっぷんかん 二日=ふつか 二日間=ふつかかん 二十日=はつか 二十四日=にじゅーよっか
    十五日=じゅーごにち 四月一日=しがつついたち 一日=いちにち 四時=よじ 九時半=くじはん 一人=ひとり
    十一人=じゅーいちにん 四人=よにん 六百円=ろっぴゃくえん 三千八百=さんぜんはっぴゃく 八つ=やっつ
    一兆円=いっちょーえん 三階=さんがい 六ヶ月=ろっかげつ 二十歳=はたち 一点五=いってんご
    二〇二七=にぜろになな 二〇二七年=にせんにじゅーななねん 二千二十七年=にせんにじゅーななねん
    三分の一=さんぶんのいち 十分です=じゅーぶんです 三時十分=さんじじゅっぷん 十分後=じゅっぷんご
    3本=さんぼん 1,200円=せんにひゃくえん 3万5000円=さんまんごせんえん 10%=じゅっぱーせんと
    007=ぜろぜろなな 千葉=ちば 一緒=いっしょ 九州=きゅーしゅー 八百屋=やおや
"""


@pytest.mark.parametrize(("text", "kana"), [pair.split("=") for pair in READINGS.split()])
def test_japanese_readings(phonemizer, text, kana):
    def plain(phonemes):
        return phonemes.translate(str.maketrans("mŋɲɴ", "nnnn", " "))

    assert plain(phonemizer(spans(text, "ja"))) == plain(to_ipa(kana))


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("es", "¿Tienes 21 años?", "Tienes 21 años"),
        ("fr", "« Peut-être », dit l’ami.", "Peut-être dit l’ami"),
        ("hi", "मेरा email यहाँ है।ठीक?", "मेरा email यहाँ है ठीक"),
        ("it", "Un po' d'acqua.", "Un po d'acqua"),
        ("pt-BR", "Não, obrigado.", "Não obrigado"),
        ("ja", "ｶﾞｲﾄﾞは「Blorf」を三本、買った。", "ｶﾞｲﾄﾞ は Blorf を 三本 買った"),
    ],
)
def test_words_are_found_in_the_text(phonemizer, language, text, words):
    found = list(phonemizer.words(spans(text, language)))
    assert [text[start:end] for start, end, _ in found] == words.split()
    heard = PHONEME_WORD.findall(phonemizer(spans(text, language)))
    assert sum(count for *_, count in found) == len(heard)


@pytest.mark.parametrize("language", TAGS)
def test_calibration_text_is_read_alike_from_many_threads(phonemizer, language):
    text = (files("engines.kokoro") / "calibration" / f"{language[:2]}.txt").read_text("utf-8")
    lines = [spans(line, language) for line in text.splitlines()]
    serial = list(map(phonemizer, lines))
    assert all(set(each) <= ALPHABET and SOUNDS.intersection(each) for each in serial)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(phonemizer, lines)) == serial


@pytest.mark.parametrize("language", TAGS)
def test_any_text_gives_known_symbols_and_digits_are_heard(phonemizer, language):
    spans("", language)
    likely = st.sampled_from("aZé'.,- 09¿।क़्ंっーゃ々ゞ十何点本\0\ud800")

    @settings(derandomize=True, database=None, max_examples=100, deadline=None)
    @given(st.text(likely | st.characters(), max_size=20))
    def check(text):
        symbols = set(phonemizer(spans(text, language)))
        assert symbols <= ALPHABET and (symbols & SOUNDS or "9" not in text)
        assert all(0 <= a < b <= len(text) for a, b, _ in phonemizer.words(spans(text, language)))

    check()


@pytest.mark.parametrize(
    ("language", "filler"),
    [*product(TAGS, ["ba", "ba ", "987", "987 "]), ("hi", "कम"), ("ja", "ア")],
)
def test_nothing_is_lost_from_a_long_run(phonemizer, language, filler):
    short, long = (len(phonemizer(spans(filler * n, language))) for n in (60, 600))
    assert long > 9 * short


@pytest.mark.parametrize(
    ("language", "ipa", "phonemes"),
    [
        ("en-US", "/təˈmeɪ.toʊ/", "təmˈAtO"),
        ("en-GB", "'t͡ʃɔɪs rəʊd", "ʧˈYs ɹQd"),
        ("en-US", "ˈdʒaɪ.ənt ˌhaʊs", "ʤˈIənt hˌWs"),
        ("en-GB", "ˈnʌt.ʃel ˈbʌtn̩ ˈi:tə(r)", "nˈʌtʃɛl bˈʌtᵊn ˈiːtəɹ"),
        ("en-US", "ˈstrɪŋɚ", "stɹˈɪŋəɹ"),
        ("en-US", "ˈɛnʤɪn ˈɛks, wˈɔTəɹ. hˈI", "ˈɛnʤɪn ˈɛks, wˈɔTəɹ. hˈI"),
        ("es", "ˈpe.ro", "pˈero"),
        ("it", "ˈpit.t͡sa", "pˈitʦa"),
        ("pt-BR", "sĩ", "si\u0303"),
    ],
)
def test_dictionary_ipa(language, ipa, phonemes):
    assert from_ipa(ipa, language) == phonemes


def test_the_engine_lists_the_letters_that_it_accepts(tmp_path):
    letters = Kokoro(EngineOptions(("en",), tmp_path)).capabilities.ipa_letters
    assert set(letters) >= SOUNDS | set("gɝɫã") and set(from_ipa(letters)) <= ALPHABET
    for letter in "ʘXж":
        assert letter not in letters
        with pytest.raises(UnspeakableError):
            from_ipa(letter)


def test_every_voice_is_offered(tmp_path):
    spans("", "ja")
    assert len(Kokoro(EngineOptions(LANGUAGES, tmp_path)).capabilities.voices) == 54


def test_japanese_without_its_extra_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "unidic_lite", None)
    assert set(LANGUAGES) - set(installed_languages()) == {"ja"}
    with pytest.raises(EngineError, match=r"pip install 'onset-tts\[ja\]'"):
        Kokoro(EngineOptions(("ja",), tmp_path))


def test_nothing_is_loaded_for_other_languages(tmp_path):
    program = """if True:
        import pathlib, sys
        from engines.kokoro import engine, layout, phonemes
        layout.installed_languages()
        assert not {"espeakng_loader", "num2words", "misaki"} & sys.modules.keys()
        phonemes.Phonemizer(["es"], pathlib.Path(sys.argv[1]))
        assert not {"fugashi", "jieba", "misaki.data"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


@pytest.mark.parametrize(
    ("language", "text", "phonemes"),
    [
        ("es", "punto M.X", "pˈunto ˈɛme ˈɛkis"),
        ("es", "S.A. de aquí.", "ˈɛse ˈa de akˈi."),
        ("fr", "point M.X.", "pwˈɛ̃ ˈɛm ˈiks."),
        ("pt-BR", "ponto B.R", "pˈoŋtʊ bˈe ˈɛxe"),
    ],
)
def test_spelled_letters_have_no_full_stop_between_them(phonemizer, language, text, phonemes):
    assert phonemizer(spans(text, language)) == phonemes
