"""Recognises Chinese names that are written in pinyin, and says them with English sounds."""

import re

from engines import pinyin
from engines.kokoro.phonemes.cmudict import cmudict
from engines.kokoro.phonemes.symbols import from_ipa
from engines.kokoro.phonemes.word_classes import words

_MAX_SYLLABLES = 4
_MAX_LETTERS = 6 * _MAX_SYLLABLES


# Syllables that are a Chinese name wherever they stand alone with a capital.
_ONLY_CHINESE = words(
    "cai cao cui ceng deng feng meng peng zeng geng heng neng sheng cheng weng wang huang guang "
    "shuang kuang liang jiang guo luo shuo duan guan huan tian jian jia jie jiao liao miao biao "
    "piao hui rui sui shuai zou dou yi yue yong rong cong"
)
# Common surnames that the dictionaries say well, and that show a given name to be Chinese.
_SURNAMES = words(
    "bai chen dai fu gao gu hao hou hu lei li lin liu lu mao ning niu shao shen shi wei wen wu "
    "yang yao yin yu yuan"
)
# Common surnames that show nothing, because they are also English words or Korean names.
_AMBIGUOUS_SURNAMES = words(
    "chang ding dong du fan fang gong han he hong jin kang kong lai long ma mo pan ren song su sun "
    "tan tang tao wan yan ye"
)
# Spellings that only pinyin has, which prevail over a dictionary's guess at them.
_UNMISTAKABLE = re.compile("^(?:x|qi|qu(?:an|n)?$)|zh|qi[anu]|xiang|xiao|xu[ae]")
# Spellings that are rare in other languages' names, and enough where no dictionary has the word.
_TYPICAL = re.compile(
    "x|qi|^qu(?!e)|ng$|ng[^aeiou]|[iu]a[no]|ao|ei|uo|ui|iu|ue|jie|jia|c[aou]i?$|^yi"
)
# These syllables are rare in Chinese names and common at the end of European ones.
_EUROPEAN_SYLLABLES = words("me ne le de te se ce re que lo la ca sa ka ri")
# Hepburn romanisation, in which Kaori and Shuichi would otherwise pass for pinyin.
_JAPANESE = re.compile(
    "(?!.*(?:ji[ae]|guo|hao|[bmnp]ia[no]))(?:(?:[kgnbpmr]y?|hy|sh|ch|j)?[aiueo]|h[aieo]|[sz][aueo]|[td][aeo]"
    "|tsu|fu|y[auo]|wa|n(?![aiueoy]))+"
)


def unmistakable(word: str) -> list[str] | None:
    """Return the syllables of a lower-case word that can only be pinyin, like "xu" or "zhang"."""
    if word in _ONLY_CHINESE:
        return [word]
    return _syllables(word) if _UNMISTAKABLE.search(word) else None


def likely(word: str) -> list[str] | None:
    """Return the syllables of a name that no dictionary has, if its spelling suggests pinyin."""
    syllables = _syllables(word)
    if not syllables or _JAPANESE.fullmatch(word):
        return None
    if len(syllables) > 2:
        typical = sum(bool(_TYPICAL.search(syllable)) for syllable in syllables) > 1
    else:
        typical = bool(_TYPICAL.search(word)) and not word.endswith("nna")
    return syllables if typical else None


def full_name(surname: str, given: str) -> list[list[str]] | None:
    """Return both words' syllables, if one shows that the other is Chinese, as in "Wang Fang"."""
    family, personal = _split(surname), _split(given)
    if not family or len(family) > 1 or not personal or len(personal) > 2:
        return None
    is_listed = given in cmudict()
    if surname in _SURNAMES or unmistakable(surname):
        # An English given name, as in "Wang Hanna", is not read as pinyin.
        is_chinese = len(personal) == 1 or not is_listed or bool(unmistakable(given))
    else:
        is_chinese = surname in _AMBIGUOUS_SURNAMES and bool(unmistakable(given) or not is_listed)
    return [family, personal] if is_chinese else None


def to_phonemes(syllables: list[str], british: bool) -> str:
    phonemes = from_ipa(pinyin.to_english_ipa(syllables), "en")
    if not british:
        return phonemes
    without_r = re.sub("(?<=[ɑɜ])ɹ(?![ˈˌ])", "", phonemes)
    return re.sub("[iuɑɔɜ]", r"\g<0>ː", without_r).replace("O", "Q")


def _split(word: str) -> list[str] | None:
    return pinyin.split(word) if len(word) <= _MAX_LETTERS else None


def _syllables(word: str) -> list[str] | None:
    syllables = _split(word)
    if not syllables or len(syllables) > _MAX_SYLLABLES or _EUROPEAN_SYLLABLES & set(syllables):
        return None
    return syllables
