"""Numbers that are identifiers, not quantities: phones, orders, trains, rooms and products."""

import regex

from serve_app.text import signs
from serve_app.text.chinese.context import COUNTED, DIGIT, LINK, Cue, near
from serve_app.text.chinese.numerals import cardinal, code, digits, label
from serve_app.text.rules import Match, Rule
from serve_app.text.spelling import Speller

_LABELS = (
    r"(?<![0-9一二三四五六七八九十] ?)(?<![信符逗句括大中小])号|(?<![尺页起鞋加筹])码"
    r"|编[号码]|口令|邮编|端口|(?:会议室|办公室|教室|诊室|房间|病房|宿舍)在?"
    r"|电话|热线|手机|座机|传真|分机|总机|专线|客服|拨打?|致电|呼叫|联系"
    r"|发送[A-Za-z0-9 ]{0,8}[至到]|回复|尾数|账户|工单|订单"
    r"|(?:[用蓄记行]卡|银行)(?= ?[(（])|宝马"
    r"|[后末前][三四五六3-6]位(?:数字?)?|车次|航班|车牌|包厢|波音|空客|骁龙|天玑|麒麟|[卡证]尾"
    r"|(?<=[0-9]{4} ?)转|(?<![A-Za-z])(?i:ID|QQ|PIN|ISBN|VIN|SN|CVV|TEL)|微信"
    r"|GB(?:/T)?(?<![0-9]GB)|ISO|IEC"
)
_LABELLED_BY = (
    r"室|房|号(?:房|病房|教室|包[厢间])|[病客套]房|教室|会议室|办公室|宿舍|寝室|包[厢间]"
    r"|路(?!由)|次(?:列车|航班|高铁|动车)|航班|[国省县]道|端口|错误|报错|页面|状态码"
    r"|高校|院校|大学|工程|医院|部队|工作制|热线|急救|救护|报警|火警|指挥|接警|客服|开头|结尾|[号]段"
    r"|大促|购物节|不锈钢|客机|卫士|浏览器|邮箱"
)
_PROVINCE = "[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼]"
_EMERGENCY = "(?<=[打叫报]了?(?:1[0-9]{2}[或和、/]者?){0,3})1(?:1[0249]|2[02])"
_SCORES = "top|aqi|gdp|gre|gmat|sat|toefl|iq"
_SERVICES = r"123(?:06|15|33|45|66|69|20)|100(?:86|10)|9[56][0-9]{2}[1-9]|618|985|996"
_PHONE = (
    r"(?:\+[0-9]{1,3}[ -]?(?:\([0-9]{1,4}\) ?)?[0-9]{1,11}(?:[ -][0-9]{2,8}){0,4}(?<=[0-9 -]{8})"
    r"|[(（]0?[0-9]{3}[)）] ?[0-9]{3,4}[ -]?[0-9]{4}"
    r"|0[0-9]{2,3}[ -][0-9]{3,4}[ -]?[0-9]{4}"
    r"|[48]00[ -][0-9]{3,4}[ -][0-9]{3,4}"
    r"|1[3-9][0-9](?:[ -]?[0-9]{4}){2}"
    r"|[0-9]{3,4}-[0-9]{3,4}-[0-9]{4}"
    r"|[0-9]{4}(?: [0-9]{4}){2,4}(?: [0-9]{1,3})?"
    r"|[0-9]{2,6} ?[*xX]{3,12}(?: \*{4}){0,2} ?[0-9]{2,4})(?![0-9])"
)
_DIGITS = regex.compile("[0-9]+")
_BREAK = regex.compile(r"[ ()（）-]+")
_MARKS = str.maketrans({"+": "加", "*": "星", "x": "星", "X": "星"})
_vehicle = Cue(before=near("航班|车次|列车|车牌|[号码]", 6), after="次|航班|列车")
_virus_or_quarter = Cue(before="(?<![A-Z0-9])(?:H(?:[0-9]N)?|(?:20)?[0-9]{2}[HQ])")
_formation = Cue(after="的?阵[型容]")


def _grouped(match: Match) -> str:
    """Reads long groups of digits with a break between them, and short ones with the dash said."""
    if all(len(group) > 2 for group in match[0].split("-")) or len(match[0]) > 12:
        return code(_BREAK.sub(" ", match[0]).strip()).translate(_MARKS)
    return _dashed(match)


