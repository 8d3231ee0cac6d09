"""Dates, years and decades."""

from functools import partial

from serve_app.text.english.context import (
    COUNTED,
    DASH,
    DOT,
    MONTH,
    MONTHS,
    START,
    WEEKDAY,
    WEEKDAYS,
    WHOLE,
    YEAR,
    either,
    follows,
    near,
)
from serve_app.text.english.units import MEASURE
from serve_app.text.english.words import cardinal, ordinal, plural, year
from serve_app.text.notation import phrase
from serve_app.text.rules import ISO_DATE, Match, Rule

_NAMES = {name[:3].lower(): name for name in MONTHS + WEEKDAYS}
_DAY = r"(?:3[01]|[12][0-9]|0?[1-9])"
_MONTH_NUMBER = r"(?:1[0-2]|0?[1-9])"
_TH = r"(?i:st|nd|rd|th)?\b"
_SHORT_MONTH = rf"(?!{either(MONTHS)}\b|MAY)(?=\w{{3,4}}\b){MONTH}"
_SHORT_WEEKDAY = rf"(?=\w{{3,5}}\b){WEEKDAY}"
_CALENDAR = rf"(?:{MONTH}|{WEEKDAY})"
_LINK = rf"\.?(?:{DASH}|/|,? (?:and |or |& |to |through |thru )?)"
_SLASHED = rf"{_DAY}/{_DAY}"
_WHEN = either(
    "on due until till since from through thru before after starting effective date dated born "
    "ends starts begins arrives expires renews ships opens closes closed deadline scheduled "
    "delivery eod open close reopens"
)
_CHANGE = near("cut cuts reduce reduced increase increased grew fell rose multiply divide")
_ERA = r"(?:BCE?|AD|CE)\b|[AB]\.[CD]\."
_AFTER_DATE_CUE = rf"(?:\b(?i:{_WHEN}|as of|(?<!{_CHANGE})by)(?: is| for|:)?|{WEEKDAY}\.?,?) "
_AFTER_EXPIRY = (
    rf"(?:{near('card visa mastercard amex', 40)}(?i:exp|thru|through|until)"
    r"|\b(?i:exp(?:iry|iration)?|(?:valid|good) thru)\b)[\w.: ]{1,16}"
)
_OFFER = near("offer coupon sale trial promo deal code link quote voucher")
_BEFORE_PART_OF_DAY = r"\.? (?:morning|afternoon|evening|night|at [0-9])"
_AFTER_PART = either("a an dose pill capsule scoop strength power speed pay price time full")
_AFTER_FRACTION = (
    rf"(?:{DASH}{_SLASHED})?"
    rf"(?:[ -]?{MEASURE}|[\"”″] \p{{Ll}}| (?:of|shooting)\b|(?<!{WEEKDAY}\.?,? {_SLASHED}){COUNTED}"
    rf"|(?<=\b(?:1/[234]|2/3|3/4)) {_AFTER_PART}\b)"
)
_has_article = follows(r"\b[Tt]he ")


def _name(match: Match) -> str:
    return _NAMES[match[0][:3].lower()]


def _date(month: str, day: str | None, in_year: str | None) -> str:
    name = MONTHS[int(month) - 1] if month.isdigit() else _NAMES[month[:3].lower()]
    return phrase(name, day and ordinal(day) + "," * bool(in_year), in_year and year(in_year))


def _in_known_order(match: Match) -> str:
    return _date(match["month"], match["day"], match["year"])


def _in_local_order(day_first: bool, match: Match) -> str:
    usual = (match["b"], match["a"]) if day_first else (match["a"], match["b"])
    for month, day in (usual, usual[::-1]):
        if int(month) <= 12:
            return _date(month, day, match["year"])
    return phrase(cardinal(match["a"]), cardinal(match["b"]), match["year"] and year(match["year"]))


def _day_before_month(match: Match) -> str:
    return phrase("" if _has_article(match) else "the", ordinal(match["day"]), match["of"] and "of")


