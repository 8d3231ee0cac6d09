"""The ways to say a run of digits."""

from serve_app.text.notation import phrase
from serve_app.text.rules import MAX_DIGITS

# Every number below a hundred has a name of its own.
_NAMES = """
शून्य एक दो तीन चार पाँच छह सात आठ नौ
दस ग्यारह बारह तेरह चौदह पंद्रह सोलह सत्रह अठारह उन्नीस
बीस इक्कीस बाईस तेईस चौबीस पच्चीस छब्बीस सत्ताईस अट्ठाईस उनतीस
तीस इकतीस बत्तीस तैंतीस चौंतीस पैंतीस छत्तीस सैंतीस अड़तीस उनतालीस
चालीस इकतालीस बयालीस तैंतालीस चौवालीस पैंतालीस छियालीस सैंतालीस अड़तालीस उनचास
पचास इक्यावन बावन तिरपन चौवन पचपन छप्पन सत्तावन अट्ठावन उनसठ
साठ इकसठ बासठ तिरसठ चौंसठ पैंसठ छियासठ सड़सठ अड़सठ उनहत्तर
सत्तर इकहत्तर बहत्तर तिहत्तर चौहत्तर पचहत्तर छिहत्तर सतहत्तर अठहत्तर उन्यासी
अस्सी इक्यासी बयासी तिरासी चौरासी पचासी छियासी सत्तासी अट्ठासी नवासी
नब्बे इक्यानवे बानवे तिरानवे चौरानवे पंचानवे छियानवे सत्तानवे अट्ठानवे निन्यानवे
"""
_BELOW_100 = _NAMES.split()
_SCALES = ((10**11, "खरब"), (10**9, "अरब"), (10**7, "करोड़"), (10**5, "लाख"), (1000, "हज़ार"))


def cardinal(value: int) -> str:
    for size, name in (*_SCALES, (100, "सौ")):
        if value >= size:
            count, rest = divmod(value, size)
            return phrase(cardinal(count), name, cardinal(rest) if rest else "")
    return _BELOW_100[value]


def digits(digits: str) -> str:
    return " ".join(_BELOW_100[int(digit)] for digit in digits)


def quantity(number: str) -> str:
    whole, _, decimals = number.replace(",", "").partition(".")
    words = digits(whole) if len(whole) > MAX_DIGITS else cardinal(int(whole))
    return phrase(words, decimals and f"दशमलव {digits(decimals)}")
