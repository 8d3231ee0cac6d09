"""Amounts of money."""

from serve_app.text.cldr import Noun
from serve_app.text.english.context import (
    DASH,
    NUMBER,
    describes_noun,
    either,
    follows,
    near,
    table,
)
from serve_app.text.english.currencies import MARKED_CODE, SIGN, currency_name
from serve_app.text.english.words import cardinal, plural
from serve_app.text.notation import phrase
from serve_app.text.rules import Match, Rule

_HUNDREDTHS = table(
    "dollar euro = cent; pound = penny; rupee = paisa; peso real = centavo; franc = centime"
)
_PLURALS = table("penny = pence; paisa = paise")
SCALES = table(
    """k thousand = thousand; m mm mn mil million = million; b bn billion = billion;
    t tn trillion = trillion; lakh = lakh; cr crore = crore"""
)

_CURRENCY = rf"(?<![A-Za-z])(?:{SIGN}|{MARKED_CODE})"
_SCALE = rf"(?i:[ -]?{either(scale for scale in SCALES if len(scale) > 1)}|[kmbt]| (?-i:[KMB]))\b"
_AMOUNT = rf"(?P<amount>{NUMBER})(?P<scale>{_SCALE})?"
_LOW = rf"(?P<low>{NUMBER})(?P<low_scale>{_SCALE})?"
_AND_OF_RANGE = r"and(?<=\b[Bb]etween [^ ]{2,12} and)"
# In "$5 to $10 million" the scale applies to both amounts.
_SHARING_SCALE = rf" (?P<link>to|{_AND_OF_RANGE}) {_CURRENCY}?(?={NUMBER}{_SCALE})"
_ACCOUNTING = near(
    "net loss income balance earnings eps profit flow variance deficit equity ebitda adjustment", 20
)
_stands_for_amount = follows(
    rf"(?:^|\b(?i:is|was|were|of|to|at|from|shows?|versus|vs\.?) |[:,] |{_ACCOUNTING})"
)


def _scaled(amount: str, scale: str | None) -> str:
    return phrase(cardinal(amount), scale and SCALES[scale.strip(" -").lower()])


def _sum(amount: str, scale: str | None, name: Noun, singular: bool) -> str:
    whole, _, decimals = amount.partition(".")
    cent = _HUNDREDTHS.get(name.one.split()[-1])
    if scale or len(decimals) > 2 or (decimals.strip("0") and not cent):
        return phrase(_scaled(amount, scale), name.form(not singular))
    if cent == "cent" and name.one == "euro" and not whole.strip("0"):
        cent = "euro cent"
    major = phrase(cardinal(whole or "0"), name.form(not singular and whole != "1"))
    if not (cent and decimals.strip("0")):
        return major
    cents = cent if singular or decimals == "01" else _PLURALS.get(cent, plural(cent))
    minor = phrase(cardinal(decimals.ljust(2, "0")), cents)
    return phrase(whole.strip("0") and (major if singular else f"{major} and"), minor)


def _money(match: Match) -> str:
    name = currency_name(match["code"] or match["currency"])
    words = _sum(match["amount"], match["scale"], name, describes_noun(match))
    if low := match["low"]:
        has_cents = "." in low and not (match["scale"] or match["low_scale"])
        first = _sum(low, None, name, False) if has_cents else _scaled(low, match["low_scale"])
        words = phrase(first, match["link"] or "to", words)
    return phrase(match["minus"] and "minus", words)


def _in_parentheses(match: Match) -> str:
    """Reads "($5)" as a loss, as in accounts. After the name of a thing, it is only a price."""
    return f"negative {_money(match)}" if _stands_for_amount(match) else f"({_money(match)})"


RULES = (
    Rule(rf"\((?P<currency>{SIGN}){_AMOUNT}\)", _in_parentheses),
    Rule(rf"(?P<currency>{SIGN})\({_AMOUNT}\)", lambda match: f"negative {_money(match)}"),
    Rule(
        rf"(?P<currency>{_CURRENCY}) ?(?P<minus>-)?"
        rf"(?:{_LOW}(?:{DASH}{_CURRENCY}?(?!{NUMBER}%)|{_SHARING_SCALE}))?"
        # Swiss prices end in a dash for "and no centimes".
        rf"{_AMOUNT}(?:[.,][-–—](?!\w))?"
        rf"(?: ?(?P<code>{MARKED_CODE})| (?:dollars|euros|pounds)\b)?",
        _money,
    ),
    Rule(
        rf"{_AMOUNT} ?(?P<currency>(?!Rs\.){SIGN}|Rs|{MARKED_CODE}|zł|Kč)(?!\w| ?\.?[0-9])", _money
    ),
)
