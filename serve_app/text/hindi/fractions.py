"""Two numbers with a slash between them: a fraction, a score, or a day and a month."""

import regex

from serve_app.text import cldr
from serve_app.text.formulas import is_formula
from serve_app.text.hindi.amounts import measures
from serve_app.text.hindi.numerals import cardinal, quantity
from serve_app.text.notation import SIGN, VULGAR, after, before, fraction, phrase
from serve_app.text.rules import Match, Parser, Reading

_PARTS = {3: "तिहाई", 4: "चौथाई"}
_SCORE = regex.compile("अंक|रेटिंग|स्कोर|स्टार|मार्क्स|चरण|प्रश्न|पृष्ठ|पेज")
_DATE_BEFORE = regex.compile("(?:तारीख़?|दिनांक|तिथि|वार),?:? $")
_EXPIRY = regex.compile("एक्सपायरी|समाप्ति|वैध")
_FEMININE_NOUN = regex.compile(
    r" (?!(?:पानी|घी|दही|ही|भी|की|मिली|[किसेम]{2}मी)\b)(?:\w+ी|टैबलेट|बोतल|रात|रकम|राशि|ख़?ुराक)\b"
)
_WICKETS = 10


def _read(match: Match) -> Reading:
    if match["glyph"]:
        top, bottom = fraction(match["glyph"])
    elif words := _other_than_fraction(match):
        return Reading(words, match.end())
    else:
        top, bottom = int(match["top"]), int(match["bottom"])
    words = _mixed(int(match["whole"]), top, bottom) if match["whole"] else _proper(top, bottom)
    if words == "आधा" and _FEMININE_NOUN.match(after(match)):
        words = "आधी"
    unit = None if is_formula(match) else measures().unit_after(match.string, match.end())
    name = unit.value.form(bool(match["whole"])) if unit else None
    return Reading(
        phrase(match["minus"] and "माइनस", words, name), unit.end if unit else match.end()
    )


def _other_than_fraction(match: Match) -> str | None:
    first, second = quantity(match["top"]), quantity(match["bottom"])
    sign, around = match["minus"] and "माइनस", before(match) + after(match, 12)
    if "." in match["top"]:
        return phrase(sign, match["whole"] and quantity(match["whole"]), second, "में से", first)
    if match["whole"] or sign or is_formula(match):
        return None
    top, bottom, months = int(match["top"]), int(match["bottom"]), cldr.months("hi")
    if top <= bottom and _SCORE.search(around):
        return f"{second} में से {first}"
    if (top, bottom) in ((24, 7), (50, 50)):
        return f"{first} {second}"
    is_padded = match["top"][0] == "0" or match["bottom"][0] == "0"
    is_cued = _DATE_BEFORE.search(before(match)) or regex.match(r" (?:को|तक)\b", after(match))
    if 1 <= top <= 31 and 1 <= bottom <= 12 and (is_padded or is_cued or top > 12):
        return f"{first} {months[bottom - 1]}"
    is_expiry = 12 < bottom < 100 and (is_padded or _EXPIRY.search(around))
    if 1 <= top <= 12 and (2000 <= bottom < 2100 or is_expiry):
        return f"{months[top - 1]} {cardinal(2000 + bottom % 100)}"
    # A score at cricket.
    return f"{first} पर {second}" if top > 31 and bottom <= _WICKETS else None


def _proper(top: int, bottom: int) -> str:
    if (top, bottom) == (1, 2):
        return "आधा"
    if top < bottom and bottom in _PARTS:
        return f"{cardinal(top)} {_PARTS[bottom]}"
    below = cardinal(bottom)
    return f"{cardinal(top)} बटा {below.removeprefix('एक ') if bottom in (100, 1000) else below}"


def _mixed(whole: int, top: int, bottom: int) -> str:
    """Reads a mixed number. Halves and quarters have words of their own."""
    if whole and (top, bottom) == (1, 2):
        return {1: "डेढ़", 2: "ढाई"}.get(whole, f"साढ़े {cardinal(whole)}")
    if whole and (top, bottom) == (1, 4):
        return "सवा" if whole == 1 else f"सवा {cardinal(whole)}"
    if whole and (top, bottom) == (3, 4):
        return f"पौने {cardinal(whole + 1)}"
    return f"{cardinal(whole)} सही {cardinal(top)} बटा {cardinal(bottom)}"


RULE = Parser(
    rf"(?=[-\p{{N}}]){SIGN}(?<![0-9]|[0-9][/.,])"
    rf"(?:(?:(?P<whole>[0-9]{{1,3}}) ?)?(?P<glyph>{VULGAR})"
    r"|(?:(?P<whole>[0-9]{1,3}) (?=[1-9]/[2-8]\b))?"
    r"(?P<top>[0-9]{1,7}+(?:\.[0-9]{1,2})?)/(?P<bottom>[0-9]{1,7}+)(?![/0-9]|[.,][0-9]))",
    _read,
)
