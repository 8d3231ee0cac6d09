"""Symbols, Roman and circled numerals, and addresses on the web."""

import unicodedata

from serve_app.text.chinese.context import DASH
from serve_app.text.chinese.numerals import cardinal, code
from serve_app.text.rules import Match, Rule, symbols
from serve_app.text.web import addresses

_SYMBOLS = (
    {"&": "和", "+": "加", "=": "等于", "×": "乘", "÷": "除以", "±": "正负", "π": "派"}
    | {"°": "度", "°C": "摄氏度", "℃": "摄氏度", "°F": "华氏度", "℉": "华氏度", "㎡": "平方米"}
    | {"≥": "大于等于", "≤": "小于等于", ">=": "大于等于", "<=": "小于等于", "≠": "不等于"}
    | {"==": "等于", "!=": "不等于"}
    | {"≈": "约等于", "√": "根号", "∞": "无穷大", "∠": "角", "‰": "千分号", "@": "at"}
)
_IN_ADDRESSES = {
    ".": "点",
    "@": "at",
    "/": "斜杠",
    ":": "冒号",
    "-": "杠",
    "_": "下划线",
    "?": "问号",
} | {"#": "井号", "&": "和", "=": "等于", "%": "百分号", "+": "加", "~": "波浪号"}
_EXTENSIONS = (
    "pdf|docx?|xlsx?|pptx?|txt|csv|json|xml|ya?ml|html?|md|log|zip|rar|exe|apk|jpe?g|png|gif|mp[34]"
    "|wav|py|js|sh"
)
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_GRADED = "(?:[期级型类度区段代卷章]|世|号)"
_POINT_IN_TIME = r"[0-9一二三四五六七八九十][年月日号点时分]半?|(?:周|星期)[一二三四五六日天]"


def _roman(match: Match) -> str:
    return "到".join(
        cardinal(str(_ROMAN.index(numeral) + 1))
        for numeral in unicodedata.normalize("NFKC", match[0]).upper().replace("~", "-").split("-")
    )


def _circled(match: Match) -> str:
    words = cardinal(str(int(unicodedata.numeric(match[0]))))
    return words if match.string[: match.start()].endswith("第") else f"{words}，"


ADDRESSES = addresses(_IN_ADDRESSES, code)
RANGES = Rule(
    rf"(?=[-–—~ ])(?:(?<={_POINT_IN_TIME}){DASH}(?=[0-9]{{1,4}}[年月日号点时:]"
    r"|周|星期|次[日年]|[上下]午|[一二三四五六七八九十]{1,3}[月点])"
    rf"|(?<=(?<![A-Za-z0-9-])(?P<series>[A-Z])[0-9]{{1,3}}){DASH}(?=(?P=series)[0-9])"
    rf"|(?<=[0-9](?P<measure>\p{{Han}}{{1,3}})){DASH}(?=-?[0-9.]{{1,9}}万?(?P=measure)))",
    lambda _: "到",
)
"""A dash between two ends that each have a unit, as in 9点-11点, is no minus sign."""

_MANY_LETTERS = "(?:VIII|VII|XII|III|II|IV|VI|IX|XI)"
RULES = (
    # A lone V or X is a letter, as in V型 and X级.
    Rule(
        rf"[Ⅰ-Ⅻⅰ-ⅻ](?:[-~][Ⅰ-Ⅻ])?|(?<![A-Za-z0-9])(?:(?:{_MANY_LETTERS}|I)(?:[-~]{_MANY_LETTERS})?"
        rf"(?= ?{_GRADED})|V(?=[类级])|(?<=第)(?:{_MANY_LETTERS}|[IVX])(?![A-Za-z])"
        r"|(?<=\p{Han} ?)III?(?![A-Za-z]))",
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
