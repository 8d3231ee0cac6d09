"""Signs, whose reading often depends on what stands on either side, and emoji."""

import unicodedata
from collections.abc import Callable

from serve_app.text.english.context import VULGAR, follows, near, precedes, table
from serve_app.text.english.units import UNIT
from serve_app.text.english.words import cardinal, letters, ordinal, plural
from serve_app.text.notation import phrase, unstyled
from serve_app.text.rules import Match, Rule, symbols

_SIGNS = table(
    """& = and; % = percent; + = plus; = == = equals; @ = at; ± +/- = plus or minus; × = times;
    ÷ = divided by; ² = squared; ³ = cubed; ¢ = cents; ° = degrees; ≈ = approximately;
    ≠ != = is not equal to; ≤ <= = less than or equal to; ≥ >= = greater than or equal to;
    √ = the square root of; ∞ = infinity; ‰ = per thousand; § = section; §§ = sections;
    ¶ = paragraph; © = copyright; № = number; → -> ⇒ => ⟶ = to"""
) | dict.fromkeys("™®℠", "")
_FIGURE = f"[0-9{VULGAR}]"
_MEASURE = (
    rf"""{_FIGURE}(?:[%"”″'’′kKMs]|(?i:st|nd|rd|th)| ?(?:{UNIT}|in\.?|(?i:[ap]\.?m\.?)|BC))?"""
    r"(?:(?<=[0-9])a(?=.{1,7}p\b))?"
)
_AMOUNT = rf"-?[$£€¥₹]?\.?{_FIGURE}"
_PACKET = r"[0-9.]{1,5} ?(?:g|kg|mg|ml|mL|oz|GB|TB)\b"
_IN_NAME = r"\b[A-Za-z]{1,8}[0-9]{1,3}(?<!Q.|x[0-9]{1,3})"
_AFTER_KEYING = near("press pressing dial dialing hit tap push enter followed key keypad", 60)
_AS_NOUN = r"\b(?i:an?|the|use|type|with|or|and) "
_follows_question = follows(
    rf"(?:{near('what calculate compute solve', 20)}|= [0-9 .+×*/-]{{1,20}})"
)
_precedes_result = precedes(r"[0-9 .,+×x*/÷()-]{1,40}(?:=|equals|is [0-9])| ?[$£€]")
_follows_price = follows(r"[$£€][0-9.,]{1,12} ?")


def _operator(in_sum: str, otherwise: str) -> Callable[[Match], str]:
    return lambda match: (
        in_sum if _precedes_result(match) or _follows_question(match) else otherwise
    )


def _power(match: Match) -> str:
    power = unstyled(match["power"])
    if power.startswith("-"):
        return f"to the power of minus {cardinal(power[1:])}"
    return {"2": "squared", "3": "cubed"}.get(power) or f"to the {ordinal(power)} power"


def _comparison(match: Match) -> str:
    return "is " + (_SIGNS | {"<": "less than", ">": "greater than"})[match[0]]


def _direction(match: Match) -> str:
    return "up" if match[0][0] in "↑▲△▴" else "down"


def _emoji(match: Match) -> str:
    names = [unicodedata.name(sign, "") for sign in match.captures("sign")]
    if names[0].startswith("REGIONAL"):
        return f"{letters(''.join(name[-1] for name in names))} flag"
    return phrase(*names).lower()


