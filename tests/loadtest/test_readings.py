import json

from loadtest.readings import hard_lines
from loadtest.readings.matching import accepts, matches, readings, says_the_first

PATTERN = "Gate {one hundred {and |}five|one oh five}."


def test_only_a_whole_listed_reading_is_accepted():
    assert accepts(PATTERN, "gate one-hundred five") and accepts(PATTERN, "Gate one oh five!")
    assert not accepts(PATTERN, "Gate 105") and not accepts(PATTERN, "Gate one oh five dollars")


def test_every_reading_is_listed_once():
    assert sorted(readings(PATTERN, 9)) == [
        "Gate one hundred and five.",
        "Gate one hundred five.",
        "Gate one oh five.",
    ]


def test_a_heteronym_is_told_by_its_sounds():
    noun, verb = "R EH1 K ER0 D", "R IH0 K AO1 R D"
    assert says_the_first("ɐ nˈu ɹˈɛkəɹd.", noun, verb)
    assert not says_the_first("plˈiz ɹəkˈɔɹd ɪt", noun, verb)
    assert not says_the_first("", noun, verb)


def test_a_word_needs_its_consonants_full_vowels_and_stress():
    assert matches("wˈɔTəɹ", "W AA1 T ER0") and matches("ˌɛlˌAˈɛks", "EH1 L EY1 EH1 K S")
    assert not matches("ɹˈid", "R EH1 D") and not matches("ɐ", "EY1")
    assert not matches("pˈɜɹmɪt", "P ER0 M IH1 T") and not matches("lˈæks", "EH1 L EY1 EH1 K S")


def test_a_hard_line_fails_on_its_words_or_on_its_phonemes(tmp_path):
    line = {"kind": "k", "language": "en", "text": "I read 2", "spoken": "I * two"}
    (path := tmp_path / "set.jsonl").write_text(
        json.dumps(line | {"sounds": {"read": ["R EH1 D"]}})
    )

    def faults(spoken, phonemes):
        words = [{"text_start": 2, "text_end": 6, "phonemes": phonemes}]
        (result,) = hard_lines.score(path, lambda *_: [{"spoken": spoken, "words": words}])
        return len(result.faults)

    assert [
        faults("I read two", "ɹˈɛd"),
        faults("I read two", "ɹˈid"),
        faults("I read", "ɹˈɛd"),
    ] == [0, 1, 1]
