import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.contract import Span
from serve_app.text.normalise import to_spans
from tests.support.growth import in_linear_time


def spoken(text, language):
    return "".join(span.spoken for span in to_spans(text, 0, len(text), language))


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u2009", "\u3000", "\t", "\n"])
def test_any_kind_of_space_reads_as_a_plain_one(space):
    text = "Mrs Lee paid $2 million on June 9, 2031 at 5 pm, 80 % of it."
    assert spoken(text.replace(" ", space), "en-US").split() == spoken(text, "en-US").split()


def test_spans_point_into_the_whole_text():
    assert to_spans("Hi. Pay $5 now. Bye.", 4, 15, "en-US") == (
        Span("Pay ", "en-US", 4, 8),
        Span("five dollars", "en-US", 8, 10),
        Span(" now.", "en-US", 10, 15),
    )


@pytest.mark.parametrize("language", ["en-US", "zh-CN"])
@pytest.mark.parametrize("unit", ["9", "1,", ",000", "1.", "1-", "1:", "$", "²", "٣"])
@pytest.mark.parametrize("prefix", ["1", "$1"])
def test_endless_numbers_are_read_quickly(prefix, unit, language):
    def read(chars):
        return spoken(prefix + unit * (chars // len(unit)) + "th", language)

    assert not any(character.isdigit() for character in in_linear_time(read, 2400))


FRAGMENTS = st.sampled_from(
    [*"0129.,:/-$¥€%½ 年个π\ud800", "00", "12", "2024", "th", "s", "May ", "pm", "９"]
)


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(
    st.lists(FRAGMENTS | st.characters()).map("".join), st.sampled_from(["en", "en-GB", "zh-CN"])
)
def test_spans_cover_any_text_and_leave_no_digits(text, language):
    spans = to_spans(text, 0, len(text), language)
    assert "".join(text[span.start : span.end] for span in spans) == text
    assert not any(character.isdecimal() for span in spans for character in span.spoken)