def _dashed(match: Match) -> str:
    words = _DIGITS.sub(lambda number: label(number[0]), match[0])
    return words.replace("-", "" if _formation(match) else "杠").translate(_MARKS)


def _model(match: Match) -> str:
    """Reads a model number: A100 as a whole, but A320 and any flight digit by digit."""
    number = match[0]
    if "." in number or (regex.fullmatch("[1-9]000?", number) and not _vehicle(match)):
        return cardinal(number)
    return label(number)


def _in_serial(match: Match) -> str:
    return digits(match[0]) if _virus_or_quarter(match) else code(match[0])


def _dotted(match: Match) -> str:
    parts = match[0].split(".")
    is_host = len(parts) == 4 and len(parts[0]) > 1
    return "点".join(map(code if is_host else label, parts))


_SPELLER = Speller(
    digits=code, marks=signs.NAMES["zh"] | {"&": "and"}, capital="大写{}", pause="，"
)

LABELLED = (
    _SPELLER.passwords(rf"(?:密码|密碼|口令|密钥|验证码){LINK}"),
    # A standard and the year of its edition.
    Rule(
        rf"{DIGIT}(?<=(?:ISO|IEC) ?)(?P<serial>[0-9]{{3,5}}):(?P<year>[0-9]{{4}})(?![0-9])",
        lambda match: f"{code(match['serial'])} {digits(match['year'])}",
    ),
    Rule(
        rf"{DIGIT}(?<=(?:{_LABELS}){LINK}(?:[0-9-]{{3,13}} ?[或/、] ?){{0,3}})"
        r"(?![12][0-9]{3}[-/][01]?[0-9][-/][0-3]?[0-9](?![0-9]))"
        r"(?=[0-9]{3}|[0-9]{1,2}-[0-9]{1,2}-|[0-9]{1,2}-[0-9]{3})"
        r"[0-9]++(?:-[0-9]++| [0-9]{3,8}+(?![0-9])){0,6}+"
        rf"(?![.,:*][0-9*]|[xX]{{3}}|~|(?<![0-9]{{7}}){COUNTED}(?<![0-9](?:[次单]|起|下|回|对|位(?=于)))"
        r"|[元万亿]| ?(?:㎡|m²|[GMT]B?|mAh|[kK]?g)(?![A-Za-z0-9]))",
        _grouped,
    ),
    Rule(r"[0-9]{4,8}(?= ?(?:[是（(]|为您的)\p{Han}{0,8}(?:验证|校验|动态|取件|密)码)", _grouped),
    Rule(rf"{_PHONE}(?![元万亿人]|\.[0-9])", _grouped),
)
"""These come before dates, so that 尾号2010 is not a year."""

