"""Symbols, Roman and circled numerals, and addresses on the web."""

import unicodedata

from serve_app.text import signs
from serve_app.text.chinese.context import DASH
from serve_app.text.chinese.numerals import cardinal, code
from serve_app.text.notation import IN_TITLE, ROMAN, roman_value, unstyled
from serve_app.text.rules import Match, Rule, symbols
from serve_app.text.web import addresses

_SYMBOLS = {"π": "派", ">=": "大于等于", "<=": "小于等于", "==": "等于", "!=": "不等于"} | {
    "°C": "摄氏度",
    "°F": "华氏度",
}
_EXTENSIONS = (
    "pdf|docx?|xlsx?|pptx?|txt|csv|json|xml|ya?ml|html?|md|log|zip|rar|exe|apk|jpe?g|png|gif|mp[34]"
    "|wav|py|js|sh"
)
_RULERS = "查理|查尔斯|路易|亨利|乔治|爱德华|威廉|伊丽莎白|腓力|费利佩|卡洛斯|保罗|本笃|拿破仑"
_GRADED = "(?:[期级型类度区段代卷章]|世|号)"
_POINT_IN_TIME = r"[0-9一二三四五六七八九十][年月日号点时分]半?|(?:周|星期)[一二三四五六日天]"


def _roman(match: Match) -> str:
    return "到".join(
        cardinal(str(roman_value(numeral)))
        for numeral in unstyled(match[0]).upper().replace("~", "-").split("-")
    )


def _circled(match: Match) -> str:
    words = cardinal(str(int(unicodedata.numeric(match[0]))))
    return words if match.string[: match.start()].endswith("第") else f"{words}，"


ADDRESSES = addresses(signs.NAMES["zh"], code)
RANGES = Rule(
    rf"(?=[-–—~ ])(?:(?<={_POINT_IN_TIME}){DASH}(?=[0-9]{{1,4}}[年月日号点时:]"
    r"|周|星期|次[日年]|[上下]午|[一二三四五六七八九十]{1,3}[月点])"
    rf"|(?<=(?<![A-Za-z0-9-])(?P<series>[A-Z])[0-9]{{1,3}}){DASH}(?=(?P=series)[0-9])"
    rf"|(?<=[0-9](?P<measure>\p{{Han}}{{1,3}})){DASH}(?=-?[0-9.]{{1,9}}万?(?P=measure)))",
    lambda _: "到",
)
"""Reads a dash between two amounts with units, as in 9点-11点, as a range and not a minus."""

_MANY_LETTERS = f"(?:(?=[IVX]{{2}})(?!XXX|XX(?!世纪)){ROMAN})"
RULES = (
    Rule(
        rf"(?=[IVX])(?<=(?:{_RULERS}) ?)(?P<numeral>{ROMAN})(?![A-Za-z0-9])世?",
        lambda match: f"{cardinal(str(roman_value(match['numeral'])))}世",
    ),
    # A lone V or X is a letter, as in V型 and X级.
    Rule(
        rf"[Ⅰ-Ⅻⅰ-ⅻ](?:[-~][Ⅰ-Ⅻ])?|(?<![A-Za-z0-9])(?:(?:{_MANY_LETTERS}|I)(?:[-~]{_MANY_LETTERS})?"
        rf"(?= ?{_GRADED})|V(?=[类级])|(?<=第)(?:{_MANY_LETTERS}|[IVX])(?![A-Za-z])"
        rf"|(?<=\p{{Han}} ?)III?(?![A-Za-z])|{IN_TITLE})",
        _roman,
    ),
    Rule(r"[①-⒛❶-❿㈠-㈩]", _circled),
    Rule(rf"\.(?<=[\w)）]\.)(?=(?i:{_EXTENSIONS})(?![A-Za-z]))", lambda _: "点"),
    Rule(r"(?:→|->)(?<=\w ?(?:→|->))(?= ?\w)", lambda _: "到"),
    Rule(
        r"#(?=号?键)|#(?<=按#)|#(?=号)",
        lambda m: "井" if m.string[m.end() :][:1] == "号" else "井号",
    ),
    Rule(r"\*(?=号?键)|\*(?=号)", lambda m: "星" if m.string[m.end() :][:1] == "号" else "星号"),
    Rule(r"-(?<=[(（]-)(?=[)）])", lambda _: "减"),
    Rule(r"#(?<=(?<![A-Za-z])[CF]#)", lambda _: "sharp"),
    Rule(r"&(?<=[A-Za-z] ?&)(?= ?[A-Za-z])", lambda _: "and"),
    Rule(r"(?<![A-Za-z])(?:VS|vs|Vs)\.?(?![A-Za-z]| Code)", lambda _: "对"),
    # Between words, as in 设置>隐私, these are steps through a menu.
    Rule(
        r"[<>](?:(?= ?[-¥$]?[0-9])|(?<=(?<![A-Za-z])[a-z] ?.)(?= ?[a-z](?![A-Za-z])))",
        lambda match: "小于" if match[0] == "<" else "大于",
    ),
    Rule(r">(?<=[\p{Han}”」】] ?>)(?= ?[\p{Han}“「【])", lambda _: "，"),
    Rule(r"_(?<=[A-Za-z0-9]_)(?=[0-9])|_(?<=[0-9]_)(?=[A-Za-z])", lambda _: "下划线"),
    symbols(_SYMBOLS),
)
