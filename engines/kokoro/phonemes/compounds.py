"""Words that the dictionaries and the polyphone model misread, with their right syllables."""

import regex

_WORDS = """
    花岗gang1岩 寻xun2思 少shao4奇 散san4发fa1 流血xue4 出血xue4 献血xue4 应ying4声 踏ta1实shi5
    视差cha1 级差cha1 萎wei3缩 几ji3内亚 几ji1近 大乘sheng4 小乘sheng4 强qiang3忍 解jie3法 摒bing4弃
    不菲fei3 砝fa3码 偏好hao4 都du1柏林 辈分fen4 漯luo4河 树荫yin4 绿荫yin4 聒guo1噪 砚台tai2
    柚you4木 暴bao4晒 嘌呤ling4 说shui4客 浆jiang4糊 利爪zhao3 得de2当dang4 猛地de5 忽地de5 蓦地de5
    倏地de5 耳朵duo5 马虎hu5 字帖tie4 大dai4夫fu5 士大da4夫fu1 重chong2赛 干gan1热 乍得de2 征得de2
    既得de2 捧得de2 众将jiang4 相xiang4控阵 相xiang4变 液相xiang4 气相xiang4 太行hang2山 亚行hang2
    散san3货 重zhong4重zhong4地de5 下载zai4 与yu4会者 审时度duo2势 没mo4入 勾gou4当dang4 别bie4扭
    分fen4量 卷juan3起 亲率shuai4 上涌yong3 差chai1役 想得de5到 总得dei3 非得dei3 般bo1若re3
    载zai4入 载zai3入史册
"""

COMPOUNDS: dict[str, list[str]] = {
    regex.sub("[a-z0-9]", "", entry): regex.findall(r"\p{Han}([a-z0-9]*)", entry)
    for entry in _WORDS.split()
}
"""Each word's syllables. An empty one is left to the character's own reading."""
