"""Reads SSML's `say-as`, and other markup whose reading depends on the language."""

from pathlib import Path

import regex

from serve_app.text import mathematics
from serve_app.text.english.programming import read_code
from serve_app.text.english.spelling import spell
from serve_app.text.english.words import digits
from serve_app.text.languages import primary
from serve_app.text.notation import decimal_mark, in_thousands
from serve_app.text.translations import TranslationTable

_SYMBOLS = TranslationTable(Path(__file__).with_name("symbol_words.tsv"))
_RATING = regex.compile(r"(?P<score>[0-9.]{1,5})(?:/(?P<most>[0-9]{1,2}))?")
_CODE_TOKEN = regex.compile(
    r"(?P<name>_*+\p{L}[\p{L}\p{M}_]*+)|(?P<number>[0-9]++(?:\.[0-9]++)*+)"
    r"|(?<=[\w)\]] )(?:(?P<minus>-)|(?P<times>\*)|(?P<power>\*\*))(?= [\w(])"
    r"|[!=]==?|[<>]=|[-=]>|&&|\|\||\S"
)
_SAME_SIGNS = {"==": "=", "===": "=", "!==": "!=", "=>": "->", "&&": "&", "*": "star", "#": "hash"}
_ORDINALS = {"en": "{}th", "zh": "第{}", "ja": "第{}", "fr": "{}e", "hi": "{}वाँ"}
_LONE_DIGIT = regex.compile(r"(?<![^ (+])[0-9](?!\w|[.:/][0-9])")
_CHARACTERS = regex.compile(r"(?P<letters>[A-Za-z]+)|\p{L}\p{M}*|[^\s-]")


def disambiguate(text: str, interpret_as: str, format: str | None, language: str) -> str:
    """Rewrites the text so that the rules read it as `interpret_as` asks. Other kinds are kept."""
    language, numbers = primary(language), regex.findall(r"\d+", text)
    match interpret_as:
        case "characters" | "letters" | "spell-out" | "verbatim":
            return _digit_by_digit(" ".join(map(_spelled, _CHARACTERS.finditer(text))), language)
        case "digits" | "number_digit" | "telephone":
            return _digit_by_digit(regex.sub(r"(?<=\d)[ ().-]+(?=\d)", ", ", text), language)
        case "cardinal" | "number" if text.isdecimal():
            return in_thousands(str(int(text)), language)
        case "ordinal" if text.isdecimal():
            return _ORDINALS.get(language, "{}º").format(int(text))
        case "date" if len(numbers) == 3 and sorted(order := format or "") == ["d", "m", "y"]:
            year, month, day = (numbers[order.index(part)] for part in "ymd")
            return f"{'20' * (len(year) == 2)}{year}-{month:0>2}-{day:0>2}"
        case "latex":
            return mathematics.read(text, language)
        case "password" if language == "en":
            return spell(text)
        case "code" | "password":
            is_translated = language != "en" and _SYMBOLS.has_language(language)
            return _code(text, language) if is_translated else read_code(text)
        case "symbol" if text in ("yes", "no", "star", "hash"):
            return _SYMBOLS.say(language, text)
        case "rating" if rating := _RATING.fullmatch(text):
            return _stars(rating["score"], rating["most"], language)
    return text


def _digit_by_digit(text: str, language: str) -> str:
    text = regex.sub(r"(?<=\d)(?=\d)", " ", text)
    # The English rules would put a pause between each number and the next.
    return _LONE_DIGIT.sub(lambda digit: digits(digit[0]), text) if language == "en" else text


def _code(code: str, language: str) -> str:
    """Reads code with its names in English, and its signs and numbers in the voice's language."""

    def say(token: regex.Match[str]) -> str:
        if token["name"]:
            return read_code(token[0]) if len(token[0]) > 1 else token[0].upper()
        if token["number"]:
            return token[0]
        name = token.lastgroup or _SAME_SIGNS.get(token[0], token[0])
        return _SYMBOLS.say(language, name) if name in _SYMBOLS else "," * (name in ",;:")

    said = " ".join(filter(None, map(say, _CODE_TOKEN.finditer(code)))).replace(" ,", ",")
    return said.strip(", ") or read_code(code)


def _stars(score: str, most: str | None, language: str) -> str:
    score = score.replace(".", decimal_mark(language))
    if most:
        return _SYMBOLS.say(language, "stars out of", score, most)
    return _SYMBOLS.say(language, "one star" if score == "1" else "stars", score)


def _spelled(match: regex.Match[str]) -> str:
    # "A" alone would be the article.
    return (
        "A." if match[0] in "aA" else ".".join(match[0].upper()) if match["letters"] else match[0]
    )
