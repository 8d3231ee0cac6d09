import pytest


def test_the_rules_for_parts_of_speech_still_work_with_a_warning():
    with pytest.warns(DeprecationWarning, match="tagger"):
        from engines.kokoro.phonemes.grammar import Context, verb_evidence
    from engines.kokoro.phonemes.word_classes import IRREGULAR_PAST, Kind, kind_of

    assert kind_of("the") is Kind.DETERMINER and "went" in IRREGULAR_PAST
    assert verb_evidence(Context(["we", "record", "it"], 1)) > 0
    assert verb_evidence(Context(["the", "record", "is"], 1)) < 0
