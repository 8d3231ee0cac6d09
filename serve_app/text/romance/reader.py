"""How numbers and symbols are read in a Romance language, given its table."""

import regex

from serve_app.text import web
from serve_app.text.notation import (
    DAY,
    DAY_FIRST_DATE,
    MERIDIEM,
    SIGN,
    VERSION,
    after,
    any_of,
    before,
    codes,
    fraction,
    phrase,
)
from serve_app.text.romance.counting import AMOUNT, Amount, Counter, inflected
from serve_app.text.romance.language import Gender, Language
from serve_app.text.rules import CLOCK, ISO_DATE, Match, Rule, Rules, is_code, symbols

_END = r"(?![\w'’])"
_PER = rf"(?:/(?P<per>\p{{L}}{{1,12}}+[²³]?){_END})?"
_HOUR = r"(?P<hour>2[0-4]|[01]?[0-9])"
_MINUTE = r"(?P<minute>[0-5][0-9])(?![0-9])"
_HOURS_MARK = rf"(?: ?(?P<hours>horas|heures|hrs?|hs?){_END})?"
_ROMAN = r"(?P<roman>(?=[IVX])X{0,3}+(?:IX|IV|V?I{0,3}))"
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_RANGE_DASH = (
    r"(?<=[0-9][%h€°]?)(?<![0-9]-[0-9]{1,4})(?:[-~]| - | ?– ?)"
    r"(?=[$€]?[0-9]{1,9}+(?!-[0-9]))"
)
_NEXT_WORD = regex.compile(r" (?:(?P<thousand>mil) )?(?P<word>\p{L}{1,30}+)(?!['’])")
_CURRENCY_CODES = {"EUR": "€", "USD": "$", "US$": "$", "GBP": "£", "JPY": "¥", "BRL": "R$"}


