"""Times of day and stopwatch times."""

from serve_app.text.english.context import DASH, DOT, START, WHOLE, either, follows, near, precedes
from serve_app.text.english.words import cardinal, digits, last_pair, letters
from serve_app.text.notation import phrase, word_set
from serve_app.text.rules import CLOCK, Match, Rule

_HOUR = r"(?P<hour>1[0-2]|0?[1-9])"
_MERIDIEM = rf" ?[AaPp](?:[Mm]\b|\. ?[Mm]\b{DOT})"
ZONES = word_set("ET CT MT PT EST EDT CST CDT MST MDT PST PDT UTC GMT BST CET CEST IST JST AEST")
_ZONE = either(ZONES)
_BOOKS = either(
    "Genesis Exodus Leviticus Deuteronomy Psalm Psalms Proverbs Ecclesiastes Isaiah Jeremiah "
    "Matthew Mark Luke John Acts Romans Corinthians Galatians Ephesians Philippians Hebrews "
    "Revelation"
)
_MEETING = either("meet met leave leaves arrive arrives depart departs you dinner lunch breakfast")
_follows_clock_cue = follows(r"(?:\b(?:at|by|until|is now)|[0-9],?) |[0-9]T")
_precedes_zone = precedes(rf" ?(?:{_ZONE}|Z)\b")
_precedes_noon = precedes(r" (?:noon|midnight|o['’]clock)")


def _amounts(**amounts: str | None) -> str:
    said = [
        f"{cardinal(amount)} {unit}{'s' * (float(amount) != 1)}"
        for unit, amount in amounts.items()
        if amount and float(amount)
    ]
    return phrase(*said[:-1], "and" if len(said) > 1 else "", *said[-1:]) or "zero seconds"


def _duration(match: Match) -> str:
    return _amounts(hour=match["hour"], minute=match["minute"], second=match["second"])


def _time(match: Match) -> str:
    hour, minute, second = match["hour"], match["minute"] or "00", match["second"]
    half = match["half"] and letters(match["half"].strip()[0] + "m")
    if second and not (half or _follows_clock_cue(match) or _precedes_zone(match)):
        return _duration(match)
    if not (int(hour) % 24 or int(minute) or second or half or _precedes_noon(match)):
        return "midnight"
    if minute != "00":
        past = last_pair(minute)
    elif half or _precedes_noon(match):
        past = ""
    else:
        past = "o'clock" if 1 <= int(hour) <= 12 else "hundred"
    seconds = f"and {_amounts(second=second)}" if second and second != "00" else ""
    return phrase(digits(hour) if hour == "00" else cardinal(hour), past, seconds, half)


def _ratio(match: Match) -> str:
    return " to ".join(map(cardinal, match[0].split(":")))


_TERM = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,3}|[0-9]{1,9}(?:\.[0-9]{1,3})?)"
_RATIO = rf"{_TERM}(?::{_TERM}){{1,3}}{WHOLE}"
_AFTER_RATIO_CUE = (
    r"\b(?i:ratio|scale|odds|diluted?)(?: (?:of|is|are|to|was|at))?:? "
    # Further from its cue, a ratio must begin with "1:" and not follow a word such as "at".
    rf"|(?:{near('ratio dilute diluted dilution', 40)}"
    r"|\b(?i:mix) (?:it|the|them|with) [^.!?]{0,40})"
    r"(?<!\b(?:at|by|until|till|for|from|before|after|around) )"
    rf"(?=1:[0-9]{{1,3}}\b(?!{_MERIDIEM}))"
)


def short_hour_rule(may_be_pence: bool) -> Rule:
    """Returns a rule for "9a" and "5p". With `may_be_pence`, "5p" is a time only after a "9a"."""
    cue = r"\b(?i:at|after|before|until|till|around|between) "
    return Rule(
        rf"{START}(?=[0-9]{{1,2}}[ap]\b(?! (?:a|an|per|each|off)\b|/))"
        rf"(?:(?<=\b[0-9:]{{1,5}}[ap](?:{DASH}| to | and ))(?<=[0-9]a.{{1,5}})"
        rf"|(?=..?a(?:{DASH}| to | and )[0-9:]{{1,5}}p\b)"
        rf"|(?<={cue})(?=..?{'a' if may_be_pence else '[ap]'}\b(?! (?:to|and) [0-9]{{1,2}}[b-o])))"
        rf"{_HOUR}(?P<half>[ap])",
        _time,
    )


