"""How Mandarin's tones change next to one another."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate, pairwise

import regex

_DIGIT = "[零〇幺一二三四五六七八九]"
_NUMERAL = "[零〇幺一二两三四五六七八九十百千万亿]"
_PLAIN_YI = regex.compile(
    # An ordinal or a name.
    r"(?<=第|星期|礼拜|初(?=.(?![次步]))|(?<![这一两])周(?=.(?![次遍天共起定般直个度篇期节回]))|[A-Za-z])一"
    r"|一(?=[月号楼]|年级|单元|季度|等奖|[级期班线](?!希望|生机)|[路层](?<=[下负楼栋在].{2})|路(?:公交|车))"
    r"|(?<=月)一(?=日)"
    # A digit of a longer number. One that multiplies, as in 三千一百, does change.
    rf"|(?<=[十零〇]|{_NUMERAL}点{_DIGIT}{{0,9}})一(?!(?<=零.)[百千]|刻|(?<=一点一)点)"
    rf"|(?<={_DIGIT}{{2}}|幺|分之|[比负])一(?![百千万亿]|(?<=比.)[般个下比些])"
    rf"|(?<={_NUMERAL}[加减乘]|等于|除以)一(?![百千万亿个])|(?<=(?<![系传总])统|唯)一|一(?=等于)"
    rf"|一(?={_DIGIT}|十|点(?:{_DIGIT}(?!点)|[十半钟整])|(?:[比加减乘到至杠]|除以){_NUMERAL})"
    r"|(?<=[上下中]午|凌晨)一(?=点)"
)
_ENDS_IN_YI = regex.compile(r"(?<=[统唯惟万单专之其逐合归划如均高大五六八十])一")
_LIGHT = regex.compile(
    # 看一看 and 好不好, but not 一步一步.
    r"(?<=(?<![一不])(?P<verb>\p{Han}))(?<![零〇幺一二三四五六七八九十])[一不](?=(?P=verb))"
    r"|(?<=[对了])不(?=起)|(?<=差)不(?=多)|(?<=来)不(?=及)|(?<=[舍怪恨巴])不(?=得)"
    r"|(?<=[看听])不(?=[见懂清])|(?<=[受忍记])不(?=[了住])"
    r"|(?<=[这那哪])个|(?<=[这那哪家心夜])里(?![程约])|(?<=[早晚])上|(?<=[上下左右前后里外东南西北])边(?![界境缘疆框距])"
    r"|(?<=[这那哪点会事玩块味今明昨劲孩鸟花])儿(?![子童女科歌])"
)
_VERBS = "看想试说听走坐等问尝聊谈找查算猜歇玩逛转瞧学读写摸闻帮洗"
_KIN = "爸妈哥姐弟妹爷奶叔舅姑婶嫂姥伯婆公太宝娃星谢"
# misaki lists these as ending in a neutral tone, which their usual senses do not.
_FULL_TONED = frozenset(
    regex.findall(
        r"\w+",
        """
        一辈 下水 不由 世故 两口 介绍 冷战 凤凰 分析 刺激 千斤 大人 大意 字号 将军 幸福 开通 报复
        温和 熟悉 笑语 编辑 荒唐 计划 费用 地道 利害 对头 干事 蜡烛 逻辑 活泼 上头
        """,
    )
)
# These are often said with a neutral tone, but dictionaries print their full one.
_OPTIONALLY_NEUTRAL = frozenset(
    regex.findall(
        r"\w+",
        """
        父亲 母亲 关系 意识 佩服 荸荠 枇杷 新鲜 妥当 聪明 太阳 照顾 位置 打算 匀称 琵琶 鸳鸯 菩萨
        槟榔 吉他 咖喱 喉咙 过去 拖沓 实在 精神
        """,
    )
)


class Sandhi:
    def __init__(self, is_word: Callable[[str], bool], light_words: Collection[str]) -> None:
        """`light_words` end in a neutral tone."""
        self._is_word = is_word
        self._light_words = set(light_words) - _FULL_TONED
        self._listed_light_words = self._light_words - _OPTIONALLY_NEUTRAL

    def __call__(
        self, words: Sequence[str], syllables: Sequence[str], fixed: Collection[int] = ()
    ) -> list[str]:
        """Return the syllables with the tones that they have in speech.

        `syllables` has one entry for each character of `words`, empty where it is not Han. Those
        at the indices in `fixed` change by third-tone sandhi only.
        """
        text = "".join(words)
        edges = list(accumulate(map(len, words), initial=0))
        borders = set(edges)
        cited = [syllable[-1:] for syllable in syllables]
        tones = cited.copy()
        for index, (character, following) in enumerate(zip(text, cited[1:], strict=False)):
            if index in fixed:
                continue
            if character == "不" and following == "4":
                tones[index] = "2"
            elif character == "一" and following and not _keeps_tone(text, index, borders):
                tones[index] = "2" if following in "45" else "4"
        for start, end in pairwise(edges):
            if _is_doubled_noun(text[start:end]) and start + 1 not in fixed:
                tones[start + 1] = "5"
            self._raise_within(text, tones, start, end)
        # From the right, so that a long run of third tones falls into pairs: 我也很好 is 2 3 2 3.
        for edge in reversed(edges[1:-1]):
            _raise_before(tones, edge)
        # These go last, because 想想 and 哪里 keep the rise that their lost tone caused.
        for index in self._light(text, edges):
            if index not in fixed:
                tones[index] = "5"
        return [syllable[:-1] + tone for syllable, tone in zip(syllables, tones, strict=True)]

    def with_neutral_tones(
        self, words: Sequence[str], syllables: Sequence[str], fixed: Collection[int] = ()
    ) -> list[str]:
        """Return the syllables with the neutral tones that dictionaries list, as in 东西."""
        marked = list(syllables)
        for word, end in zip(words, accumulate(map(len, words)), strict=True):
            is_light = word[-2:] in self._listed_light_words or _is_doubled_noun(word)
            if is_light and end - 1 not in fixed:
                marked[end - 1] = marked[end - 1][:-1] + "5"
        return marked

    def _raise_within(self, text: str, tones: list[str], start: int, end: int) -> None:
        """Apply third-tone sandhi by a word's parts: 展览+馆 is 2 2 3, but 小+老虎 is 3 2 3."""
        if tones[start:end].count("3") < 2:
            return
        word = text[start:end]
        leans_right = len(word) == 3 and self._is_word(word[1:]) and not self._is_word(word[:2])
        pairs = range(start + 1 + leans_right, end, 2)
        for index in (*pairs, *range(start + 1, end)):
            _raise_before(tones, index)

    def _light(self, text: str, edges: Sequence[int]) -> Iterator[int]:
        yield from (match.start() for match in _LIGHT.finditer(text))
        for start, end in pairwise(edges):
            ending = text[max(start, end - 2) : end]
            is_doubled = len(ending) == 2 and ending[0] == ending[1] in _VERBS
            if ending in self._light_words or is_doubled:
                yield end - 1


def _is_doubled_noun(word: str) -> bool:
    return len(word) == 2 and word[0] == word[1] in _KIN


def _keeps_tone(text: str, index: int, edges: Collection[int]) -> bool:
    ends_word = _ENDS_IN_YI.match(text, index) and index not in edges and index + 1 in edges
    return bool(ends_word or _PLAIN_YI.match(text, index))


def _raise_before(tones: list[str], index: int) -> None:
    if tones[index - 1] == tones[index] == "3":
        tones[index - 1] = "2"
