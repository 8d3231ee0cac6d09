"""Ordinal numbers, in digits and in Roman numerals."""

from serve_app.text.hindi.numerals import cardinal
from serve_app.text.notation import ROMAN, SEQUEL, roman_value
from serve_app.text.rules import Match, Rule

_ORDINAL_STEMS = {1: "पहल", 2: "दूसर", 3: "तीसर", 4: "चौथ", 6: "छठ"}
_REGNAL = ("प्रथम", "द्वितीय", "तृतीय", "चतुर्थ", "पंचम", "षष्ठ", "सप्तम", "अष्टम", "नवम", "दशम")
_DIVISIONS = "कक्षा|अध्याय|भाग|खंड|चरण|अनुसूची|अनुच्छेद|श्रेणी|ग्रेड|टाइप|स्टेज|फ़?ेज़?|टियर|पेपर|युद्ध"
_RULERS = "चार्ल्स|जॉर्ज|एलिज़?ाबेथ|हेनरी|लुई|एडवर्ड|पॉल|चंद्रगुप्त|पुलकेशिन|बाजीराव|शाह|आलम|सिंह"


def _ordinal(match: Match) -> str:
    value, ending = int(match["amount"]), match["ending"] or "वाँ"
    vowel = ending[1]
    if value in _ORDINAL_STEMS:
        return _ORDINAL_STEMS[value] + vowel
    return f"{cardinal(value)}व{vowel}{'ँ' if vowel == 'ा' else 'ं'}"


def _regnal(match: Match) -> str:
    value = roman_value(match[0])
    return _REGNAL[value - 1] if value <= len(_REGNAL) else f"{cardinal(value)}वें"


RULES = (
    Rule(
        r"(?P<amount>[0-9]{1,6})(?:-?(?P<ending>व(?:ाँ|ां|ीं|ें|ा|ी|े))"
        r"|(?<=\b[1-46])(?P<ending>[लरथठ][ाीे])|st|nd|rd|th)(?!\w)",
        _ordinal,
    ),
    Rule(
        rf"(?=[IVX])(?<=(?:{_DIVISIONS})[ -]){ROMAN}(?![\w-])|{SEQUEL}",
        lambda match: cardinal(roman_value(match[0])),
    ),
    Rule(rf"(?=[IVX])(?<=(?:{_RULERS}) ){ROMAN}(?![\w-])", _regnal),
)
