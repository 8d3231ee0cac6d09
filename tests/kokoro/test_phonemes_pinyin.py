"""Each row gives the expected syllable after the characters that it is about."""

import pytest
import regex

from engines.kokoro.phonemes.readers import Readers
from tests.support.growth import in_linear_time

POLYPHONES = """
    他长zhang3大后重chong2新回到银行hang2工作 这条路很长chang2，还hai2要走很久
    请按时还huan2清信用卡欠款 你得dei3早点出发 她跑得de5很快 他得de2了第一名
    请把音量liang4调tiao2低一点 他被调diao4到上海分公司 护士给他量liang2了体温
    这个包裹太重zhong4了 请重chong2启路由器 我们为wei4您准备了早餐 总价为wei2三百元
    他高兴地de5笑了 这块地di4种zhong4了玉米 我养了两只zhi1猫 我只zhi3想睡个好觉jiao4
    我觉jue2得这样不行xing2 请看第三行hang2代码 把水倒dao4进锅里 大树被风吹倒dao3了
    衣服还hai2没干gan1 你在干gan4什么 她教jiao1我们数shu4学 孩子在数shu3星星 他背bei1着书包上学
    请背bei4诵这首诗 他下周去出差chai1 成绩差cha4得de5很远 昼夜温差cha1很大 你明天有空kong4吗
    这个房间是空kong1的 请在路口右转zhuan3 风扇shan4不转zhuan4了 他中zhong4了大奖
    我们正在处chu3理您的问题 我想请三天假jia4 这是假jia3消息 她的头发fa4很长chang2
    别把我当dang4成小孩 他的爱好hao4是音乐yue4 给我盛cheng2一碗汤 请系ji4好安全带 她会弹tan2钢琴
    我在家待dai1了两天 我把伞落la4在车上了 把鸡翅炸zha2至金黄 医生给他缝feng2了三针 请尽jin3快回复
    我们会尽jin4力解决 你应ying1该多喝水 系统没有响应ying4 请下载zai4最新版本 史书上有记载zai3
    他把钱藏cang2在床下 给手机充满电需要多长chang2时间 孩子长zhang3得de5真快 我睡不着zhao2
    别着zhao2急 他看着zhe5窗外 这件事我做不了liao3 我了liao3解你的想法 这得dei3花多少钱
    他还hai2给我带了礼物 每行hang2不超过八十个字符 订单已重chong2下 文件名重chong2了
    这药得dei3饭后吃 两式相加得de2十 看病得dei3先挂号 多地di4出现降雨 他为wei4公司赚了钱
    把油倒dao4热锅里 他在大学教jiao1历史 这个锅我不背bei1 腿摔折she2了 脏zang1衣服
    命令行hang2工具很好用 比赛将重chong2赛 这个问题得dei3问医生 尽jin3可能多地de5收集数据
    他为wei4国家队出战 主要原因为wei2天气 请调tiao2高亮度 他调diao4来三年了 售票处chu4在左边
    电子zi3发票 男子zi3单打 筷子zi5 大dai4夫 肉得dei3炖一个小时 轻轻地de5，他走了
    政府为wei4老人发放补贴 用尺子量liang2 第三卷juan4
"""
RARER_POLYPHONES = """
    乙炔que1燃烧 他把书塞sai1进了书包 塞sai4尔维亚 交通堵塞se4 她把画卷juan3了起来 请上交试卷juan4
    生死未卜bu3 白萝卜bo5 单杠gang4比赛 家里的仆pu2人 前仆pu1后继 把标签粘zhan1好 茄qie2子
    一盒雪茄jia1 两幢zhuang4房子 需求量liang4 合格率lv4 他的专著zhu4 分fen4量很足
"""
SURNAMES = """
    翟zhai2先生 朴piao2女士 覃qin2医生 单shan4老师 曾zeng1小姐 仇qiu2经理 解xie4教授 查zha1先生
    区ou1女士 我姓单shan4 他姓解xie4 单shan4伟建是投资人 仇qiu2晓敏请到前台 解xie4小龙来了
    曾zeng1毅唱得好 朴piao2槿惠 他曾ceng2总结过经验 帮我查cha2老师的电话 这个区qu1老师很多
    订单dan1经理会处理 主任ren4医生来了 老百姓都dou1知道
"""
TRADITIONAL = """
    請問這個問題怎麼處chu3理 銀行hang2的行hang2長zhang3 她的頭髮fa4很長chang2 他看著zhe5我笑
    這是著zhu4名的景點 衣服很乾gan1淨 乾qian2隆皇帝 我睡不著zhao2 音樂yue4會 我瞭liao3解了
    為wei4什麼還hai2不還huan2錢 一隻zhi1貓 心臟zang4 很髒zang1
"""
THIRD_TONES = """
    你ni2好hao3 我wo2也ye3很hen2好hao3 展zhan2览lan2馆guan3 小xiao3老lao2虎hu3 可ke2以yi3
    五wu2百bai3 九jiu2点dian3 买mai2水shui3 我wo2想xiang3去 了liao2解jie3 老lao2板ban3
    有you2点dian2冷leng3
"""
YI_AND_BU = """
    一yi2个 一yi4天 一yi4起 第一yi1次 十一yi1个 一yi1月一yi1日 一yi4百一yi1十一yi1 不bu2是 不bu4好
    统一yi1标准 一yi1点五 一yi4点儿 二零二一yi1年 星期一yi1下午 万一yi1下雨 一yi2万元 一yi4千
    一yi2定 不bu2对 一yi4年 唯一yi1的 三分之一yi1的人 一yi1号线 一yi1楼 一yi4直 一yi2步一yi2步
    不bu4一yi2样 不bu2客气 一yi2下 一yi2块钱 一yi2次性 其中一yi2个 这一yi4点 一yi1加一yi1等于二
    每周一yi2次 每周一yi1开会 第一yi1百名 同一yi4天 一yi1月份 一yi1比零 一yi2日三餐 一yi2路顺风
"""
NEUTRAL_TONES = """
    好不bu5好 看一yi5看 妈妈ma5 桌子zi5 我们men5 朋友you5 谢谢xie5 东西xi5 对不bu5起
    想xiang2想xiang5 姐jie3姐jie5 椅yi3子zi5 是不bu5是 孩子zi5 石头tou5 地方fang5 早上shang5好
    豆腐fu5 分析xi1 计划hua4 费用yong4
"""


