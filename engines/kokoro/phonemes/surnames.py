"""Characters that have a reading of their own as a surname, and the signs that one is meant."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate

import regex

from engines.kokoro.phonemes.polyphones import marked_readings

SURNAMES: dict[str, str] = dict(
    marked_readings("""
    曾zeng1 单shan4 解xie4 仇qiu2 朴piao2 查zha1 区ou1 任ren2 华hua4 翟zhai2 覃qin2 盖ge3
    缪miao4 乐yue4 纪ji3 燕yan1 葛ge3 肖xiao1 沈shen3 曲qu1 应ying1 卜bu3 种chong2 繁po2 折she2
    员yun4 哈ha3 那na1 相xiang4 召shao4 柏bai3 薄bo2 宁ning4 隗wei3 阚kan4 蔚yu4 冼xian3 都du1
    过guo1
    """)
)

_TITLE = regex.compile(
    "先生|女士|小姐|太太|夫人|老师|医生|大夫|教授|博士|经理|师傅|同学|律师|主任|阿姨|叔叔|奶奶|爷爷"
    "|大爷|大妈|警官|护士|教练|老板|院长|校长|局长|某|氏|总(?![是共会要能有算计数额量价结体部统理])"
)
_AFTER_XING = regex.compile(r"(?<=(?<![百同异])姓(?:氏?是)?)")
_INTRODUCED = regex.compile(
    "(?<=叫|[我他她位]是|联系人|收件人|司机|客户|医生|经理|老师|教授|同事|同学|演员|歌手|作家|记者"
    "|选手|球员|总统|主任|先生|找|请|[和与跟给由]|老|小)"
)
# These are far more often words of their own, as in 那老师呢 and 都医生说了算.
_ALSO_COMMON_WORDS = "那都过种相应员哈盖折召"
# After these, the character is a verb or a noun: 帮我查老师的电话, 这个区老师很多.
_NOT_A_NAME = regex.compile("(?<=[我你您他她想要再先去能以个该本各曾现])[查区任解单]")
_CLAUSE_START = regex.compile(r"(?<!\p{Han})")
HINTS = 4


def certain_surnames(
    words: Sequence[str], is_word: Callable[[str], bool]
) -> Iterator[tuple[int, str]]:
    """Yield the index and the reading of each character in `words` that can only be a surname."""
    text = "".join(words)
    starts = set(accumulate(map(len, words), initial=0))
    for index, character in enumerate(text):
        if character not in SURNAMES:
            continue
        # The 任 of 主任医生 belongs to the word before it.
        ends_word = index not in starts and is_word(text[index - 1 : index + 1])
        is_other = ends_word or character in _ALSO_COMMON_WORDS or _NOT_A_NAME.match(text, index)
        if _AFTER_XING.match(text, index) or (_TITLE.match(text, index + 1) and not is_other):
            yield index, SURNAMES[character]


def hints(text: str, index: int, name_characters: Collection[str]) -> list[bool]:
    """Return the `HINTS` weaker signs that a name starts at `index`.

    One character of a given name follows, or two do. With the first, the clause starts here, or a
    word that introduces a person comes before.
    """
    one = text[index + 1 : index + 2] in name_characters
    two = one and text[index + 2 : index + 3] in name_characters
    before = (_CLAUSE_START, _INTRODUCED)
    return [one, two, *(one and bool(sign.match(text, index)) for sign in before)]
