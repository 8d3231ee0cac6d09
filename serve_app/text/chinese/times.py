"""Times of day and lengths of time."""

import regex

from serve_app.text.chinese.context import DASH, DIGIT, LINK, Cue
from serve_app.text.chinese.numerals import cardinal, count, digits
from serve_app.text.rules import CLOCK, Match, Rule

_HALF = r"(?: ?(?P<half>[AaPp])\.?[Mm](?![A-Za-z]))"
_LASTING = rf"(?:成绩|[用耗计]时|时长|片长|纪录|配速|(?:剩余|持续)时间|播放到|快进到|跑出了?){LINK}"
_LENGTH = regex.compile(r"([0-9]+) ?([a-z])")
_LENGTH_UNITS = {"d": "天", "h": "小时", "m": "分", "s": "秒"}
_has_period = Cue(before="[上下中]午|[早晚]上|凌晨|傍晚|[今明昨][早晚]")
_has_suffix = Cue(after="分(?![别开])")


def _period(match: Match) -> str:
    if not match["half"] or _has_period(match):
        return ""
    hour = int(match["hour"]) % 12
    if match["half"] in "Aa":
        return "凌晨" if hour < 6 else "上午"
    return "中午" if hour == 0 else "下午" if hour < 6 else "晚上"


def _padded(number: str) -> str:
    return "零" * (0 < int(number) < 10) + cardinal(number)


def _time(match: Match) -> str:
    minute, second = match["minute"] or "0", match["second"] or "0"
    words = f"{_period(match)}{count(match['hour'])}点"
    if int(second):
        return f"{words}{_padded(minute)}分{_padded(second)}秒"
    if _has_suffix(match):
        return words + _padded(minute)
    return f"{words}{_padded(minute)}分" if int(minute) else words


def _stopwatch(match: Match) -> str:
    whole, _, fraction = match[0].partition(".")
    numbers = whole.split(":")
    parts = zip(numbers, ("小时", "分", "秒")[-len(numbers) :], strict=True)
    words = "".join(count(number) + unit for number, unit in parts if int(number))
    return (words or "零秒") + digits(fraction)


def _length(match: Match) -> str:
    return "".join(
        count(number) + _LENGTH_UNITS[unit] for number, unit in _LENGTH.findall(match[0])
    )


RULES = (
    Rule(
        rf"{DIGIT}(?:(?<={_LASTING})|(?=[0-9:]{{4,8}}(?:\.[0-9]{{1,3}})?(?:的成绩|处(?![理于置方罚]))))"
        r"[0-9]{1,2}(?::[0-5][0-9]){1,2}(?![0-9])(?:\.[0-9]{1,3})?",
        _stopwatch,
    ),
    Rule(rf"{CLOCK}(?!\.[0-9]){_HALF}?", _time),
    Rule(r"[0-9]{1,2}(?::[0-5][0-9]){1,2}\.[0-9]{1,3}(?![0-9])", _stopwatch),
    Rule(rf"(?P<hour>1[0-2]|[1-9]){_HALF}", _time),
    Rule(
        rf"(?=[-–—~ ])(?<=[0-9](?::[0-9]{{2}}| ?[AaPp][Mm])){DASH}(?=[0-9]|次日|[上下中]午|晚上)",
        lambda _: "到",
    ),
    Rule(
        r"[0-9]{1,3}(?:d ?[0-9]{1,2}h|h ?[0-9]{1,2}m(?:in)?(?: ?[0-9]{1,2}s)?"
        r"|m(?:in)? ?[0-9]{1,2}s)(?![A-Za-z])",
        _length,
    ),
    Rule(
        rf"{DIGIT}(?<=[0-9]['′])[0-5][0-9][\"″]|[0-9]{{1,2}}['′](?=[0-5][0-9][\"″])",
        lambda match: count(match[0][:-1]) + ("分" if match[0][-1] in "'′" else "秒"),
    ),
    # Hundredths, as in 12秒88.
    Rule(rf"{DIGIT}(?<=[0-9]秒)[0-9]{{2}}(?![0-9]|毫秒|[个次米])", lambda match: digits(match[0])),
    Rule(r"0[0-9](?<=[0-9][点时分]..)(?![0-9])", lambda match: _padded(match[0])),
    Rule(
        r"0[0-9](?=[点时])",
        lambda match: (count if match.string[match.end()] == "点" else cardinal)(match[0]),
    ),
)
