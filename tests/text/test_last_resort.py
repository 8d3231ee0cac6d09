"""In no language does a digit or a symbol reach the phonemiser unread."""

import random
import sys
import unicodedata

import pytest

from serve_app.text.normalise import to_spans
from tests.support.growth import in_linear_time

LANGUAGES = ["en-US", "en-GB", "zh-CN", "ja", "es", "fr", "it", "pt-BR", "hi"]


def spoken(text, language):
    return "".join(span.spoken for span in to_spans(text, 0, len(text), language))


def is_unread(character):
    # 〇 is a Han character like any other numeral of that script.
    is_sign = unicodedata.category(character)[0] in "NS" or character in "#%&*@/\\_§¶‰†•＃＊＿"
    return is_sign and character != "〇"


EVERY_SIGN = [sign for sign in map(chr, range(sys.maxunicode + 1)) if is_unread(sign)]
FRAGMENTS = [
    *"0123456789.,:/-+*#%&@\\_^~<>=|$€¥₹₽°²³½⅖−∶⁻⁴₂①Ⅻ()  ",
    *("00", "12", "2024", "1.000", "km", "kWh", "h", "x", "eur", "USD", "R$", "XIV", "a", "Ana "),
    *("código ", "PIN ", "password ", "密码", "年", "個", "रुपये", "www.", ".com", "l/100km", "º"),
]


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_digit_or_symbol_is_left_in_any_text(language):
    generator = random.Random(language)
    for _ in range(300):
        pools = generator.choices((FRAGMENTS, EVERY_SIGN), (6, 1), k=generator.randint(1, 14))
        text = "".join(map(generator.choice, pools))
        spans = to_spans(text, 0, len(text), language)
        assert "".join(text[span.start : span.end] for span in spans) == text
        assert not [sign for span in spans for sign in span.spoken if is_unread(sign)], text


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_numeral_and_currency_sign_is_said(language):
    # One of each kind and script. The Unicode name's first word stands for the script.
    kinds = {
        (unicodedata.category(sign), unicodedata.name(sign, "").partition(" ")[0]): sign
        for sign in EVERY_SIGN
        if unicodedata.category(sign)[0] == "N"
    }
    currencies = [sign for sign in EVERY_SIGN if unicodedata.category(sign) == "Sc"]
    for sign in [*kinds.values(), *currencies, *"&+−=@%‰×÷±≠≈≤≥√∞§°∑∈"]:
        assert any(map(str.isalpha, spoken(sign, language))), sign


@pytest.mark.parametrize(
    ("language", "text", "reading"),
    [
        ("en-US", "x ∈ S", "x in S"),
        ("en-US", "◆ Sale ◆", "Sale"),
        ("es", "Pulse * o #.", "Pulse asterisco o almohadilla."),
        ("es", "y/o", "y o"),
        ("es", "Inicio | Ayuda", "Inicio , Ayuda"),
        ("es", "===== Fin =====", "Fin"),
        ("fr", "l´eau, le signe “_”", "l'eau, le signe “tiret bas”"),
        ("fr", "C:\\Temp", "C:antislash Temp"),
        ("it", "passo ③", "passo tre"),
        ("pt-BR", "x ≥ 5", "x maior ou igual a cinco"),
        ("hi", "~5 लोग", "लगभग पाँच लोग"),
        ("zh-CN", "甲∩乙", "甲交乙"),
        ("ja", "第Ⅻ章", "第十二章"),
    ],
)
def test_a_sign_is_said_only_where_it_has_a_meaning(language, text, reading):
    assert " ".join(spoken(text, language).split()) == reading


@pytest.mark.parametrize("unit", ["*", "* ", "①", "₂", "<>", "A1-"])
def test_endless_signs_are_read_quickly(unit):
    in_linear_time(lambda chars: spoken(unit * (chars // len(unit)), "es"), 2000)


@pytest.mark.parametrize(
    ("text", "language", "said"),
    [
        ("sales ↑ 6%, costs ▼ $2", "en", "sales up six percent, costs down two dollars"),
        ("ventas ▲ 4 %", "es", "ventas sube cuatro por ciento"),
        ("▲ 3 tips", "en", "three tips"),
    ],
)
def test_an_arrow_before_a_change_says_its_direction(text, language, said):
    spans = to_spans(text, 0, len(text), language)
    assert "".join(span.spoken for span in spans).strip() == said
