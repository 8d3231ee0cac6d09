"""Quantities and ranges of them, with their signs, currencies and units."""

from decimal import Decimal
from functools import cache

import regex

from serve_app.text.chinese import units
from serve_app.text.chinese.context import DASH, DIGIT, MEASURE, Cue, counted, near
from serve_app.text.chinese.numerals import cardinal, code, count, digits
from serve_app.text.rules import NUMBER, Match, Parser, Reading, Rule, is_code

_GROUPED = r"[1-9][0-9]{0,2}(?: [0-9]{3}){0,3} [0-9]{2}0(?![0-9])(?<=000|(?: [0-9]{3}){2})"
_POWER = r"10(?:\^-?[0-9]{1,2}|⁻?[⁰¹²³⁴-⁹]{1,2})"
_PARTS = {"%": "百分之", "‰": "千分之", "‱": "万分之"}
_SIGNS = {"-": "负", "+": "正", "±": "正负"}
_FIGURE = r"(?P<figure>[0-9]{1,4}(?:\.[0-9]{1,3})?)"
_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "T": 12}
_UNIT_END = r"(?![A-Za-z](?<![xX](?=[0-9])))"
_degrees = Cue(after="度|摄氏|华氏")
_ordinal = Cue(
    before="(?:大年|正月)初|星期|礼拜|(?<![每一0-9])周|[0-9]月|[0-9]点|[0-9][比:]|[乘除]以",
    after="层[0-9A-Z]|站台|号",
)
_floor = Cue(before="[在住于到至楼栋座下负-]|[0-9]单元")
_storey = Cue(after="层")
_several = Cue(
    before=r"[分共有了这那前后近做升降]|分[为成]|[差剩欠还余考挂]|剩下|连续|最后|最近",
    after=r"[kK](?![A-Za-z屏分画])",
)
_batch = Cue(after="[期组排班级档代季届日者大科]")
_pair = Cue(after="国(?![道际内庆])|地(?![铁址下点图区])|城(?![市区])|侧(?![重面])")
_money = Cue(after="[元块]")
_quantity = Cue(before=near("[额价费量数值计]|人口|收入|工资|达到?|超过|突破|等于", 2))
_ranked = Cue(before="第")
_below_zero = Cue(before="零下")


def _term(side: str) -> str:
    return (
        rf"(?:(?P<{side}_currency>{units.CURRENCY_SHAPE}) ?(?P<{side}_sign>-)?)?"
        rf"(?P<{side}_number>{_GROUPED}|{NUMBER})"
        rf"(?: ?(?P<{side}_scale>[十百千]?[万亿]亿?|千(?![克米瓦卡焦帕伏赫])))?"
        rf"(?: ?(?P<{side}_part>[%‰‱])| ?(?!\")(?P<{side}_unit>{units.UNIT_SHAPE}){_UNIT_END}"
        rf"|(?P<{side}_unit>\")|(?P<{side}_unit>[kK](?=[-~][0-9]))"
        rf"|(?({side}_currency)(?:[美欧日港]?元|英镑)|(?!)))?"
    )


_AMOUNT = (
    r"(?:(?<![0-9A-Za-z%°℃)+-])(?P<first_sign>[-+±])|(?<=[0-9%] ?)(?P<first_sign>±))?"
    rf"{_term('first')}"
    rf"(?:{DASH}(?P<last_sign>[-+])?{_term('last')})?"
    rf"(?:/(?P<per>{units.UNIT_SHAPE})(?![A-Za-z])){{0,2}}"
    r"(?P<plus>\+(?! ?[0-9A-Za-z(¥$]))?"
)


@cache
def _amount_pattern() -> regex.Pattern[str]:
    return regex.compile(_AMOUNT)


def _known_amount(start: Match) -> Reading | None:
    """Reads the amount that starts here, up to the first letters that are no unit or currency."""
    text, end = start.string, len(start.string)
    while match := _amount_pattern().match(text, start.start(), end):
        unknown = _first_unknown(match)
        if unknown is None:
            return Reading(_amount(match), match.end())
        end = unknown
    return None


