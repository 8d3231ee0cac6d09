"""How numbers and symbols are read in Japanese.

Numbers become kanji, not kana, so that the dictionary finds 一人, 八日 and 三本 whole.
"""

from functools import cache

import regex

from serve_app.text import cldr, formulas, notation, signs, web
from serve_app.text.measures import CURRENCY, Measures
from serve_app.text.notation import DAY, MERIDIEM, MONTH, VERSION, after, before, codes, fraction
from serve_app.text.rules import (
    CLOCK,
    ISO_DATE,
    MAX_DIGITS,
    Match,
    Parser,
    Reading,
    Rule,
    Rules,
    is_code,
    symbols,
)

_KANJI = "零一二三四五六七八九"
_DECIMALS = str.maketrans("0123456789", "〇一二三四五六七八九")
# When digits are read one by one, each takes two morae.
_KANA = ("ゼロ", "イチ", "ニー", "サン", "ヨン", "ゴー", "ロク", "ナナ", "ハチ", "キュー")
_MYRIADS = ((10**12, "兆"), (10**8, "億"), (10**4, "万"))
_PLACES = ((1000, "千"), (100, "百"), (10, "十"))
# These tables hold only what CLDR lacks, and everyday names in place of its formal ones.
_CURRENCIES = {"JPY": "円", "USD": "ドル", "GBP": "ポンド"}
_HUNDREDTHS = {"$": "セント", "EUR": "セント", "GBP": "ペンス"}
_UNITS = {"km/h": "キロメートル", "m/s": "メートル", "mph": "マイル", "°C": "度", "°F": "度"} | {
    "dB": "デシベル"
}
_SAID_FIRST = {"km/h": "時速", "mph": "時速", "m/s": "秒速", "°F": "華氏"}
_SYMBOLS = {"°C": "度", "℃": "度", "π": "パイ"} | dict.fromkeys(
    ("(株)", "（株）", "㈱"), "株式会社"
)

_SIGN = r"(?P<minus>(?<![0-9A-Za-z%°℃)\p{Katakana}ー時日月年円分-])-)?"
_AMOUNT = r"(?P<amount>(?:[1-9][0-9]{0,2}(?:[,，][0-9]{3}){1,7}(?![0-9])|[0-9]++)(?:\.[0-9]++)?)"
_WEEKDAY = r" ?[(（](?P<weekday>[月火水木金土日])[)）]"
_SYMBOLS_AFTER = regex.compile(r" ?[A-Za-z23²³°℃℉μµΩ㍱-㏟\p{Sc}/]{1,12}")
_COUNTER = regex.compile(r"[円人個件回台本枚冊歳年月日時分秒万億]|ドル")


def rules() -> Rules:
    phone = notation.phone_reader("プラス", _digits, "、")
    return Rules(
        web.addresses(signs.NAMES["ja"], _digits),
        Rule(rf"{ISO_DATE}日?", _date),
        Rule(
            r"(?<![0-9]/)(?P<fraction>[1-9]/[2-9])(?![0-9/]| ?[(（~〜]|に|から|まで|は)"
            r"|(?P<fraction>[¼-¾⅐-⅞])",
            _fraction,
        ),
        Rule(rf"(?<![0-9]/){MONTH}/{DAY}(?![0-9/])", _date),
        Rule(rf"(?<=[0-9]日?){_WEEKDAY}", lambda match: f"{match['weekday']}曜日"),
        Rule(rf"(?:(?<![A-Za-z])(?P<half>[AP])M ?)?{CLOCK}(?: ?{MERIDIEM})?", _time),
        Rule(r"(?<=〒 ?)[0-9]{3}-[0-9]{4}", lambda match: phone(match[0].split("-"))),
        codes("電話|番号|tel|fax", "コード|暗証番号|パスワード|番号|内線|pin", phone),
        Parser(
            rf"{_SIGN}(?<![A-Z])(?P<currency>{CURRENCY}) ?{_AMOUNT}"
            r"(?P<scale>[千百]?[万億兆])?(?:円|ドル)?",
            _money,
        ),
        Rule(VERSION, lambda match: "点".join(map(_quantity, match[0].split(".")))),
        Rule(
            r"[0-9]{1,4}(?:-[0-9]{1,4}){2,3}(?![0-9])",
            lambda match: "の".join(map(_quantity, match[0].split("-"))),
        ),
        Parser(rf"{_SIGN}{_AMOUNT}", _number),
        *formulas.rules(signs.MEANINGS["ja"], _cardinal, power="の{}乗"),
        Rule(r"(?<=[0-9][^0-9\s]{0,4}) ?[~〜–] ?(?=[-¥$]?[0-9]|午[前後])", lambda _: "から"),
        Rule(r"(?<=(?P<left>[0-9]{1,9})[%時日月年円分]?)-(?=(?P<right>[0-9]{1,9}))", _hyphen),
        Rule(r"(?:#|(?<![A-Za-z])No\.|№) ?(?=[0-9])", lambda _: "ナンバー"),
        symbols(_SYMBOLS),
        spaced=False,
    )


