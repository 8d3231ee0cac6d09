"""Dates and times of day."""

from collections.abc import Sequence

import regex

from serve_app.text import cldr
from serve_app.text.notation import DAY, DAY_FIRST_DATE, MERIDIEM, any_of, before, phrase
from serve_app.text.romance.counting import Amount, Counter
from serve_app.text.romance.language import Gender, Language
from serve_app.text.rules import CLOCK, ISO_DATE, Match, Parser, Reading, Rule

_HOUR = r"(?P<hour>2[0-4]|[01]?[0-9])"
_MINUTE = r"(?P<minute>[0-5][0-9])(?![0-9])"
_HOURS_MARK = r"(?: ?(?P<hours>horas|heures|[hH](?:rs?|s)?)(?![\w'’]))?"
_YEAR = r"[12][0-9]{3}(?![0-9]|[.,][0-9])"
_SHORT_NAME = r"\p{L}{3,5}+"
_MONTHS_THAT_ARE_WORDS = ("set", "out", "mar", "gen")
_WEEKDAYS_THAT_ARE_WORDS = ("mar", "mer", "ter", "dom", "jeu", "ven", "sam", "qua", "qui")
_YEAR_NEXT = regex.compile(f" {_YEAR}")
_DAY_NEXT = regex.compile(r",? [0-9]{1,2}(?:/|(?:er|º)? (?:de )?(?P<month>\p{L}{3,10}))")
_GOES_ON = regex.compile(r"\.(?:[,;)]| \P{Lu})")


