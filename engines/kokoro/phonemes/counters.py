"""Reads Japanese numbers with their counters, which change each other's sounds: 三本 is サンボン.

The dictionary reads each part as if it stood alone.
"""

import regex
from num2words import num2words


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


_NUMERALS = _table(
    "〇=ゼロ 零=レー 一=イチ 二=ニ 三=サン 四=ヨン 五=ゴ 六=ロク 七=ナナ 八=ハチ 九=キュー 何=ナン"
    " 十=ジュー 百=ヒャク 千=セン 万=マン 億=オク 兆=チョー"
)
_COUNTERS = _table(
    "年=ネン 月=ガツ 日=ニチ 時=ジ 分=フン 秒=ビョー 週=シュー 泊=ハク 歳=サイ 才=サイ 世紀=セーキ"
    " 円=エン 銭=セン 人=ニン 名=メー つ=ツ 個=コ 本=ホン 杯=ハイ 匹=ヒキ 頭=トー 枚=マイ 台=ダイ"
    " 冊=サツ 足=ソク 着=チャク 通=ツー 件=ケン 軒=ケン 回=カイ 階=カイ 点=テン 度=ド 番=バン"
    " 号=ゴー 社=シャ 席=セキ 室=シツ 曲=キョク 巻=カン 缶=カン 章=ショー 種=シュ 周=シュー"
    " 種類=シュルイ 丁目=チョーメ 歩=ホ 発=ハツ 品=ヒン 票=ヒョー 箱=ハコ 倍=バイ 割=ワリ 位=イ"
    " キロ=キロ センチ=センチ セント=セント トン=トン ページ=ページ ポイント=ポイント"
    " パーセント=パーセント %=パーセント セット=セット 等=トー 回転=カイテン"
    " 晩=バン 桁=ケタ 袋=フクロ"
) | {
    ka + noun: "カ" + reading
    for ka in "かカヵヶケ箇"
    for noun, reading in _table("月=ゲツ 所=ショ 国=コク").items()
}
_WHOLE = _table(
    "一人=ヒトリ 二人=フタリ 二十歳=ハタチ 二日=フツカ 三日=ミッカ 五日=イツカ 六日=ムイカ"
    " 七日=ナノカ 八日=ヨーカ 九日=ココノカ 十日=トーカ 二十日=ハツカ 一つ=ヒトツ 二つ=フタツ"
    " 三つ=ミッツ 四つ=ヨッツ 五つ=イツツ 六つ=ムッツ 七つ=ナナツ 八つ=ヤッツ 九つ=ココノツ"
    " 一箱=ヒトハコ 二箱=フタハコ 一晩=ヒトバン 二晩=フタバン 一桁=ヒトケタ 二桁=フタケタ"
    " 一袋=ヒトフクロ 二袋=フタフクロ"
)
# The last numeral with its counter, where the rules below do not give them.
_ENDINGS = _table(
    "四日=ヨッカ 七日=シチニチ 九日=クニチ 四月=シガツ 七月=シチガツ 九月=クガツ 四時=ヨジ"
    " 七時=シチジ 九時=クジ 四年=ヨネン 四円=ヨエン 四人=ヨニン 四分=ヨンプン 四泊=ヨンパク"
    " 三千=サンゼン 何千=ナンゼン 三階=サンガイ 何階=ナンガイ 三軒=サンゲン 何軒=ナンゲン"
    " 三足=サンゾク 一キロ=イチキロ 八キロ=ハチキロ"
)
# Which numerals end in a doubled consonant, by the sound that the counter starts with.
_DOUBLING = dict.fromkeys("カキクケコハヒフヘホパピプペポ", "一六八十百") | dict.fromkeys(
    "サシスセソタチツテト", "一八十"
)
_H_TO_P = str.maketrans("ハヒフヘホ", "パピプペポ")
_H_TO_B = str.maketrans("ハヒフヘホ", "バビブベボ")
_VOICED_AFTER_N = frozenset("百本杯匹票")
_DIGITS_TO_KANJI = str.maketrans("0123456789", "〇一二三四五六七八九")
_KANJI_TO_DIGITS = {kanji: digit for digit, kanji in _DIGITS_TO_KANJI.items()}

