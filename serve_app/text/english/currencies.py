"""Which signs and codes are currencies, and their names."""

import unicodedata

import regex

from serve_app.text import cldr
from serve_app.text.cldr import Noun
from serve_app.text.english.context import COUNTED, mentions, precedes, table
from serve_app.text.english.words import letters, plural
from serve_app.text.notation import word_set
from serve_app.text.rules import Match

# The everyday names of well-known currencies, which are shorter than CLDR's.
_EVERYDAY_NAMES = table(
    """$ = dollar; US$ USD = U.S dollar; £ GBP = pound; € EUR = euro; ₹ INR Rs Rs. = rupee;
    ¥ JPY = yen; CNY RMB CN¥ = yuan; ₩ KRW = won; ₱ = peso; R$ BRL = real; ₽ RUB = ruble; ₺ = lira;
    ₪ ILS = shekel; ₦ NGN = naira; ฿ THB = baht; ₫ VND = dong; ZAR = rand; AED = dirham;
    PLN = zloty; kr kr. = krone; ₿ BTC = bitcoin; ETH = ether"""
)
_PLURALS = {"real": "reais", "krone": "kroner"} | {
    name: name
    for name in ("yen", "yuan", "won", "naira", "baht", "dong", "rand", "bitcoin", "ether")
}
_ALSO_WORDS = word_set(
    """ALL AMD ANG AWG BAM BOB BSD BTN CDF COP CRC CUP CVE DOP ERN GEL IRR KGS MAD MOP NAD NPR PEN
    PHP RON SAR SCR SDG SLE SOS SSP STN TMT TOP TRY YER"""
)
"""Codes that are far more often words or other abbreviations."""
_is_about_money = mentions(
    "pay paid pays payment cost costs price priced fee fare total balance charge charged refund "
    "salary rent worth owe owes transfer transferred sent send deposit exchange convert usd eur"
)
_NO_SUM_OF_MONEY = regex.compile(
    rf"[0-9](?:\.[0-9])?\b(?![.,][0-9])|[0-9,.]++(?: ?%|(?i:{COUNTED})(?<!per))"
)
_CLOTTING_RATIO = regex.compile(r" [0-9]\.[0-9](?!\w| (?:lakh|crore|cr|[mbt]r?illion))")
_precedes_word = precedes(r" (?!(?i:per|for|to|in|on|at|and|or|a|is|was|each|from|by|with)\b)\p{L}")

SIGN = r"(?:(?:[A-Z]{1,3}(?=[$¥]))?[^\P{Sc}¢¤]|Rs\.?|kr(?:\.(?= ?[0-9]))?)"
MARKED_CODE = "[Ａ-Ｚ]{3}"
"""Matches a currency's code once `mark_codes` has marked it."""
_FULL_WIDTH = {code: code + ord("Ａ") - ord("A") for code in range(ord("A"), ord("Z") + 1)}
_BESIDE_AMOUNT = regex.compile(
    r"(?<!\p{L})[A-Za-z]{3}(?!\p{L})(?:(?<=(?:[0-9](?i:[kmb]|bn| [mb]illion)?) ?...)"
    r"|(?= ?-?(?P<amount>[0-9][0-9,.]{0,20}+)(?!(?![kKmMbBtT])\p{L})))"
)


def is_currency_code(code: str) -> bool:
    return code.upper() in _EVERYDAY_NAMES or cldr.currency_code(code) is not None


def currency_name(written: str) -> Noun:
    """Names a currency's sign or code. A sign that CLDR lacks gets its Unicode name."""
    written = unicodedata.normalize("NFKC", written)
    if name := _EVERYDAY_NAMES.get(written):
        return Noun(name, _PLURALS.get(name, plural(name)))
    if noun := cldr.currency(written, "en"):
        return noun
    if written.isalpha():
        return Noun(letters(written), letters(written))
    if len(written) > 1:
        prefix, noun = letters(written[:-1]), currency_name(written[-1])
        return Noun(f"{prefix} {noun.one}", f"{prefix} {noun.other}")
    name = unicodedata.name(written, "unit").lower().removesuffix(" sign")
    return Noun(name, plural(name))


def mark_codes(text: str) -> str:
    """Writes each code that is a currency here in full-width capitals.

    The rules' patterns then need neither the list of codes nor the tests of their context.
    """

    def mark(code: Match) -> str:
        return code[0].upper().translate(_FULL_WIDTH) if _is_currency_here(code) else code[0]

    return _BESIDE_AMOUNT.sub(mark, text)


def _is_currency_here(code: Match) -> bool:
    written, amount = code[0], code["amount"]
    if not is_currency_code(written):
        return False
    # Before one small number, INR is a measure of how fast blood clots.
    if written == "INR" and _CLOTTING_RATIO.match(code.string, code.end()):
        return False
    if written.upper() not in _ALSO_WORDS:
        return written.isupper() or written.lower() not in ("rub", "huf", "kes", "lak")
    if not written.isupper() or written == "KGS":
        return False
    if amount is None:
        return _is_about_money(code) and not _precedes_word(code)
    return _is_about_money(code) and not _NO_SUM_OF_MONEY.match(code.string, code.start("amount"))
