"""Names, drugs and loanwords that misaki's lexicons lack."""

import pytest

from engines.kokoro.phonemes import chinese_names
from engines.kokoro.phonemes.accents import to_phonemes
from engines.kokoro.phonemes.cmudict import cmudict, supplement
from engines.kokoro.phonemes.lexicon import Lexicon
from engines.kokoro.phonemes.symbols import ALPHABET, PRIMARY


def pairs(text):
    return [pair.split("=") for pair in text.split()]


@pytest.mark.parametrize(
    ("word", "phonemes"),
    pairs(
        """
        Joaquin=wˌɑkˈin Byrne=bˈɜɹn Byrne's=bˈɜɹnz Joaquins=wˌɑkˈinz O'Brien=ObɹˈIən
        Muñoz=munjˈOs Muñozes=munjˈOsᵻz Wojciechowski=vˌYʧəhˈɔfski Torres=tˈɔɹˌɛz
        Ximena=himˈɛnə Niamh=nˈiv Oluwaseun=OlˌuwəʃˈAun açaí=ˌɑsɑˈi brûlée=bɹulˈA
        omeprazole=OmˈɛpɹəzˌOl Lisinopril=lIsˈɪnəpɹˌɪl atorvastatin=ətˌɔɹvəstˈæTɪn
        levothyroxine=lˌivOθIɹˈɑksin Ozempic=Ozˈɛmpɪk XARELTO=zəɹˈɛltO
        Xi=ʃˈi Xi's=ʃˈiz Xu=ʃˈu Qing=ʧˈɪŋ Zhang=ʤˈɑŋ Cao=tsˈW Xiaoming=ʃˌWmˈɪŋ Huawei=wˈɑwˌA
        Jianguo=ʤˌɛnɡwˈɔ Yuxuan=jˌuʃwˈɛn Meiling=mˌAlˈɪŋ
        """
    ),
)
def test_names_drugs_and_loanwords_are_said_right(american, word, phonemes):
    assert american(word) == phonemes


@pytest.mark.parametrize(
    ("word", "phonemes"),
    pairs(
        """
        Byrne=bˈɜːn Joaquin=wˌɑːkˈiːn Rodriguez=ɹɒdɹˈiːɡɛz Myers=mˈIəz Zhou=ʤˈQ
        metformin=mɛtfˈɔːmɪn amoxicillin=əmˌɒksɪsˈɪlɪn
        """
    ),
)
def test_british_voices_say_them_with_british_vowels(british, word, phonemes):
    assert british(word) == phonemes


@pytest.mark.parametrize(
    ("word", "phonemes"),
    pairs("xi=zI Ataxia=ətˈæksiə Classes=klˈæsᵻz Nice=nˈIs pate=pˈAt"),
)
def test_common_words_are_not_taken_for_names(american, word, phonemes):
    assert american(word) == phonemes


@pytest.mark.parametrize(
    ("name", "phonemes"),
    [
        ("La Jolla", "lə hˈYə"),
        ("São Paulo", "sˌW pˈWlO"),
        ("Wang Fang", "wˈɑŋ fˈɑŋ"),
        ("Li Na", "lˈi nˈɑ"),
        ("Sun Junjie", "swˈʊn ʤˌunʤˈɛ"),
        ("Hong Kong", None),
        ("He Ran", None),
        ("Dan Wang", None),
        ("Lin Hanna", None),
    ],
)
def test_two_words_can_make_one_name(name, phonemes):
    assert Lexicon(british=False).name(name.split()) == phonemes


@pytest.mark.parametrize(
    "word", ["kaori", "shuichi", "kazuo", "naoya", "daisuke", "tianna", "duque", "manana"]
)
def test_other_names_that_split_into_syllables_are_not_pinyin(word):
    assert not chinese_names.unmistakable(word)
    assert not chinese_names.likely(word)


@pytest.mark.parametrize(
    ("word", "in_american", "in_british"),
    [
        ("water", "wˈɔɾəɹ", "wˈɔːtə"),
        ("bottle", "bˈɑɾᵊl", "bˈɒtᵊl"),
        ("father", "fˈɑðəɹ", "fˈɑːðə"),
        ("button", "bˈʌtᵊn", "bˈʌtᵊn"),
        ("carry", "kˈɛɹi", "kˈaɹi"),
        ("square", "skwˈɛɹ", "skwˈɛː"),
        ("pierce", "pˈɪɹs", "pˈɪəs"),
        ("radio", "ɹˈAdiˌO", "ɹˈAdɪQ"),
        ("newt", "nˈut", "njˈuːt"),
    ],
)
def test_arpabet_gets_the_conventions_of_each_accent(word, in_american, in_british):
    phones = cmudict().variants(word)[0]
    assert to_phonemes(phones, word, british=False) == in_american
    assert to_phonemes(phones, word, british=True) == in_british


def test_the_search_finds_cmudicts_words_and_only_those():
    listed = {}
    for word, phones in cmudict():
        listed.setdefault(word, []).append(phones)
    # The file has "sepultura" and "stilted" out of order.
    for word in [*list(listed)[::97], *list(listed)[-2:], "sepultura", "stilted"]:
        assert cmudict().variants(word) == listed[word]
    assert not any(map(cmudict().variants, ["", "joaqui", "zzzz", "é", "a b", "a\n"]))


@pytest.mark.parametrize(
    "name", ["generic_drugs", "brands", "names", "loanwords", "proper_nouns", "phrases"]
)
@pytest.mark.parametrize("is_british", [False, True])
def test_every_entry_of_the_supplement_can_be_said(name, is_british):
    for word, phones in supplement(name).items():
        phonemes = to_phonemes(phones, word, is_british)
        assert word.islower()
        assert PRIMARY in phonemes, word
        assert set(phonemes) <= ALPHABET, word
