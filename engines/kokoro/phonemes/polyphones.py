"""Rules and lists for polyphones, the Chinese characters with more than one reading.

The rules here cover only the commonest ones, whose reading depends on grammar. They do not decide:
each is one vote in `polyphone_model`, which has learned how far to trust it.
"""

from collections.abc import Mapping

import regex

_NUMERAL = "[零一二两三四五六七八九十百千万几半]"
_PERSON = "[我你您他她它咱谁们]"
_VERY = "(?:很|太|真|挺|最|更|较|好|越|非常|特别|十分|有点儿?|有些|这么|那么|多么|不够|过于)"
_TAKES_DE = "[获取赢记觉值懂使显懒舍免省难不来过变说做走跑写吃活长弄搞算看]"

# For each character, the first reading that fits wins. A context shows the character as `_`;
# ^ and $ are the ends of the clause, and … is up to eight characters within it.
_CONTEXTS: Mapping[str, Mapping[str, str]] = {
    "得": {
        "dei3": f"(?:^|{_PERSON}|[还就总可也都又非这那]|必须|一定|肯定|恐怕|至少|起码|所以|但是"
        "|可能|大概|[今明]天|现在|[这那]事儿?|估计|看来|首先|最少|是不是)_"
        f"(?![了到知出以奖分病过益名]|{_NUMERAL}+分(?!钟)|$) "
        "_(?:[先再带赶去等花交付按找用请问买换改靠给把从跟加拿补炖煮洗]|提前|重新|注意|小心"
        f"|[饭睡][前后])(?<!{_TAKES_DE}得.{{1,2}})",
        "de2": "_(?:到|知|以|奖|病|益|名|过(?![去来分于])|了(?!(?<=[受吃做去忘走跑办用少免]..))|第"
        f"|{_NUMERAL}+(?:分(?!钟)|票)|分(?![外明])|冠军|金牌|满分|感冒|癌|高分) "
        f"(?:^|{_PERSON}|[不所应可能易必即各共多难求获取赢夺购测])_(?:$|[的出]) [不所获取赢夺测]_ "
        "^_ (?:相[加减乘除]|解|化简)_",
    },
    "地": {
        "di4": "(?:^|[块片亩的在从于到种扫拖耕占落倒满遍]|[此该各某异外本两多等之当]"
        "|[实原属产荒空草湿林土源住发生册籍货集息游居栖]|[圣胜基场工阵营驻领绿洼坡山耕腹盆陆])_"
        "(?<!(?:[目自][的在]|真实|切实|如实|诚实|扎实|踏实|老实|不满|圆满|意外|自发|周到|陌生"
        "|活生生|实在|[更较过能]多)地) "
        "_(?:$(?<!(?P=twice)(?P<twice>.)地|[似般]地)|[的是和与及里上下]"
        f"(?![升涨降楼车班课学前来去传载滑跌调达]|下)) {_NUMERAL}_",
    },
    "还": {
        "huan2": f"_(?:[钱款债贷账书车清本息]|给(?!{_PERSON}?…(?:[了过].|[带买送发寄]))|回|上了|完"
        f"|了|不[起上清]|[房车]贷|信用卡|花呗|利息|人情|{_PERSON}(?:[钱的一]|$)|$|的|吗|呢|吧) "
        "(?:[归偿退返奉交送借未已待应]|按时|按期|分期|提前|如期)_(?![没是有要在会能]) "
        f"(?:[每个]月|先|再|能|要|需|得)_(?:{_NUMERAL}|多少)",
    },
    "长": {
        "chang2": f"(?:{_VERY}|[全总身周波时延加拉变超狭细漫修偏多])_(?!(?<=好.)[得出大]|出|见识) "
        "长_ "
        f"_(?:[约达度期按途线款假短裙裤袖发]|时间|距离|长|{_NUMERAL}+(?:点.{{1,2}})?(?:米|厘米"
        "|公里|毫米|英寸))",
        "zhang3": "_(?:[得了着出满大高胖成在势个毛草痘牙肉斑]|不[大高出胖]|什么样|这样|见识|知识"
        "|相|起来|到|辈) [区族舰艇旅察员计尊校院所局部处科厅县市省镇乡村]_ "
        "[班组队厂店站行社船机家首团营连排军师司署馆园庭科股课会事书务士官兄学生]_ [成增助疯]_ "
        f"(?:[会能再又在]|慢慢|不断)_ _{_PERSON}",
    },
    "只": {
        "zhi1": f"(?<![第统唯万周期]){_NUMERAL}_(?![是有能要会]) [每某哪数]_ "
        "(?:[这那]|[这那]?[好许]多)_(?![是有能要会不需想剩在对为限够适代针占算]|可|说明|表示"
        "|取决) [船舰]_",
    },
    "种": {
        "zhong3": f"(?:{_NUMERAL}|[这那哪各每某多数品物特同此该种人语工币车兵])_ _[类族子群]",
        "zhong4": "_(?:[了着过下在上满出好得的花树菜地田草瓜豆稻粮茶果]"
        f"|[水小玉蔬土庄苹西棉葡][稻麦米菜豆稼果瓜花萄红]|什么|点|些|{_NUMERAL}) "
        "[栽耕接补抢改试去来要想能会里上家]_",
    },
    "为": {
        "wei2": "(?:[认以成作称视列设改变分选评定转化誉名译升降换调尊封沦身]"
        "|[较更最尤极颇甚广略稍均约即则仅]"
        "|设置|调整|修改|确[定诊认]|命名|划分|任命|表现|理解|显示|标记|判断|描述|解释|定[义位]"
        "|升级|更新|恢复|翻译)_(?![了啥何您你]|什么) (?:[称视封选]|任命|聘请)[我你您他她它]们?_ "
        "(?<![可所])以…_(?![了您你我他她]) _…所[知用动困累迫害接熟吸] "
        f"_(?:{_NUMERAL}|负|百分之|[主准止宜例首期时由荣生零空伍人名题辅先伴官](?![民类们])|$"
        "|[^\\p{Han}]) [原病起死主诱成]因_",
        "wei4": "_…(?:提供|服务|带来|赚|效力|发放|工作|考虑|争取|保留|推荐|介绍|预[订留]|创造"
        "|[做作]出?(?:贡献|准备)|准备|打造|着想|加油|感到|而|奠定|打下|举[办行]|送|争光|[办助]理"
        "|解决|捐|鼓掌|庆祝|担心|骄傲|付出|设计|定制|买|做|赢得|注入|增添|保驾|颁|开|治|讲|写|节省"
        "|安排|筹) (?:^|[在要会能想愿专可]|[我你您他她们])_ "
        "_(?:[了啥何此您你我他她咱谁]|什么|的是|自己|大家) (?<![原病起死主诱成])因_ "
        "_(?:保[证障护]|确保|避免|防止|方便|提[高升]|满足|进一步|实现|促进)",
    },
    "行": {
        "hang2": f"(?:[第这那哪每各某上下首末换空整多逐同本该我贵](?:{_NUMERAL})*|{_NUMERAL})_"
        "(?![人程为动驶走李了吗吧]|不行|(?<=五行)[缺八相之学属]|(?<=同行)[的者]|$(?<=[这那上下]行)"
        "|[车列方线道])(?<![上下]行) "
        "(?:[银央支分总商投车琴洋跨转改内外懂排]|[招工建农交中]|开户|发卡|收款|付款|代理)_"
        "(?<!中行(?=[走驶进])) _(?:[业情列距号数间长家]|高)",
    },
    "重": {
        "zhong4": f"(?:{_VERY}|[超加体净毛总称载承严沉贵尊注看偏稍])_(?![新复]) _[约达量大点要]",
        "chong2": "_(?:[新复启试置来说写做读发拨连装建组返回现播放]"
        "|[考修算选填录传输设登开演申逢叠印振整蹈塑拍排洗画审办订温构定命绘跑名]|上|走|获|拾|下单"
        f"|下$) 名_了 (?:[双多]|{_NUMERAL})_(?!$)",
    },
    "了": {
        "liao3": "(?<=.)不_(?<![^\\p{Han}]不了) [受吃做去忘走跑办用少免]得_ "
        "_(?:解(?![决释除放压锁散冻答])|不[起得](?!不)|如指掌)(?<![为到除有成]了.{1,2}) 没完没_",
    },
    "着": {
        "zhao2": "(?:[睡找猜够用犯管摸见买捞点][不得]|[睡猜])_ (?:找|点|烧|逮|烫|吓|冻|饿|累)_了 "
        "_(?:[火凉急迷魔]|了)(?<!.[看拿带举对望盯向]着.)",
        "zhuo2": "(?:^|[请身需须应])_(?:.{0,2}[装服衣]) 身_ "
        "_(?:手(?<![握拉牵挥举拿背拍招摆看玩]着手)|[力眼陆装想色])(?<![^请要应将正已开始们]着.)",
    },
    "调": {
        "diao4": f"_(?:[往任离走岗派拨取用研查档货兵出]|来|[到去回入至](?![最{_NUMERAL[1:-1]}]"
        "|静音|合适)(?<![把将].{1,8}调.)|监控) "
        "(?:[被借抽上下外]|的|[个声音语曲腔色格基论步单低高强跑走降升大小])_"
        "(?![整节成为高低大小亮暗好到至])(?<![上下]调) 被_[到去]",
    },
    "量": {
        "liang2": "_(?:[了过]|一[下量]|量|体[温重]|血压|身高|尺[寸码]|腰围|好|得|出)"
        "(?<![数质重力能容产销流含用音总大少电]量.{1,2}) 量一_ [测丈先再去来]_ "
        "(?:尺子?|体温计|量杯)_",
    },
    "数": {
        "shu3": "_(?:一[数下遍]|数|[了着过]|不[清过胜完]|得[清上过]|到|[钱羊]|星星|清|错|完)"
        "(?<![人次分总参指函系变岁天点步字页票倍个]数.{1,2}) 数[一了]_ 倒_第",
    },
    "倒": {
        "dao4": "_(?:[水茶酒油入进掉出满车退流放影数计立序挂转贴扣]|[是也不还有像]"
        f"|{_NUMERAL}?[杯碗点些]|垃圾|咖啡|牛奶|过来|着|了{_NUMERAL}?[杯碗点些]|给)"
        f"(?<![摔跌晕病推撞打吹压绊滑昏]倒.{{1,3}}) [反]_ (?:{_PERSON}|[这那])_(?![下在了]) "
        "[把将]…(?<![推撞打吹压绊放])_(?:[在到了]|.{0,2}[里中])",
    },
    "干": {
        "gan1": f"(?:{_VERY}|[晒吹烘擦晾风烤拧榨抽沥熬烧炒控甩变口嘴饼肉果豆鱼未速])_(?![活啥嘛]"
        "|什么) (?:衣服|头发|油漆|毛巾|皮肤|嗓子|空气|[河井水地])…_(?:$|[了透的]) "
        "_(?:[燥净旱杯扰涉预洗货果粮枯湿裂]|毛巾|辣椒|香菇|布|衣)",
    },
    "教": {
        "jiao1": f"_(?:{_PERSON}|[书课给了过得会]|孩子|学生|大家|[数化]学|[英语汉中][语文]|物理"
        "|音乐|钢琴|什么|一教|历史|地理|生物|美术|体育|编程)(?<![宗佛道请管家主]教.{1,2}) "
        "[来去在会能想要]_(?![室堂育学练师授材])",
    },
    "背": {
        "bei1": "_(?:[着起上负包]|.?[包锅债]|孩子|书包|不动|回)(?<![后手脚椅马驼在的]背.{1,2})"
        "(?<!背着(?=[我你他她父家])) 锅…_",
    },
    "差": {
        "chai1": "[出公交美]_ _[旅事遣]",
        "cha1": "[温时误偏落价色顺逆利反方压之]_ _[值额价距异别]",
    },
    "空": {
        "kong4": f"(?:[有没抽得填]|没有)_(?![气间调中]) _(?:[位格缺隙闲地白]|出|{_NUMERAL}+[行格])",
    },
    "转": {
        "zhuan4": f"_(?:[圈盘椅悠速]|转|一转|了?{_NUMERAL}+圈|得|个不停|来转去|起来|不动|了转|晕) "
        "转[一了来]?_ "
        "(?:[自公打空]|(?:风扇|轮子|电机|硬盘)不|太阳|地球|轮子|风扇|[绕围]着.{1,4})_"
        "(?![账发身向])",
        # An extension after a phone number.
        "zhuan3": "[零幺一二三四五六七八九]{4}_[零幺一二三四五六七八九]",
    },
    "中": {
        "zhong4": "_(?:[奖毒暑枪弹招标签计风]|了(?!解)|过|彩票|[大头]奖)"
        "(?<![其集心当之手家]中.{1,2})(?<![^\\P{Han}我你您他她没未能会想就又都易防人]中[^了].?) "
        "[猜射击命看选相考投刺打说]_(?:$|[了的过])(?<![高中]考中.?)",
    },
}


