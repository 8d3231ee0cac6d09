"""How numbers and symbols are read in Mandarin."""

import unicodedata

import regex
from cn2an import an2cn

from serve_app.text.rules import (
    CLOCK,
    ISO_DATE,
    MAX_DIGITS,
    MINUS,
    NUMBER,
    RANGE_DASH,
    Match,
    Rule,
    Rules,
    is_code,
    symbols,
)

_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
_YI = 100_000_000
_CURRENCIES = {"¥": "元", "$": "美元", "€": "欧元", "£": "英镑"}
_CURRENCY = f"(?P<currency>[{''.join(_CURRENCIES)}])"
# Two of something is 两; the number two, as in 二月 or 第二, is 二.
_MEASURE = (
    r"[个位名人只条张本件次遍天周岁倍种份家台辆杯瓶碗双对把块元角斤米吨点秒场部篇首间座封箱颗枚套项万亿千百]"
    r"|年(?!级)|小时|分钟|公[里斤]|厘米|毫[米升]|[美欧]元|星期"
)
_LEADING_TWO = regex.compile(r"^二(?=[百千万亿])|(?<=[万亿零])二(?=千)")
_SYMBOLS = (
    {"&": "和", "+": "加", "=": "等于", "×": "乘", "÷": "除以", "±": "正负", "π": "派"}
    | {"°": "度", "°C": "摄氏度", "℃": "摄氏度", "°F": "华氏度", "℉": "华氏度"}
    | {"²": "的平方", "³": "的立方", "@": "at"}
)


def _cardinal(value: int) -> str:
    # cn2an leaves out the 零 in some numbers above 一亿, which changes what they mean.
    high, low = divmod(value, _YI)
    if not high:
        return str(an2cn(low))
    rest = _cardinal(low) if low else ""
    rest = "一" + rest if rest.startswith("十") else rest
    return f"{_cardinal(high)}亿{'零' if 0 < low < _YI // 10 else ''}{rest}"


def _quantity(number: str) -> str:
    whole, _, decimals = number.replace(",", "").partition(".")
    if len(whole) > MAX_DIGITS:
        words = whole.translate(_DIGITS)
    else:
        words = _LEADING_TWO.sub("两", _cardinal(int(whole or 0)))
    return f"{words}点{decimals.translate(_DIGITS)}" if decimals else words


def _count(number: str) -> str:
    return "两" if number.lstrip("0") == "2" else _quantity(number)


def _code(digits: str) -> str:
    # In a phone number 一 is said 幺, so as not to be taken for 七.
    words = digits.translate(_DIGITS).replace("-", " ")
    return words.replace("一", "幺") if len(digits) >= 7 else words


def _number(match: Match) -> str:
    amount = match["amount"]
    words = _code(amount) if amount.isdigit() and is_code(amount) else _quantity(amount)
    return ("负" if match["minus"] else "") + ("百分之" if match["percent"] else "") + words


def _money(match: Match) -> str:
    whole, _, decimals = match["amount"].partition(".")
    amount = _count(f"{whole}.{decimals.rstrip('0')}".removesuffix("."))
    unit = _CURRENCIES[match["currency"]]
    return ("负" if match["minus"] else "") + amount + (match["scale"] or "") + unit


def _date(match: Match) -> str:
    year = match["year"].translate(_DIGITS)
    return f"{year}年{_quantity(match['month'])}月{_quantity(match['day'])}日"


def _time(match: Match) -> str:
    minute, second = int(match["minute"]), int(match["second"] or 0)
    words = f"{_count(match['hour'])}点"
    if minute or second:
        words += f"{'零' if 0 < minute < 10 else ''}{_cardinal(minute)}分"
    return f"{words}{_cardinal(second)}秒" if second else words


def _fraction(match: Match) -> str:
    top, bottom = regex.split("[/⁄]", unicodedata.normalize("NFKC", match[0]))
    return f"{_quantity(bottom)}分之{_quantity(top)}"


RULES = Rules(
    Rule(rf"{ISO_DATE}日?", _date),
    Rule(
        r"(?:1[0-9]|20)[0-9]{2}(?=(?:[-–~至到][0-9]{4})? ?年)",
        lambda match: match[0].translate(_DIGITS),
    ),
    Rule(r"0[1-9](?= ?[月日号点时])", lambda match: _quantity(match[0])),
    Rule(CLOCK, _time),
    Rule(
        r"(?:[0-9]{3,4}-[0-9]{3,4}-[0-9]{4}|0[0-9]{2,3}-[0-9]{7,8})(?![0-9])", lambda m: _code(m[0])
    ),
    Rule(
        rf"(?P<minus>{MINUS})?{_CURRENCY} ?(?P<amount>{NUMBER})(?P<scale>万亿|[千百]万|[万亿])?元?",
        _money,
    ),
    Rule(r"[0-9]++(?:\.[0-9]++){2,}", lambda match: "点".join(map(_quantity, match[0].split(".")))),
    Rule(r"(?<!/)[1-9]/[2-9](?![0-9/])|[¼-¾⅐-⅞]", _fraction),
    Rule(rf"(?<![第周期] ?)(?:2|[1-9][0-9]{{6,}}+)(?= ?(?:{_MEASURE}))", lambda m: _count(m[0])),
    Rule(rf"(?P<minus>{MINUS})?(?P<amount>{NUMBER})(?P<percent> ?%)?", _number),
    Rule(RANGE_DASH, lambda _: "到"),
    symbols(_SYMBOLS),
    spaced=False,
)
