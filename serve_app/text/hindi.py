"""How numbers and symbols are read in Hindi."""

import regex

from serve_app.text import web
from serve_app.text.notation import (
    DAY_FIRST_DATE,
    MERIDIEM,
    SIGN,
    VERSION,
    after,
    any_of,
    before,
    codes,
    fraction,
    phrase,
)
from serve_app.text.rules import (
    CLOCK,
    ISO_DATE,
    MAX_DIGITS,
    Match,
    Rule,
    Rules,
    is_code,
    symbols,
)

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
_MONTHS = (
    *("जनवरी", "फ़रवरी", "मार्च", "अप्रैल", "मई", "जून"),
    *("जुलाई", "अगस्त", "सितंबर", "अक्टूबर", "नवंबर", "दिसंबर"),
)
_FRACTIONS = {(1, 2): "आधा", (1, 3): "एक तिहाई", (2, 3): "दो तिहाई"} | {
    (1, 4): "एक चौथाई",
    (3, 4): "तीन चौथाई",
}
# One and several of the unit, then of its hundredth.
_RUPEE = ("रुपया", "रुपये", "पैसा", "पैसे")
_CURRENCIES = dict.fromkeys(("₹", "Rs", "Rs.", "INR", "रु", "रु.", "रू."), _RUPEE) | {
    "$": ("डॉलर", "डॉलर", "सेंट", "सेंट"),
    "€": ("यूरो", "यूरो", "सेंट", "सेंट"),
    "£": ("पाउंड", "पाउंड", "पेनी", "पेंस"),
    "¥": ("येन", "येन", "", ""),
}
_SHORT_SCALES = {
    "k": "हज़ार",
    "K": "हज़ार",
    "L": "लाख",
    "lakh": "लाख",
    "M": "मिलियन",
} | dict.fromkeys(("Cr", "cr", "crore"), "करोड़")
_UNITS = (
    {"km": "किलोमीटर", "m": "मीटर", "cm": "सेंटीमीटर", "mm": "मिलीमीटर", "kg": "किलोग्राम"}
    | {"g": "ग्राम", "mg": "मिलीग्राम", "l": "लीटर", "L": "लीटर", "ml": "मिलीलीटर", "min": "मिनट"}
    | {"किमी": "किलोमीटर", "कि.मी.": "किलोमीटर", "सेमी": "सेंटीमीटर", "मिमी": "मिलीमीटर"}
    | {"किग्रा": "किलोग्राम", "कि.ग्रा.": "किलोग्राम", "m²": "वर्ग मीटर", "km²": "वर्ग किलोमीटर"}
    | dict.fromkeys(("km/h", "kmph", "किमी/घंटा"), "किलोमीटर प्रति घंटा")
    | {"KB": "किलोबाइट", "MB": "मेगाबाइट", "GB": "गीगाबाइट", "TB": "टेराबाइट"}
    | {"W": "वाट", "kW": "किलोवाट", "MW": "मेगावाट", "V": "वोल्ट", "GHz": "गीगाहर्ट्ज़"}
)
_TITLES = {"डॉ": "डॉक्टर", "डा": "डॉक्टर", "प्रो": "प्रोफ़ेसर", "पं": "पंडित", "स्व": "स्वर्गीय"} | {
    "कु": "कुमारी",
    "नं": "नंबर",
    "Dr": "डॉक्टर",
}
_SYMBOLS = (
    {"%": "प्रतिशत", "&": "और", "+": "प्लस", "=": "बराबर", "@": "ऐट", "×": "गुणा", "÷": "भाग"}
    | {"°": "डिग्री", "°C": "डिग्री सेल्सियस", "℃": "डिग्री सेल्सियस", "₹": "रुपये", "$": "डॉलर"}
    | {"°F": "डिग्री फ़ारेनहाइट", "℉": "डिग्री फ़ारेनहाइट", "±": "प्लस माइनस"}
    | {"²": "का वर्ग", "³": "का घन"}
)
_ADDRESS_MARKS = {
    ".": "डॉट",
    "@": "ऐट",
    "/": "स्लैश",
    ":": "कोलन",
    "-": "डैश",
    "_": "अंडरस्कोर",
    "#": "हैश",
} | {"?": "प्रश्नचिह्न", "&": "एंड", "=": "बराबर", "%": "प्रतिशत", "+": "प्लस", "~": "टिल्ड"}

