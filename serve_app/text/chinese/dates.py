"""Dates and years."""

import regex

from serve_app.text.chinese.context import COUNTED, DASH, DIGIT, LINK, Cue, near
from serve_app.text.chinese.numerals import cardinal, digits
from serve_app.text.rules import ISO_DATE, Match, Rule

_YEAR = "(?:1[0-9]|20)[0-9]{2}"
_RECENT = "(?:19|20)[0-9]{2}"
_MONTH = "(?:1[0-2]|0?[1-9])"
_DAY = "(?:3[01]|[12][0-9]|0?[1-9])"
_END = r"(?![0-9]|[./-][0-9])"
_NOT_COUNTED = rf"(?!{COUNTED}| ?[A-Za-z°℃㎡+×*/])"
_BEFORE_DAY = (
    r"(?:日期|时间|生日|截[止至]到?|有效期[至到]?|预约了?|[定将已]于|周[一二三四五六日]"
    rf"|假期|放假|最[迟晚]){LINK}"
)
_AFTER_DAY = (
    r" ?(?:[(（]?(?:周|星期)[一二三四五六日天]|[日号]|[0-9]{1,2}:[0-9]{2}|[上下中]午|[早晚]上"
    r"|当[天日晚]|之?前|截止|到期|发货|送达|上线|开[始售播学业幕]|出发|入住|起(?!来))"
)
_FESTIVALS = r"5[.·]1|10[.·]1|6[.·]1|3[.·]8|5[.·]4|8[.·]1|7[.·]1"
_span_of_years = Cue(
    before="距今|[长高]达|历[时经]|已有|[约近了有]|超过|寿命[为是]?",
    after="年(?:的?(?:历史|文明|树龄|寿命)|之久|一遇)",
)
_ago = Cue(after="年(?:[以之]?[前后]|来|间|的时间)")
_quantity = Cue(
    before=near("[额价费量数分值薪租金款重高长]|工资|收入|预算|人口|海拔|排名", 3)
    + "|[了满减达约共有剩第¥$€£=+×÷*]|[大小高低等少多]于|超过|不到|只要|突破"
)


def _date(match: Match) -> str:
    year = f"{digits(match['year'])}年" if match["year"] else ""
    day = f"{cardinal(match['day'])}{match['suffix'] or '日'}" if match["day"] else ""
    return f"{year}{cardinal(match['month'])}月{day}"


def _days(match: Match) -> str:
    pairs = zip(match.captures("month"), match.captures("day"), strict=True)
    return "到".join(f"{cardinal(month)}月{cardinal(day)}日" for month, day in pairs)


def _months(match: Match) -> str:
    pairs = zip(match.captures("year"), match.captures("month"), strict=True)
    return "到".join(f"{digits(year)}年{cardinal(month)}月" for year, month in pairs)


def _year(match: Match) -> str:
    is_round = match[0].endswith("00")
    if (_span_of_years(match) and match[0].endswith("0")) or (is_round and _ago(match)):
        return cardinal(match[0])
    return digits(match[0])


def _years(match: Match) -> str:
    return "到".join(map(digits, regex.findall("[0-9]+", match[0])))


def _bare_year(match: Match) -> str:
    return cardinal(match[0]) if _quantity(match) else digits(match[0])


def _named_day(match: Match) -> str:
    month, day = regex.split("[.·]", match[0])
    return cardinal(month) + (cardinal(day) if day.endswith("0") or day == month else digits(day))


_MONTH_DAY = rf"(?P<month>{_MONTH})[/.-](?P<day>{_DAY})(?![0-9])"
_YEAR_MONTH = rf"(?P<year>{_RECENT})[/.](?P<month>{_MONTH}){_NOT_COUNTED}(?!\.?[0-9])"
_SUFFIX = "(?P<suffix>[日号])?"

