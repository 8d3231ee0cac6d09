import pytest

from engines.kokoro.phonemes.english import English
from engines.kokoro.phonemes.espeak import Espeak
from tests.support.growth import in_linear_time


@pytest.fixture(scope="module")
def american():
    return English(Espeak(), british=False)


READINGS = {
    "ɹˈɛkəɹd": ["She broke the world record.", "Record numbers turned out."],
    "ˈɛstəməts": ["Early estimates were low.", "the estimate's total"],
    "ɹəkˈɔɹd": [
        "Record your answer.",
        "We need devices that record sound.",
        "Re-record it.",
        "We write songs and record music.",
    ],
    "lˈɪv": ["Where do you live?", "My parents live in town.", "How long do turtles live?"],
    "lˈIv": [
        "The site goes live today.",
        "Watch it live.",
        "They have live music.",
        "We come to you live from Rome.",
    ],
    "lˈɪvz": ["My brother lives in Denver."],
    "lˈIvz": ["Seat belts save lives."],
    "ɹˈɛd": [
        "Have you read it?",
        "She read the letter.",
        "He sat and read.",
        "It is well-read.",
        "Mark it as read.",
    ],
    "ɹˈid": ["Did she read it?", "They read every day.", "It was a good read."],
    "lˈɛd": [
        "The pipes are made of lead.",
        "It was tested for lead.",
        "The lead in the water is high.",
    ],
    "lˈid": ["She will lead the team.", "They took the lead."],
    "klˈOz": [
        "The shops close at nine.",
        "When does the bank close?",
        "It came to a close.",
        "Click close to exit.",
    ],
    "klˈOs": ["We live close to the sea.", "That was a close call.", "Stay close."],
    "jˈuz": ["Many students use this app.", "an easy-to-use app", "PLEASE USE THE STAIRS"],
    "jˈus": ["Water use rises in summer.", "terms of use", "I didn't use to swim."],
    "jˈust": ["I used to swim.", "She is used to working late."],
    "jˈuzd": ["This knife is used to cut bread.", "We used the map."],
    "tˈɛɹ": ["He has a ligament tear.", "Tear the basil."],
    "tˈɪɹ": ["A tear rolled down."],
    "əsˈOsiət": ["Talk to a sales associate."],
    "wˈInd": ["Wind the clock."],
    "wˈɪnd": ["Wind speeds will rise."],
    "wˈWnd": ["He wound the rope around it."],
    "wˈund": ["The nurse cleaned the wound."],
    "mInˈut": ["Only minute amounts were found."],
    "mˈɪnət": ["Wait a minute.", "It is a ten minute walk."],
    "kˈɑntɛnt": ["We create content for schools.", 'Open the "content" tab.'],
    "kəntˈɛnt": ["He seems content."],
    "ɪnvˈælɪd": ["You entered an invalid code."],
    "ɹˈɛzəmˌA": ["Send us your resume."],
    "ɹəzˈum": ["Service will resume shortly."],
}


@pytest.mark.parametrize(
    ("text", "reading"), [(text, said) for said, texts in READINGS.items() for text in texts]
)
def test_a_word_is_said_as_its_role_requires(american, text, reading):
    words = [word.strip(".?“”") for word in american(text).split()]
    assert reading in words


@pytest.mark.parametrize(
    "word", ["record", "object", "refund", "present", "separate", "estimate", "permit", "increase"]
)
@pytest.mark.parametrize("british", [False, True])
def test_verb_and_noun_differ_in_one_sentence(word, british):
    said = English(Espeak(), british)(f"Please {word} a new {word}").split()
    assert said[1] != said[-1]


def test_a_long_run_of_heteronyms_is_read_quickly(american):
    in_linear_time(lambda words: american("record " * words + "use-" * words), 2000)
