import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.contract import Span
from serve_app.text.normalise import to_spans


def spoken(text, language):
    return "".join(span.spoken for span in to_spans(text, 0, len(text), language))


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("It holds 2,615 crates.", "It holds two thousand six hundred fifteen crates."),
        ("1234 crates", "one thousand two hundred thirty-four crates"),
        ("They raised $7.2 million.", "They raised seven point two million dollars."),
        ("Battery at 80%.", "Battery at eighty percent."),
        (
            "Mrs Lee paid $300 in 1905.",
            "missus Lee paid three hundred dollars in nineteen oh five.",
        ),
        ("Pay $18.40 by 6:00.", "Pay eighteen dollars and forty cents by six o'clock."),
        ("$1, £0.01, 5 €, $3k", "one dollar, one penny, five euros, three thousand dollars"),
        ("Due June 9, 2031.", "Due June ninth, twenty thirty-one."),
        ("On 9 June 2005", "On the ninth of June two thousand five"),
        ("In May 2020 prices fell", "In May twenty twenty prices fell"),
        ("2027-01-15", "January fifteenth, twenty twenty-seven"),
        ("3/4/2021", "March fourth, twenty twenty-one"),
        ("It fell to -7 overnight.", "It fell to minus seven overnight."),
        ("−0.5°C or .25", "minus zero point five degrees Celsius or point two five"),
        ("COVID-19, 10-15 days", "COVID-nineteen, ten to fifteen days"),
        ("the 23rd, in the 1980s", "the twenty-third, in the nineteen eighties"),
        ("At 9:05am or 5 p.m. or 14:00", "At nine oh five A.M or five P.M. or fourteen hundred"),
        ("007 or 4155012", "zero zero seven or four one five five zero one two"),
        ("555-0142", "five five five, zero one four two"),
        ("St. Anne is on Elm St.", "saint Anne is on Elm street."),
        ("1000000", "one million"),
        ("１２％ or ٤٢", "twelve percent or forty-two"),
        ("R&D on MP3s, v1.2.3", "R and D on MP three s, v one point two point three"),
        ("2πr² and 1½", "two pi r squared and one and a half"),
        ("a\x00b\ud800", "a b "),
    ],
)
def test_english_numbers_are_read_as_a_person_would(text, reading):
    assert spoken(text, "en-US") == reading


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u2009", "\u3000", "\t", "\n"])
def test_any_kind_of_space_reads_as_a_plain_one(space):
    text = "Mrs Lee paid $2 million on June 9, 2031 at 5 pm, 80 % of it."
    assert spoken(text.replace(" ", space), "en-US").split() == spoken(text, "en-US").split()


def test_british_voices_keep_british_habits():
    assert spoken("115 on 3/4/2021", "en-GB") == (
        "one hundred and fifteen on April third, twenty twenty-one"
    )


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("会议在3月8日，共45人。", "会议在三月八日，共四十五人。"),
        ("截止日期是2027-01-15。", "截止日期是二零二七年一月十五日。"),
        ("2024年02月02日", "二零二四年二月二日"),
        ("第2名有2个，共2,615箱", "第二名有两个，共两千六百一十五箱"),
        ("涨了12.5%，气温-7℃", "涨了百分之十二点五，气温负七摄氏度"),
        ("¥12.50和$3万", "十二点五元和三万美元"),
        ("2:05到１０：００", "两点零五分到十点"),
        ("电话13800138000，编号007", "电话幺三八零零幺三八零零零，编号零零七"),
        ("100,001,000", "一亿零一千"),
        ("1234567元", "一百二十三万四千五百六十七元"),
        ("3-5天用掉1/3", "三到五天用掉三分之一"),
    ],
)
def test_chinese_numbers_are_read_in_chinese(text, reading):
    assert spoken(text, "zh-CN") == reading


def test_spans_point_into_the_whole_text():
    assert to_spans("Hi. Pay $5 now. Bye.", 4, 15, "en-US") == (
        Span("Pay ", "en-US", 4, 8),
        Span("five dollars", "en-US", 8, 10),
        Span(" now.", "en-US", 10, 15),
    )


def test_a_language_without_rules_is_left_alone():
    assert to_spans("Hay 3 gatos.", 0, 12, "es") == (Span("Hay 3 gatos.", "es", 0, 12),)


@pytest.mark.parametrize("language", ["en-US", "zh-CN"])
@pytest.mark.parametrize("unit", ["9", "1,", ",000", "1.", "1-", "1:", "$", "²", "٣"])
@pytest.mark.parametrize("prefix", ["1", "$1"])
def test_endless_numbers_are_read_quickly(prefix, unit, language):
    began_s = time.process_time()
    reading = spoken(prefix + unit * (5000 // len(unit)) + "th", language)
    assert time.process_time() - began_s < 2
    assert not any(character.isdigit() for character in reading)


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
