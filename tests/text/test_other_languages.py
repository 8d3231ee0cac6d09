import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.text.normalise import to_spans
from serve_app.text.say_as import unmistakable
from tests.support.growth import in_linear_time


def spoken(text, language):
    return "".join(span.spoken for span in to_spans(text, 0, len(text), language))


READINGS = {
    "es": {
        "21 años, 1 hora, 31 días": "veintiún años, una hora, treinta y un días",
        "200 mil personas": "doscientas mil personas",
        "21.000 y 1.000.000 habitantes": "veintiún mil y un millón de habitantes",
        "la página 21 dice": "la página veintiuno dice",
        "1 € o 21,50 €": "un euro o veintiún euros con cincuenta céntimos",
        "$1.000.000": "un millón de dólares",
        "$1,500 pesos": "mil quinientos pesos",
        "1,5 M€": "uno coma cinco millones de euros",
        "10-20 %": "diez a veinte por ciento",
        "-5 °C": "menos cinco grados Celsius",
        "01/05/2024": "primero de mayo de dos mil veinticuatro",
        "a la 1:05 p. m.": "a la una y cinco de la tarde.",
        "el 3.er piso, la 40.ª vez": "el tercer piso, la cuadragésima vez",
        "Llame al 612 345 678": "Llame al seis uno dos, tres cuatro cinco, seis siete ocho",
        "la Dra. Gil e Isabel II": "la doctora Gil e Isabel segunda",
        "1/2 taza": "media taza",
        "1,2,3": "uno,dos,tres",
        "ana@correo.com": "ana arroba correo punto com",
    },
    "fr": {
        "21h, 14h30, 1 h": "vingt et une heures, quatorze heures trente, une heure",
        "9h-12h": "neuf heures à douze heures",
        "81 pages": "quatre-vingt-une pages",
        "1\u202f200,05 €": "mille deux cents euros et cinq centimes",
        "3 Md€": "trois milliards d'euros",
        "2 000 000 habitants": "deux millions d'habitants",
        "1,5 km": "un virgule cinq kilomètre",
        "le 1er mai, le 3 déc. 2020": "le premier mai, le trois décembre deux mille vingt",
        "1re, 80e, XIXe siècle": "première, quatre-vingtième, dix-neuvième siècle",
        "M. Roy et Mme Blanc": "monsieur Roy et madame Blanc",
        "01 42 68 53 00": "zéro un, quarante-deux, soixante-huit, cinquante-trois, zéro zéro",
        "3 l'ont vu": "trois l'ont vu",
    },
    "it": {
        "1 ora, 1 studente, 1 euro": "un'ora, uno studente, un euro",
        "118 e 2023": "centodiciotto e duemilaventitré",
        "€ 2.500,75": "duemilacinquecento euro e settantacinque centesimi",
        "3 mln €": "tre milioni di euro",
        "alle 14.30": "alle quattordici e trenta",
        "il 1° maggio, l'8 marzo": "il primo maggio, l'otto marzo",
        "il 3° piano, 30° in casa": "il terzo piano, trenta gradi in casa",
        "il Sig. Rossi e la Dott.ssa Bini": "il signor Rossi e la dottoressa Bini",
        "Luigi XIV": "Luigi quattordicesimo",
    },
    "pt-BR": {
        "2 horas, 2 dias, 202 casas": "duas horas, dois dias, duzentas e duas casas",
        "1100, 1230, 1.200.000": "mil e cem, mil duzentos e trinta, um milhão e duzentos mil",
        "R$ 1,01": "um real e um centavo",
        "R$ 2,5 milhões": "dois vírgula cinco milhões de reais",
        "R$ 5 mil": "cinco mil reais",
        "2h30": "duas horas e trinta minutos",
        "22ª": "vigésima segunda",
        "(11) 3456-7890": "um um, três quatro cinco seis, sete oito nove zero",
    },
    "hi": {
        "१,२५,०९९": "एक लाख पच्चीस हज़ार निन्यानवे",
        "₹1.50": "एक रुपया पचास पैसे",
        "Rs. 2.5 करोड़": "दो दशमलव पाँच करोड़ रुपये",
        "15/08/1947": "पंद्रह अगस्त उन्नीस सौ सैंतालीस",
        "1500 लोग": "एक हज़ार पाँच सौ लोग",
        "3:30 बजे": "साढ़े तीन बजे",
        "10:05 बजे आना": "दस बजकर पाँच मिनट पर आना",
        "5वीं, 2रा": "पाँचवीं, दूसरा",
        "-5°C, कोविड-19": "माइनस पाँच डिग्री सेल्सियस, कोविड-उन्नीस",
        "10-15 km": "दस से पंद्रह किलोमीटर",
        "डॉ. शर्मा": "डॉक्टर शर्मा",
        "ओटीपी 4829 है": "ओटीपी चार आठ दो नौ है",
    },
    "ja": {
        "¥1,200と１，２００円": "千二百円と千二百円",
        "10,000,000人と1000万円": "一千万人と一千万円",
        "3月8日の午後3:05": "三月八日の午後三時五分",
        "3/8(金)に1/3": "三月八日金曜日に三分の一",
        "気温は-3.5℃": "気温はマイナス三点五度",
        "60km/hで10〜20%": "時速六十キロメートルで十から二十パーセント",
        "03-1234-5678": "ゼロサン、イチニーサンヨン、ゴーロクナナハチ",
        "$5.50": "五ドル五十セント",
    },
}


@pytest.mark.parametrize(
    ("language", "text", "reading"),
    [(language, *pair) for language, table in READINGS.items() for pair in table.items()],
)
def test_readings(language, text, reading):
    assert spoken(text, language) == reading


@pytest.mark.parametrize(
    ("language", "third", "large", "date"),
    [
        ("es", "tercero", "dos millones uno", "ocho de marzo de dos mil"),
        ("fr", "troisième", "deux millions un", "huit mars deux mille"),
        ("it", "terzo", "due milioni e uno", "otto marzo duemila"),
        ("pt-BR", "terceiro", "dois milhões e um", "oito de março de dois mil"),
        ("hi", "तीसरा", "बीस लाख एक", "आठ मार्च दो हज़ार"),
        ("ja", "第三", "二百万一", "二千年三月八日"),
    ],
)
def test_the_forms_that_say_as_writes(language, third, large, date):
    def said(text, kind):
        return spoken(unmistakable(text, kind, "dmy", language), language)

    assert said("3", "ordinal") == third
    assert said("2000001", "cardinal") == large
    assert said("8/3/2000", "date") == date


@pytest.mark.parametrize("language", READINGS)
@pytest.mark.parametrize("unit", ["9", "1,", ".000", " 000", "1.", "1-", "1:", "$", "(", "X", "1 "])
def test_endless_runs_are_read_quickly(language, unit):
    def read(chars):
        return spoken("$1" + unit * (chars // len(unit)) + "º", language)

    assert not any(character.isdigit() for character in in_linear_time(read, 1500))


FRAGMENTS = st.sampled_from(
    [
        *"0129.,:/-+$¥€₹%½°ºª h\ud800९９",
        *("00", "000", "12", "2024", "R$", "km", " mil", "M", "er", " pm", "XI", "Ana ", "वीं"),
    ]
)


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.lists(FRAGMENTS | st.characters()).map("".join))
def test_spans_cover_any_text_and_leave_no_digits(text):
    for language in READINGS:
        spans = to_spans(text, 0, len(text), language)
        assert "".join(text[span.start : span.end] for span in spans) == text
        assert not any(character.isdecimal() for span in spans for character in span.spoken)
