"""Numbers, with the scale, currency, unit and rate that are written beside them."""

from functools import cache

import regex

from serve_app.text import cldr
from serve_app.text.cldr import Noun, invariable
from serve_app.text.formulas import is_formula
from serve_app.text.hindi import codes
from serve_app.text.hindi.numerals import cardinal, digits, quantity
from serve_app.text.measures import CURRENCY, Currency, Found, Measures
from serve_app.text.notation import SIGN, after, any_of, phrase
from serve_app.text.rules import Match, Parser, Reading, is_code

_AMOUNT = (
    r"(?P<amount>(?:[1-9][0-9]{0,2}(?:,[0-9]{2,3}){0,7},[0-9]{3}(?![0-9])|[0-9]++)(?:\.[0-9]++)?)"
)
_RUPEES = r"(?<!\w)(?:R[sS]\.?|rs\.?|रु[.॰]?|रू[.॰])"
_RUPEES_AFTER = regex.compile(r" ?(?:(?:रु|R[sS]|rs)\b(?:[.॰](?= ))?|(?<=\.[0-9]{2} )रुपए\b|/-)")
_SHORT_SCALES = (
    {"k": "हज़ार", "K": "हज़ार", "M": "मिलियन", "mn": "मिलियन", "B": "बिलियन", "bn": "बिलियन"}
    | dict.fromkeys(("L", "lakh", "lakhs", "Lakh", "lac"), "लाख")
    | dict.fromkeys(("Cr", "cr", "crore", "crores", "Crore"), "करोड़")
)
# A letter with a dot below is one character or two.
_SCALE = regex.compile(
    r" ?(?P<scale>(?:(?:ह(?:ज\u093c?|\u095b)ार|लाख|करो(?:ड\u093c?|\u095c)|[अख]रब|[मब]िलियन|ट्रिलियन)"
    rf"(?: (?=करो))?){{1,2}}|{any_of(_SHORT_SCALES)})(?!\w)"
)
# CLDR writes these with a sign that keyboards lack.
_SHORT_UNITS = {"किमी": "km", "सेमी": "cm", "मिमी": "mm", "किग्रा": "kg", "मिग्रा": "mg", "मिली": "mL"}
_DOTTED_UNIT = regex.compile(r" ?(?P<first>कि|से|मि)[.॰] ?(?P<second>मी|ग्रा|ली)\b[.॰]?")
_BOUNDS = {"<": "से कम", ">": "से अधिक", "≤": "या उससे कम", "≥": "या उससे अधिक"}
_BOUND = r"(?:(?<![<>=-])(?P<bound>[<>]=?|[≤≥]) ?)?"
_PERIODS = "माह|महीना|महीने|साल|वर्ष|दिन|घंटा|घंटे|मिनट|सेकंड|सप्ताह|हफ़?्त[ाे]|व्यक्ति|रात|किलो|लीटर|यूनिट"


@cache
def measures() -> Measures:
    units = {short: cldr.units("hi")[symbol] for short, symbol in _SHORT_UNITS.items()}
    return Measures(
        "hi",
        units=units | invariable({"°": "डिग्री", "t": "टन", "lb": "पाउंड", "dB": "डेसिबल"}),
        currencies={"INR": Noun("रुपया", "रुपये")}
        | invariable({"USD": "डॉलर", "GBP": "पाउंड", "JPY": "येन", "kr": "क्रोना"}),
        hundredths={"INR": Noun("पैसा", "पैसे"), "GBP": Noun("पेनी", "पेंस")}
        | invariable({"$": "सेंट", "EUR": "सेंट"}),
        # मिली also means "was received".
        also_words=("मिली",),
    )


def _prefixed(match: Match) -> Reading | None:
    written = "INR" if match["rupees"] else match["currency"]
    currency = measures().currency_before(written, match.string, match.start("amount"))
    if currency is None:
        return None
    scale = _SCALE.match(match.string, match.end())
    end = scale.end() if scale else match.end()
    # The currency may be named again, as in "₹500 रुपये".
    if again := _currency_after(match.string, end, words=True):
        currency, end = again
    return _complete(match, _money(match["amount"], scale, currency), end)