NUMBER = regex.compile(
    rf"(?P<number>(?:[0-9{''.join(_NUMERALS)}]|(?<=[0-9]),(?=[0-9]{{3}})){{1,40}}+)"
    r"(?:[.点](?P<decimals>[0-9〇一二三四五六七八九]{1,40}+))?"
    rf"(?:(?P<counter>{'|'.join(sorted(_COUNTERS, key=len, reverse=True))})"
    r"(?P<period>(?<=[年月日時分秒週])間)?)?"
)
_DIGIT_RUN = regex.compile(r"[0-9]+")
_BY_PLACE = regex.compile(r"[一二三四五六七八九][〇一二三四五六七八九]{2,3}|[一二三四五六七八九]〇")
_GROUP = regex.compile(r"[一二三四五六七八九何]?[十百千][万億兆]?|.[万億兆]?")
_FIRST_OF_MONTH = regex.compile(r"(?<=(?<![かカヵヶケ箇])月の?)[一1]日(?!間)")
_FRACTION = regex.compile(rf"分の[0-9{''.join(_NUMERALS)}]")
# 十分 is also "enough", and is so unless its neighbours speak of time.
_ENOUGH = regex.compile(
    r"(?<![時間約歩]|あと|およそ|まで|から|残り)十分"
    r"(?![間後前程以待遅早経]|ほど|[くぐ]らい|おき|ごと|かか|だけ|で(?![すしはあ]))"
)


def read_number(found: regex.Match[str], counted: bool = True) -> list[str]:
    """Return a match of `NUMBER` as words in katakana, including its counter only if `counted`."""
    counter = found["counter"] if counted else None
    numerals = _in_kanji(found["number"], is_quantity=bool(counter))
    text = found.string
    if found["decimals"]:
        digits = found["decimals"].translate(_DIGITS_TO_KANJI)
        words = _words(numerals, "点") + _words(digits, counter, regular=True)
    elif counter and _FIRST_OF_MONTH.match(text, found.start()):
        words = ["ツイタチ"]
    elif counter == "分" and (
        _ENOUGH.match(text, found.start()) or _FRACTION.match(text, found.start("counter"))
    ):
        words = _words(numerals, None)
        words[-1] += "ブン"
    else:
        words = _words(numerals, counter)
    if counter and found["period"]:
        words[-1] += "カン"
    return words


def _in_kanji(number: str, is_quantity: bool) -> str:
    """Rewrite digits in kanji: with tens and hundreds for a quantity, one by one for a code."""

    def spelled(digits: regex.Match[str]) -> str:
        if digits[0].startswith("0") or len(digits[0]) > (16 if is_quantity else 8):
            return digits[0].translate(_DIGITS_TO_KANJI)
        return str(num2words(int(digits[0]), lang="ja"))

    if is_quantity and _BY_PLACE.fullmatch(number):
        number = number.translate(_KANJI_TO_DIGITS)
    return _DIGIT_RUN.sub(spelled, number.replace(",", ""))


def _words(numerals: str, counter: str | None, regular: bool = False) -> list[str]:
    if counter and not regular and numerals + counter in _WHOLE:
        return [_WHOLE[numerals + counter]]
    groups = _GROUP.findall(numerals)
    return [*map(_compound, groups[:-1]), _compound([*groups[-1], *filter(None, [counter])])]


def _compound(parts: str | list[str]) -> str:
    """Join numerals, and perhaps a counter, into one word, with their sound changes."""
    kana, previous = "", ""
    for part in parts:
        reading = _NUMERALS.get(part) or _COUNTERS[part]
        if previous + part in _ENDINGS:
            kana, reading = kana.removesuffix(_NUMERALS[previous]), _ENDINGS[previous + part]
        elif previous and previous in _DOUBLING.get(reading[0], ""):
            kana, reading = kana[:-1] + "ッ", reading[0].translate(_H_TO_P) + reading[1:]
        elif kana.endswith("ン") and previous != "四":
            change = _H_TO_B if part in _VOICED_AFTER_N else _H_TO_P
            reading = reading[0].translate(change) + reading[1:]
        kana, previous = kana + reading, part
    return kana
