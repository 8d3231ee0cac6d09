"""How numbers and symbols are read in Japanese.

Numbers become kanji, not kana, so that the dictionary finds 一人, 八日 and 三本 whole.
"""

import regex

from serve_app.text import web
from serve_app.text.notation import (
    DAY,
    MERIDIEM,
    MONTH,
    VERSION,
    after,
    any_of,
    before,
    codes,
    fraction,
)
from serve_app.text.rules import (
    CLOCK,
    ISO_DATE,
    MAX_DIGITS,
    Match,
    Rule,
    Rules,
    is_code,
    symbols,
)

_KANJI = "零一二三四五六七八九"
_DECIMALS = str.maketrans("0123456789", "〇一二三四五六七八九")
# In a string of digits, each takes two beats.
_KANA = ("ゼロ", "イチ", "ニー", "サン", "ヨン", "ゴー", "ロク", "ナナ", "ハチ", "キュー")
_MYRIADS = ((10**12, "兆"), (10**8, "億"), (10**4, "万"))
_PLACES = ((1000, "千"), (100, "百"), (10, "十"))
_CURRENCIES = {
    "¥": ("円", ""),
    "$": ("ドル", "セント"),
    "€": ("ユーロ", "セント"),
    "£": ("ポンド", "ペンス"),
}
_UNITS = (
    {"km": "キロメートル", "m": "メートル", "cm": "センチメートル", "mm": "ミリメートル"}
    | {"kg": "キログラム", "g": "グラム", "mg": "ミリグラム", "t": "トン", "kcal": "キロカロリー"}
    | {
        "l": "リットル",
        "L": "リットル",
        "ml": "ミリリットル",
        "mL": "ミリリットル",
        "cc": "シーシー",
    }
    | {"㎞": "キロメートル", "㎝": "センチメートル", "㎜": "ミリメートル", "㎏": "キログラム"}
    | dict.fromkeys(("m²", "m2", "㎡"), "平方メートル")
    | {"km²": "平方キロメートル", "m³": "立方メートル", "h": "時間", "min": "分", "ms": "ミリ秒"}
    | {"KB": "キロバイト", "MB": "メガバイト", "GB": "ギガバイト", "TB": "テラバイト"}
    | {"W": "ワット", "kW": "キロワット", "kWh": "キロワット時", "V": "ボルト"}
    | {"Hz": "ヘルツ", "MHz": "メガヘルツ", "GHz": "ギガヘルツ", "hPa": "ヘクトパスカル"}
    | {"km/h": "キロメートル", "m/s": "メートル", "°F": "度", "℉": "度", "€": "ユーロ"}
)
_SAID_FIRST = {"km/h": "時速", "m/s": "秒速", "°F": "華氏", "℉": "華氏"}
_SYMBOLS = (
    {"%": "パーセント", "&": "アンド", "+": "プラス", "=": "イコール", "@": "アット", "×": "かける"}
    | {"÷": "わる", "±": "プラスマイナス", "°": "度", "°C": "度", "℃": "度", "〒": "郵便番号"}
    | {"²": "の二乗", "³": "の三乗", "π": "パイ", "¥": "円", "$": "ドル", "(株)": "株式会社"}
    | {"（株）": "株式会社", "㈱": "株式会社"}
)
_ADDRESS_MARKS = (
    {".": "ドット", "@": "アットマーク", "/": "スラッシュ", ":": "コロン", "-": "ハイフン"}
    | {"_": "アンダーバー", "?": "クエスチョン", "#": "シャープ", "&": "アンド", "=": "イコール"}
    | {"%": "パーセント", "+": "プラス", "~": "チルダ"}
)

