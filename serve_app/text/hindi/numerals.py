"""Hindi's cardinals, digits and ordinals, including those written in Roman numerals."""

from serve_app.text.notation import IN_TITLE, ROMAN, phrase, roman_value
from serve_app.text.rules import MAX_DIGITS, Match, Rule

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

_ORDINAL_STEMS = {1: "पहल", 2: "दूसर", 3: "तीसर", 4: "चौथ", 6: "छठ"}
_REGNAL = ("प्रथम", "द्वितीय", "तृतीय", "चतुर्थ", "पंचम", "षष्ठ", "सप्तम", "अष्टम", "नवम", "दशम")
_DIVISIONS = "कक्षा|अध्याय|भाग|खंड|चरण|अनुसूची|अनुच्छेद|श्रेणी|ग्रेड|टाइप|स्टेज|फ़?ेज़?|टियर|पेपर|युद्ध"
_RULERS = "चार्ल्स|जॉर्ज|एलिज़?ाबेथ|हेनरी|लुई|एडवर्ड|पॉल|चंद्रगुप्त|पुलकेशिन|बाजीराव|शाह|आलम|सिंह"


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


def _ordinal(match: Match) -> str:
    value, ending = int(match["amount"]), match["ending"] or "वाँ"
    vowel = ending[1]
    if value in _ORDINAL_STEMS:
        return _ORDINAL_STEMS[value] + vowel
    return f"{cardinal(value)}व{vowel}{'ँ' if vowel == 'ा' else 'ं'}"


def _regnal(match: Match) -> str:
    value = roman_value(match[0])
    return _REGNAL[value - 1] if value <= len(_REGNAL) else f"{cardinal(value)}वें"


ORDINALS = (
    Rule(
        r"(?P<amount>[0-9]{1,6})(?:-?(?P<ending>व(?:ाँ|ां|ीं|ें|ा|ी|े))"
        r"|(?<=\b[1-46])(?P<ending>[लरथठ][ाीे])|st|nd|rd|th)(?!\w)",
        _ordinal,
    ),
    Rule(
        rf"(?=[IVX])(?<=(?:{_DIVISIONS})[ -]){ROMAN}(?![\w-])|{IN_TITLE}",
        lambda match: cardinal(roman_value(match[0])),
    ),
    Rule(rf"(?=[IVX])(?<=(?:{_RULERS}) ){ROMAN}(?![\w-])", _regnal),
)
