"""How numbers and symbols are read in English."""

import unicodedata

import regex
from num2words import num2words

from serve_app.text.rules import (
    CLOCK,
    INTEGER,
    ISO_DATE,
    MAX_DIGITS,
    MINUS,
    NUMBER,
    RANGE_DASH,
    Match,
    Rule,
    Rules,
    is_code,
    symbols,
)

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_MONTH_BY_PREFIX = {month[:3]: month for month in _MONTHS}
_MONTH = rf"\b(?P<name>{'|'.join(_MONTHS)}|(?:{'|'.join(_MONTH_BY_PREFIX)}|Sept)\b)\b"
_DAY = r"(?P<day>3[01]|[12][0-9]|0?[1-9])(?:st|nd|rd|th)?\b"
_YEAR = r"(?:1[1-9]|20)[0-9]{2}"
_WHOLE = r"(?![0-9]|[.,:][0-9])"
_YEAR_CUE = rf"\b(?i:in|since|until|by|from|year|{'|'.join(_MONTHS)}) "
_COUNTED = r" ?%| (?:people|men|women|children|feet|(?!was|has|its|his|does)[a-z]+[^\Wsui]s)\b"

# One and several of the unit, then of its hundredth.
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
    "¥": ("yen", "yen", "", ""),
}
_CURRENCY = f"(?P<currency>[{''.join(_CURRENCIES)}])"
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion", "t": "trillion"}
_SCALE = r"(?i: ?(?P<scale>thousand|[mb]illion|trillion)\b|(?P<scale>bn|[kmbt])\b)"
_TITLES = {"Mr": "mister", "Mrs": "missus", "Dr": "doctor", "Prof": "professor", "St": "saint"}
_SYMBOLS = (
    {"&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "±": "plus or minus"}
    | {"×": "times", "÷": "divided by", "²": "squared", "³": "cubed", "¢": "cents"}
    | {"°": "degrees", "°C": "degrees Celsius", "°F": "degrees Fahrenheit"}
    | {"℃": "degrees Celsius", "℉": "degrees Fahrenheit"}
)


class _Reader:
    def __init__(self, british: bool) -> None:
        self._british = british

    def rules(self) -> Rules:
        return Rules(
            Rule(ISO_DATE, self._numeric_date),
            Rule(r"(?P<a>[0-3]?[0-9])/(?P<b>[0-3]?[0-9])/(?P<year>[0-9]{4})\b", self._slashed_date),
            Rule(rf"{_MONTH}\.? {_DAY}{_WHOLE}(?:,? (?P<year>{_YEAR})\b)?", self._month_first),
            Rule(rf"(?<![\w.,]){_DAY}(?= (?:{'|'.join(_MONTHS)})\b)", self._day_first),
            Rule(rf"{CLOCK}(?: ?(?P<half>(?i:[ap]m\b|[ap]\.m\b)))?", self._time),
            Rule(r"(?P<hour>1[0-2]|[1-9]) ?(?P<half>(?i:[ap]m\b|[ap]\.m\b))", self._time),
            Rule(r"(?:\([0-9]{3}\) ?|(?:1-)?[0-9]{3}-)?[0-9]{3}-(?![0-9]000)[0-9]{4}\b", _phone),
            Rule(rf"(?P<minus>{MINUS})?{_CURRENCY} ?(?P<amount>{NUMBER}){_SCALE}?", self._money),
            Rule(rf"(?P<amount>{NUMBER}) ?(?P<currency>€)(?! ?[0-9])", self._money),
            Rule(rf"(?P<amount>{INTEGER})(?i:st|nd|rd|th)\b", self._ordinal),
            Rule(r"(?P<amount>(?:1[1-9]|20)[0-9]0|[1-9]0)['’]?s\b", self._decade),
            Rule(
                rf"(?:(?<={_YEAR_CUE}){_YEAR}(?!%)|{_YEAR}(?!{_COUNTED})){_WHOLE}",
                lambda match: self._year(match[0]),
            ),
            Rule(r"[0-9]++(?:\.[0-9]++){2,}", self._version),
            Rule(r"(?<!/)(?:1/2|[12]/3|[13]/4|[1357]/8)(?![0-9/])|[¼-¾⅐-⅞]", self._fraction),
            Rule(rf"(?P<minus>{MINUS})?(?P<amount>{NUMBER})(?P<percent> ?%)?", self._number),
            Rule(RANGE_DASH, lambda _: "to"),
            Rule(r"(?:#|\bNo\.)(?= ?[0-9])", lambda _: "number"),
            Rule(rf"\b(?P<name>{'|'.join(_TITLES)})\.?(?= \p{{Lu}})", lambda m: _TITLES[m["name"]]),
            Rule(r"\bSt\b(?:\.(?=,| \w))?", lambda _: "street"),
            Rule(r"\bvs\b\.?", lambda _: "versus"),
            symbols(_SYMBOLS),
            spaced=True,
        )

    def _spell(self, digits: str, form: str = "cardinal") -> str:
        digits = digits.replace(",", "")
        if len(digits) > MAX_DIGITS:
            return _one_by_one(digits)
        words: str = num2words(int(digits), to=form).replace(",", "").replace("oh-", "oh ")
        return words if self._british else words.replace(" and ", " ")

    def _quantity(self, number: str) -> str:
        whole, _, decimals = number.partition(".")
        return _phrase(whole and self._spell(whole), decimals and f"point {_one_by_one(decimals)}")

    def _year(self, digits: str) -> str:
        return self._spell(digits, "year")

    def _number(self, match: Match) -> str:
        amount = match["amount"]
        words = _one_by_one(amount) if amount.isdigit() and is_code(amount) else None
        return _phrase(
            match["minus"] and "minus",
            words or self._quantity(amount),
            match["percent"] and "percent",
        )

    def _ordinal(self, match: Match) -> str:
        return self._spell(match["amount"], "ordinal")

    def _decade(self, match: Match) -> str:
        words = self._year(match["amount"])
        return words[:-1] + "ies" if words.endswith("y") else words + "s"

    def _version(self, match: Match) -> str:
        return " point ".join(self._spell(part) for part in match[0].split("."))

    def _fraction(self, match: Match) -> str:
        top, bottom = regex.split("[/⁄]", unicodedata.normalize("NFKC", match[0]))
        part = {"2": "half", "4": "quarter"}.get(bottom) or self._spell(bottom, "ordinal")
        after_whole = (
            match.string[max(0, match.start() - 2) : match.start()].rstrip()[-1:].isdigit()
        )
        count = ("an" if bottom == "8" else "a") if after_whole and top == "1" else self._spell(top)
        return _phrase("and" if after_whole else "", count, part if top == "1" else part + "s")

    def _money(self, match: Match) -> str:
        unit, units, cent, cents = _CURRENCIES[match["currency"]]
        sign, scale = match["minus"] and "minus", (match["scale"] or "").lower()
        whole, _, decimals = match["amount"].partition(".")
        if scale or len(decimals) > 2 or (decimals and not cent):
            return _phrase(sign, self._quantity(match["amount"]), _SCALES.get(scale, scale), units)
        major = f"{self._spell(whole or '0')} {unit if whole == '1' else units}"
        hundredths = decimals.ljust(2, "0")
        if hundredths == "00":
            return _phrase(sign, major)
        minor = f"{self._spell(hundredths)} {cent if hundredths == '01' else cents}"
        return _phrase(sign, whole.strip("0") and f"{major} and", minor)

    def _time(self, match: Match) -> str:
        hour, minute = match["hour"], match["minute"] or "00"
        if minute != "00":
            past = _phrase("oh" if minute < "10" else "", self._spell(minute))
        elif match["half"]:
            past = ""
        else:
            past = "o'clock" if 1 <= int(hour) <= 12 else "hundred"
        seconds = int(match["second"] or 0)
        return _phrase(
            self._spell(hour),
            past,
            f"and {self._spell(str(seconds))} second{'s' * (seconds > 1)}" if seconds else "",
            match["half"] and f"{match['half'][0].upper()}.M",
        )

    def _date(self, month: str, day: str, year: str | None) -> str:
        date = f"{month} {self._spell(day, 'ordinal')}"
        return f"{date}, {self._year(year)}" if year else date

    def _numeric_date(self, match: Match) -> str:
        return self._date(_MONTHS[int(match["month"]) - 1], match["day"], match["year"])

    def _slashed_date(self, match: Match) -> str:
        usual = (match["b"], match["a"]) if self._british else (match["a"], match["b"])
        for month, day in (usual, usual[::-1]):
            if 1 <= int(month) <= 12 and 1 <= int(day) <= 31:
                return self._date(_MONTHS[int(month) - 1], day, match["year"])
        return " ".join(self._spell(part) for part in match[0].split("/"))

    def _month_first(self, match: Match) -> str:
        return self._date(_MONTH_BY_PREFIX[match["name"][:3]], match["day"], match["year"])

    def _day_first(self, match: Match) -> str:
        has_article = match.string[max(0, match.start() - 4) : match.start()].lower() == "the "
        return _phrase("" if has_article else "the", self._spell(match["day"], "ordinal"), "of")


def _phrase(*words: str | None) -> str:
    return " ".join(filter(None, words))


def _one_by_one(digits: str) -> str:
    return " ".join(_DIGITS[int(digit)] for digit in digits)


def _phone(match: Match) -> str:
    return ", ".join(map(_one_by_one, regex.findall("[0-9]+", match[0])))


AMERICAN = _Reader(british=False).rules()
BRITISH = _Reader(british=True).rules()