@cache
def _measures() -> Measures:
    units, currencies, hundredths = map(cldr.invariable, (_UNITS, _CURRENCIES, _HUNDREDTHS))
    return Measures("ja", units=units, currencies=currencies, hundredths=hundredths)


def _cardinal(value: int) -> str:
    for size, name in _MYRIADS + _PLACES:
        if value >= size:
            count, rest = divmod(value, size)
            head = "" if count == 1 and size <= 1000 else _cardinal(count)
            return f"{'一' * (count == 1000)}{head}{name}{_cardinal(rest) if rest else ''}"
    return _KANJI[value]


def _digits(digits: str) -> str:
    return "".join(_KANA[int(digit)] for digit in digits)


def _quantity(number: str) -> str:
    whole, _, decimals = regex.sub("[,，]", "", number).partition(".")
    words = _digits(whole) if len(whole) > MAX_DIGITS else _cardinal(int(whole))
    if not decimals:
        return "ゼロ" if words == "零" else words
    return f"{words}点{decimals.translate(_DECIMALS)}"


def _unit_after(match: Match) -> tuple[str, str, int]:
    """Returns the symbol, name and end of the unit or currency after the match, if there is one."""
    # Japanese has no space after a symbol, so pass only the characters that can be part of one.
    symbols = _SYMBOLS_AFTER.match(match.string, match.end())
    written = symbols[0] if symbols else ""
    if unit := _measures().unit_after(written, 0):
        return cldr.unit_key(written[: unit.end].strip()), unit.value.other, match.end() + unit.end
    if money := _measures().currency_after(written, 0, words=False):
        return "", money.value.unit.other, match.end() + money.end
    return "", "", match.end()


def _number(match: Match) -> Reading:
    amount, following = match["amount"], after(match, 1)
    symbol, unit, end = _unit_after(match)
    counted = unit or _COUNTER.match(match.string, match.end())
    words = _digits(amount) if amount.isdigit() and is_code(amount) and not counted else None
    words = words or _quantity(amount)
    if words == "ゼロ" and following == "時":
        words = "零"
    elif words == "千" and following in ("万", "億"):
        words = "一千"
    first = _SAID_FIRST.get(symbol, "")
    first = "" if first in before(match, 4) else first
    return Reading(f"{first}{'マイナス' if match['minus'] else ''}{words}{unit}", end)


def _money(match: Match) -> str | None:
    currency = _measures().currency_before(match["currency"], match.string, match.start("amount"))
    if currency is None:
        return None
    unit, cent = currency.unit.other, currency.hundredth and currency.hundredth.other
    sign = "マイナス" if match["minus"] else ""
    whole, _, decimals = match["amount"].partition(".")
    if match["scale"] or len(decimals) != 2 or not cent:
        return f"{sign}{_quantity(match['amount'])}{match['scale'] or ''}{unit}"
    minor = f"{_quantity(decimals)}{cent}" if int(decimals) else ""
    return f"{sign}{'' if minor and whole == '0' else _quantity(whole) + unit}{minor}"


def _date(match: Match) -> str:
    year = f"{_quantity(match['year'])}年" if match["year"] else ""
    return f"{year}{_quantity(match['month'])}月{_quantity(match['day'])}日"


def _time(match: Match) -> str:
    half = {"a": "午前", "p": "午後"}.get((match["half"] or "").lower(), "")
    minute, second = int(match["minute"]), int(match["second"] or 0)
    words = f"{half}{_cardinal(int(match['hour']))}時"
    words += f"{_cardinal(minute)}分" if minute else ""
    return f"{words}{_cardinal(second)}秒" if second else words


def _fraction(match: Match) -> str:
    top, bottom = fraction(match["fraction"])
    return f"{_cardinal(bottom)}分の{_cardinal(top)}"


def _hyphen(match: Match) -> str:
    """Reads a hyphen as a range, or as a score if the second bare number is not the larger."""
    is_score = int(match["left"]) >= int(match["right"]) and before(match, 1).isdigit()
    return "対" if is_score and ":" not in before(match, 3) else "から"