_SIGN = r"(?P<minus>(?<![0-9A-Za-z%°℃)\p{Katakana}ー時日月年円分-])-)?"
_AMOUNT = r"(?P<amount>(?:[1-9][0-9]{0,2}(?:[,，][0-9]{3}){1,7}(?![0-9])|[0-9]++)(?:\.[0-9]++)?)"
_WEEKDAY = r" ?[(（](?P<weekday>[月火水木金土日])[)）]"
_COUNTER = regex.compile(r"[円人個件回台本枚冊歳年月日時分秒万億]|ドル")


def rules() -> Rules:
    return Rules(
        web.addresses(_ADDRESS_MARKS, _digits),
        Rule(rf"{ISO_DATE}日?", _date),
        Rule(
            r"(?<![0-9]/)(?P<fraction>[1-9]/[2-9])(?![0-9/]| ?[(（~〜]|に|から|まで|は)"
            r"|(?P<fraction>[¼-¾⅐-⅞])",
            _fraction,
        ),
        Rule(rf"(?<![0-9]/){MONTH}/{DAY}(?![0-9/])", _date),
        Rule(rf"(?<=[0-9]日?){_WEEKDAY}", lambda match: f"{match['weekday']}曜日"),
        Rule(rf"(?:(?<![A-Za-z])(?P<half>[AP])M ?)?{CLOCK}(?: ?{MERIDIEM})?", _time),
        Rule(r"(?<=〒 ?)[0-9]{3}-[0-9]{4}", lambda match: _phone(match[0].split("-"))),
        codes("電話|番号|tel|fax", "コード|暗証番号|パスワード|番号|内線|pin", _phone),
        Rule(
            rf"{_SIGN}(?P<currency>[{''.join(_CURRENCIES)}]) ?{_AMOUNT}"
            r"(?P<scale>[千百]?[万億兆])?(?:円|ドル)?",
            _money,
        ),
        Rule(VERSION, lambda match: "点".join(map(_quantity, match[0].split(".")))),
        Rule(
            r"[0-9]{1,4}(?:-[0-9]{1,4}){2,3}(?![0-9])",
            lambda match: "の".join(map(_quantity, match[0].split("-"))),
        ),
        Rule(rf"{_SIGN}{_AMOUNT}(?: ?(?P<unit>{any_of(_UNITS)})(?![A-Za-z]))?", _number),
        Rule(r"(?<=[0-9][^0-9\s]{0,4}) ?[~〜–] ?(?=[-¥$]?[0-9]|午[前後])", lambda _: "から"),
        Rule(r"(?<=(?P<left>[0-9]{1,9})[%時日月年円分]?)-(?=(?P<right>[0-9]{1,9}))", _hyphen),
        Rule(r"(?:#|(?<![A-Za-z])No\.|№) ?(?=[0-9])", lambda _: "ナンバー"),
        symbols(_SYMBOLS),
        spaced=False,
    )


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


def _number(match: Match) -> str:
    amount, unit, following = match["amount"], match["unit"], after(match, 1)
    counted = unit or _COUNTER.match(match.string, match.end())
    words = _digits(amount) if amount.isdigit() and is_code(amount) and not counted else None
    words = words or _quantity(amount)
    if words == "ゼロ" and following == "時":
        words = "零"
    elif words == "千" and following in ("万", "億"):
        words = "一千"
    first = _SAID_FIRST.get(unit, "")
    first = "" if first in before(match, 4) else first
    return f"{first}{'マイナス' if match['minus'] else ''}{words}{_UNITS.get(unit, '')}"


def _money(match: Match) -> str:
    (unit, cent), sign = _CURRENCIES[match["currency"]], "マイナス" if match["minus"] else ""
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


def _phone(groups: list[str]) -> str:
    plus = "プラス" if groups[0] == "+" else ""
    return plus + "、".join(_digits(group) for group in groups if group != "+")


def _hyphen(match: Match) -> str:
    """Between two bare numbers that do not rise, it is a score."""
    is_score = int(match["left"]) >= int(match["right"]) and before(match, 1).isdigit()
    return "対" if is_score and ":" not in before(match, 3) else "から"