_AMOUNT = (
    r"(?P<amount>(?:[1-9][0-9]{0,2}(?:,[0-9]{2,3}){0,7},[0-9]{3}(?![0-9])|[0-9]++)(?:\.[0-9]++)?)"
)
# A letter with a dot below is one character or two.
_SCALE = (
    r"(?P<scale>(?:(?:ह(?:ज\u093c?|\u095b)ार|लाख|करो(?:ड\u093c?|\u095c)|[अख]रब|[मब]िलियन|ट्रिलियन)"
    rf"(?: (?=करो))?){{1,2}}|{any_of(_SHORT_SCALES)})"
)
_RUPEES = r"रुप(?:ये|ए|या)"
_YEAR = r"(?P<year>1[1-9][0-9]{2})(?![0-9]|[.,][0-9])"


def rules() -> Rules:
    currency = rf"(?<!\w)(?P<currency>{any_of(_CURRENCIES)})"
    listed = (
        web.addresses(_ADDRESS_MARKS, _digits),
        Rule(f"{ISO_DATE}|{DAY_FIRST_DATE}", _date),
        Rule(
            rf"(?:{CLOCK}|(?P<hour>1?[0-9])(?:\.(?P<minute>[0-5][0-9])(?= बजे)|(?= ?{MERIDIEM})))"
            rf"(?: ?{MERIDIEM})?(?P<oclock> बजे\b)?(?=(?P<governed> (?:से|तक|पर|क[ाीे]|हैं?)\b)?)",
            _time,
        ),
        codes("फ़ोन|फोन|मोबाइल|कॉल|नंबर|संपर्क", r"कोड|पिन|ओटीपी|\botp|\bpin\b", _phone),
        Rule(
            rf"{SIGN}{currency} ?{_AMOUNT}(?: ?{_SCALE}(?!\w))?(?:/-)?(?: (?:{_RUPEES}|डॉलर)\b)?",
            _money,
        ),
        Rule(
            rf"{SIGN}{_AMOUNT} ?(?:(?P<currency>[₹$€]|रु\b(?:\.(?= ))?)(?! ?[0-9])"
            rf"|(?<=\.[0-9]{{2}} ){_RUPEES}\b)",
            _money,
        ),
        Rule(
            r"(?P<amount>[0-9]{1,6})(?:-?(?P<ending>व(?:ाँ|ां|ीं|ें|ा|ी|े))"
            r"|(?<=\b[1-46])(?P<ending>[लरथठ][ाीे])|st|nd|rd|th)(?!\w)",
            _ordinal,
        ),
        Rule(
            rf"(?=1)(?<=(?:सन्?|वर्ष|साल|फरवरी|{'|'.join(_MONTHS)}),? ){_YEAR}"
            rf"|{_YEAR}(?= (?:में|से|तक|क[ाीेो]|ई)\b|[-–][0-9])",
            lambda match: _year(int(match["year"])),
        ),
        Rule(VERSION, lambda match: " डॉट ".join(map(_quantity, match[0].split(".")))),
        Rule(r"(?<![0-9]/)[1-9]/[2-9](?![0-9/])|[¼-¾⅐-⅞]", _fraction),
        Rule(rf"{SIGN}{_AMOUNT}(?: ?(?P<unit>{any_of(_UNITS)})(?!\w))?", _number),
        Rule(r"(?<=[0-9]%?)[-–~](?=(?P<to>[0-9]{1,9}+)(?!-))", _dash),
        Rule(r"(?:#|\bNo\.)(?= ?[0-9])", lambda _: "नंबर"),
        Rule(
            rf"\b(?P<name>{any_of(_TITLES)})[.॰]|\b(?P<name>डॉ)(?= )", lambda m: _TITLES[m["name"]]
        ),
        symbols(_SYMBOLS),
    )
    return Rules(*listed, spaced=True)


def _cardinal(value: int) -> str:
    for size, name in (*_SCALES, (100, "सौ")):
        if value >= size:
            count, rest = divmod(value, size)
            return phrase(_cardinal(count), name, _cardinal(rest) if rest else "")
    return _BELOW_100[value]