RULES = (
    Rule(
        rf"(?=[0-9]{{1,3}}:)(?<=\b{_BOOKS} )"
        rf"(?P<a>[0-9]{{1,3}}):(?P<b>[1-9][0-9]{{0,2}})\b(?!{_MERIDIEM})",
        lambda match: f"{cardinal(match['a'])} {cardinal(match['b'])}",
    ),
    Rule(
        rf"{START}(?={_RATIO})(?:(?<={_AFTER_RATIO_CUE}){_RATIO}"
        rf"|{_RATIO}(?= (?:aspect|ratio|scale|odds|dilution|model|slope|ramp|mix|solution)\b))",
        _ratio,
    ),
    Rule(
        rf"{START}(?:(?P<minute>[0-9]{{1,2}}):(?P<second>[0-5][0-9]\.[0-9]{{1,3}})"
        r"|(?<=[Ww]ith |only |just )(?P<minute>[0-9]{1,2}):(?P<second>[0-5][0-9])"
        r"(?= (?:left|remaining|to play|to go)\b)"
        rf"|0:(?P<second>[0-5][0-9])(?<!00|at ....)){WHOLE}",
        _duration,
    ),
    Rule(rf"(?<![0-9]:){CLOCK}(?!,000)(?:\.[0-9]{{3}}(?=Z))?(?P<half>{_MERIDIEM}|[ap]\b)?", _time),
    Rule(rf"(?<![\w.,:]){_HOUR}(?:\.?(?P<minute>[0-5][0-9]))?(?P<half>{_MERIDIEM})", _time),
    Rule(
        rf"{START}{_HOUR}\.(?P<minute>[0-5][0-9])(?=(?:{DASH}| to )[0-9.]{{1,5}}{_MERIDIEM})", _time
    ),
    Rule(
        rf"(?=[0-9]{{1,2}}\.)(?<=\b(?:{_MEETING}) (?:at|by|until) )"
        rf"{_HOUR}\.(?P<minute>00|15|30|45)"
        r"(?=[.,?!]?(?: (?:and|on|or|in|today|tomorrow|tonight)\b|$)|[.,] )",
        _time,
    ),
    Rule(r":(?<= :)(?P<minute>[0-5][05])\b", lambda match: f"{cardinal(match['minute'])} past"),
    Rule(r"0(?<=[0-9][hm] ?0)(?P<count>[0-9])(?=(?:m|min|s)\b)", lambda m: cardinal(m["count"])),
    Rule(
        rf"{START}(?:0|(?<=\bat )[12])[0-9][0-5][0-9](?= ?(?:hours|hrs|{_ZONE})\b)"
        r"|(?=0)(?<=\bat )0[0-9][0-5][0-9]\b(?![ -][0-9])",
        lambda match: f"{last_pair(match[0][:2])} {last_pair(match[0][2:])}",
    ),
    Rule(
        rf"{START}(?P<minute>[0-9]{{2}}):(?P<second>[0-5][0-9]){WHOLE}(?<![5-9]0:[1-5]0)", _duration
    ),
    Rule(START + _RATIO, _ratio),
    # The two letters of an ISO 8601 timestamp.
    Rule(r"T(?<=-[0-9]{2}T)(?=[0-9]{2}:)", lambda _: "at"),
    Rule(r"Z(?<=:[0-9]{2}(?:\.[0-9]{3})?Z)\b", lambda _: letters("UTC")),
    Rule(rf"/(?<=\b{_ZONE}/)(?=[0-9])", lambda _: "or"),
    Rule(
        rf"\b{_ZONE}\b(?<=(?:[0-9]|(?i:m\.?)) \w{{2,4}})(?<=[0-9].{{3,10}})",
        lambda m: letters(m[0]),
    ),
)
