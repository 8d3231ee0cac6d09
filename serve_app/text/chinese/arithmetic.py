"""Scores, ratios, fractions and sums."""

import regex

from serve_app.text.chinese.context import COUNTED, DIGIT, LINK, Cue, near
from serve_app.text.chinese.numerals import cardinal, digits, label
from serve_app.text.notation import unstyled
from serve_app.text.rules import NUMBER, Match, Rule

_SHORT = r"[0-9]{1,9}+(?:\.[0-9]{1,4}+)?+"
_UP_TO_EQUALS = r"[0-9a-z.+×÷*/²³() -]{1,40}+(?:[=≈]|等于)"
_BEFORE_SCORE = (
    r"(?:比分|比数|[局盘]分|比例尺?|比率|比值|[配之宽高金]比|战绩|赔率|(?<![可所予])以"
    r"|[战打追扳改写]{1,2}[成为至]|(?:比分|比例)\p{Han}{1,4}|按照?|领先|落后)"
    rf"{LINK}(?:[0-9]{{1,3}}[:-][0-9]{{1,3}}[、，,和 ]{{1,2}}){{0,6}}"
)
_AFTER_SCORE = (
    r" ?(?:[获战大小险完力取绝]胜|胜|击败|[战逼打踢]平|平局|领先|落后|不敌|[惜告]负"
    r"|负于|输|赢|淘汰|横扫|逆转|力克|晋级|绝杀|拿下|夺冠|稀释|的?(?:比分|比例|配比))"
)
_FULL_MARKS = ("4.0", "5", "5.0", "10", "100", "120", "150")
_VULGAR = "[¼-¾⅐-⅞]"
_rating = Cue(
    near("评分|得分|打分|成绩|得了|考了|GPA|绩点", 3) + "|给.{1,8}打|分数[：: ]", "分(?!钟)"
)
_choice = Cue(near("[尺鞋]码|尺寸|型号", 2), "[号码日月元岁℃]|°C|[GT]B?")


def _ratio(match: Match) -> str:
    return "比".join(map(cardinal, regex.split(" ?[:–-] ?", match[0])))


def _descending_pair(match: Match) -> str:
    """Reads a pair that does not rise, and so is no range, as a score or a model (737-800)."""
    left, right = match[0].split("-")
    return _ratio(match) if len(left) < 3 else f"{label(left)}杠{label(right)}"


def _slashed(match: Match) -> str:
    top, bottom = unstyled(match[0]).split("/")
    if _rating(match) and bottom in _FULL_MARKS:
        return f"{cardinal(top)}分，满分{cardinal(bottom)}"
    if _choice(match) or float(top) > max(float(bottom), 9):
        return f"{cardinal(top)}，{cardinal(bottom)}"
    parts = cardinal(bottom)
    return f"{parts[1:] if bottom in ('100', '1000', '10000') else parts}分之{cardinal(top)}"


def _blood_pressure(match: Match) -> str:
    return f"{cardinal(match['high'])}比"


def _step(match: Match) -> str:
    noun = match["noun"]
    return f"{cardinal(match['at'])}{noun}，共{cardinal(match['of'])}{noun}"


def _power(match: Match) -> str:
    power = unstyled(match[0]).lstrip("^")
    words = "负" * power.startswith("-") + cardinal(power.lstrip("-"))
    return {"2": "的平方", "3": "的立方"}.get(power, f"的{words}次方")


def _scientific(match: Match) -> str:
    sign = "负" * (match["sign"] == "-")
    return f"{cardinal(match['figure'])}乘十的{sign}{cardinal(match['power'])}次方"