class Reader:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._counter = Counter(language)
        self._labels = frozenset(language.labels.split())
        self._scales = (
            dict.fromkeys(("k", "K"), language.thousand)
            | dict.fromkeys(("M", "mi", "mln", "mill"), language.million)
            | dict.fromkeys(("B", "bn", "bi", "Md", "Mds", "Mrd", "mld"), language.billion)
        )
        self._units = {**language.units, "℃": language.units["°C"], "℉": language.units["°F"]}
        for name, noun in list(self._units.items()):
            # Keyboards have the ordinal mark and plain digits in place of the right signs.
            for sign, typed in (("°", "º"), ("°", "° "), ("°", "º "), ("²", "2"), ("³", "3")):
                if name != "°":
                    self._units[name.replace(sign, typed)] = noun

    def rules(self) -> Rules:
        language = self._language
        link = f"(?:{language.date_link} )?"
        short_months = {month[:size] for month in language.months for size in (3, 4)}
        unit = rf" ?(?P<unit>{any_of(self._units)}){_END}"
        return Rules(
            web.addresses(language.address_marks, self._counter.digits),
            Rule(f"{ISO_DATE}|{DAY_FIRST_DATE}", self._date),
            Rule(r"(?<!/)(?P<day>[0-2][0-9]|3[01])/(?P<month>0[1-9]|1[0-2])(?![0-9/])", self._date),
            Rule(
                rf"{DAY}(?:\.?[º°]|er|ro)?(?:(?= {link}(?i:{any_of(language.months)})\b)"
                rf"| {link}(?P<name>{any_of(short_months)})(?:\.?(?= {link}[0-9]{{4}})|\.(?= )))",
                self._day,
            ),
            Rule(
                rf"(?:{CLOCK}|{_HOUR} ?h ?{_MINUTE}(?: ?min\b)?"
                rf"|(?=[0-9])(?<=\b(?i:{language.time_cue}) (?:[0-9.]{{4,5}}[-–])?)"
                rf"{_HOUR}\.{_MINUTE}(?! ?[%€])|{_HOUR}\.{_MINUTE}(?= ?h\b)"
                rf"|{_HOUR}(?= ?{MERIDIEM})){_HOURS_MARK}(?: ?{MERIDIEM})?",
                self._time,
            ),
            codes(rf"\b(?:{language.phone_cue})", rf"\b(?:{language.code_cue})\b", self._phone),
            *self._money_rules(),
            Rule(rf"(?![1-9][0-9]{{0,2}}(?:\.[0-9]{{3}}){{2,7}}\b){VERSION}", self._version),
            Rule(
                r"(?:(?<![0-9]/)(?P<fraction>1/[234]|2/3|3/4)(?![0-9/])|(?P<fraction>[¼½¾⅓⅔]))"
                f"(?:{unit})?",
                self._fraction,
            ),
            Rule(r"(?<![\w.,])(?P<whole>[1-9][0-9]?)°(?= \p{L}{2})", self._degree_or_ordinal),
            Rule(rf"{SIGN}{AMOUNT}(?: ?(?P<percent>%)|{unit}{_PER})", self._measure),
            Rule(
                rf"(?P<whole>[1-9][0-9]{{0,3}})(?:{language.ordinal_mark})(?!\p{{Ll}})",
                self._ordinal,
            ),
            # A noun that may be elided into, or need an "of", is read with its number.
            Rule(
                rf"{SIGN}{AMOUNT}(?:(?<=\b1|000.?000) (?P<noun>\p{{Ll}}{{2,30}}+)(?![\w'’]|\S\w))?",
                self._number,
            ),
            Rule(
                rf"\b{_ROMAN}(?:(?:er?|ème)?(?= {language.century})"
                rf"|(?<=[IVX]{{2}})(?:e|ème)\b|(?<=I)er\b)",
                lambda match: language.ordinal(_roman(match["roman"]), None),
            ),
            Rule(
                rf"(?=[IVX])(?<=\b(?:(?P<name>(?i:{language.century}))"
                rf"|(?P<name>\p{{Lu}}\p{{Ll}}{{2,20}})(?= [IVX]{{2}})) ){_ROMAN}{_END}",
                self._regnal,
            ),
            Rule(r"(?<=[0-9]) ?- ?(?=[0-9.,]{1,12}+ ?=)", lambda _: f"{language.minus} "),
            Rule(r"(?<=[0-9] ?)x(?= ?[0-9])", lambda _: language.symbols["×"]),
            Rule(_RANGE_DASH, lambda _: f"{language.to} "),
            Rule(r"(?:#|\b[Nn]\.?[º°]|\b(?:No|n)\.)(?= ?[0-9])", lambda _: language.number_sign),
            *self._abbreviation_rules(),
            symbols(
                {sign: inflected(nouns[0], True) for sign, nouns in language.currencies.items()}
                | {"%": language.percent, "°": inflected(language.units["°"], True)}
                | dict(language.symbols)
            ),
            spaced=True,
        )

    def _money_rules(self) -> tuple[Rule, Rule]:
        language = self._language
        currency = any_of([*language.currencies, *_CURRENCY_CODES])
        names = any_of(
            {inflected(unit, n) for unit, _ in language.currencies.values() for n in (False, True)}
        )
        scale_words = any_of(
            {inflected(scale, n) for scale in self._scales.values() for n in (False, True)}
        )
        scale = rf" ?(?P<scale>{language.other_scales}|{scale_words}|{any_of(self._scales)})"
        of = rf" (?:{language.of} |d['’])?"
        return (
            Rule(
                rf"{SIGN}(?<![A-Z])(?P<currency>{currency}) ?(?P<minus>-)?{AMOUNT}"
                rf"(?:{scale}{_END})?(?:{of}(?P<currency>{names}|{currency}){_END}(?! ?[0-9]))?"
                + _PER,
                self._money,
            ),
            Rule(
                rf"{SIGN}{AMOUNT}(?:(?:{scale}(?:{of})?| )?(?P<currency>{currency})"
                r"(?!\w|(?<!€) [0-9])"
                rf"|(?<=[.,][0-9]{{2}}) (?P<currency>{names})\b"
                rf"|€(?P<cents>[0-9]{{2}})\b){_PER}",
                self._money,
            ),
        )

    def _abbreviation_rules(self) -> tuple[Rule, Rule]:
        titles = dict(self._language.titles)
        titles |= {name.lower(): said for name, said in titles.items() if len(name) > 2}
        others = dict(self._language.abbreviations)
        others |= {name[0].upper() + name[1:]: said for name, said in others.items()}
        return (
            Rule(
                rf"\b(?<!\p{{Lu}}\.[ -]?)(?P<name>{any_of(titles)})\.?(?= [\p{{Lu}}0-9]| l[ae] )",
                lambda match: titles[match["name"]],
            ),
            # The dot stays where it may end the sentence too.
            Rule(
                rf"\b(?P<name>{any_of(others)})(?:\.(?=[,;:)?!]| [^\p{{Lu}}¿¡])|(?=\.(?!\w)))",
                lambda match: others[match["name"]],
            ),
        )

    def _signed(self, match: Match, *words: str | None) -> str:
        per = match["per"] and inflected(self._units.get(match["per"], match["per"]), False)
        return self._language.joined(
            phrase(match["minus"] and self._language.minus, *words, per and self._language.per, per)
        )

    def _number(self, match: Match) -> str:
        counter, amount, noun = self._counter, _amount(match), match["noun"]
        following = _NEXT_WORD.match(match.string, match.end("whole"))
        word = following["word"] if following else ""
        previous = regex.search(r"(\p{L}+|[º°#])\.? ?$", before(match))
        is_label = previous and previous[1].lower() in self._labels
        is_counted = counter.is_counted(word, amount) and not is_label
        if not amount.decimals and is_code(match["whole"]) and not is_counted:
            return self._signed(match, counter.digits(amount.whole), noun)
        if is_counted and noun == word:
            return self._signed(match, counter.count(amount, noun))
        gender = counter.gender(word) if is_counted else None
        if following and not gender and (following["thousand"] or word == "mil"):
            gender = Gender.MASCULINE
        return self._signed(match, counter.number(amount, gender), noun)

    def _measure(self, match: Match) -> str:
        if match["percent"]:
            return self._signed(match, self._counter.number(_amount(match)), self._language.percent)
        return self._signed(match, self._counter.count(_amount(match), self._units[match["unit"]]))

    def _money(self, match: Match) -> str:
        language, count, amount = self._language, self._counter.count, _amount(match)
        unit, cent = self._currency(match["currency"] or "€")
        if match["scale"]:
            scale = self._scales.get(match["scale"], match["scale"])
            of = "" if scale == language.thousand else language.of
            return self._signed(match, count(amount, scale), of, inflected(unit, True))
        if len(amount.decimals) > 2 or not cent:
            return self._signed(match, count(amount, unit))
        cents = (match["cents"] or amount.decimals).ljust(2, "0")
        major, minor = count(Amount(amount.whole), unit), count(Amount(cents), cent)
        if cents == "00":
            return self._signed(match, major)
        return self._signed(
            match, "" if amount.value == 0 else f"{major} {language.and_cents}", minor
        )

    def _currency(self, written: str) -> tuple[str, str]:
        currencies = self._language.currencies
        return currencies.get(_CURRENCY_CODES.get(written, written)) or next(
            (unit, cent)
            for unit, cent in currencies.values()
            if written in (inflected(unit, False), inflected(unit, True))
        )

    def _next_noun(self, match: Match) -> Gender | None:
        following = _NEXT_WORD.match(match.string, match.end())
        if following and self._counter.may_be_noun(following["word"]):
            return self._counter.gender(following["word"])
        return None

    def _ordinal(self, match: Match) -> str:
        before_noun = Gender.MASCULINE if self._next_noun(match) or "er" in match[0] else None
        gender = Gender.FEMININE if match["feminine"] else before_noun
        return self._language.ordinal(int(match["whole"]), gender)

    def _degree_or_ordinal(self, match: Match) -> str:
        """The degree sign is often typed for the ordinal mark, as in "3° piso"."""
        ordinal = self._next_noun(match) and not regex.match(
            r"(?i) (?:cel|cent[ií]g|fahr|nor|su[drl]\b|o?este?\b|ouest|ovest|lat|long)",
            after(match),
        )
        if ordinal and "º" in self._language.ordinal_mark:
            return self._language.ordinal(int(match["whole"]), self._next_noun(match))
        return self._counter.count(_amount(match), self._units["°"])

    def _regnal(self, match: Match) -> str:
        language, value, name = self._language, _roman(match["roman"]), match["name"]
        if value > language.last_regnal_ordinal:
            return language.cardinal(value, None)
        is_queen = name.endswith(("a", "Isabel", "beth"))
        return language.ordinal(value, Gender.FEMININE if is_queen else None)

    def _fraction(self, match: Match) -> str:
        language, parts = self._language, fraction(match["fraction"])
        unit = match["unit"] and self._units[match["unit"]]
        after_whole = before(match, 2).rstrip()[-1:].isdigit()
        noun = unit and inflected(unit, after_whole)
        gender = self._counter.gender(noun.split()[0]) if noun else self._next_noun(match)
        if parts == (1, 2) and (gender or after_whole):
            words = language.halves[gender is Gender.FEMININE]
            words = words.split()[-1] if after_whole else words
        else:
            words = phrase(language.fractions[parts], noun and language.of)
        return language.joined(phrase(language.and_ if after_whole else "", words, noun))

    def _version(self, match: Match) -> str:
        return f" {self._language.dot} ".join(map(self._counter.group, match[0].split(".")))

    def _phone(self, groups: list[str]) -> str:
        def say(group: str) -> str:
            if not self._language.phones_in_pairs or len(group) not in (2, 10):
                return self._counter.digits(group)
            return ", ".join(map(self._counter.group, regex.findall("..", group)))

        plus = self._language.symbols["+"] if groups[0] == "+" else ""
        return phrase(plus, ", ".join(say(group) for group in groups if group != "+"))

    def _day(self, match: Match) -> str:
        language, day = self._language, int(match["day"])
        # Italian "l'1" has had its article elided for "uno".
        is_first = day == 1 and before(match, 1) not in ("'", "’")
        words = language.ordinal(1, None) if is_first else language.cardinal(day, None)
        if not match["name"]:
            return words
        month = next(month for month in language.months if month.startswith(match["name"]))
        year_follows = after(match, 5).strip().isdigit()
        return phrase(words, language.date_link, month, language.date_link if year_follows else "")

    def _date(self, match: Match) -> str:
        language, link = self._language, self._language.date_link
        year = match["year"] and phrase(link, language.cardinal(int(match["year"]), None))
        return phrase(self._day(match), link, language.months[int(match["month"]) - 1], year)

    def _time(self, match: Match) -> str:
        language, count = self._language, self._counter.count
        hour, minute = int(match["hour"]), int(match["minute"] or 0)
        template = language.past_the_hour if minute else language.on_the_hour
        words = ("{hours}" if match["hours"] and not minute else template).format(
            hour=language.cardinal(hour, Gender.FEMININE),
            hours=count(Amount(str(hour)), self._units["h"]),
            minute=language.cardinal(
                minute, Gender.FEMININE if language.feminine_minutes else None
            ),
            minutes=count(Amount(str(minute)), self._units["min"]),
        )
        if int(match["second"] or 0):
            words = phrase(words, language.and_, count(Amount(match["second"]), self._units["s"]))
        if not match["half"]:
            return words
        morning, afternoon, night = language.day_parts
        if match["half"] in "aA":
            return phrase(words, night if hour == 12 else morning)
        return phrase(words, afternoon if hour % 12 < 7 else night)


def _amount(match: Match) -> Amount:
    whole = regex.sub("[^0-9]", "", match["whole"])
    return Amount(whole, match["decimals"] or "", match["mark"] or ",")


def _roman(numeral: str) -> int:
    units = numeral.lstrip("X")
    return 10 * (len(numeral) - len(units)) + _ROMAN_UNITS.index(units)
