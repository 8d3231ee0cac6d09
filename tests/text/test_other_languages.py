from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.text.boundaries import GAP, Boundary, find_boundary
from serve_app.text.normalise import to_spans
from serve_app.text.romance.reader import Reader
from serve_app.text.romance.spanish import SPANISH
from serve_app.text.say_as import disambiguate
from tests.support.growth import in_linear_time


def spoken(text, language):
    return "".join(span.spoken for span in to_spans(text, 0, len(text), language))


READINGS = {
    "es": {
        "el plan D. Muchas Gracias": "el plan D. Muchas Gracias",
        "ganó 102-9": "ganó ciento dos a nueve",
        "5 − 3, de 9:00 − 17:00": "cinco menos tres, de nueve a diecisiete",
        "Rocky II y Ramsés II": "Rocky dos y Ramsés segundo",
        "con D. Manuel Ortega y D.ª Carmen": "con don Manuel Ortega y doña Carmen",
        "vitamina D. Tome Una, John D. Smith Lee": "vitamina D. Tome Una, John D. Smith Lee",
        "1 comp. c/8 h, 250 mg/5 ml": (
            "un comprimido cada ocho horas, doscientos cincuenta miligramos cada cinco mililitros"
        ),
        "en 24/48 h o 3/4 h": "en veinticuatro a cuarenta y ocho horas o tres cuartos de hora",
        "21 kr, kr 1": "veintiuna coronas, una corona",
        "Estimado(a) Sr(a). López": "Estimado señor o señora López",
        "la Lic. Ruiz": "la licenciada Ruiz",
        "marque *611": "marque asterisco seis uno uno",
        "El código de la puerta roja es 258": "El código de la puerta roja es dos cinco ocho",
        "Su reserva es el 9021": "Su reserva es el nueve cero dos uno",
        "El precio de referencia es 1500": "El precio de referencia es mil quinientos",
        "La fecha clave es 2030": "La fecha clave es dos mil treinta",
        "Su número de referencia es 1500": "Su número de referencia es uno cinco cero cero",
        'un tubo de 1/4"': "un tubo de un cuarto de pulgada",
        "2/5, 1/100, -1/3, ⅖": "dos quintos, un centésimo, menos un tercio, dos quintos",
        "2 1/2 tazas y 1½ kg": "dos tazas y media y un kilo y medio",
        "3/4 taza, 7/12": "tres cuartos de taza, siete doceavos",
        "el 2/5, el 2/5 de los votos": "el dos de mayo, el dos quintos de los votos",
        "vence 08/27": "vence agosto de dos mil veintisiete",
        "nota de 8/10": "nota de ocho sobre diez",
        "Ley 39/2015": "Ley treinta y nueve barra dos mil quince",
        "100 ₽, 21 ₺, 1 eur": "cien rublos rusos, veintiuna liras turcas, un euro",
        "$500 MXN, 200k £": "quinientos pesos mexicanos, doscientas mil libras",
        "TOP 10, PHP 8, 100 ron": "TOP diez, PHP ocho, cien ron",
        "0,15 €/kWh, 20 euros/mes": "quince céntimos por kilovatio hora, veinte euros por mes",
        "1 mph, 21 yd, 2 hPa": "una milla por hora, veintiuna yardas, dos hectopascales",
        "6 l/100 km": "seis litros cada cien kilómetros",
        "1'5 kg, 55\"": "uno coma cinco kilos, cincuenta y cinco pulgadas",
        "2 ha sido, 2 ha.": "dos ha sido, dos hectáreas.",
        "asiento 12A": "asiento doce A",
        "corriente de 5 A": "corriente de cinco amperios",
        "el precio por m²": "el precio por metro cuadrado",
        "tarjeta terminada en 4821": "tarjeta terminada en cuatro ocho dos uno",
        "obra terminada en 2019": "obra terminada en dos mil diecinueve",
        "Su código es 1984.": "Su código es uno nueve ocho cuatro.",
        "4829 es tu código": "cuatro ocho dos nueve es tu código",
        "he pedido 250 unidades": "he pedido doscientas cincuenta unidades",
        "vuelo IB345, ****4821": "vuelo I.B tres cuatro cinco, cuatro ocho dos uno",
        "Su clave es Tr0y&3.": "Su clave es T mayúscula, R, cero, i griega, ampersand, tres.",
        "COVID-19, 500GB, USD100": "COVID-diecinueve, quinientos gigabytes, cien dólares",
        "Carlos V, siglos XIX y XX": "Carlos quinto, siglos diecinueve y veinte",
        "la II Guerra Mundial, capítulo IV": "la segunda Guerra Mundial, capítulo cuatro",
        "Malcolm X, talla XL, Luis V. García": "Malcolm X, talla XL, Luis V. García",
        "Depto. 4B, C/ Mayor, s/n": "departamento cuatro B, calle Mayor, sin número",
        "5 febrero, lun-vie": "cinco de febrero, lunes a viernes",
        "Vamos al mar. 3 días": "Vamos al mar. tres días",
        "estimado/a": "estimado o estimada",
        "x^2 + 1/2 = √y": "x al cuadrado más un medio igual a raíz cuadrada de y",
        "¿Cuánto es 5 - 3?": "¿Cuánto es cinco menos tres?",
        "6:2 >= 1e-5": "seis a dos mayor o igual que uno por diez elevado a menos cinco",
        "6:2=3": "seis entre dos igual a tres",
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
        "Me Dubois. Me voici": "maître Dubois. Me voici",
        "M. et Mme Petit, inscrit·e·s": "monsieur et madame Petit, inscrit",
        "du lun. au ven": "du lundi au vendredi",
        "l'art. L. 121-1": "l'article L. cent vingt et un tiret un",
        "1 c. à café au XIXe s.": "une cuillère à café au dix-neuvième siècle.",
        "2/5, 1 1/2 tasse, 15/20": "deux cinquièmes, une tasse et demie, quinze sur vingt",
        "7j/7": "sept jours sur sept",
        "1 ₺, 1 kWh, 1 oz": "une livre turque, un kilowattheure, une once",
        "2 t-shirts, 1m80": "deux t-shirts, un mètre quatre-vingts",
        "CHF 1'250": "mille deux cent cinquante francs suisses",
        "Charles V, François Ier": "Charles cinq, François premier",
        "la Ve République": "la cinquième République",
        "Mᵐᵉ Roy, RDV à 14H30": "madame Roy, rendez-vous à quatorze heures trente",
        "commande n° 4821": "commande numéro quatre huit deux un",
        "Le chat, Me voici": "Le chat, Me voici",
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
        "il 4/6 ore 15": "il quattro giugno ore quindici",
        "1 cpr 2 volte/die": "una compressa due volte al giorno",
        "nel XX sec.": "nel ventesimo secolo.",
        "art. 13, c. 2": "articolo tredici, comma due",
        "2/5, 2 1/2 ore, voto 28/30": "due quinti, due ore e mezza, voto ventotto su trenta",
        "30 €/persona, 1 CHF/h": "trenta euro a persona, un franco svizzero all'ora",
        "1 kWh, 3 mln di persone": "un chilowattora, tre milioni di persone",
        "Carlo V, Via XX Settembre, I ragazzi": "Carlo quinto, Via venti Settembre, I ragazzi",
        "chiama l'avv. domani": "chiama l'avvocato domani",
        "l'ordine 4821 parte": "l'ordine quattro otto due uno parte",
        "il 3 dice che": "il tre dice che",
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
        "de 8/8h ou de 2/2 horas": "de oito em oito horas ou de duas em duas horas",
        "D. Pedro II e D. Maria": "dom Pedro segundo e dona Maria",
        "2% a.m. ou 9% a.a.": "dois por cento ao mês ou nove por cento ao ano.",
        "venceu por 2x1": "venceu por dois a um",
        "2/5, 3/16": "dois quintos, três dezesseis avos",
        "12x sem juros, 2x de R$ 50": "doze vezes sem juros, duas vezes de cinquenta reais",
        "2 ₺, 2 mi de pessoas": "duas liras turcas, dois milhões de pessoas",
        "cartão final 4821": "cartão final quatro oito dois um",
        "Dr.ª Ana, séc. XXI, 5/fev": "doutora Ana, século vinte e um, cinco de fevereiro",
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
        "1/2 गोली, 1/2 चम्मच": "आधी गोली, आधा चम्मच",
        "12 फ़र. को 12 LPA": "बारह फ़रवरी को बारह लाख प्रति वर्ष",
        "Rocky II": "Rocky दो",
        "2/5, 1/100, -1/3": "दो बटा पाँच, एक बटा सौ, माइनस एक तिहाई",
        "2 1/2 kg, 15/8 को": "ढाई किलोग्राम, पंद्रह अगस्त को",
        "8/10 अंक": "दस में से आठ अंक",
        "৳50, 1 eur, ₹9/माह": "पचास बांग्लादेशी टका, एक यूरो, नौ रुपये प्रति माह",
        "60 mph, 5 कि.मी. दूर": "साठ मील प्रति घंटा, पाँच किलोमीटर दूर",
        "4821 पर समाप्त होने वाला": "चार आठ दो एक पर समाप्त होने वाला",
        "चार्ल्स III, कक्षा XII": "चार्ल्स तृतीय, कक्षा बारह",
        "x < 5, 50%": "x पाँच से कम, पचास प्रतिशत",
        "2023-24": "दो हज़ार तेईस चौबीस",
        "ठीक है | चलो": "ठीक है । चलो",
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
        "₩500と1 eur": "五百韓国ウォンと一ユーロ",
        "60mphで2^10": "時速六十マイルで二の十乗",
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
        return spoken(disambiguate(text, kind, "dmy", language), language)

    assert said("3", "ordinal") == third
    assert said("2000001", "cardinal") == large
    assert said("8/3/2000", "date") == date


@pytest.mark.parametrize("language", READINGS)
@pytest.mark.parametrize(
    "unit", ["9", "1,", ".000", " 000", "1.", "1-", "1:", "$", "(", "X", "1 ", "1/", "A1"]
)
def test_endless_runs_are_read_quickly(language, unit):
    def read(chars):
        return spoken("$1" + unit * (chars // len(unit)) + "º", language)

    assert not any(character.isdigit() for character in in_linear_time(read, 2400))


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


@pytest.mark.parametrize(
    "text",
    [
        "Llega el 5 feb. 2024 al Depto. Legal.",
        "Nació en el s. XIX y ganó 3 mill. de euros.",
        "Tome 1 comp. de seg. a sexta.",
        "Scrivi all'avv. Neri dal bin. 7.",
        "Voir par ex. Paris le 3 déc. prochain.",
        "Scrivi alla Dr.ssa Bini, cfr. Rossi.",
    ],
)
def test_the_dot_of_an_abbreviation_ends_no_sentence(text):
    cuts = (find_boundary(text, *gap.span()) for gap in GAP.finditer(text) if gap.end() < len(text))
    assert not any(cut and cut.boundary >= Boundary.SENTENCE for cut in cuts)


def test_a_language_can_name_its_own_months_and_fractions():
    months = [name.replace("sept", "set") for name in SPANISH.months]
    rules = Reader(replace(SPANISH, months=months, fractions={(1, 4): "la cuarta parte"})).rules()
    said = [words for _, _, words in rules.rewrites("¼, 2/9/2000")]
    assert said == ["la cuarta parte", "dos de setiembre de dos mil"]
