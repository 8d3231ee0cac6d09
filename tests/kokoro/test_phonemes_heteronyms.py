from pathlib import Path

import pytest
import regex

from engines.espeak import Espeak
from engines.kokoro.phonemes import heteronyms
from engines.kokoro.phonemes.english import English
from engines.kokoro.phonemes.heteronym_readings import IRREGULAR
from engines.kokoro.phonemes.lexicon import Lexicon
from engines.kokoro.phonemes.symbols import ALPHABET
from engines.kokoro.training import heteronyms_corpora
from loadtest.readings import homographs
from tests.support.growth import in_linear_time

READINGS = {
    "ɹˈɛkəɹd": [
        "She broke the world record.",
        "Record numbers turned out.",
        "Record-breaking heat.",
    ],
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
        "Has anyone read the manual?",
    ],
    "ɹˈid": [
        "Did she read it?",
        "They read every day.",
        "It was a good read.",
        "My kids read before bed every night.",
    ],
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
    "ɹəzˈum": ["Service will resume shortly.", "Resume playback."],
    "ɹˈɛdɪŋ": ["The train to Reading is late."],
    "ɹˈidɪŋ": ["Reading your order now."],
    "pˈɑlɪʃ": ["Polish the table."],
    "pˈOlɪʃ": ["He speaks Polish."],
    "ɪmpˈækt": ["It will not impact your score."],
    "ɹˈW": ["They had a furious row over the bill."],
    "pəɹmˈɪt": ["Permit access."],
    "ɪmpˈɔɹt": ["Import contacts."],
    "ˈɪmpˌɔɹt": ["Import complete."],
    "ɪkspˈɔɹt": ["Export data as CSV."],
    "pɹizˈɛnt": ["Present options."],
    "ɹˈifˌʌnd": ["Refund issued."],
    "ˌʌndəɹɡɹˈWnd": ["Park underground."],
    "nˌɪɹbˈI": ["Is there a cafe nearby?"],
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
    in_linear_time(lambda n: american("record " * (n // 11) + "use-" * (n // 11)), 22_000)


@pytest.mark.parametrize(
    ("name", "max_error_rate"),
    [("heteronyms_check.txt", 0.02), ("heteronyms_check_short.txt", 0.05)],
)
def test_conversational_lines_that_were_not_trained_on(name, max_error_rate):
    lines = list(heteronyms_corpora.conversation(Path(__file__).with_name(name)))
    trained_on = {tuple(line.tokens) for line in heteronyms_corpora.conversation()}
    assert trained_on.isdisjoint(tuple(line.tokens) for line in lines)
    classifier = heteronyms.shipped_classifier()
    wrong = [
        " ".join(line.tokens)
        for line in lines
        if classifier(line.tokens, list(line.readings)) != list(line.readings.values())
    ]
    assert len(wrong) <= max_error_rate * len(lines), wrong


@pytest.mark.parametrize("british", [False, True])
def test_every_reading_has_phonemes_in_both_accents(british):
    lexicon = Lexicon(british)
    for word, readings in IRREGULAR.items():
        for reading in readings:
            own = reading.british if british else reading.american
            said = own or lexicon.find(word, reading.roles)
            assert said and set(said) <= ALPHABET, (word, reading.name)


def test_roles_are_given_for_a_list_of_words():
    sentence = ["yes", "", "please", "record", "a", "record", ""]
    assert heteronyms.roles(sentence, 3) == ("VERB",)
    assert heteronyms.roles(sentence, 5) == ("NOUN", "ADJ")


@pytest.fixture
def homograph_data(tmp_path):
    (tmp_path / "data" / "eval").mkdir(parents=True)
    (tmp_path / "data" / "wordids.tsv").write_text(
        "homograph\twordid\tpronunciation\nwind\tnoun\t'wɪnd\nwind\tverb\t'waɪnd\n", "utf-8"
    )
    # The offsets count bytes, and é has two.
    (tmp_path / "data" / "eval" / "wind.tsv").write_text(
        "homograph\twordid\tsentence\tstart\tend\nwind\tverb\téééé wind up\t9\t13\n", "utf-8"
    )
    return tmp_path


@pytest.mark.parametrize(("phonemes", "right"), [("wˈInd", 1), ("wˈɪnd", 0), ("wˈnd", 0), ("", 0)])
def test_the_scorer_takes_the_nearest_reading_and_a_tie_is_wrong(homograph_data, phonemes, right):
    def preview(text):
        words = [
            {"text_start": word.start(), "text_end": word.end(), "phonemes": said}
            for word, said in zip(
                regex.finditer(r"\w+", text), ["A", phonemes, "wInd"], strict=True
            )
        ]
        return [{"words": words}]

    assert homographs.score(homograph_data, preview) == (right, 1)
