"""The numbers that no earlier rule has read: quantities, years, ordinals and fractions."""

import regex

from serve_app.text.english.context import (
    COUNTED,
    DASH,
    MONTH,
    NUMBER,
    OPENER,
    PART,
    START,
    VULGAR,
    WHOLE,
    YEAR,
    either,
    follows,
    mentions,
    near,
    precedes,
)
from serve_app.text.english.units import MEASURE, UNIT, article
from serve_app.text.english.words import cardinal, digits, ordinal, pairs, plural, year
from serve_app.text.notation import phrase, unstyled
from serve_app.text.rules import INTEGER, Match, Rule, is_code

_TO = rf"(?:(?:{DASH}| to | and | or )[0-9,]{{1,9}})?"
_is_measured = precedes(rf"{_TO}(?:[ -]?(?:%|{UNIT}|percent)|-[a-z]|\+| [-+×*/=] [0-9])")
_is_counted = precedes(_TO + COUNTED)
_precedes_whole = precedes(r" of (?:them|these|those|which|whom|us)\b")
_follows_date = follows(
    rf"(?:{MONTH}\.?(?: [0-9]{{1,2}}\w{{0,2}})?,?|\b(?i:since|until|year|circa|c\.|Q[1-4])|©) "
)
_follows_year_cue = follows(
    rf"\b(?i:{either('in by from for early late the your our my their its his her')}) "
)
_follows_history = follows(
    rf"\b(?i:{either('in of by from the around before after between born died')}) "
    rf"|\(|{YEAR}(?:{DASH}| to | and | or |, )"
)
_AMOUNT_CUE = either(
    "about approximately nearly almost over under than only exactly least most roughly hit reached "
    "totaled totaling equals scored"
)
_follows_amount_cue = follows(rf"(?:\b(?i:{_AMOUNT_CUE})|[=+×÷~]) ?|(?<![\w])-")
_follows_total = follows(near("total score count balance population sum rating limit capacity", 12))
_QUANTITY_TESTS = (_is_measured, _is_counted, _follows_amount_cue, _follows_total)

_MAKE = rf"(?!{MONTH}|{OPENER}|[A-Z][a-z]{{1,20}}[^u]s )\p{{Lu}}[\p{{L}}.]{{1,20}}(?<!\p{{Ll}}\.) "
_follows_make = follows(rf"(?:\b(?:and|or|in|of|on|to|under|for|with)|\p{{Lu}}\w{{1,20}}) {_MAKE}")
_follows_article_and_make = follows(
    rf"\b(?i:the|an?|your|my|our|his|her|this|new|used) (?:{YEAR} )?(?:{_MAKE}){{1,3}}"
)
_precedes_amount_word = precedes(r" (?:dollars|euros|pounds|points|times|miles|years|people)\b")

_is_rating = follows(
    near("rate rated rates rating score scored scores got gave give shot shooting went", 16)
)
_is_step = follows(rf"\b(?i:{either('step page question part slide item day attempt round')}) ")
_is_pressure = follows(near("pressure BP"))
_precedes_rating = precedes(r" (?:stars?|rating|on|from (?:the|three|deep)|shooting)\b")
_precedes_named_pair = precedes(
    r" (?:Romex|pitch|roof|slope|adjustable|ARM|hybrid|split|blend|ranch|home|house|condo"
    r"|wire|cable|time signature|(?<=(?:[2-7]/4|[69]/8) )time|schedule|vision)\b"
)
_is_eyesight = mentions("vision eyesight eye eyes acuity")
_precedes_mileage = precedes(r" (?i:mpg)\b")
_precedes_odds = precedes(r" (?:odds|favou?rite)")
_follows_odds = follows(near("odds", 12))
_precedes_part = precedes(rf" of\b|[ -]?{MEASURE}| (?:cups|inches|miles)")
_precedes_whole_thing = precedes(r" (?:an?|the|off|price)\b")
_precedes_pieces = precedes(r" (?:inch|in\.?|cm) (?:cubes|pieces|slices|strips|rounds|chunks)")
_follows_article = follows(r"\b(?i:an?|the|one|each|every|another|per) ")
_measure_at = regex.compile(rf"(?<={PART})(?P<gap>[ -]?)(?P<name>{MEASURE})").match
_TIMED = (
    "timeout timer cooldown countdown delay interval duration latency ttl lasts lasted rest "
    "hold wait microwave blend pause respawn"
)
_BEFORE_SECONDS = (
    rf"(?:\b(?i:{either('wait for every after within in takes took about under hold rest')})"
    rf"|[0-9]m|{near(_TIMED, 16)}(?<!\b(?:the|his|her|their|your|my|our|early|mid|late|low|high)))"
)
_TYPESET_FRACTION = rf"[{VULGAR}]|(?<![0-9])[0-9]{{1,2}}⁄[0-9]{{1,2}}+"
_USUAL_FRACTION = r"1/2|[12]/3|[13]/4|[1357]/8|1?[13579]/16|2/4|[1-4]/5|[15]/6"
_TERM = r"[0-9]{1,4}(?:\.[0-9]{1,2})?"
_PIXELS = r"[0-9]{3,4}"
_DENOMINATORS = frozenset({2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 32, 64})


def _is_year(match: Match) -> bool:
    if not regex.fullmatch(YEAR, match[0]) or _is_measured(match):
        return False
    is_modern = match[0] >= "1900"
    if _precedes_whole(match):
        return False
    if _follows_date(match) or (is_modern and _follows_year_cue(match)):
        return True
    if match[0] < "1500" and not _follows_history(match):
        return False
    is_total = not is_modern and _follows_total(match)
    return not (_is_counted(match) or _follows_amount_cue(match) or is_total)