RULES = (
    Rule(rf"{ISO_DATE}(?![./][0-9]){_SUFFIX}(?:T(?=[0-9]))?", _date),
    Rule(rf"(?P<month>{_MONTH})/(?P<day>{_DAY})/(?P<year>{_RECENT}){_END}", _date),
    Rule(rf"(?P<day>{_DAY})[/.](?P<month>{_MONTH})[/.](?P<year>{_RECENT}){_END}", _date),
    Rule(
        rf"{DIGIT}(?<=(?:日期|生日){LINK})(?P<year>{_RECENT})(?P<month>0[1-9]|1[0-2])"
        r"(?P<day>[0-2][0-9]|3[01])(?![0-9])",
        _date,
    ),
    Rule(
        rf"(?=[-–—~ ])(?<=[0-9]{{4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}){DASH}{DIGIT}",
        lambda _: "到",
    ),
    Rule(rf"{_YEAR_MONTH}(?:{DASH}{_YEAR_MONTH}|(?=(?:{DASH})?至今))", _months),
    Rule(rf"{_RECENT}(?:{DASH}|/)(?:{_RECENT}|[0-9]{{2}})(?= ?(?:赛季|[学财]年|年度))", _years),
    Rule(
        rf"(?P<year>{_RECENT})(?:[-/](?P<month>{_MONTH})|\.(?P<month>0[1-9]|1[0-2]))"
        rf"(?![0-9]|\.[0-9])(?:月|{_NOT_COUNTED})",
        _date,
    ),
    Rule(
        rf"(?![0-9]{{2}}00.{{1,3}}00(?![0-9]| ?年)){_YEAR}{DASH}{_YEAR}"
        rf"(?![0-9])(?:(?= ?年)|{_NOT_COUNTED})",
        _years,
    ),
    Rule(rf"(?:{_YEAR}|2100)(?=(?: ?[至到和与、] ?{_YEAR}){{0,4}} ?年)", _year),
    Rule(r"(?:19[0-9]|20[12])0s(?![A-Za-z])", lambda match: f"{digits(match[0][:4])}年代"),
    Rule(rf"{_RECENT}(?={DASH}(?:至今|现在))", _years),
    Rule(
        rf"{DIGIT}(?:(?<=公元前? ?|[建生始卒立]于)[0-9]{{3}}(?= ?年)"
        r"|(?<=[(（](?:[0-9]{3}年[-–—~]{1,2})?)[0-9]{3}(?=年(?:[-–—~]|(?<=[-–—~]....)[)）]))"
        r"|(?:0[0-9]|(?<=生于|我是|他是|她是)[5-9][0-9])(?= ?年)"
        r"|[0-9]{2}(?=年(?:出?生(?![产活涯命])|[0-9]{1,2}月|[底初]))"
        r"|[5-9][0-9](?=年(?:毕业|入[学职伍]|那|的时候))"
        r"|(?:[05-9][05]|10)(?=后(?![面边来]))(?<![满到过达足于:][0-9]{2})"
        rf"|{_RECENT}(?= ?(?:款|级|届|版|[学财]年|赛季|[春夏秋冬]季|Q[1-4]|H[12])))",
        lambda match: digits(match[0]),
    ),
    Rule(
        rf"(?:{_FESTIVALS})(?= ?(?:假期|长假|小长假|黄金周|期间|[\p{{Han}}]{{0,2}}节))", _named_day
    ),
    Rule(
        rf"{_MONTH}(?:·{_DAY}(?![0-9])|\.{_DAY}(?=晚会|大促|购物节|事[件变故]|[\p{{Han}}]{{0,3}}大地震))",
        _named_day,
    ),
    Rule(
        rf"(?=[0-9]{{1,2}}(?:/|\.[0-9]{{1,2}}.{{1,3}}[0-9]\.[0-9]{{1,2}}(?:日|期间|放假))"
        rf"|(?<={_BEFORE_DAY})[0-9]{{1,2}}\.)"
        rf"{_MONTH_DAY}{DASH}{_MONTH_DAY}(?:日|{_NOT_COUNTED})",
        _days,
    ),
    Rule(
        rf"{DIGIT}(?:(?<={_BEFORE_DAY})(?=[0-9]{{1,2}}/|[0-9]{{2}}-[0-9]{{2}} [0-9])"
        rf"|(?=0[1-9][/-][0-9]{{2}}{_END}|[0-9]{{1,2}}/0|[0-9]{{1,2}}/[0-9]{{1,2}}{_AFTER_DAY})"
        r"|(?=[0-9]{1,2}\.[0-9]{1,2}[日号](?![线楼]))"
        r"|(?=(?:[2-9]|1[0-2])/(?:1[1345789]|2[1-9]|3[01])(?![0-9页题])))"
        rf"{_MONTH_DAY}(?![/.][0-9]){_SUFFIX}",
        _date,
    ),
    Rule(r"0[1-9](?= ?[月日](?!元))|0[1-9](?<=月 ?..)", lambda match: cardinal(match[0])),
    Rule(
        rf"(?!2000)(?<![A-Za-z]){_RECENT}(?![0-9]|[.,:][0-9]|{DASH}[0-9]|[号路室房xX]){_NOT_COUNTED}",
        _bare_year,
    ),
)