EQUATIONS = (
    Rule(
        rf"{DIGIT}(?<![A-Za-z0-9-])(?P<figure>[1-9](?:\.[0-9]{{1,6}})?)"
        r"(?:e|[eE](?P<sign>[-+]))(?P<power>[0-9]{1,2})(?![0-9A-Za-z])",
        _scientific,
    ),
    Rule(rf"{DIGIT}(?={_SHORT} ?-{_UP_TO_EQUALS}){NUMBER}", lambda m: cardinal(m[0])),
    Rule(rf"-(?<=[0-9a-z)²³] ?-)(?={_UP_TO_EQUALS})", lambda _: "减"),
    Rule(r"-(?<=满 ?[0-9]{2,5}-)(?=[0-9]{1,4}(?![0-9周岁个天年]))", lambda _: "减"),
    Rule(
        rf"{DIGIT}(?<=满 ?)[0-9]{{2,5}}(?=-[0-9]{{1,4}}(?![0-9周岁个天年]))",
        lambda m: cardinal(m[0]),
    ),
    Rule(r"/(?<=(?<![A-Za-z/])[a-z)] ?/)(?= ?[a-z0-9(] ?[-+=<>)])", lambda _: "除以"),
    Rule(r"\*(?<=[0-9)][a-z]{0,2} ?\*|[0-9]\p{Han}{1,2}\*)(?= ?[0-9(])", lambda _: "乘"),
    Rule(
        r"[xX](?<=(?<![A-Za-z0-9])(?!0x)[0-9.]{1,9}(?:[cm]?m)? ?[xX]|\p{Han} ?x(?!86|64))"
        r"(?= ?[0-9])",
        lambda _: "乘",
    ),
)
"""These come first, so that the 20-6 of 20-6=14 is not read as a range."""

RATIOS = (
    Rule(
        rf"{DIGIT}(?:(?<={_BEFORE_SCORE})|(?=[0-9:.–-]{{3,12}}+{_AFTER_SCORE}))(?!0[0-9])"
        rf"{_SHORT}(?:(?: ?: ?{_SHORT}){{1,5}}+(?<!:00)(?!开[始赛]|为准|的成绩|[前后准])"
        rf"|[–-]{_SHORT}(?![0-9A-Za-z°℃-]|(?!{_AFTER_SCORE}){COUNTED}))",
        _ratio,
    ),
)
"""These come before times, so that 以21:15获胜 is not a quarter past nine."""

RULES = (
    Rule(rf"{_SHORT}(?::{_SHORT}(?:,[0-9]{{3}}){{0,3}}){{1,5}}(?![0-9])", _ratio),
    Rule(
        rf"(?:(?P<same>[0-9])-(?P=same)|[1-9][0-9]?-0|[2-9]-1|[3-9]-2|[4-9]-3|[5-9]-4|7-[56])"
        rf"(?![0-9A-Za-z.°℃号月]|{COUNTED})",
        _descending_pair,
    ),
    Rule(
        r"(?P<high>[0-9]{2,3})/(?:(?<=血压.{3,14})(?=[0-9])|(?=[0-9]{2,3} ?(?:mmHg|毫米汞柱)))",
        _blood_pressure,
    ),
    Rule(
        rf"-(?<![0-9A-Za-z%)-]-)(?=(?:[0-9]{{1,3}} ?)?(?:{_VULGAR}|[0-9]{{1,3}}[/⁄][0-9]))",
        lambda _: "负",
    ),
    Rule(r"24/7(?![0-9])", lambda _: "七乘二十四小时"),
    Rule(r"(?<=第)(?P<at>[0-9]{1,4})/(?P<of>[0-9]{1,4})(?P<noun>[页题步集章张])", _step),
    Rule(
        rf"(?P<whole>[0-9]{{1,3}})(?:(?= ?{_VULGAR})| (?=[1-7]/[2-8](?![0-9])))",
        lambda match: f"{cardinal(match['whole'])}又",
    ),
    Rule(rf"(?<![0-9]/){_SHORT}[/⁄]{_SHORT}(?![0-9/])|{_VULGAR}", _slashed),
    Rule(
        r"[vV][sS]?(?<=(?<![0-9A-Za-z])[0-9]{1,2}[vV][sS]?)(?=[0-9]{1,2}(?![0-9A-Za-z.]))",
        lambda _: "对",
    ),
    Rule(r"[0-9](?=[vV][sS]?[0-9]{1,2}(?![0-9A-Za-z.]))", lambda match: digits(match[0])),
    Rule(rf"{_SHORT}(?=(?: ?[xX] ?[0-9]))", lambda match: cardinal(match[0])),
    Rule(r"\^-?[0-9]{1,4}|(?<=[0-9A-Za-z)])⁻?[⁰¹²³⁴-⁹]{1,4}+(?![⁰¹²³⁴-⁹])", _power),
    Rule(r"\^(?P<variable>[a-z])(?![A-Za-z])", lambda match: f"的{match['variable']}次方"),
    Rule(r"[⁰¹²³⁴-⁹]++", lambda match: digits(unstyled(match[0]))),
    Rule(r"[₀-₉]{1,3}", lambda match: cardinal(unstyled(match[0]))),
)
