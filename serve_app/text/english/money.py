"""Amounts of money."""

import regex

from serve_app.text.english.context import DASH, NUMBER, describes_noun, either, table
from serve_app.text.english.words import cardinal, plural
from serve_app.text.notation import phrase
from serve_app.text.rules import Match, Rule

_CURRENCIES = table(
    """$ = dollar; US$ USD = U.S dollar; C$ CA$ CAD = Canadian dollar;
    A$ AU$ AUD = Australian dollar; NZ$ NZD = New Zealand dollar; HK$ HKD = Hong Kong dollar;
    S$ SGD = Singapore dollar; £ GBP = pound; € EUR = euro; ₹ INR Rs Rs. = rupee; ¥ JPY = yen;
    CNY RMB CN¥ = yuan; ₩ KRW = won; CHF = Swiss franc; MX$ MXN = Mexican peso; ₱ = peso;
    R$ BRL = real; ₽ RUB = ruble; ₺ = lira; ₪ ILS = shekel; ₦ NGN = naira; ฿ THB = baht;
    ₫ VND = dong; ZAR = rand; AED = dirham; PLN = zloty; SEK = Swedish krona;
    NOK = Norwegian krone; DKK = Danish krone; ₿ BTC = bitcoin; ETH = ether"""
)
_PLURALS = table("real = reais; krona = kronor; krone = kroner; penny = pence; paisa = paise") | {
    name: name
    for name in ("yen", "yuan", "won", "naira", "baht", "dong", "rand", "bitcoin", "ether")
}
_HUNDREDTHS = table("dollar euro = cent; pound = penny; rupee = paisa; peso real = centavo")
SCALES = table(
    """k thousand = thousand; m mm mn mil million = million; b bn billion = billion;
    t tn trillion = trillion; lakh = lakh; cr crore = crore"""
)

_CURRENCY = rf"(?<![A-Za-z]){either(_CURRENCIES)}"
_CODE = rf"{either(filter(str.isalpha, _CURRENCIES))}\b"
_SCALE = rf"(?i:[ -]?{either(scale for scale in SCALES if len(scale) > 1)}|[kmbt]| (?-i:[KMB]))\b"
_IN_EUROPE = r"[0-9]{1,3}(?:\.[0-9]{3}){0,3},[0-9]{2}(?!,?[0-9])"
_AMOUNT = rf"(?P<amount>{_IN_EUROPE}|{NUMBER})(?P<scale>{_SCALE})?"
_LOW = rf"(?P<low>{NUMBER})(?P<low_scale>{_SCALE})?"
_AND_OF_RANGE = r"and(?<=\b[Bb]etween [^ ]{2,12} and)"
# In "$5 to $10 million" the scale is that of both.
_SHARING_SCALE = rf" (?P<link>to|{_AND_OF_RANGE}) {_CURRENCY}?(?={NUMBER}{_SCALE})"
_is_european = regex.compile(_IN_EUROPE).fullmatch


def _count(words: str, name: str, is_one: bool) -> str:
    kind, _, unit = name.rpartition(" ")
    return phrase(words, kind, unit if is_one else _PLURALS.get(unit, plural(unit)))


def _scaled(amount: str, scale: str | None) -> str:
    return phrase(cardinal(amount), scale and SCALES[scale.strip(" -").lower()])


def _sum(amount: str, scale: str | None, name: str, singular: bool) -> str:
    if _is_european(amount):
        amount = amount.replace(".", "").replace(",", ".")
    whole, _, decimals = amount.partition(".")
    cent = _HUNDREDTHS.get(name.split()[-1])
    if scale or len(decimals) > 2 or (decimals.strip("0") and not cent):
        return _count(_scaled(amount, scale), name, singular)
    if cent == "cent" and name == "euro" and not whole.strip("0"):
        cent = "euro cent"
    major = _count(cardinal(whole or "0"), name, singular or whole == "1")
    if not (cent and decimals.strip("0")):
        return major
    minor = _count(cardinal(decimals.ljust(2, "0")), cent, singular or decimals == "01")
    return phrase(whole.strip("0") and (major if singular else f"{major} and"), minor)


def _money(match: Match) -> str:
    name = _CURRENCIES[match["code"] or match["currency"]]
    words = _sum(match["amount"], match["scale"], name, describes_noun(match))
    if low := match["low"]:
        has_cents = "." in low and not (match["scale"] or match["low_scale"])
        first = _sum(low, None, name, False) if has_cents else _scaled(low, match["low_scale"])
        words = phrase(first, match["link"] or "to", words)
    return phrase(match["minus"] and "minus", words)


RULES = (
    Rule(
        rf"(?P<currency>{_CURRENCY}) ?(?P<minus>-)?"
        rf"(?:{_LOW}(?:{DASH}{_CURRENCY}?(?!{NUMBER}%)|{_SHARING_SCALE}))?"
        rf"{_AMOUNT}(?: ?(?P<code>{_CODE})| (?:dollars|euros|pounds)\b)?",
        _money,
    ),
    Rule(
        rf"{_AMOUNT} ?(?P<currency>{either(_CURRENCIES.keys() - {'Rs.'})})(?!\w| ?\.?[0-9])", _money
    ),
)
