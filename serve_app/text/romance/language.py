"""The table of words and patterns that the shared rules need for each Romance language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from serve_app.text import cldr

_NEVER = "(?!)"
PER_DOSE = r"/(?<=(?:[0-9 ]m?g|mcg|m[lL]|UI)/)(?=[0-9]{1,2} ?(?:h|horas|ore|heures|m[lL])\b)"
"""The slash of "500 mg/8 h" and "250 mg/5 ml"."""


class Gender(Enum):
    MASCULINE = auto()
    FEMININE = auto()


class _Months:
    """A field whose default is looked up on first use, so that importing a language stays quick."""

    def __get__(self, language: "Language | None", owner: type) -> Sequence[str]:
        if language is None:
            return ()
        return vars(language)["_months"] or cldr.months(language.tag)

    def __set__(self, language: "Language", months: Sequence[str]) -> None:
        vars(language)["_months"] = months


@dataclass(frozen=True, kw_only=True)
class Language:
    """One language's table. A noun is written with singular and plural: "metro(s)", "metr(o|i)"."""

    tag: str = "es"
    """The language tag that selects CLDR's names for months, currencies and units."""
    cardinal: Callable[[int, Gender | None], str]
    """Spells a number. With no gender, it gives the form that is said alone."""
    ordinal: Callable[[int, Gender | None], str]
    ordinal_mark: str
    """A pattern for the suffix of an ordinal in digits. Its group `feminine` marks that gender."""
    last_regnal_ordinal: int
    """After a monarch's name, higher numbers are cardinals."""
    century: str
    rulers: str = ""
    """The first names after which a lone I, V or X is a numeral."""
    divisions: str = ""
    """The nouns, such as "chapter", that are numbered in Roman numerals."""
    joined: Callable[[str], str] = str
    """Applies the elisions between adjacent words, such as "de euros" to "d'euros"."""

    feminine: str
    """A pattern for the feminine nouns, singular and plural."""
    plural: str
    """A pattern for how a plural noun ends."""
    not_nouns: str
    """The common words that can follow a number and are not a noun that it counts."""
    labels: str
    """The words, such as "page", after which a number is a label and not a quantity."""
    plural_from_two: bool = False
    """Whether one and a half of something is singular."""

    comma: str
    dot: str
    minus: str
    to: str
    of: str
    per: str
    and_: str
    and_cents: str
    percent: str

    months: _Months = _Months()
    """The names of the months. By default they are CLDR's."""
    date_cue: str = _NEVER
    """A pattern for the words that make 2/5 a date."""
    date_link: str = ""
    """The word between day, month and year."""
    on_the_hour: str
    past_the_hour: str
    """Templates for a time. `hour` and `minute` are numbers; `hours` and `minutes` add nouns."""
    feminine_minutes: bool = False
    time_cue: str
    """A pattern for the words that make 14.30 a time."""
    day_parts: tuple[str, str, str]
    """The phrases for "in the morning", "in the afternoon" and "at night"."""

    currencies: Mapping[str, tuple[str, str]]
    """Maps an ISO code to its everyday name ("" for CLDR's) and the name of its hundredth."""
    thousand: str
    million: str
    billion: str
    other_scales: str
    """A pattern for the scale words that have no abbreviation."""
    bare_scales: str = "k K M"
    """The abbreviations, such as "k", that mean a scale even with no currency beside them."""
    units: Mapping[str, str]
    """The units that CLDR lacks, and everyday names in place of its formal ones."""
    units_that_are_words: str = ""
    rate_nouns: str = ""
    """The nouns, besides lengths of time, before which a slash means "per"."""
    per_many: str = ""
    """The "per" of "per 100 km"."""
    times: str = ""
    """The noun that the x of "2x" stands for."""

    fractions: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """Readings, by numerator and denominator, that take the place of the regular ones."""
    denominator: Callable[[int], str] = str
    over: str = ""
    """The word between a score and its maximum, or the parts of a fraction that has no name."""
    out_of: str = ""
    """The word between a step and the number of steps."""
    score_cue: str = _NEVER
    """A pattern for the stems of the words that make 4/5 a score or a step."""
    portions: str = ""
    """The nouns, besides units, that are measured in fractions."""
    halves: tuple[str, str]
    """The word for "half" before a masculine noun and before a feminine one."""

    phone_cue: str
    code_cue: str
    code_labels: str = _NEVER
    """A pattern for the things, such as orders and flights, whose numbers are codes."""
    ends_in: str = _NEVER
    """A pattern for the words that lead up to a card's last digits."""
    capital: str = "{}"
    letters: Mapping[str, str] = field(default_factory=dict)
    """The names of the letters that would be read as a word if they stood alone."""
    phones_in_pairs: bool = False
    titles: Mapping[str, str]
    """Titles, which are read only before a name or number. A dot is optional unless listed."""
    before_numbers: Mapping[str, str] = field(default_factory=dict)
    """Abbreviations that are read only before a number."""
    abbreviations: Mapping[str, str] = field(default_factory=dict)
    shorthand: Mapping[str, str] = field(default_factory=dict)
    """Maps patterns to readings, which may refer to the pattern's groups, as in "{hours}".

    These are for forms that are abbreviations only among certain words.
    """
    don: tuple[str, str] | None = None
    """The title "D." before a man's name and before a woman's."""
    number_sign: str
    symbols: Mapping[str, str]
    address_marks: Mapping[str, str]


def table(entries: str) -> dict[str, str]:
    """Parses entries like `Av Avda=avenida; p._ej.=por ejemplo`. In a key, "_" is a space."""
    pairs = (entry.split("=") for entry in entries.split(";"))
    return {
        key.replace("_", " "): " ".join(words.split())
        for keys, words in pairs
        for key in keys.split()
    }