def _read(match: Match) -> Reading:
    amount, text, end = match["amount"], match.string, match.end()
    scale = _SCALE.match(text, end)
    has_cents = amount[-3:-2] == "." and not scale
    if found := _currency_after(text, scale.end() if scale else end, words=has_cents):
        return _complete(match, _money(amount, scale, found.value), found.end)
    if percent := regex.match(" ?%", after(match, 2)):
        return _complete(match, f"{quantity(amount)} प्रतिशत", end + percent.end())
    if unit := _unit_after(match, end):
        return _complete(match, phrase(quantity(amount), unit.value.form(amount != "1")), unit.end)
    if scale and scale["scale"] not in ("B", "K"):
        words = phrase(quantity(amount), _SHORT_SCALES.get(scale["scale"], scale["scale"]))
        unit = _unit_after(match, scale.end())
        if unit:
            return _complete(match, phrase(words, unit.value.other), unit.end)
        return _complete(match, words, scale.end())
    if regex.match(r"[xX](?![\w²³]| ?[0-9])", after(match)) and not is_formula(match):
        return _complete(match, f"{quantity(amount)} गुना", end + 1)
    is_day = len(amount) == 2 and after(match).lstrip().startswith(cldr.months("hi"))
    is_spelled = amount.isdigit() and (
        is_code(amount) or codes.is_cued(text, *match.span("amount"))
    )
    words = digits(amount) if is_spelled and not is_day else quantity(amount)
    return Reading(_with_sign(match, words), end)


def _currency_after(text: str, position: int, *, words: bool) -> Found[Currency] | None:
    rupees, rupee = _RUPEES_AFTER.match(text, position), measures().currency("INR")
    found = Found(rupee, rupees.end()) if rupees and rupee else None
    found = found or measures().currency_after(text, position, words=words)
    # A sign before another number belongs to that one.
    return None if found and regex.match(" ?[0-9]", text[found.end : found.end + 2]) else found


def _unit_after(match: Match, position: int) -> Found[Noun] | None:
    if dotted := _DOTTED_UNIT.match(match.string, position):
        noun = measures().unit(dotted["first"] + dotted["second"])
        return Found(noun, dotted.end()) if noun else None
    unit = measures().unit_after(match.string, position)
    is_variable = unit and unit.end == position + 1 and match.string[position].islower()
    return None if is_variable and is_formula(match) else unit


def _money(amount: str, scale: Match | None, currency: Currency) -> str:
    whole, _, decimals = amount.partition(".")
    if scale:
        name = _SHORT_SCALES.get(scale["scale"], scale["scale"])
        return phrase(quantity(amount), name, currency.unit.other)
    major = f"{quantity(whole)} {currency.unit.form(whole != '1')}"
    if not decimals.strip("0"):
        return major
    if len(decimals) > 2 or currency.hundredth is None:
        return phrase(quantity(amount), currency.unit.other)
    hundredths = int(decimals.ljust(2, "0"))
    minor = f"{cardinal(hundredths)} {currency.hundredth.form(hundredths != 1)}"
    return phrase(whole.strip("0") and major, minor)


def _complete(match: Match, words: str, end: int) -> Reading:
    nouns, end = measures().rates_after(match.string, end)
    return Reading(_with_sign(match, phrase(words, *(f"प्रति {noun}" for noun in nouns))), end)


def _with_sign(match: Match, words: str) -> str:
    """Adds the minus sign and any comparison, which Hindi says after the amount."""
    bound = {"<=": "≤", ">=": "≥"}.get(match["bound"], match["bound"])
    return phrase(match["minus"] and "माइनस", words, _BOUNDS.get(bound))


def _rate(match: Match) -> Reading | None:
    nouns, end = measures().rates_after(match.string, match.start())
    is_known = regex.match(rf"(?:{_PERIODS})\b", after(match)) or measures().unit(
        match.string[match.end() : end]
    )
    return Reading(phrase(*(f"प्रति {noun}" for noun in nouns)), end) if nouns and is_known else None


RULES = (
    Parser(
        rf"{_BOUND}{SIGN}(?:(?P<rupees>{_RUPEES})|(?<![A-Z])(?P<currency>{CURRENCY})) ?{_AMOUNT}",
        _prefixed,
    ),
    Parser(rf"(?=[-<>≤≥0-9]){_BOUND}{SIGN}{_AMOUNT}", _read),
    # As in "20 रुपये/किलो".
    Parser(r"/(?<=[0-9] ?[\p{L}\p{M} ]{1,20}/)(?=\p{L})", _rate),
)