@pytest.fixture(scope="module")
def chinese(user_settings):
    return Readers(["zh"], user_settings.cache_dir).chinese


def as_read(chinese, row, *, sandhi):
    """The row, with the syllables that the reader gives in place of the expected ones."""
    syllables = iter(chinese.pinyin(regex.sub("[a-z0-9]", "", row), sandhi=sandhi))

    def fill(match):
        syllable = next(syllables)
        return match[1] + syllable * bool(match[2])

    return regex.sub(r"(\p{Han})([a-z0-9]*)", fill, row)


@pytest.mark.parametrize("row", (POLYPHONES + RARER_POLYPHONES + SURNAMES + TRADITIONAL).split())
def test_a_polyphone_is_read_by_its_context(chinese, row):
    assert as_read(chinese, row, sandhi=False) == row


@pytest.mark.parametrize("row", (THIRD_TONES + YI_AND_BU + NEUTRAL_TONES).split())
def test_tones_change_as_in_speech(chinese, row):
    assert as_read(chinese, row, sandhi=True) == row


def test_traditional_text_sounds_the_same_and_keeps_its_characters(chinese):
    assert chinese("請問這個東西怎麼處理？") == chinese("请问这个东西怎么处理？")
    assert chinese.cut("請問怎麼處理") == ["請問", "怎麼", "處理"]


def test_a_character_by_itself_has_its_usual_reading(chinese):
    assert [chinese.pinyin(alone)[0] for alone in "行系落觉"] == ["xing2", "xi4", "luo4", "jue2"]


def test_dictionary_tones_are_given_unless_sandhi_is_asked_for(chinese):
    assert chinese.pinyin("你好，一个不对") == ["ni3", "hao3", "yi1", "ge4", "bu4", "dui4"]


def test_syllables_point_into_the_text(chinese):
    found = chinese.syllables("买 1 个OK的绿东西，5%")
    assert [(index, pinyin) for index, pinyin, _ in found] == [
        *[(0, "mai3"), (2, "yi1"), (4, "ge4"), (7, "de5"), (8, "lv4"), (9, "dong1"), (10, "xi5")],
        *[(12, "wu3"), (13, "bai3"), (13, "fen1"), (13, "hao4")],
    ]


@pytest.mark.parametrize("fixed", [{}, {0: "ni2", 3: "chong2"}])
def test_syllables_have_the_phonemes_that_are_spoken(chinese, fixed):
    text = "你好很重的一个东西"
    phonemes = "".join(sounds for *_, sounds in chinese.syllables(text, fixed))
    assert phonemes == chinese(text, fixed).replace(" ", "")


@pytest.mark.parametrize(
    ("text", "index", "syllable", "sounds_like"),
    [
        ("很重", 1, "chong2", "虫"),
        ("东西", 1, "xi1", "西"),
        ("妈妈", 1, "ma1", "妈"),
        ("一个", 0, "yi1", "衣"),
        ("不对", 0, "bu4", "布"),
        ("号码", 0, "hao3", "豪"),
    ],
)
def test_only_third_tone_sandhi_changes_a_dictated_syllable(
    chinese, text, index, syllable, sounds_like
):
    found = chinese.syllables(text, {index: syllable})
    assert found[index] == (index, syllable, chinese(sounds_like))


def test_a_dictated_third_tone_raises_the_one_before_it(chinese):
    assert chinese.syllables("很重", {1: "zhong3"})[0] == (0, "hen3", chinese("痕"))


def test_a_pause_stops_a_tone_from_changing(chinese):
    assert chinese.pinyin("好，好", sandhi=True) == ["hao3", "hao3"]


@pytest.mark.parametrize("character", "一不得行好")
def test_a_long_run_is_read_quickly_and_in_full(chinese, character):
    syllables = in_linear_time(lambda chars: chinese.pinyin(character * chars, sandhi=True), 2000)
    assert len(syllables) == 2000
