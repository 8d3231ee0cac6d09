from loadtest.readings.patterns import accepts, readings
from loadtest.readings.sounds import says_the_first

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