class Dates:
    def __init__(self, language: Language, counter: Counter) -> None:
        self._language = language
        self._counter = counter
        self._months = _by_spelling(language.months, cldr.months(language.tag, short=True))
        self._weekdays = _by_spelling(
            cldr.weekdays(language.tag), cldr.weekdays(language.tag, short=True)
        )
        self._cue = regex.compile(
            rf"(?ri)\b(?:{language.date_cue}|{any_of(self._weekdays)})\.?[,:]? ?"
        )
        self._year = regex.compile(
            rf"\.?(?:,? (?:{language.date_link} )?(?P<year>{_YEAR})"
            rf"|[-/](?P<year>{_YEAR}|[0-9]{{2}}\b))"
        )

    def rules(self) -> tuple[Rule | Parser, ...]:
        language = self._language
        link = f"(?:{language.date_link} )?"
        return (
            Rule(rf"(?=[0-9])(?:{ISO_DATE}|{DAY_FIRST_DATE})(?:T(?=[0-9]{{2}}:))?", self._numeric),
            Rule(
                rf"(?=[0-9])(?<![0-9])(?:{CLOCK}|{_HOUR} ?[hH] ?{_MINUTE}(?P<lasts> ?min\b|m\b)?"
                rf"|(?<=\b(?i:{language.time_cue}) (?:[0-9.]{{4,5}}[-–])?)"
                rf"{_HOUR}[.,]{_MINUTE}(?! ?[%€])|{_HOUR}\.{_MINUTE}(?= ?h\b)"
                rf"|{_HOUR}(?= ?{MERIDIEM})){_HOURS_MARK}(?: ?{MERIDIEM})?",
                self._time,
            ),
            Parser(
                rf"(?=[0-9])(?<![0-9]|[0-9][.,]){DAY}(?P<first>\.?[º°]|er|ᵉʳ|ro)?"
                rf"(?: {link}|[-/])"
                r"(?P<name>\p{L}{3,10}+)(?!['’])",
                self._with_named_month,
            ),
            Parser(
                rf"\b(?P<name>{_SHORT_NAME})(?:\.?(?P<dash> ?[-–] ?| [aà] | au )"
                rf"(?P<last>{_SHORT_NAME})\b(?:\.(?=,| [\p{{Ll}}0-9]))?|\.(?=,? [0-9]))",
                self._abbreviated,
            ),
        )

    def is_cued(self, match: Match) -> bool:
        """Whether the words before the match often lead up to a date."""
        return self._cue.match(before(match)) is not None

    def say(self, day: int | None, month: int, year: int | None, *, elided: bool = False) -> str:
        """Says a date. `elided` is for the Italian "l'1", whose article calls for "uno"."""
        language = self._language
        is_first = day == 1 and not elided
        parts = (
            language.ordinal(1, None) if is_first else day and language.cardinal(day, None),
            language.months[month - 1],
            None if year is None else language.cardinal(year, None),
        )
        link = f" {language.date_link} " if language.date_link else " "
        return link.join(part for part in parts if part)

    def _numeric(self, match: Match) -> str:
        day, month, year = map(int, match.group("day", "month", "year"))
        words = self.say(day, month, year, elided=is_elided(match))
        return f"{words}, " if match[0].endswith("T") else words

    def _with_named_month(self, match: Match) -> Reading | None:
        name, text = match["name"].lower(), match.string
        if (month := self._months.get(name)) is None:
            return None
        year = self._year.match(text, match.end())
        is_short = month != name
        has_dot = is_short and text.startswith(".", match.end())
        is_date = year or has_dot or match["first"] or self.is_cued(match)
        if name in _MONTHS_THAT_ARE_WORDS and not is_date:
            return None
        number = self._language.months.index(month) + 1
        words = self.say(
            int(match["day"]), number, int(year["year"]) if year else None, elided=is_elided(match)
        )
        # The dot stays where it may end the sentence too.
        goes_on = has_dot and _GOES_ON.match(text, match.end())
        return Reading(words, year.end() if year else match.end() + bool(goes_on))

    def _abbreviated(self, match: Match) -> str | None:
        """Expands a short weekday before a date, a short month before a year, or their ranges."""
        name, last = match["name"].lower(), (match["last"] or "").lower()
        is_year_next = _YEAR_NEXT.match(match.string, match.end())
        if name in _WEEKDAYS_THAT_ARE_WORDS and not (last or is_year_next):
            day = _DAY_NEXT.match(match.string, match.end())
            if not day or (day["month"] and day["month"] not in self._months):
                return None
        for names in (self._months,) if is_year_next else (self._weekdays, self._months):
            if name not in names or names[name] == name:
                continue
            if last in names and last != name:
                link = match["dash"].strip(" -–") or self._language.to
                return phrase(names[name], link, names[last])
            if not last and (is_year_next or names is self._weekdays):
                return phrase(names[name], self._language.date_link if is_year_next else "")
        return None

    def _time(self, match: Match) -> str:
        language, counter = self._language, self._counter
        hour, minute = int(match["hour"]), int(match["minute"] or 0)

        def count(value: int, symbol: str) -> str:
            return counter.count(Amount(str(value)), cldr.units(language.tag)[symbol])

        template = language.past_the_hour if minute else language.on_the_hour
        if match["lasts"] and minute:
            template = f"{{hours}} {language.and_} {{minutes}}"
        words = ("{hours}" if match["hours"] and not minute else template).format(
            hour=language.cardinal(hour, Gender.FEMININE),
            hours=count(hour, "h"),
            minute=language.cardinal(
                minute, Gender.FEMININE if language.feminine_minutes else None
            ),
            minutes=count(minute, "min"),
        )
        if second := int(match["second"] or 0):
            words = phrase(words, language.and_, count(second, "s"))
        if not match["half"]:
            return words
        morning, afternoon, night = language.day_parts
        if match["half"] in "aA":
            return phrase(words, night if hour == 12 else morning)
        return phrase(words, afternoon if hour % 12 < 7 else night)


def _by_spelling(names: Sequence[str], short: tuple[str, ...]) -> dict[str, str]:
    """Maps each name, its abbreviation and its first three letters to the name."""
    pairs = zip(names, short, strict=True)
    return {key: name for name, brief in pairs for key in (name[:3], brief.rstrip("."), name)}


def is_elided(match: Match) -> bool:
    return before(match, 1) in ("'", "’")