RULES = (
    Rule(
        r"-(?<=(?:[0-9)]|(?<!\p{L})[a-z]) ?-)(?= ?[0-9][0-9a-z .,+×*/÷()-]{0,12} ?=)",
        lambda _: "minus",
    ),
    Rule(r"-(?<=[0-9] -)(?= [0-9])", _operator("minus", "to")),
    Rule(
        rf"(?=[-–—‑‒~])(?:(?<={_MEASURE}|\bK|\bnoon)(?<!{_IN_NAME})[-–‑‒~]"
        rf"(?=-?\.?{_FIGURE}|noon|midnight|present|Q[1-4]|[$£€][0-9])"
        rf"|(?<={_MEASURE} )[-–~](?= (?:{_FIGURE}|noon|midnight)))",
        lambda _: "to",
    ),
    Rule(
        r"–(?<=\b[A-Z]–)(?=[A-Z]\b)|-(?<=\bA-)(?=Z\b)|-(?<=\bM-)(?=F\b)"
        r"|[-–](?<=\bX{0,2}[SM].)(?=[2-5]?X{1,3}L\b)|–(?<=\b[A-Z]{3}–)(?=[A-Z]{3}\b)",
        lambda _: "to",
    ),
    Rule(r"[-–](?<![\w%°)\].–-].)(?=[$£€¥₹]?\.?[0-9])", lambda _: "minus"),
    Rule(
        rf"[-+](?<=\b(?:AB|[ABO]).)(?!\w)(?:(?<=AB.|O.|{near('blood')})|(?= (?:blood|donor)))",
        lambda match: "positive" if match[0] == "+" else "negative",
    ),
    Rule(
        r"-(?<=\b[A-D]-)(?=[ ,.]|$)(?! (?:and|or|to) \w{1,9}-)|-(?<=(?:UTC|GMT)-)(?=[0-9])",
        lambda _: "minus",
    ),
    Rule(
        r"[x×](?<=\b[1-6].)(?P<side>[2468]|1[02])s\b", lambda m: f"by {plural(cardinal(m['side']))}"
    ),
    # A count of packets: "2 x 400g tins".
    Rule(rf"[x×](?<=\b[0-9]{{1,2}} ?.)(?= ?{_PACKET})", lambda _: "times"),
    Rule(
        rf"[x×](?<={_MEASURE}(?: ?[WLHD])? ?.)(?= ?{_AMOUNT})(?! ?10[\^⁰-⁹²³⁻])",
        lambda match: "times" if _follows_price(match) else _operator("times", "by")(match),
    ),
    Rule(
        r"[xX](?<=[0-9] ?.)\b(?! ?[-+=] ?[0-9])(?<! X)(?!-)|\*(?<=[0-9)] ?\*)(?= ?[0-9(])"
        r"|[xX](?<=[0-9] ?.)(?=10[\^⁰-⁹²³⁻])",
        lambda _: "times",
    ),
    # The same amount in two units: "180C/350F".
    Rule(r"/(?<=[0-9] ?(?:°?[CF]|k?g|ml|[cm]m|oz|lbs?)/)(?=[0-9])", lambda _: "or"),
    Rule(r"/(?<=\bf/|\p{L}{2}/)(?=[0-9])|_(?<=[0-9]_)(?=[0-9])", lambda _: " "),
    Rule(r"/(?<=[0-9] /)(?= [0-9])", _operator("divided by", "out of")),
    Rule(r"\^(?P<power>-?[0-9]{1,3})\b|(?<=[0-9])(?P<power>⁻?[⁰¹²³⁴-⁹]{1,3})", _power),
    Rule(
        r"[eE](?<=\b[0-9](?:\.[0-9]{1,9})?.)\+?(?P<power>-?[0-9]{1,3})\b",
        lambda match: f"times ten {_power(match)}",
    ),
    Rule(r"\^(?<=[\w)]\^)(?=[\w(])", lambda _: "to the power of"),
    Rule(r"[₀-₉]{1,3}", lambda match: cardinal(unstyled(match[0]))),
    Rule(r"(?:[<>]=?|[≤≥])(?<=(?:\b[b-z]|[0-9]) [<>≤≥]=?)(?= [\w-])", _comparison),
    Rule(rf"<(?= ?{_AMOUNT})|<(?<=\w <)(?= \w)", lambda _: "less than"),
    Rule(rf">(?= ?{_AMOUNT})|>(?<=\b\w >)(?= \w)", lambda _: "greater than"),
    Rule(r"[>›»](?<=\w .)(?= \p{L})", lambda _: "then"),
    Rule(rf"~(?= ?{_AMOUNT})", lambda _: "about"),
    Rule(
        rf"\*(?:(?<={_AFTER_KEYING}\*)(?<![\p{{L}}*]\*)(?![\p{{L}}*])"
        rf"|(?=[\"”'’)]? (?:key|button))|(?<={_AS_NOUN}\*)(?=[ .,]|$)|(?<=\(\*)(?=\)))",
        lambda _: "star",
    ),
    Rule(
        rf"[↑↓](?:(?= (?:key|button)s?\b)"
        rf"|(?<=\b(?i:press|hit|tap|use|the) .)(?! arrow| ?{_AMOUNT}))",
        lambda match: f"{_direction(match)} arrow",
    ),
    Rule(
        # A triangle that opens a line such as "▲ 3 tips" is a bullet.
        r"(?!^[▲▼△▽▴▾] ?[0-9]++ \p{L})"
        rf"[↑↓▲▼△▽▴▾](?: ?[-+](?=\p{{Sc}}?[0-9])|(?= ?{_AMOUNT}| (?:by|from|arrow)\b)"
        r"|(?<=\w ?[↑↓])(?![↑↓]))",
        _direction,
    ),
    Rule(r"★(?<=[0-9] ?★)", lambda _: "stars"),
    Rule(r"[#♯](?<=\b[A-G].)(?![0-9])", lambda _: "sharp"),
    Rule(
        rf"#(?! ?[0-9])(?:(?<={_AFTER_KEYING}#)|(?=[\"”'’)]? (?:key|sign|button)))",
        lambda _: "pound",
    ),
    Rule(
        rf"#(?<={_AS_NOUN}#)(?=[.,]|$| (?:to|for|as|at|before|and|or|symbol)\b)", lambda _: "hash"
    ),
    Rule(
        r"[#＃](?<!(?i:number|no\.) .)(?:(?= ?[0-9]|[A-Z]{1,4}-?[0-9])|(?<=\w .)(?= of\b| is\b|:))",
        lambda _: "number",
    ),
    symbols(_SIGNS),
    Rule(
        r"(?P<sign>\p{Regional_Indicator}){1,2}"
        r"|(?:(?![‼⁉〰])(?P<sign>\p{Extended_Pictographic})[\p{Emoji_Modifier}\ufe0f]{0,2}\u200d?){1,8}",
        _emoji,
    ),
)
