"""The names of currencies and units."""

from functools import cache

from serve_app.text import cldr
from serve_app.text.chinese.context import Cue, near
from serve_app.text.measures import Measures
from serve_app.text.notation import any_of, spellings
from serve_app.text.rules import Match

# These two tables hold only what CLDR lacks, and everyday names in place of its formal ones.
_CURRENCIES = spellings("""
    ¥,CN¥,RMB¥=元 RMB,CNY,rmb,cny=元人民币 円=日元 ₽,RUB=卢布 ₹,INR=卢比
    A$,AU$,AUD=澳元 C$,CA$,CAD=加元 MOP=澳门元 kr=克朗
""")
_UNITS = spellings("""
    kg=公斤 t=吨 s=秒 MM=毫米 inch,′′=英寸 ct=克拉 s2=二次方秒 V,v=伏 kV=千伏 mV=毫伏 Ah=安时 W=瓦
    Wh=瓦时 kΩ=千欧 μF=微法 kHz=千赫兹 MHz=兆赫兹 GHz=吉赫兹 HZ=赫兹 dB,db=分贝 Pa=帕 hPa=百帕
    kPa=千帕 MPa=兆帕 N⋅m=牛米 kN=千牛 cal=卡 umol=微摩尔 IU=国际单位 nit,nits=尼特 hL=百升
    bp,BP,bps=个基点 pp,pct=个百分点 rpm=转每分钟 bpm=次每分钟 fps,FPS=帧每秒 psi=磅每平方英寸
    mph,MPH=英里每小时 kmh,kph=公里每小时 Mbps,mbps=兆比特每秒 Gbps=吉比特每秒 kbps,Kbps=千比特每秒
    kB=KB MB=MB GB=GB TB=TB PB=PB MP=MP
""")
_OTHER_SPELLINGS = (*"℃℉″", *map(chr, range(ord("㍱"), ord("㏟") + 1)))
"""Single characters that a look-up expands, as ㎏ to kg."""
_ONLY_IN_CONTEXT = ("A", "N", "K")
_IN_CONTEXT = (
    ("g", Cue(after="网|信号|手机|基站|套餐|流量|内存|时代"), "G"),
    ("s", Cue(after="店"), "S"),
    ("d", Cue(after="打印|电影|建模|模型|动画|眼镜|效果|游戏"), "D"),
    ("L", Cue(before=near("座位|[0-9]排")), "L"),
    ("W", Cue(near("粉丝|[年月]薪|播放|点赞|阅读|销量|存款|预算|首付"), r"\+|粉|人|元|块"), "万"),
    ("w", Cue(near("功率|功耗|充电|快充|输出"), r"\p{Han}{0,3}[充灯镓]|功率|电"), "瓦"),
    ("w", Cue(after=""), "万"),
    ("A", Cue(near("电流|[0-9]V|额定|输[入出]"), "的?电流|插座|保险丝|空开"), "安"),
    ("N", Cue(near("力"), "的?.?力"), "牛"),
    ("F", Cue(near("商场|大厦|中心|广场|楼层|位于|[馆店楼]", 3)), "楼"),
    ("M", Cue(near("宽带|带宽|网速|流量"), "的?(?:宽带|带宽|光纤|流量)"), "兆"),
    ("x", Cue(after="(?! ?[-+=<>])"), "倍"),
    ("X", Cue(after="倍?速|变焦|光学"), "倍"),
    ('"', Cue(before='^[^"]*'), "英寸"),
    ("bps", Cue(before=near("速率|波特率|码率")), "比特每秒"),
)
"""Letters whose meaning depends on their context. The first entry whose cue matches wins."""


CURRENCY_SHAPE = r"(?:[A-Z]{0,3}\p{Sc}|(?<![A-Za-z])[A-Za-z]{3}(?![A-Za-z]))"
UNIT_SHAPE = (
    r"(?:°[CFcf]?|[℃℉″円㍱-㏟]|[A-Z]{0,3}\p{Sc}"
    r"|[A-Za-zμµΩ\u2126]{1,5}?(?:·[hm]|(?<=m)[23](?![0-9])|(?<=[ms])[²³])?(?![μµΩ\u2126]))"
)
"""These match what could be a currency or a unit. Only a look-up tells whether it is one."""


@cache
def _measures() -> Measures:
    return Measures("zh", units=cldr.invariable(_UNITS), currencies={}, hundredths={})


def currency(written: str) -> str | None:
    found = _measures().currency(written)
    everyday = _CURRENCIES.get(written) or _CURRENCIES.get(written.upper())
    return everyday or (found.unit.other if found else None)


def is_currency_before(written: str, match: Match, position: int) -> bool:
    """Whether `written` is the currency of a number that starts at `position`."""
    return written in _CURRENCIES or bool(
        _measures().currency_before(written, match.string, position)
    )


def find(unit: str, match: Match) -> str | None:
    """Returns the name of the unit or currency in the context of `match`, or None if unknown."""
    fitting = (said for written, cue, said in _IN_CONTEXT if written == unit and cue(match))
    if said := next(fitting, None):
        return said
    if unit in _ONLY_IN_CONTEXT:
        return None
    if noun := _measures().unit(unit):
        return noun.other
    is_money = unit in _CURRENCIES or _measures().currency_after(unit, 0, words=False)
    return currency(unit) if is_money else None


def name(unit: str, match: Match) -> str:
    """Like `find`, but returns an unknown unit as it was written."""
    return find(unit, match) or unit


def __getattr__(attribute: str) -> str | dict[str, str]:
    """Builds three module attributes on demand, because they load CLDR.

    `CURRENCIES` maps each sign and code to its name. The pattern `CURRENCY` matches exactly the
    known currencies, and `UNIT` matches those and the known units.
    """
    if attribute not in ("CURRENCIES", "CURRENCY", "UNIT"):
        raise AttributeError(f"module {__name__!r} has no attribute {attribute!r}")
    signs = (*cldr.currency_codes(), *_CURRENCIES)
    currencies = {written: said for written in signs if (said := currency(written))}
    if attribute == "CURRENCIES":
        return currencies
    units = (*cldr.units("zh"), *_UNITS, *(written for written, _, _ in _IN_CONTEXT))
    known = {*currencies}
    if attribute == "UNIT":
        known |= {unit for unit in (*units, *_OTHER_SPELLINGS) if _is_unit(unit)}
    return f"(?:{any_of(known)})"


def _is_unit(written: str) -> bool:
    return bool(_measures().unit(written)) or any(written == entry[0] for entry in _IN_CONTEXT)