def _first_unknown(match: Match) -> int | None:
    for side in ("first", "last"):
        currency, unit = match.group(f"{side}_currency", f"{side}_unit")
        if currency and not units.is_currency_before(
            currency, match, match.end(f"{side}_currency")
        ):
            return match.start(f"{side}_currency")
        # The k of 15k-20k is read with the other end.
        is_shared = unit in ("k", "K") and side == "first" and match["last_number"]
        if unit and not is_shared and not units.find(unit, match):
            return match.start(f"{side}_unit")
    rates = zip(match.captures("per"), match.starts("per"), strict=True)
    return next((start for per, start in rates if not units.find(per, match)), None)


def _amount(match: Match) -> str:
    words = _read(match, "first")
    if match["last_number"]:
        words += f"到{_read(match, 'last')}"
    words += "".join(f"每{units.name(per, match)}" for per in match.captures("per"))
    if match["plus"]:
        words += "以上" if match["first_unit"] and not words.endswith("万") else "多"
    return words


def _read(match: Match, side: str) -> str:
    """Reads one end of a range, or a quantity that stands alone."""
    number, scale = match[f"{side}_number"], match[f"{side}_scale"] or ""
    currency = match["first_currency"] or match["last_currency"]
    opens_range = side == "first" and bool(match["last_number"])
    unit = units.name(match[f"{side}_unit"] or "", match)
    if currency and not opens_range:
        is_named_again = units.currency(match[f"{side}_unit"] or "")
        unit += "" if is_named_again else units.currency(currency) or ""
    if "." in number and (currency or _money(match)):
        number = number.rstrip("0").removesuffix(".") or "0"

    # In 40~60% the mark belongs to both ends, and is said before the first.
    part = _PARTS.get(match[f"{side}_part"] or (opens_range and match["last_part"]) or "", "")
    if side == "last" and not match["first_part"]:
        part = ""
    if part == "百分之" and number == "100" and not match["last_number"]:
        return f"{_sign(match, side)}百分之百"
    words = cardinal(number) if part or match["last_part"] else _number(match, number)
    return _sign(match, side) + part + words + scale + unit


def _shared_unit(match: Match) -> str:
    return units.name(match["last_unit"] or match["first_unit"] or "", match)


def _number(match: Match, number: str) -> str:
    unit = _shared_unit(match)
    measured = (
        (unit not in ("", "楼") and (len(unit) > 1 or not unit.isascii()))
        or any(match.group("first_currency", "first_scale", "last_scale"))
        or counted(match)
    )
    if number.isdigit() and is_code(number) and not (measured or _ranked(match)):
        is_spelled = number[0] == "0" or not (_quantity(match) or match["first_sign"])
        if is_spelled:
            return code(number)
    if _ranked(match):
        return cardinal(number).replace("两", "二")
    if _ordinal(match) or (_storey(match) and (_floor(match) or match["first_sign"])):
        return cardinal(number)
    is_count = measured or _pair(match) or (_several(match) and _batch(match))
    return count(number) if is_count else cardinal(number)


def _sign(match: Match, side: str) -> str:
    sign = match[f"{side}_sign"] or ""
    unit = _shared_unit(match)
    if sign == "-" and (unit.endswith("度") or _degrees(match)):
        return "" if side == "first" and _below_zero(match) else "零下"
    if sign == "+" and not (match[f"{side}_part"] or unit.endswith("度")):
        return "加"
    return _SIGNS.get(sign, "")


def _rate(match: Match) -> str | None:
    name = units.find(match["per"], match) if match["per"] else ""
    return None if name is None else f"每{name}"


def _angle(match: Match) -> str:
    parts = zip(match.group("degrees", "minutes", "seconds"), "度分秒", strict=True)
    side = {"N": "北纬", "S": "南纬", "E": "东经", "W": "西经"}.get(match["side"], "")
    return side + "".join(cardinal(number) + name for number, name in parts if number)


def _abbreviated(match: Match) -> str | None:
    """Reads K, M, B and T. Mandarin counts in 万 and 亿, so $120K is 十二万美元."""
    if not units.is_currency_before(match["currency"], match, match.end("currency")):
        return None
    powers = match.captures("power")
    ends = zip(match.captures("figure"), (powers[0], powers[-1]), strict=False)
    words = (_in_myriads(Decimal(figure).scaleb(_POWERS[power])) for figure, power in ends)
    return "到".join(words) + (units.currency(match["currency"]) or "")


