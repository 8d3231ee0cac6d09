"""The shorthand of itineraries: airports, routes, flight times and fares."""

import regex

from serve_app.text.english.context import (
    MONTH,
    follows,
    is_among_capitals,
    mentions,
    precedes,
    table,
)
from serve_app.text.english.glossary import Terms, in_any_case
from serve_app.text.english.words import cardinal, digits, last_pair, letters
from serve_app.text.notation import phrase, word_set
from serve_app.text.rules import Match, Parser

# The codes of busy airports. Others are recognised by their place in the sentence.
_AIRPORTS = word_set(
    """ATL LAX ORD DFW JFK SFO LAS MCO EWR CLT PHX IAH BOS MSP FLL DTW PHL LGA BWI SLC IAD DCA MDW
    TPA PDX HNL BNA AUS STL SJC MSY RDU SMF SNA YYZ YVR YUL LHR LGW STN CDG ORY AMS FRA MUC ZRH BCN
    FCO MXP CPH OSL ARN DXB DOH AUH HKG NRT HND ICN PEK PVG BKK KUL SYD AKL GRU EZE JNB CPT TLV"""
)
# These are also words or other abbreviations.
_AMBIGUOUS_AIRPORTS = word_set(
    """SEA DEN MIA SAN OAK PIT SAT BUR ONT DAL HOU IND CLE ANC SIN MAD MAN DUB HAM BER VIE LIS HEL
    IST ATH BUD NAP DEL BOM MEL PER MEX CUN LIM BOG GIG CAI LOS"""
)
_EVERYDAY_WORDS = word_set("SEA DEN OAK PIT SIN MAD MAN DUB HAM BUD NAP DEL BOG GIG BOM SAN")
_NOT_AIRPORTS = word_set(
    "THE AND NOT ALL ANY YOU FOR NOW OUR ONE TWO OUT OFF NEW VIP MON TUE WED THU FRI SUN"
)
_is_travel = mentions(
    "flight flights fly flying flies flew airport airports airline airlines depart departs dep arr "
    "departing departure arrive arrives arriving arrival layover stopover nonstop connect "
    "connects connecting connection gate terminal boarding itinerary lands landing fare fares "
    "route trip economy pax booked booking baggage hotel train via bag bags luggage suitcase "
    "tagged rerouted diverted land landed plane seat ticket lounge shuttle hub standby redeye "
    "rebooked passenger passengers " + " ".join(_AIRPORTS).lower()
)
_is_about_triple_a = mentions(
    "battery batteries member members membership discount roadside tow towing card game games"
)
_follows_place_word = follows(
    r"\b(?i:from|to|at|in|into|via|through|of|departs?|arrives?|leaves?|dep|arr) "
)
_follows_place_name = follows(r"\p{Lu}[\p{L}'’]{2,20} \(")
_precedes_destination = precedes(r" to [A-Z]{3}\b| (?:[0-9]{2}:?[0-9]{2}|airport)\b")
_follows_adverb = follows(r"\b(?i:too|very|so|been|security (?:is|was)) ")
_precedes_hyphen = precedes("-")
_precedes_word = precedes(r" (?!TO|AT|ON|VIA|AND|IS)[A-Z]{2}")
_follows_capitals = follows(r"\b[A-Z]{2,12} ")
_precedes_airport_word = precedes(r" (?:flight|connection|layover|gate|terminal|lounge|leg|hub)")
_follows_modifier = follows(r"(?:[0-9]|\b(?i:the|an?|your|my|so|very)) ")
_precedes_time = precedes(r"\.?:? (?:[A-Z]{3} )?(?:at )?[0-9]")
_follows_figure = follows(r"[0-9] ?")
_follows_timetable_word = follows(
    r"\b(?i:dep|arr|departs?|departing|departure|arrives?|arriving|arrival|boarding|boards|lands|"
    r"leaves|eta|etd)\b\.?:?(?: [A-Z]{3})?(?: is)?(?: at)? "
)
_is_month = regex.compile(MONTH).fullmatch
_LINK = regex.compile(r" ?(?:[-–—→✈>/]|->) ?")


def _code(airport: str) -> str:
    """Spells an airport's code. One with no vowel is left for the phonemiser to spell."""
    return letters(airport) if set(airport) & set("AEIOUY") else airport


