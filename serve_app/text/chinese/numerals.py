"""The ways to say a run of digits in Mandarin."""

import regex
from cn2an import an2cn

from serve_app.text.rules import MAX_DIGITS

_DIGITS = str.maketrans("0123456789.", "零一二三四五六七八九点")
_YI = 100_000_000
_LEADING_TWO = regex.compile(r"^二(?=[百千万亿])|(?<=[万亿零])二(?=千)")
_SEPARATOR = regex.compile("[, ]")


def digits(number: str) -> str:
    """Says the digits one at a time, as in a year."""
    return number.translate(_DIGITS)


def code(number: str) -> str:
    """Says the digits one at a time, with 幺 for 一, which could be misheard as 七."""
    return digits(number).replace("一", "幺")


def cardinal(number: str) -> str:
    whole, _, decimals = _SEPARATOR.sub("", number).partition(".")
    if len(whole) > MAX_DIGITS:
        words = digits(whole)
    else:
        words = _LEADING_TWO.sub("两", _integer(int(whole or 0)))
    return f"{words}点{digits(decimals)}" if decimals else words


def count(number: str) -> str:
    """Says a count of things, in which two is 两. The number itself, as in 二月 or 第二, is 二."""
    return "两" if number.lstrip("0") == "2" else cardinal(number)


def label(number: str) -> str:
    """Says a number in a name or an address: a short one whole, and a long one digit by digit."""
    return code(number) if len(number) > 2 or number[0] == "0" else cardinal(number)


def _integer(value: int) -> str:
    # cn2an leaves out the 零 in some numbers above 一亿, which changes what they mean.
    high, low = divmod(value, _YI)
    if not high:
        return str(an2cn(low))
    rest = _integer(low) if low else ""
    rest = "一" + rest if rest.startswith("十") else rest
    return f"{_integer(high)}亿{'零' if 0 < low < _YI // 10 else ''}{rest}"