def _in_myriads(value: Decimal) -> str:
    for power, scale in ((12, "万亿"), (8, "亿"), (4, "万")):
        if value >= 10**power:
            return count(f"{value.scaleb(-power).normalize():f}") + scale
    return cardinal(f"{value.normalize():f}")


RULES = (
    Rule(
        r"(?P<degrees>[0-9]{1,3}(?:\.[0-9]{1,8})?)°(?=[0-9]{1,2}[.′']|[NSEW](?![A-Za-z]))"
        r"(?:(?P<minutes>[0-9.]{1,6}(?<!\.))[′'](?:(?P<seconds>[0-9]{1,2}(?:\.[0-9]{1,4})?)[″\"])?)?"
        r"(?P<side>[NSEW])?",
        _angle,
    ),
    Rule(r"[1-9][1-9](?= ?折)", lambda match: digits(match[0])),
    # "Two or three days" is said without a pause.
    Rule(
        rf"(?<![0-9第]、?)(?:1、2|2、3|3、4|4、5|5、6|6、7|7、8|8、9)(?={MEASURE})",
        lambda match: "".join(map(count, match[0].split("、"))),
    ),
    Rule(rf"(?<![第0-9] ?)2(?= ?[到至或] ?[0-9]{{1,2}} ?{MEASURE})", lambda _: "两"),
    Rule(r"\+(?<=[0-9][年岁]\+)(?! ?[0-9])", lambda _: "以上"),
    # The last digit of 3块2 or 1米2 is not a count, so it is 二 and not 两.
    Rule(rf"{DIGIT}(?<=[0-9][块米])[0-9](?![0-9.毛角分厘])", lambda match: cardinal(match[0])),
    # A height, as in 1米82.
    Rule(
        rf"{DIGIT}(?<=(?<![0-9.])[12]米)[0-9]{{2}}(?![0-9.]|[厘公秒]| ?cm)",
        lambda match: digits(match[0]),
    ),
    # Pay is given in thousands: 月薪15k.
    Rule(
        rf"{DIGIT}(?<=(?:薪资?|工资|收入|预算)[^，。；]{{0,8}})(?P<thousands>[0-9]{{1,3}})[kK]?"
        rf"(?:{DASH}(?P<thousands>[0-9]{{1,3}}))?[kK](?![A-Za-z屏视电显画分])",
        lambda match: "到".join(cardinal(f"{one}000") for one in match.captures("thousands")),
    ),
    Rule(r"(?P<rank>[0-9]{1,3})(?:st|nd|rd|th)(?![A-Za-z])", lambda m: f"第{cardinal(m['rank'])}"),
    Parser(
        rf"(?P<currency>{units.CURRENCY_SHAPE}) ?{_FIGURE}"
        rf"(?:(?P<power>[kKMBT])?{DASH}(?P=currency)?{_FIGURE})?(?P<power>[kKMBT])(?![A-Za-z恤])",
        _abbreviated,
    ),
    Parser(rf"(?=[-+±]?(?:{units.CURRENCY_SHAPE} ?-?)?\.?[0-9]).", _known_amount),
    Parser(
        rf"(?=[A-Za-z])(?<={_POWER} ?)(?P<unit>{units.UNIT_SHAPE})(?![A-Za-z])",
        lambda match: units.find(match["unit"], match),
    ),
    Parser(
        rf"/(?<=[0-9] ?[\p{{Han}}A-Za-z%²³㎡/]{{1,8}} ?/|[元次]/|\p{{Sc}}[0-9.,]{{1,12}}/"
        rf"|{_POWER}[a-z]{{0,3}}/)"
        rf"(?:(?P<per>{units.UNIT_SHAPE})(?![A-Za-z])|(?= ?(?:{MEASURE}|[月日时期季位]))"
        r"|(?<=[元块升gLlJh]/)(?=[0-9]++ ?(?:[克斤个件人天次]|小时|分钟|公里|毫升|km|k?g|m[lL])))",
        _rate,
    ),
)
