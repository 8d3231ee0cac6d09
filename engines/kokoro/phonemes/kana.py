"""Converts kana to the IPA that Kokoro's Japanese was trained on, which marks no pitch accent."""

import unicodedata

import regex

# Each row is some kana, then their sounds.
_ROWS = """
    ア イ ウ エ オ ヰ ヱ ヲ ァ ィ ゥ ェ ォ : a i ɯ e o i e o a i ɯ e o
    カ キ ク ケ コ ヵ ヶ ガ ギ グ ゲ ゴ : ka kʲi kɯ ke ko ka ke ɡa ɡʲi ɡɯ ɡe ɡo
    サ シ ス セ ソ ザ ジ ズ ゼ ゾ : sa ɕi sɨ se so ʣa ʥi zɨ ʣe ʣo
    タ チ ツ テ ト ダ ヂ ヅ デ ド : ta ʨi ʦɨ te to da ʥi zɨ de do
    ナ ニ ヌ ネ ノ マ ミ ム メ モ : na ɲi nɯ ne no ma mʲi mɯ me mo
    ハ ヒ フ ヘ ホ : ha çi ɸɯ he ho
    バ ビ ブ ベ ボ パ ピ プ ペ ポ : ba bʲi bɯ be bo pa pʲi pɯ pe po
    ヤ ユ ヨ ャ ュ ョ ラ リ ル レ ロ : ja jɯ jo ja jɯ jo ɾa ɾʲi ɾɯ ɾe ɾo
    ワ ヮ ヴ ヷ ヸ ヹ ヺ ッ ン ー : βa βa vɯ va vʲi ve vo ʔ ɴ ː
    イェ ウィ ウェ ウォ ティ ディ テュ デュ : je βi βe βo tʲi dʲi tʲɨ dʲɨ
    クァ クィ クェ クォ グァ グィ グェ グォ : kᵝa kᵝi kᵝe kᵝo ɡᵝa ɡᵝi ɡᵝe ɡᵝo
    ツィ フィ フュ フョ ヴィ ヴュ ヴョ : ʦʲi ɸʲi ɸʲɨ ɸʲo vʲi bʲɨ bʲo
"""
_SOUNDS: dict[str, str] = {
    kana: sound
    for row in _ROWS.strip().splitlines()
    for kana, sound in zip(*map(str.split, row.split(":")), strict=True)
}
_AFTER_PALATAL = {"ャ": "a", "ュ": "ɨ", "ョ": "o"}
_MORA = regex.compile(r"[^ァィゥェォャュョッンー][ァィゥェォャュョ]|.")
_NASALS = {"m": "mpb", "ŋ": "kɡ", "ɲ": "ɲʨʥ", "n": "ntdɾz"}
_NASAL_BEFORE = {sound: nasal for nasal, sounds in _NASALS.items() for sound in sounds}
_MORAIC_NASAL = regex.compile(r"ɴ(?=(.))")

_TO_KATAKANA = {code: code + 0x60 for code in map(ord, "ゝゞ")} | {
    code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)
}
_TO_KATAKANA |= str.maketrans(
    "ㇰㇱㇲㇳㇴㇵㇶㇷㇸㇹㇺㇻㇼㇽㇾㇿ", "クシストヌハヒフヘホムラリルレロ"
)
_REPEAT = regex.compile(r"(.)([ヽヾ])")


def to_ipa(kana: str) -> str:
    """Convert one word. ン takes its place of articulation from the sound after it."""
    kana = _REPEAT.sub(_repeated, kana.translate(_TO_KATAKANA))
    ipa = "".join(map(_mora, _MORA.findall(kana)))
    return _MORAIC_NASAL.sub(lambda nasal: _NASAL_BEFORE.get(nasal[1], "ɴ"), ipa)


def _repeated(found: regex.Match[str]) -> str:
    voicing = "\u3099" if found[2] == "ヾ" else ""
    return unicodedata.normalize("NFC", found[1] * 2 + voicing)


def _mora(mora: str) -> str:
    if mora in _SOUNDS or len(mora) == 1:
        return _SOUNDS.get(mora, "")
    first, small = _mora(mora[0]), _SOUNDS[mora[1]]
    # A small vowel that repeats the one before only draws it out, as in ねぇ.
    if first.endswith(small):
        return first + "ː"
    if len(first) == 1:
        return first + small
    return first[:-1] + (_AFTER_PALATAL.get(mora[1], small) if first.endswith("i") else small)