def _is_model(match: Match) -> bool:
    """Whether the number is part of a name, as in "the Ram 1500" or "under Section 230"."""
    if not regex.fullmatch("[1-9][0-9]{2,3}", match[0]):
        return False
    # After an article and a name, a word that ends in "s" is likelier to be a verb.
    is_named = _follows_article_and_make(match) or (_follows_make(match) and not _is_counted(match))
    tests = (_is_measured, _precedes_amount_word, _follows_total)
    return is_named and not any(test(match) for test in tests)


def _number(match: Match) -> str:
    number = match["number"]
    if _is_year(match) or _is_model(match):
        return year(number)
    if number.isdigit() and not match["percent"]:
        # Whoever writes a quantity this long tends to group its digits.
        is_long = is_code(number) or (len(number) > 4 and not number.endswith("00"))
        if is_long and (number[0] == "0" or not any(test(match) for test in _QUANTITY_TESTS)):
            return digits(number)
    return phrase(cardinal(number), match["percent"] and "percent")


def _fraction(top: str, bottom: str, whole: str | None = None) -> str:
    part = {"2": "half", "4": "quarter"}.get(bottom) or ordinal(bottom).removeprefix("one ")
    count = ("an" if part[0] == "e" else "a") if whole and top == "1" else cardinal(top)
    several = "halves" if part == "half" else plural(part)
    return phrase(whole and f"{cardinal(whole)} and", count, part if top == "1" else several)


def _part(match: Match, top: str, bottom: str) -> str:
    """Reads a fraction with no whole number: "half a mile", but "a half mile walk"."""
    words = _fraction(top, bottom)
    short = words.removeprefix("one ") if bottom in ("2", "4") else words
    measure = _measure_at(match.string, match.end())
    if not measure:
        return short if short == "half" and _precedes_whole_thing(match) else words
    if measure["gap"] == "-" or _follows_article(match) or _precedes_pieces(match):
        return short.replace("quarters", "quarter")
    if short == "half":
        return f"half {article(measure['name'])}"
    return phrase("a" if short == "quarter" else "", short, "of", article(measure["name"]))


def _written_fraction(match: Match) -> str:
    top, bottom = unstyled(match["fraction"]).split("/")
    return _fraction(top, bottom, match["whole"]) if match["whole"] else _part(match, top, bottom)


def _slashed(match: Match) -> str:
    top, bottom = match["a"], match["b"]
    a, b = float(top), float(bottom)
    is_fraction = (top + bottom).isdigit() and a < b and (b in _DENOMINATORS or a == 1)
    if is_fraction and _precedes_part(match):
        return _part(match, top, bottom)
    if (a > b and _is_pressure(match)) or (90 <= a <= 220 and 40 <= b < min(a, 130) and b != 100):
        return f"{pairs(top) if top.isdigit() else cardinal(top)} over {cardinal(bottom)}"
    if _precedes_mileage(match):
        return f"{cardinal(top)}, {cardinal(bottom)}"
    is_name = match[0] in ("24/7", "9/11", "20/20") or _precedes_named_pair(match)
    if is_name or (a + b == 100 and b % 5 == 0) or (a == 20 and _is_eyesight(match)):
        link = ""
    elif _precedes_odds(match) or _follows_odds(match):
        link = "to"
    elif _is_step(match):
        link = "of"
    elif is_fraction and b != 10 and not (_is_rating(match) or _precedes_rating(match)):
        return _part(match, top, bottom)
    elif regex.fullmatch(f"{YEAR}/{YEAR}", match[0]) and b == a + 1:
        return f"{year(top)} to {year(bottom)}"
    else:
        link = "out of" if a <= b else "over"
    return phrase(cardinal(top), link, cardinal(bottom))


RULES = (
    Rule(
        rf"(?:(?P<whole>[0-9]{{1,6}})[ -]?)?(?P<fraction>{_TYPESET_FRACTION})"
        rf"|{START}(?P<whole>[0-9]{{1,3}})[ -](?P<fraction>{_USUAL_FRACTION}){WHOLE}"
        rf"|{START}(?P<fraction>[0-9]{{1,2}}/[0-9]{{1,4}})(?i:(?:th|rd|nd)s?)\b",
        _written_fraction,
    ),
    Rule(rf"{START}(?P<a>{_TERM})/(?P<b>{_TERM}){WHOLE}", _slashed),
    Rule(rf"(?P<number>{INTEGER})(?i:st|nd|rd|th)\b", lambda match: ordinal(match["number"])),
    Rule(
        rf"{START}(?<!{_BEFORE_SECONDS} )(?P<number>[1-9]0|1,?000|100|(?<=er-)[0-9]{{1,2}})"
        r"['’]?s\b"
        r"(?! (?:time(?:out|r)|cooldown|delay|intervals?|ago|left|rest|each|per|clip|ad)\b)",
        lambda match: plural(cardinal(match["number"]).removeprefix("one ")),
    ),
    Rule(
        rf"\.(?<={near('batting hitting batted hit average slugging', 8)} \.)[1-9][0-9]{{2}}\b",
        lambda match: pairs(match[0][1:]),
    ),
    Rule(
        rf"(?=[0-9])(?:{_PIXELS}(?= ?[x×] ?{_PIXELS}\b(?! =))"
        rf"|(?<={_PIXELS} ?[x×] ?){_PIXELS}\b(?! =))",
        lambda match: pairs(match[0]),
    ),
    Rule(rf"(?P<number>{NUMBER})(?P<percent> ?%)?", _number),
)