def _airport(match: Match) -> str | None:
    code = match[0]
    if code in _NOT_AIRPORTS or _is_month(code) or _code(code) == code:
        return None
    if code in _AIRPORTS:
        return None if code == "LAX" and _follows_adverb(match) else letters(code)
    is_listed = code in _AMBIGUOUS_AIRPORTS
    if _follows_place_name(match) and (is_listed or _is_travel(match)):
        return letters(code)
    is_placed = _follows_place_word(match) or _precedes_destination(match)
    # Among words in lower case, a listed code in capitals needs no other evidence.
    if is_listed and code not in ("SAT", "PER") and not is_among_capitals(match):
        is_named = is_placed or _precedes_airport_word(match) or not _follows_modifier(match)
        is_emphasis = code in _EVERYDAY_WORDS and not (is_named and _is_travel(match))
        is_in_name = _precedes_word(match) or (_follows_capitals(match) and not is_placed)
        return None if is_emphasis or is_in_name else letters(code)
    if code == "SAT" or not (is_placed and _is_travel(match)):
        return None
    if is_among_capitals(match):
        return letters(code) if is_listed and not _precedes_word(match) else None
    return letters(code)


def _route(match: Match) -> str | None:
    stops = _LINK.split(match[0])
    if any(stop in _NOT_AIRPORTS or _is_month(stop) for stop in stops):
        return None
    known = sum(stop in _AIRPORTS or stop in _AMBIGUOUS_AIRPORTS for stop in stops)
    if known < 2 and _AIRPORTS.isdisjoint(stops) and ("/" in match[0] or not _is_travel(match)):
        return None
    return (", " if "/" in match[0] else " to ").join(map(_code, stops))


def _timetable_time(match: Match) -> str | None:
    hour, minute = match[0][:2], match[0][2:4]
    is_year = "1990" <= match[0] <= "2059" and minute[1] not in "05"
    if is_year or not _follows_timetable_word(match):
        return None
    zone = "Zulu" if match[0].endswith("Z") else ""
    return phrase(last_pair(hour) if int(hour) else digits(hour), last_pair(minute), zone)


def _nights_or_days(written: str) -> str:
    count, unit = written[:-1], "night" if written.endswith("N") else "day"
    return f"{cardinal(count)} {unit}{'s' * (count != '1')}"


def _days_later(match: Match) -> str | None:
    if not _is_travel(match):
        return None
    return "the next day" if match["days"] == "1" else f"{cardinal(match['days'])} days later"


TERMS = (
    Terms(in_any_case(table("dep = departs; arr = arrives")), _precedes_time, abbreviated=True),
    Terms(in_any_case(table("pax = passengers")), _follows_figure),
    Terms(
        table(
            """RT R/T r/t = round trip; OW O/W o/w = one way; econ Econ = economy; biz = business;
            prem Prem = premium; flt Flt FLT = flight; conf Conf = confirmation; nts = nights;
            dbl Dbl DBL = double; sgl SGL = single; bkfst = breakfast"""
        ),
        lambda token: _is_travel(token) and not _precedes_hyphen(token),
        abbreviated=True,
    ),
    Terms(table("B&B = B and B")),
    Terms(table("AAA = triple A"), _is_about_triple_a),
)
PASSES = (
    Parser(
        r"\b(?P<part>[0-9]{1,2}N) ?/? ?(?P<part>[0-9]{1,2}D)\b"
        r"|\b(?P<part>[0-9]{1,2}D) ?/? ?(?P<part>[0-9]{1,2}N)\b",
        lambda stay: ", ".join(map(_nights_or_days, stay.captures("part"))),
    ),
    Parser(rf"(?<![\w-])[A-Z]{{3}}(?:{_LINK.pattern}[A-Z]{{3}}){{1,7}}(?![\w-])", _route),
    Parser(r"(?<![\w-])[A-Z]{3}(?![\w-])", _airport),
    Parser(r"(?<= )(?:[01][0-9]|2[0-3])[0-5][0-9]Z?(?![\w%-]|[.,:/][0-9])", _timetable_time),
    Parser(
        r"\(?\+(?<=(?:[0-9]:[0-9]{2}| [0-9]{4}|[0-9] ?(?i:[ap]\.?m\.?|[ap])) ?\(?\+)"
        r"(?P<days>[12])(?: days?|d)?(?:(?<=\(.{2,7})\)|(?![\w(]|[ .:-][0-9(]))",
        _days_later,
    ),
)