RULES = (
    Rule(
        r":(?P<port>[0-9]{2,5})(?<=(?:localhost|(?:\.[0-9]{1,3}){3}):[0-9]+)(?![0-9])",
        lambda match: f"冒号{code(match['port'])}",
    ),
    Rule(r"\.(?<=(?<![A-Za-z])[HXhx]\.)(?:26[3-6]|509)(?![0-9])", lambda match: code(match[0][1:])),
    # The dash in an aircraft's name is no minus sign.
    Rule(rf"-(?<=[歼运轰直苏]-|东风-)(?=[0-9]{{1,2}}+(?![0-9.°℃~]|{COUNTED}))", lambda _: ""),
    Rule(
        r"-(?<=(?:错误|代|返回|状态)码[是为:： ]{0,2}-)(?P<serial>[0-9]++)",
        lambda m: f"负{label(m['serial'])}",
    ),
    Rule(r"/(?<=[0-9] ?(?:cm|kg|[GT]B?|[48]K|V)/)(?=[0-9]++ ?[A-Za-z])", lambda _: "，"),
    # The second part of i7-13700K or B2-118.
    Rule(
        rf"-(?<=[A-Za-z][0-9]{{1,3}}-)(?P<serial>[0-9]{{2,}}+)(?![.~]|{COUNTED})",
        lambda match: f"杠{label(match['serial'])}",
    ),
    Rule(
        rf"{DIGIT}(?<=[A-Za-z][0-9]{{0,2}} )[0-9]{{4,5}}(?=[A-FHSUX][A-Z0-9]{{0,2}}(?![A-Za-z]))",
        lambda match: code(match[0]),
    ),
    Rule(r"[0-9]++(?:\.[0-9]++){2,}", _dotted),
    Rule(
        r"[0-9]++(?:-[0-9]++){2,}"
        rf"|(?<=(?<![代发外手])[图表] ?|公式 ?)[0-9]{{1,2}}-[0-9]{{1,2}}(?![0-9]|{COUNTED})"
        r"|(?<=[路街巷弄道栋幢座楼区苑园])[0-9]{1,4}-[0-9]{1,4}"
        r"(?![0-9楼层])(?=[号室，。]|$)|[0-9]{1,2}-[0-9]{3,4}(?=室)",
        _dashed,
    ),
    Rule(
        rf"(?<![A-Za-z])[0-9]{{3,5}}(?= ?(?:{_LABELLED_BY}))(?<!000)", lambda match: code(match[0])
    ),
    Rule(
        rf"(?:{_SERVICES}|211(?=[、/和，。]|$)|{_EMERGENCY})"
        rf"(?<![0-9]{{6}}|[¥$共达约第][0-9]{{3,5}})(?![0-9A-Za-z]|[.,:~-][0-9]|{COUNTED})",
        lambda match: code(match[0]),
    ),
    Rule(
        rf"{DIGIT}(?<=[0-9A-Z](?:单元|[栋幢楼层座])|[弄路街巷][0-9]{{1,4}}号"
        r"|\*{2}|(?:返回|报错?|提示|错误|住在?) ?)"
        rf"[0-9]{{3,4}}(?![0-9.A-Za-z]|{COUNTED})",
        lambda match: code(match[0]),
    ),
    Rule(r"(?:360|480|720|1080|1440|2160)(?=[Ppi](?![A-Za-z]))", lambda match: digits(match[0])),
    Rule(
        r"(?<![A-Za-z])N[Oo]\. ?(?P<rank>[1-9][0-9]?)(?![0-9])",
        lambda m: f"第{cardinal(m['rank'])}",
    ),
    Rule(r"(?<![A-Za-z])N[Oo]\. ?(?P<serial>[0-9]++)", lambda m: f"编号{code(m['serial'])}"),
    Rule(r"#(?P<serial>[0-9]{3,}+)(?![A-Za-z])", lambda match: code(match["serial"])),
    Rule(r"(?P<serial>[0-9]{1,3})#(?![0-9键号])", lambda match: f"{cardinal(match['serial'])}号"),
    Rule(r"2(?<=(?<![A-Za-z0-9])[BCOP]2)(?=[BCOPG](?![A-Za-z0-9]))", lambda _: "to"),
    Rule(rf"{DIGIT}(?<=(?<![A-Za-z])K?N)9[05]", lambda match: digits(match[0])),
    # The digits of a number plate or booking code are not units: 京A·5K210, 7L4X9.
    Rule(
        rf"{DIGIT}(?:(?<={_PROVINCE}[A-Z][· ]?[A-Z0-9]{{0,5}})"
        r"(?=[A-Z0-9]{0,6}+(?<=[A-Z0-9]{5}))"
        rf"|(?=[0-9]{{1,8}}[A-UWYZ]{{1,3}}[0-9])"
        rf"|(?<=[0-9][A-UWYZ]{{1,3}})(?![0-9]{{1,2}}{COUNTED}))[0-9]++",
        _in_serial,
    ),
    Rule(
        rf"{DIGIT}(?<!\p{{Sc}} ?|(?i:{_SCORES}) ?|[0-9][A-Za-z]{{1,4}}-?|\p{{Han}} ?[xX] ?)"
        r"(?:(?<=[A-Za-z][-_]?)[0-9]++(?:\.[0-9]++)?+(?![%元万亿人个]|[,:][0-9])"
        r"|(?<=[A-Za-z] |[A-Z]/T ?)[0-9]++"
        rf"(?![.,:~-][0-9]| ?[a-z]{{1,3}}(?![a-z])|[GMTKW°℃]|{COUNTED}))",
        _model,
    ),
    Rule(
        rf"{DIGIT}(?<=[A-Z]{{2}}[0-9]{{4}} )[0-9]{{4}}(?![0-9]|{COUNTED})",
        lambda match: code(match[0]),
    ),
)