def _digits(digits: str) -> str:
    return " ".join(_BELOW_100[int(digit)] for digit in digits)


def _quantity(number: str) -> str:
    whole, _, decimals = number.replace(",", "").partition(".")
    words = _digits(whole) if len(whole) > MAX_DIGITS else _cardinal(int(whole))
    return phrase(words, decimals and f"दशमलव {_digits(decimals)}")


def _number(match: Match) -> str:
    amount, unit = match["amount"], _UNITS.get(match["unit"])
    words = _digits(amount) if amount.isdigit() and is_code(amount) and not unit else None
    if len(amount) == 2 and after(match).lstrip().startswith(_MONTHS):
        words = None
    return phrase(match["minus"] and "माइनस", words or _quantity(amount), unit)


def _ordinal(match: Match) -> str:
    value, ending = int(match["amount"]), match["ending"] or "वाँ"
    vowel = ending[1]
    if value in _ORDINAL_STEMS:
        return _ORDINAL_STEMS[value] + vowel
    return f"{_cardinal(value)}व{vowel}{'ँ' if vowel == 'ा' else 'ं'}"


def _fraction(match: Match) -> str:
    top, bottom = fraction(match[0])
    words = _FRACTIONS.get((top, bottom)) or f"{_cardinal(top)} बटा {_cardinal(bottom)}"
    return f"और {words}" if before(match, 2).rstrip()[-1:].isdigit() else words


def _money(match: Match) -> str:
    unit, units, cent, cents = _CURRENCIES.get(match["currency"], _RUPEE)
    sign, scale = match["minus"] and "माइनस", match["scale"]
    whole, _, decimals = match["amount"].partition(".")
    if scale or len(decimals) > 2 or (decimals and not cent):
        return phrase(sign, _quantity(match["amount"]), _SHORT_SCALES.get(scale, scale), units)
    major = f"{_quantity(whole)} {unit if whole == '1' else units}"
    if not (hundredths := int(decimals.ljust(2, "0"))):
        return phrase(sign, major)
    minor = f"{_cardinal(hundredths)} {cent if hundredths == 1 else cents}"
    return phrase(sign, whole.strip("0") and major, minor)


def _year(year: int) -> str:
    if not 1100 <= year < 2000:
        return _cardinal(year)
    return phrase(_cardinal(year // 100), "सौ", _cardinal(year % 100) if year % 100 else "")


def _date(match: Match) -> str:
    month = _MONTHS[int(match["month"]) - 1]
    return phrase(_quantity(match["day"]), month, _year(int(match["year"])))


def _time(match: Match) -> str:
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    day_part = _day_part(hour, match["half"]) if match["half"] else ""
    if any(part in before(match, 10) for part in ("सुबह", "दोपहर", "शाम", "रात")):
        day_part = ""
    if not second and minute == 0:
        return phrase(day_part, _cardinal(hour), "बजे")
    if not second and minute == 30 and 1 <= hour <= 12:
        return phrase(day_part, {1: "डेढ़", 2: "ढाई"}.get(hour) or f"साढ़े {_cardinal(hour)}", "बजे")
    return phrase(
        day_part,
        f"{_cardinal(hour)} बजकर {_cardinal(minute)} मिनट",
        f"{_cardinal(second)} सेकंड" if second else "",
        # बजे also meant "at".
        "पर" if match["oclock"] and not match["governed"] else "",
    )


def _day_part(hour: int, half: str) -> str:
    hour = hour % 12 + 12 * (half in "pP")
    starts = ((20, "रात"), (16, "शाम"), (12, "दोपहर"), (4, "सुबह"), (0, "रात"))
    return next(name for start, name in starts if hour >= start)


def _phone(groups: list[str]) -> str:
    plus = "प्लस" if groups[0] == "+" else ""
    return phrase(plus, ", ".join(_digits(group) for group in groups if group != "+"))


def _dash(match: Match) -> str:
    """A range, unless it is a score or a span of years, which brings its own "से" or needs none."""
    following = after(match)[len(match["to"]) :]
    is_short_year = len(match["to"]) == 2 and before(match, 4).isdigit() and match.start() >= 4
    return "" if regex.match(r" से\b", following) or is_short_year else "से"