def marked_readings(marked: str) -> list[tuple[str, str]]:
    """Parse a list such as "长zhang3 种zhong4" into pairs of a character and a syllable."""
    return regex.findall(r"(\p{Han})([a-z]+[1-5])", marked)


USUAL: dict[str, str] = dict(
    marked_readings("""
    得de5 地de5 调tiao2 倒dao3 弹tan2 缝feng2 咽yan1 铺pu1 尽jin4 晃huang4 切qie1 曲qu3 削xiao1
    长chang2 框kuang4 脊ji3 颇po1 哮xiao4 椎zhui1 甸dian4 勒le4 佛fo2 茸rong2 澎peng2 什shi2 肖xiao1
    脏zang1 为wei2 褪tui4 帖tie3 掺chan1 血xue4 似si4
    嗯en4 哦o4 哇wa1 幢zhuang4 杠gang4 茄qie2 卜bu3 炔que1 仆pu2 翟zhai2 耶ye1 拽zhuai4 哗hua2
    """)
)
"""The commonest reading, where it is not pypinyin's first one."""


VERBS = frozenset(
    marked_readings("""
    长zhang3 种zhong4 调tiao2 调diao4 量liang2 数shu3 倒dao4 倒dao3 干gan4 教jiao1 背bei1 背bei4
    转zhuan3 转zhuan4 中zhong4 处chu3 发fa1 当dang1 当dang4 盛cheng2 系ji4 弹tan2 划hua2 待dai1
    落la4 落luo4 炸zha2 炸zha4 缝feng2 扇shan1 卡ka3 吐tu3 吐tu4 咽yan4 钉ding4 结jie2 铺pu1 挑tiao1
    载zai4 藏cang2 散san4 圈quan1 担dan1 称cheng1 冲chong1 晃huang4 闷men1 涨zhang3 挨ai1 挨ai2
    钻zuan1 切qie1 撒sa3 漂piao1 露lou4 削xiao1 供gong1 扎zha1 扎za1 喝he1 奔ben4 分fen1 乐le4
    折zhe2 还huan2 看kan4 要yao4 和huo2 给gei3 降jiang4 晕yun1 泡pao4 吓xia4 哄hong3 拧ning3 劈pi1
    蒙meng1 磨mo2 抹mo3 省sheng3 喷pen1 呛qiang1 攒zan3 勒lei1 逮dai3 扒ba1 揣chuai1 拽zhuai4
    挣zheng4 传chuan2 混hun4 熬ao2 塞sai1 卷juan3 粘zhan1 解jie3 查cha2 盖gai4 打da3 扫sao3 答da2
    夹jia1 说shuo1 囤tun2 撩liao1 轧ya4 嚼jiao2 斗dou4 占zhan4 弄nong4 刨pao2 翘qiao4 捋lv3 抡lun1
    搂lou3 煞sha1
    """)
)
"""The readings in which a polyphone can stand alone as a verb."""

