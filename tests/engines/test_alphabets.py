"""ARPAbet and pinyin, as users type them in lexicons and <phoneme> tags."""

import pytest

from engines import arpabet, pinyin
from engines.kokoro.phonemes.symbols import from_ipa


@pytest.mark.parametrize(
    ("phones", "phonemes"),
    [
        ("T AH0 M EY1 T OW2", "təmˈAtˌO"),
        ("{hh ah0 . l ow1}", "həlˈO"),
        ("B ER1 G ER0", "bˈɜɹɡəɹ"),
        ("B AH T ER", "bˈʌtəɹ"),
        ("AX B AW T", "əbˈWt"),
        ("N AH1 T SH EH2 L", "nˈʌtʃˌɛl"),
        ("D R AO1 IH0 NG", "dɹˈɔɪŋ"),
        ("CH OY1 S | JH AY1 V", "ʧˈYs ʤˈIv"),
    ],
)
def test_arpabet_becomes_the_phonemes_that_it_names(phones, phonemes):
    assert from_ipa(arpabet.to_ipa(phones), "en") == phonemes


@pytest.mark.parametrize(
    ("phones", "named"),
    [("T QQ1", "QQ1"), ("T1 AA", "T1"), ("AA3", "AA3"), ("1", "1"), (" ", "no")],
)
def test_a_mistake_in_arpabet_is_named(phones, named):
    with pytest.raises(ValueError, match=named):
        arpabet.to_ipa(phones)


@pytest.mark.parametrize(
    ("typed", "syllables"),
    [
        ("chong2 qing4", "chong2 qing4"),
        ("CHONG2QING4", "chong2 qing4"),
        ("Chóngqìng", "chong2 qing4"),
        ("Xī'ān", "xi1 an1"),
        ("xi1an1", "xi1 an1"),
        ("xian1", "xian1"),
        ("fāngàn", "fan1 gan4"),
        ("lǜ lü4 lu:4 lv4 lue4 nüè", "lv4 lv4 lv4 lv4 lve4 nve4"),
        ("jv3 qü4", "ju3 qu4"),
        ("māma de0 le5", "ma1 ma5 de5 le5"),
        ("yìdiǎnr", "yi4 dian3 er5"),
    ],
)
def test_pinyin_is_read_however_it_is_typed(typed, syllables):
    assert pinyin.parse(typed) == syllables.split()


@pytest.mark.parametrize("typed", ["hello", "bia1", "ma6", "ma12", "3", "xīān", "重", "r"])
def test_a_mistake_in_pinyin_is_named(typed):
    with pytest.raises(ValueError, match=typed):
        pinyin.parse(f"ni3 {typed}")


@pytest.mark.parametrize(
    ("typed", "phonemes"),
    [
        ("xiao3 ming2", "ʃˌWmˈɪŋ"),
        ("chong2 qing4", "ʧˌʊŋʧˈɪŋ"),
        ("guang3 zhou1", "ɡwˌɑŋʤˈO"),
        ("cai4", "tsˈI"),
        ("yuan2", "juˈɛn"),
    ],
)
def test_pinyin_is_said_with_english_sounds(typed, phonemes):
    assert from_ipa(pinyin.to_english_ipa(pinyin.parse(typed)), "en") == phonemes
