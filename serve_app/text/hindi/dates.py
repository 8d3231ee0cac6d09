"""Dates, years and times of day."""

from serve_app.text import cldr
from serve_app.text.hindi.numerals import cardinal, quantity
from serve_app.text.notation import DAY_FIRST_DATE, MERIDIEM, before, phrase
from serve_app.text.rules import CLOCK, ISO_DATE, Match, Rule

_YEAR = r"(?P<year>1[1-9][0-9]{2})(?![0-9]|[.,][0-9])"


def rules() -> tuple[Rule, ...]:
    return (
        Rule(f"{ISO_DATE}|{DAY_FIRST_DATE}", _date),
        Rule(
            r"(?=[जफ\u095eअसनद])(?<=\b[0-9]{1,2} )(?P<short>जन|फ़?र|अप्रै|जुल|अग|सित|अक्टू|नव|दिस)[.॰]",
            _month,
        ),
        Rule(
            rf"(?:{CLOCK}|(?P<hour>1?[0-9])(?:\.(?P<minute>[0-5][0-9])(?= बजे)|(?= ?{MERIDIEM})))"
            rf"(?: ?{MERIDIEM})?(?P<oclock> बजे\b)?(?=(?P<governed> (?:से|तक|पर|क[ाीे]|हैं?)\b)?)",
            _time,
        ),
    )


def years() -> Rule:
    """Returns a rule for the years that are said in hundreds, such as 1947."""
    months = "|".join(cldr.months("hi"))
    return Rule(
        rf"(?=1)(?<=(?:सन्?|वर्ष|साल|फरवरी|{months}),? ){_YEAR}"
        rf"|{_YEAR}(?= (?:में|से|तक|क[ाीेो]|ई)\b|[-–][0-9])",
        lambda match: _year(int(match["year"])),
    )


def _year(year: int) -> str:
    if not 1100 <= year < 2000:
        return cardinal(year)
    return phrase(cardinal(year // 100), "सौ", cardinal(year % 100) if year % 100 else "")


def _month(match: Match) -> str:
    # The names differ in their first two characters, once a dot below is left out.
    start = match["short"].replace("\u093c", "")[:2]
    return next(name for name in cldr.months("hi") if name.replace("\u093c", "").startswith(start))


def _date(match: Match) -> str:
    month = cldr.months("hi")[int(match["month"]) - 1]
    return phrase(quantity(match["day"]), month, _year(int(match["year"])))


def _time(match: Match) -> str:
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    day_part = _day_part(hour, match["half"]) if match["half"] else ""
    if any(part in before(match, 10) for part in ("सुबह", "दोपहर", "शाम", "रात")):
        day_part = ""
    if not second and minute == 0:
        return phrase(day_part, cardinal(hour), "बजे")
    if not second and minute == 30 and 1 <= hour <= 12:
        return phrase(day_part, {1: "डेढ़", 2: "ढाई"}.get(hour) or f"साढ़े {cardinal(hour)}", "बजे")
    return phrase(
        day_part,
        f"{cardinal(hour)} बजकर {cardinal(minute)} मिनट",
        f"{cardinal(second)} सेकंड" if second else "",
        # The बजे that was replaced also meant "at", so पर says that.
        "पर" if match["oclock"] and not match["governed"] else "",
    )


def _day_part(hour: int, half: str) -> str:
    hour = hour % 12 + 12 * (half in "pP")
    starts = ((20, "रात"), (16, "शाम"), (12, "दोपहर"), (4, "सुबह"), (0, "रात"))
    return next(name for start, name in starts if hour >= start)
