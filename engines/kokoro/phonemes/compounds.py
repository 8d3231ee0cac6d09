"""Words that pypinyin's dictionary lacks or misreads."""

import regex

_WORDS = """
    蒙meng3古 蒙meng3牛 内蒙meng3 朝chao2鲜xian3 朝chao2阳区 朝chao2阳门 照片pian4 相xiang4片pian4
    肚du4子zi5 花岗gang1岩 寻xun2思 见长chang2 落luo4下 监jian1利 少shao4奇 着zhuo2实 缅甸dian4
    框kuang4架 散san4发fa1 流血xue4 出血xue4 献血xue4 接应ying4 应ying4力 应ying4声 应ying4激
    运转zhuan3 无处chu4 出处chu4 看似si4 踏ta1实shi5 温差cha1 落差cha1 反差cha1 逆差cha1 方差cha1
    时差cha1 视差cha1 级差cha1 为wei2重 冠guan4以 上行xing2 萎wei3缩 旋xuan4风 几ji3内亚 几ji1近
    尼泊bo2尔 得de2不到 不得de2了liao3 薄bo2膜 副将jiang4 麻将jiang4 爱将jiang4 登场chang3 上调tiao2
    少shao3不了liao3 少shao3不得 大乘sheng4 小乘sheng4 混hun2蛋 质朴pu3 古朴pu3 简朴pu3 纯朴pu3
    成行xing2 强qiang3忍 强qiang2人 眩晕yun4 解jie3法 摒bing4弃 颈椎zhui1 问卷juan4 张掖ye4
    乌干gan1达 溃散san4 马尾wei3 压ya4根 不菲fei3 何曾ceng2 乙炔que1 还huan2款 隐没mo4 燕yan1国
    砝fa3码 偏好hao4 穿着zhe5 兴xing1许 塞sai4舌尔 属相xiang4 九华hua2山 都du1柏林 都du1灵 昌都du1
    花都du1 褪tui4色se4 情分fen4 辈分fen4 漯luo4河 世行hang2 大堡bao3礁 树荫yin4 绿荫yin4 聒guo1噪
    中zhong4肯 中zhong4选 哀乐yue4 室内乐yue4 廊坊fang2 卵泡pao1 华hua4罗庚 华hua4国锋 砚台tai2
    柚you4木 藤蔓man4 暴bao4晒 嘌呤ling4 果脯fu3 耶ye1鲁 创chuang1可贴 干gan1妈 干gan1爹 海蜇zhe2
    说shui4客 浆jiang4糊 银发fa4 毫发fa4 利爪zhao3 灵长zhang3类 挣zheng4得 着zhuo2床 得de2当dang4
    什shen2么 猛地de5 忽地de5 蓦地de5 倏地de5 特地di4 椅子zi5 耳朵duo5 马虎hu5 勒lei1紧 仿佛fu2
    字帖tie4 请帖tie3 生肖xiao4 肖xiao4像 钥yao4匙shi5 密钥yue4 公钥yue4 私钥yue4 重chong2来
    命令行hang2 大dai4夫fu5 重chong2装 重chong2赛 弹dan4片 干gan1热 彼得de2 乍得de2 征得de2
    既得de2 佛得de2角 捧得de2 众将jiang4 藏zang4传 藏zang4北 相xiang4控阵 相xiang4变 液相xiang4
    气相xiang4 太行hang2 亚行hang2 塞sai4尔 散san3货 麦地di4那 位处chu3 重zhong4重zhong4地de5
"""

COMPOUNDS: dict[str, list[str]] = {
    regex.sub("[a-z0-9]", "", entry): regex.findall(r"\p{Han}([a-z0-9]*)", entry)
    for entry in _WORDS.split()
}
"""Each word's syllables. An empty one is left to the character's own reading."""

AMBIGUOUS = frozenset(
    regex.findall(
        r"\w+",
        """
        还给 请调 都会 得了 得的 地道 不了 了了 到了 长得 长长 着手 一行 三行 五行 同行 行行
        为人 所为 中的 种地 转转 数数 了当 调出 中了 多重 倒了 一只 背着 有空 大都
        """,
    )
)
"""The dictionary's reading of these is only one of two, so their context decides."""
