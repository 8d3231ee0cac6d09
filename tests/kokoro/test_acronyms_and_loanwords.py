"""Acronyms, jargon and loanwords stay as written in the text, and the dictionary says them."""

import pytest

from engines.espeak import Espeak
from engines.kokoro.phonemes import french
from engines.kokoro.phonemes.accents import to_phonemes
from engines.kokoro.phonemes.cmudict import supplement
from engines.kokoro.phonemes.lexicon import Lexicon
from engines.kokoro.phonemes.symbols import ALPHABET, PRIMARY
from serve_app.text.english import AMERICAN
from serve_app.text.english.programming import read_code


def rows(text):
    return [[cell.strip() for cell in row.split("|")] for row in text.strip().splitlines()]


def normalised(text):
    for start, end, reading in reversed(list(AMERICAN.rewrites(text))):
        text = text[:start] + reading + text[end:]
    return text


@pytest.mark.parametrize(
    ("word", "in_american", "in_british"),
    rows(
        """
        YAML | jˈæmᵊl | jˈamᵊl
        FICO | fˈIkO | fˈIkQ
        SATA | sˈATə | sˈAtə
        REITs | ɹˈits | ɹˈiːts
        GAAP | ɡˈæp | ɡˈap
        NSAIDs | ˈɛnsˌɛdz | ˈɛnsɛdz
        HELOC | hˈilˌɑk | hˈiːlɒk
        nginx | ˈɛnʤən ˈɛks | ˈɛnʤən ˈɛks
        OAuth | ˈOˌɔθ | ˈQɔːθ
        NumPy | nˈʌmpˌI | nˈʌmpI
        PyPI | pˈI pˈi ˈI | pˈI pˈiː ˈI
        kubectl | kjˈub kəntɹˈOl | kjˈuːb kəntɹˈQl
        DDoS | dˈidˌɔs | dˈiːdɔːs
        eGFR | ˌiʤˌiˌɛfˈɑɹ | ˌiːʤˌiːˌɛfˈɑː
        EBITDA | ˌibɪtdˈɑ | ˌiːbɪtdˈɑː
        IBAN | ˈIbˌæn | ˈIban
        IATA | IˈɑTə | Iˈɑːtə
        GUID | ɡˈuɪd | ɡˈuːɪd
        NOAA | nˈOə | nˈQə
        SLAs | ˌɛsˌɛlˈAz | ˌɛsˌɛlˈAz
        choux | ʃˈu | ʃˈuː
        Viognier | vˌiOnjˈA | vˌiːQnjˈA
        Taycan | tˈIkˌɑn | tˈIkɑːn
        Krzyzewski | ʃəʃˈɛfski | ʃɪʃˈɛfski
        Chatelier's | ʃˌɑTᵊljˈAz | ʃˌɑːtᵊljˈAz
        """
    ),
)
def test_a_word_stays_as_written_and_is_said_right(
    american, british, word, in_american, in_british
):
    assert normalised(word) == word
    assert (american(word), british(word)) == (in_american, in_british)


@pytest.mark.parametrize("is_british", [False, True])
def test_every_acronym_is_said_in_each_case_and_with_each_ending(american, british, is_british):
    say, lexicon = british if is_british else american, Lexicon(is_british)
    for entry, phones in supplement("acronyms").items():
        said = to_phonemes(phones, entry.lower(), is_british).replace("ɾ", "T")
        assert PRIMARY in said, entry
        assert set(said) <= ALPHABET, entry
        for word in {entry, entry.upper(), entry.title()} if entry.islower() else {entry}:
            assert say(word) == said, word
            assert say(f"{word}'s") == lexicon.inflect(said, "s"), word
            assert say(f"{word}s") == lexicon.inflect(said, "s"), word


def test_the_normaliser_leaves_every_acronym_as_written():
    for entry in supplement("acronyms"):
        text = f"We like {entry} and {entry.upper()} here."
        assert normalised(text) == text


@pytest.mark.parametrize("code", ["nginx", "numpy", "NumPy", "kubectl", "yaml", "mkdir", "OAuth"])
def test_jargon_stays_as_written_in_code(code):
    assert read_code(code) == code


def test_every_phrase_is_found_and_has_a_sound_for_each_word(american):
    for entry, phones in supplement("phrases").items():
        said = to_phonemes(phones, entry, british=False).replace("ɾ", "T")
        assert len(said.split()) == len(entry.split("_")), entry
        assert american(entry.replace("_", " ")) == said
        assert american(entry.replace("_", "-").title()) == said


@pytest.mark.parametrize(
    ("text", "phonemes"),
    rows(
        """
        Hermès | ɛɹmˈɛz
        HERMÈS | ɛɹmˈɛz
        Hermes | hˈɜɹmiz
        Colón | kOlˈɔn
        colon | kˈOlən
        exposés | ˌɛkspOzˈAz
        exposes | ɪkspˈOzᵻz
        résumés | ɹˈɛzəmˌAz
        flambéed | flɑmbˈAd
        café | kæfˈA
        déjà vu | dˌAʒɑ vˈu
        Veuve Clicquot | vˈɜɹv klikˈO
        mole poblano | mˈOlA pOblˈɑnO
        a mole | ɐ mˈOl
        Châteauneuf-du-Pape | ʃˌæTOnˈʊf du pˈɑp
        SAN DIEGO | sˈæn diˈAɡO
        O.B.G.Y.N's | ˌObˌiʤˌiwˌIˈɛnz
        """
    ),
)
def test_accents_and_neighbours_choose_the_reading(american, text, phonemes):
    assert american(text) == phonemes


@pytest.mark.parametrize(
    ("word", "phones"),
    rows(
        """
        genève | ZH AH0 N EH1 V
        sèvres | S EH1 V R AH0
        argenteuil | AA2 R ZH AA0 N T OY1
        aubignon | OW2 B IY0 N Y OW1 N
        """
    ),
)
def test_a_french_spelling_gets_the_nearest_english_sounds(word, phones):
    assert french.looks_french(word)
    assert french.anglicised(word, Espeak()) == tuple(phones.split())


@pytest.mark.parametrize("word", ["pérez", "josé", "miércoles", "bureaucrat", "você", "designer"])
def test_other_spellings_are_not_french(word):
    assert not french.looks_french(word)


@pytest.mark.parametrize(
    ("text", "spoken"),
    rows(
        """
        Your bag is tagged to SEA. | Your bag is tagged to S.E.A.
        Your SEA connection leaves soon. | Your S.E.A connection leaves soon.
        I see DEN and MIA on your ticket. | I see D.E.N and M.I.A on your ticket.
        Book a hotel by the SEA. | Book a hotel by the SEA.
        The hotel charges PER night. | The hotel charges PER night.
        Fly to SAN DIEGO today. | Fly to SAN DIEGO today.
        The quote is FOB origin. | The quote is F.O.B origin.
        Tap your key FOB here. | Tap your key FOB here.
        The carrier sent the POD. | The carrier sent the P.O.D.
        You need a DOT physical. | You need a D.O.T physical.
        Use AAA batteries. | Use triple A batteries.
        """
    ),
)
def test_context_tells_initials_from_a_word(text, spoken):
    assert normalised(text) == spoken