OTHER_WORDS = frozenset(
    marked_readings("""
    长chang2 种zhong3 量liang4 数shu4 干gan1 背bei4 处chu4 缝feng4 扇shan4 卡ka3 圈quan1 闷men1
    重zhong4 只zhi1 差cha4 空kong1 空kong4 假jia3 假jia4 好hao3 难nan2 薄bao2 脏zang1 少shao3
    强qiang2 累lei4 晕yun1 壳ke2 劲jin4 鲜xian1 卷juan3 杠gang4 粘nian2 幢zhuang4 觉jiao4 行hang2
    地di4 胖pang4 角jiao3 间jian1 片pian4 宿xiu3 汗han4 粥zhou1 杆gan1 大da4 仇chou2 单dan1 区qu1
    撮cuo1 呛qiang4
    """)
)
"""The readings in which a polyphone can stand alone as a noun, adjective or measure word."""


def _compile(character: str, contexts: str) -> regex.Pattern[str]:
    def one(context: str) -> str:
        context = regex.sub(r"(?<!\[)\^", r"(?<!\\p{Han})", context)
        context = context.replace("$", r"(?!\p{Han})").replace("…", r"\p{Han}{0,8}")
        before, after = context.split("_")
        return f"(?<={before}){character}(?={after})"

    return regex.compile("|".join(map(one, contexts.split())))


class Polyphones:
    def __init__(self) -> None:
        self._readings = {
            character: [(said, _compile(character, where)) for said, where in rows.items()]
            for character, rows in _CONTEXTS.items()
        }

    def by_context(self, text: str, index: int) -> str | None:
        """Return the reading of the first rule that fits the character at `index`, if any does."""
        readings = self._readings.get(text[index], ())
        return next((said for said, context in readings if context.match(text, index)), None)

    def reading(self, text: str, index: int) -> str | None:
        """Return the reading that a rule or `USUAL` gives the character at `index`, if any."""
        return self.by_context(text, index) or USUAL.get(text[index])
