"""English that looks right as text and can still sound wrong: letters, capitals and sounds."""

import pytest

from engines.espeak import Espeak
from engines.kokoro.phonemes.english import English
from tests.support.growth import in_linear_time

ARTICLE, LETTER = "ɐ", "ˈA"


def words_of(phonemes):
    return [word.strip(".,:?!“”()") for word in phonemes.split()]


@pytest.mark.parametrize(
    "text",
    [
        "Smyth, A as in apple",
        "A for apple",
        "That's a as in alpha",
        "Go with plan A",
        "commit a one b two c three d",
        "It ends in seven f a four",
        "Vitamin A is good for you",
        "Vitamin A Deficiency",
        "Option A costs more",
        "A costs ten dollars",
        "A comes first",
        "A B C",
        "Your code is: A four seven",
        "A or B?",
        "See item (a) below",
        "Solve a plus b",
        "where a equals two",
        "John A Smith",
        "GO WITH PLAN A TODAY",
        "PRESS A TO CONTINUE",
        "Series A Funding",
    ],
)
def test_the_letter_a_is_said_by_name(american, text):
    said = words_of(american(text))
    assert LETTER in said and ARTICLE not in said


@pytest.mark.parametrize(
    "text",
    [
        "A sales agent will call",
        "A series of tests",
        "A savings account pays more",
        "It is a means to an end",
        "Just a heads up",
        "A heads up for you",
        "It is a one time fee",
        "That's a plus for you",
        "It's a plus one invitation",
        "Run a five k race",
        "A five G network is faster",
        "I got a B two years ago",
        "Make a U turn",
        "A U turn is allowed",
        "Give this one a five star rating",
        "You got a four oh four",
        "Add a dash of salt",
        "Put up a For Sale sign",
        'It got a "good" rating',
        "How To Book A Table",
        "We watched A Quiet Place",
        "IT WAS A COLD NIGHT and nobody came",
    ],
)
def test_the_article_stays_weak(american, text):
    said = words_of(american(text))
    assert ARTICLE in said and LETTER not in said


@pytest.mark.parametrize(
    ("shouted", "calm"),
    [
        ("IT WAS A COLD NIGHT and nobody came.", "it was a cold night and nobody came."),
        ("Warning: DO NOT USE IT.", "Warning: do not use it."),
        ("Please CALL US NOW", "Please call us now"),
        ("WHO IS IT? she asked", "who is it? she asked"),
        ("I AM SURE IT'S FINE, he said", "I am sure it's fine, he said"),
        ("MADE IN THE US", "made in the US"),
        ("ASK THE IT TEAM FOR YOUR ID", "ask the IT team for your ID"),
        ("Call IT SUPPORT", "Call IT support"),
        ("THE FBI LED THE SEARCH", "the FBI led the search"),
        ("OPEN AT NINE AM", "open at nine AM"),
        ("PLEASE RECORD A RECORD", "please record a record"),
    ],
)
def test_a_stretch_of_capitals_is_read_as_words(american, shouted, calm):
    assert american(shouted) == american(calm)


@pytest.mark.parametrize(
    "letters",
    ["US", "IT", "WHO", "IRS", "LAX", "DOB", "ETA", "USDA", "ACLU", "FDIC", "HTML", "ADHD", "COPD"],
)
def test_an_initialism_is_spelled(american, letters):
    assert american(f"Ask the {letters} team") == american(f"Ask the {'.'.join(letters)} team")


@pytest.mark.parametrize(
    ("text", "phonemes"),
    [
        ("the US IT team", "ðə jˌuˈɛs ˌItˈi tˈim"),
        ("NASA IT", "nˈæsə ˌItˈi"),
        ("OB-GYN", "ˌObˈi ʤˌiwˌIˈɛn"),
        ("NASA HIPAA", "nˈæsə hˈɪpə"),
        ("FICO", "fˈIkO"),
        ("YAML", "jˈæmᵊl"),
        ("JSON", "ʤˈAsˌʌn"),
        ("HVAC", "ˈAʧvˌæk"),
        ("This IS big", "ðˌɪs ˈɪz bˈɪɡ"),
        ("getUserById", "ɡɛt jˈuzəɹ bI ˌIdˈi"),
        ("apiUrl", "ˌApˌiˈI jˌuˌɑɹˈɛl"),
        ("Shhh", "ʃʃ"),
        ("Grr, brrrr", "ɡˈɜɹ, bˈɜɹ"),
        ("Hmmmm, psst, ZZZ", "hmm, pst, zz"),
        ("Mm-hmm, uh-huhh", "əmhˈʌm, əhˈʌ"),
        ("Sooo goood", "sˈO ɡˈʊd"),
        ("NOOO, pleeease", "nˈO, plˈiz"),
        ("Ahhhhh, yesss", "ˈɑ, jˈɛs"),
        ("the OR in Portland, OR", "ði ˌOˈɑɹ ɪn pˈɔɹtlənd, ˌOˈɑɹ"),
        ("Xi is in La Jolla", "ʃˈi ɪz ɪn lə hˈYə"),
    ],
)
def test_acronyms_identifiers_and_interjections(american, text, phonemes):
    assert american(text) == phonemes


@pytest.mark.parametrize("letters", ["SSH", "HM", "PST", "WWW", "AAA", "BRB"])
def test_initials_are_not_taken_for_sounds(american, letters):
    assert american(letters) == american(".".join(letters))


def test_british_sounds_have_british_vowels():
    assert English(Espeak(), british=True)("Brrr, oooh") == "bˈɜː, ˈuː"


@pytest.mark.parametrize("unit", ["a ", "A costs ", "IT IS ", "oooh", "Ab", "A'", "IT-"])
def test_long_runs_are_read_in_linear_time(american, unit):
    in_linear_time(lambda chars: american(unit * (chars // len(unit))), 2000)
