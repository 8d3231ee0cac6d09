"""How numbers and symbols are read in Hindi."""

import regex

from serve_app.text import cldr, formulas, signs, web
from serve_app.text.hindi import amounts, codes, dates, fractions
from serve_app.text.hindi.numerals import ORDINALS, cardinal, digits
from serve_app.text.notation import after, any_of, before
from serve_app.text.rules import Match, Rule, Rules

# Each is written with a dot after it, or with the sign ॰.
_ABBREVIATIONS = (
    {"डॉ": "डॉक्टर", "डा": "डॉक्टर", "Dr": "डॉक्टर", "प्रो": "प्रोफ़ेसर", "पं": "पंडित"}
    | {"स्व": "स्वर्गीय", "कु": "कुमारी", "नं": "नंबर", "सं": "संख्या", "पृ": "पृष्ठ", "क्र": "क्रमांक"}
    | {"दि": "दिनांक", "उदा": "उदाहरण", "प्रा": "प्राइवेट", "लि": "लिमिटेड", "ई.पू": "ईसा पूर्व"}
    | {"उ.प्र": "उत्तर प्रदेश", "म.प्र": "मध्य प्रदेश", "हि.प्र": "हिमाचल प्रदेश", "रु": "रुपये"}
    | {"म.नं": "मकान नंबर", "मो.नं": "मोबाइल नंबर"}
)


def rules() -> Rules:
    """Lists the rules from the most specific to the plain number, which matches what is left."""
    return Rules(
        web.addresses(signs.NAMES["hi"], digits),
        *dates.rules(),
        *codes.RULES,
        *ORDINALS,
        dates.years(),
        fractions.RULE,
        *amounts.RULES,
        *formulas.rules(signs.MEANINGS["hi"], cardinal),
        Rule(r"(?<=[0-9]%?)[-–~](?=\p{Sc}?(?P<to>[0-9]{1,9}+)(?!-))", _dash),
        Rule(r"(?:#|\bNo\.)(?= ?[0-9])", lambda _: "नंबर"),
        Rule(r"p(?<=[0-9%] ?p)\.a\b\.?", lambda _: "प्रति वर्ष"),
        Rule(r"LPA(?<=[0-9] ?LPA)\b", lambda _: "लाख प्रति वर्ष"),
        Rule(r"\b[Ss]q\.? ?[Ff]t\b", lambda _: cldr.units("hi")["ft2"].other),
        Rule(r"ई(?<=[0-9] ?ई)[.॰](?! ?पू)", lambda _: "ईसवी"),
        Rule(
            rf"\b(?P<name>{any_of(_ABBREVIATIONS)})[.॰]|\b(?P<name>डॉ)(?= )",
            lambda match: _ABBREVIATIONS[match["name"]],
        ),
        # Many keyboards have no danda, and a bar is typed for it.
        Rule(r"\|(?<=\p{Devanagari} ?\|)\|?", lambda _: "।"),
        spaced=True,
    )


def _dash(match: Match) -> str:
    """Reads a dash as "से" (to), unless "से" follows already or it joins years, as in 2023-24."""
    following = after(match)[len(match["to"]) :]
    is_short_year = len(match["to"]) == 2 and before(match, 4).isdigit() and match.start() >= 4
    return " " if regex.match(r" से\b", following) or is_short_year else "से"
