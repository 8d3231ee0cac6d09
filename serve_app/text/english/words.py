"""The ways to say a run of digits or letters in English."""

import regex
from num2words import num2words

from serve_app.text.notation import phrase
from serve_app.text.rules import MAX_DIGITS

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def digits(text: str) -> str:
    """Says the digits one by one, with a pause between groups."""
    groups = regex.findall("[0-9]+", text)
    return ", ".join(" ".join(_DIGITS[int(digit)] for digit in group) for group in groups)


def letters(text: str) -> str:
    return ".".join(text.upper())


def letter(text: str) -> str:
    """Like `letters`, for a place where a word follows: "A" alone would be the article."""
    return "A." if text in ("a", "A") else letters(text)


def cardinal(number: str) -> str:
    whole, _, decimals = number.partition(".")
    return phrase(whole and _spell(whole, "cardinal"), decimals and f"point {digits(decimals)}")


def ordinal(number: str) -> str:
    return _spell(number, "ordinal")


def pairs(number: str) -> str:
    """Says a house, road or model number in pairs: "four oh five", "fourteen twenty"."""
    if len(number) > 4 or number.startswith("0"):
        return digits(number)
    if len(number) < 3 or number.endswith("000"):
        return cardinal(number)
    return f"{cardinal(number[:-2])} {last_pair(number[-2:])}"


def last_pair(pair: str) -> str:
    return "hundred" if pair == "00" else phrase("oh" if pair < "10" else "", cardinal(pair))


def year(number: str) -> str:
    if len(number) == 2:
        return "two thousand" if number == "00" else last_pair(number)
    return cardinal(number) if number[1:3] == "00" else pairs(number)


def label(number: str) -> str:
    """Says a number that is part of a name, such as a file's."""
    is_year = len(number) == 4 and "1900" <= number < "2100"
    return year(number) if is_year else digits(number) if len(number) > 2 else pairs(number)


def version(parts: list[str]) -> str:
    return " point ".join(digits(part) if part[:1] == "0" else cardinal(part) for part in parts)


def plural(noun: str) -> str:
    if regex.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("ch", "x")) else "s")


def _spell(number: str, form: str) -> str:
    number = regex.sub("[, ]", "", number)
    if len(number) > MAX_DIGITS:
        return digits(number)
    words: str = num2words(int(number), to=form)
    return words.replace(",", "")