def rules(day_first: bool) -> tuple[Rule, ...]:
    """`day_first` decides whether 3/4/2021 is in April or in March."""
    in_local_order = partial(_in_local_order, day_first)
    return (
        Rule(rf"{START}(?<![\w]-){ISO_DATE}(?![-.][0-9])", _in_known_order),
        Rule(
            rf"{START}(?P<day>{_DAY})[-/.]?(?P<month>{MONTH})[-/.]?(?P<year>{YEAR}|[0-9]{{2}})\b",
            _in_known_order,
        ),
        Rule(
            rf"{START}(?P<month>{MONTH})(?P<mark>[-/.])(?P<day>{_DAY})(?!{_TH} {MONTH})"
            rf"(?:(?P=mark)(?P<year>{YEAR}|[0-9]{{2}}))?\b{WHOLE}"
            rf"|{START}(?P<year>{YEAR})[-/. ](?P<month>{MONTH})[-/.](?P<day>{_DAY})\b{WHOLE}"
            rf"|{START}(?P<month>{MONTH})[-/](?P<year>{YEAR})\b"
            rf"|{START}(?P<day>{_DAY})[-/]?(?P<month>{MONTH})(?![-/.]?[0-9])",
            _in_known_order,
        ),
        Rule(
            rf"{START}(?P<month>{_MONTH_NUMBER}) ?/ ?(?P<short_year>[2-4][0-9]){WHOLE}"
            rf"(?:(?<={_AFTER_EXPIRY}.{{4,7}})|(?<=\b(?<!{_OFFER})(?i:expires|expiring):? ../..)"
            r"|(?<=0./(?:3[2-9]|4.)))",
            lambda match: _date(match["month"], None, f"20{match['short_year']}"),
        ),
        Rule(
            rf"{START}(?P<a>{_DAY})(?:(?P<mark>[-/.])(?P<b>{_DAY})(?P=mark)(?P<year>{YEAR})"
            rf"|/(?P<b>{_DAY})/(?P<year>[0-9]{{2}})"
            rf"|(?<=[0-9]{{2}})[-.](?P<b>[0-3][0-9])(?<!00)[-.](?P<year>[0-9]{{2}})"
            rf"(?<=\b(?i:{_WHEN}):? .{{8}})){WHOLE}",
            in_local_order,
        ),
        Rule(
            rf"{START}(?P<month>{_MONTH_NUMBER})/(?P<year>(?:19|20)[0-9]{{2}}(?<!\b1/2000))"
            + WHOLE,
            _in_known_order,
        ),
        # A date with no year needs some evidence that it is not a fraction.
        Rule(
            rf"{START}(?={_SLASHED}{WHOLE}(?!{_AFTER_FRACTION}))"
            rf"(?:(?<={_AFTER_DATE_CUE}(?:{_SLASHED} (?:to|and) )?"
            rf"|{_SLASHED}{DASH})|(?=0|./0|../0|{_SLASHED}(?:{DASH}{_SLASHED}| at [0-9])))"
            rf"(?!24/7|(?<=(?i:after|since|before) )9/11|(?:1[3-9]|[23].)/(?:1[3-9]|[23][0-9]))"
            rf"(?P<a>{_DAY})/(?P<b>{_DAY}){WHOLE}",
            in_local_order,
        ),
        Rule(
            rf"(?=[0-9])(?<={MONTH}\.? (?:the |{_DAY}{_TH}(?:{DASH}| (?:to|through|and|or|&) ))?)"
            rf"(?!(?<=\b[Ii]n \w{{3,9}} |[a-z] [0-9]\w{{0,3}}\W\w{{0,7}}\W? )[0-9]{{1,2}}{COUNTED})"
            rf"(?P<day>{_DAY}){_TH}{WHOLE}(?! ?(?:%|(?i:[ap]\.?m)\b|{MONTH}))",
            lambda match: ordinal(match["day"]),
        ),
        Rule(
            rf"{START}(?P<day>{_DAY}){_TH}"
            rf"(?:(?=(?P<of> ){MONTH}(?!\.? {_DAY}\b{WHOLE}))|(?={DASH}{_DAY}{_TH} {MONTH}))",
            _day_before_month,
        ),
        # Jan, Mar, Sat and Sun are also names and words.
        Rule(
            rf"\b(?=[A-Z])(?!(?<=% )APR)(?:{_SHORT_MONTH}|{_SHORT_WEEKDAY})"
            r"(?:(?<!Jan|Mar|Jun|Sat|Sun|Wed|Mon|[A-Z])"
            rf"|(?=\.?,? ['’]?[0-9]{{1,4}}+(?!%|\.[0-9])|{_LINK}{_CALENDAR}|{_BEFORE_PART_OF_DAY})"
            rf"|(?<=(?:[0-9]{_TH}(?: of)? |{_CALENDAR}{_LINK}"
            rf"|\b(?:in|on|every|next|until|this|[Cc]losed|[Oo]pen) )\w{{3}})){DOT}",
            _name,
        ),
        Rule(
            rf"{DASH}(?<=(?:{_CALENDAR}\.?|[0-9]{_TH}){DASH})(?={_CALENDAR})"
            rf"|{DASH}(?<={MONTH}{DASH})(?={_DAY} {MONTH})",
            lambda _: "to",
        ),
        Rule(
            rf"{START}(?P<first>(?:19|20)[0-9]{{2}})[-–/](?P<last>[0-9]{{2}})\b{WHOLE}(?!-)",
            lambda match: f"{year(match['first'])} to {year(match['last'])}",
        ),
        Rule(
            rf"(?:{START}(?P<year>(?:1[1-9]|20)[0-9]0)|['’‘](?P<year>[0-9]0))['’]?s\b",
            lambda match: plural(year(match["year"])),
        ),
        Rule(r"['’‘](?<!\w.)(?P<year>[0-9]{2})\b(?!['’]|[.,][0-9])", lambda m: year(m["year"])),
        Rule(rf"{START}(?:[0-9]{{3,4}}(?= (?:{_ERA})))", lambda match: year(match[0])),
    )
