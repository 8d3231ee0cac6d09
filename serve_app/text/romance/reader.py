"""How numbers and symbols are read in a Romance language, given its table."""

from serve_app.text import formulas, web
from serve_app.text.romance import abbreviations, codes
from serve_app.text.romance.amounts import Amounts
from serve_app.text.romance.counting import Counter
from serve_app.text.romance.dates import Dates
from serve_app.text.romance.fractions import Fractions
from serve_app.text.romance.language import Language
from serve_app.text.romance.ordinals import Ordinals
from serve_app.text.rules import Parser, Rule, Rules

_RANGE_DASH = (
    r"(?=[-~ –])(?<=[0-9] ?[%h€°]?)(?<![0-9]-[0-9]{1,4})(?:(?<! )[-~]| - | ?– ?)"
    r"(?=\p{Sc}?[0-9]{1,9}+(?!-[0-9]))"
)


class Reader:
    def __init__(self, language: Language) -> None:
        self._language = language

    def rules(self) -> Rules:
        """Lists the rules from the most specific to the plain number, which matches the rest."""
        language = self._language
        counter = Counter(language)
        amounts, dates = Amounts(language, counter), Dates(language, counter)
        return Rules(
            web.addresses(language.address_marks, counter.digits),
            *abbreviations.shorthand(language),
            *dates.rules(),
            *codes.rules(language, counter),
            *Ordinals(language, counter).rules(),
            *Fractions(language, counter, dates).rules(),
            *formulas.rules(language.symbols, lambda value: language.cardinal(value, None)),
            # A check digit or a subsection, as in "1234-5". No range ends so far below its start.
            Parser(
                r"-(?<=(?:[0-9]{4}|\b[LRD]\.? ?[0-9]{3})-)(?=[0-9]\b(?![.,][0-9]| [0-9]{3}| mil))",
                lambda match: None if formulas.is_formula(match) else language.address_marks["-"],
            ),
            Rule(
                _RANGE_DASH,
                lambda match: f"{language.minus if formulas.is_formula(match) else language.to} ",
            ),
            Rule(r"(?<=[0-9]):(?=[0-9])", lambda _: language.to),
            *amounts.rules(),
            *abbreviations.rules(language),
            spaced=True,
        )
