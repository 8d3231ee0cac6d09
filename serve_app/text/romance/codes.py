"""Numbers that are identifiers, not quantities: phones, orders, passwords and versions."""

import regex

from serve_app.text import notation
from serve_app.text.notation import VERSION, phrase
from serve_app.text.romance.counting import Counter
from serve_app.text.romance.language import Language
from serve_app.text.rules import Parser, Rule
from serve_app.text.spelling import CodeCues, Speller

_NUMBER = r"(?:n[uú]m[eé]ro|n\.?[º°o]\.?|n\.|#)"
_ARTICLE = r"(?: (?:el|le|il|o))?"
_IS = rf"(?: (?:es|est|è|é|ser[aá]|sarà){_ARTICLE})?(?: ?:)? ?"
# In "precio de referencia" and "fecha clave" the cue only describes another noun.
_HEAD = r"\b(?<!\b(?:d[ei]|fecha|año|punto|dato|factor|cifra) )"
# As in "código de verificación" and "codice cliente".
_QUALIFIER = r"(?: (?:d[aeiou]|del|della|d['’]) ?\p{L}{2,14}(?: \p{L}{2,14})?)?"
_BEFORE_IS = r"(?: [\p{L}'’-]{1,14}){0,5}(?: (?:es|est|è|é)(?: ?:)?| ?:) ?"


def rules(language: Language, counter: Counter) -> tuple[Rule | Parser, ...]:
    def say(group: str) -> str:
        if not language.phones_in_pairs or len(group) not in (2, 10):
            return counter.digits(group)
        return ", ".join(map(counter.group, regex.findall("..", group)))

    phone = notation.phone_reader(f"{language.symbols['+']} ", say, ", ")
    speller = Speller(
        digits=counter.digits,
        marks=language.address_marks,
        capital=language.capital,
        letters=language.letters,
    )
    return (
        speller.passwords(rf"\b(?i:{language.code_cue})(?:{_BEFORE_IS}| )"),
        *speller.codes(),
        # A short number that is dialled with the star key.
        Rule(
            rf"\*(?<=\b(?i:{language.phone_cue})\p{{L}}{{0,5}} (?:\p{{L}}{{1,4}} )?\*)"
            r"(?P<digits>[0-9]{2,5})\b",
            lambda match: phrase(language.address_marks["*"], counter.digits(match["digits"])),
        ),
        notation.codes(rf"\b(?:{language.phone_cue})", rf"\b(?:{language.code_cue})\b", phone),
        Rule(
            rf"(?![1-9][0-9]{{0,2}}(?:\.[0-9]{{3}}){{2,7}}\b){VERSION}",
            lambda match: f" {language.dot} ".join(map(counter.group, match[0].split("."))),
        ),
    )


def cues(language: Language) -> CodeCues:
    label = rf"\b(?:{language.code_labels})"
    return CodeCues(
        certain=rf"{_HEAD}(?:{language.code_cue})(?:{_QUALIFIER}{_IS}|{_BEFORE_IS})"
        rf"|{label} (?:es el|est le|è il|é o) "
        rf"|{label}\b[^.0-9]{{0,24}} (?:{language.ends_in}){_IS}"
        rf"|\b{_NUMBER} (?:d[aeiou] |del |d['’])(?:\p{{L}}{{2,5}} )?"
        rf"(?:{label}|{language.code_cue}){_IS}",
        likely=rf"{label}(?: {_NUMBER})?(?: ?:)? ?(?-i:[A-Z][A-Z0-9] )?"
        rf"|\b(?:{language.ends_in}){_IS}|#",
        following=rf" (?:es|est|è|é)(?: \p{{L}}{{1,5}}){{1,2}} (?:{language.code_cue})\b",
    )
