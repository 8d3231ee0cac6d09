"""Everyday Japanese readings, for words that the dictionary lacks or reads only formally."""

import regex

_LETTERS = """
    エー ビー シー ディー イー エフ ジー エイチ アイ ジェー ケー エル エム
    エヌ オー ピー キュー アール エス ティー ユー ブイ ダブリュー エックス ワイ ゼット
"""
LETTER_NAMES = dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", _LETTERS.split(), strict=True))
SIGN_NAMES = (
    {"&": "アンド", "%": "パーセント", "+": "プラス", "=": "イコール", "@": "アット", "°": "ド"}
    | {"×": "カケル", "÷": "ワル", "−": "マイナス", "±": "プラスマイナス", "〒": "ユービン"}
    | {"$": "ドル", "£": "ポンド", "€": "ユーロ", "¥": "エン"}
)

# Mostly words that the dictionary cuts in two, and then reads each half as if it stood alone.
_READINGS = {
    "私(?!ども)": "ワタシ",
    "日本人": "ニホンジン",
    "日本": "ニホン",
    "何(?=[かがをもにしや]|一つ|色|語|者|事)": "ナニ",
    "(?<=お)母(?=さ[んま]|ちゃん|様)": "カー",
    "(?<=お)父(?=さ[んま]|ちゃん|様)": "トー",
    "(?<=お)兄(?=さ[んま]|ちゃん|様)": "ニー",
    "(?<=お)姉(?=さ[んま]|ちゃん|様)": "ネー",
    "(?<=曜|誕生|記念|予定|定休|営業|希望|配[達送]|発[送売行]|支払い?|開始|終了|最終|収集)日": "ビ",
    r"(?<=[\p{Han}\p{Katakana}ー])(?<![日朝晩今年月週回度来分接])会社": "ガイシャ",
    "(?<=今日|明日|一日|一晩|世界|日本|一年)中": "ジュー",
    "(?<=[あこそど]の|担当の|以上の|未満の|希望の|お持ちの|お急ぎの)方(?![がへ向法面針])": "カタ",
    "一昨日": "オトトイ",
    "三日月": "ミカズキ",
}
_READ = regex.compile("|".join(f"({pattern})" for pattern in _READINGS))
_KANA = list(_READINGS.values())


def everyday_reading(text: str, start: int) -> tuple[int, str]:
    """Return the end and the kana of a listed word at `start`. The kana are "" if there is none."""
    found = _READ.match(text, start)
    return (found.end(), _KANA[found.lastindex - 1]) if found and found.lastindex else (start, "")
