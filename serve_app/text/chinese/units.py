"""The names of currencies and units."""

from serve_app.text.chinese.context import Cue, near
from serve_app.text.notation import any_of
from serve_app.text.rules import Match


def _table(entries: str) -> dict[str, str]:
    """From entries like `kg,KG=公斤`."""
    pairs = (entry.split("=") for entry in entries.split())
    return {written: name for spellings, name in pairs for written in spellings.split(",")}


CURRENCIES = _table("""
    ¥,CN¥,RMB¥=元 RMB,CNY,rmb=元人民币 $,US$,USD=美元 €,EUR=欧元 £,GBP=英镑 HK$,HKD=港元
    JP¥,JPY,円=日元 NT$,TWD=新台币 A$,AU$,AUD=澳元 C$,CA$,CAD=加元 S$,SGD=新加坡元 NZ$,NZD=新西兰元
    MOP=澳门元 ₩,KRW=韩元 ₽,RUB=卢布 ₹,INR=卢比 ฿,THB=泰铢 CHF=瑞士法郎
""")
_UNITS = _table("""
    km,KM,Km,㎞=公里 m=米 dm=分米 cm,CM,㎝=厘米 mm,MM,㎜=毫米 μm,µm,um=微米 nm=纳米 ft=英尺
    inch,″=英寸 mi=英里 ha=公顷 m²,m2,㎡=平方米 km²,km2,㎢=平方公里 cm²,cm2,㎠=平方厘米
    mm²,mm2=平方毫米 m³,m3,㎥=立方米 cm³,cm3=立方厘米 L,l=升 mL,ml,ML,cc,㎖=毫升 dL,dl=分升
    μL,µL=微升 t=吨 kg,KG,Kg,㎏=公斤 g=克 mg,㎎=毫克 μg,µg,ug,mcg=微克 ng=纳克 lb,lbs=磅 oz=盎司
    ct=克拉 d=天 h,hr,hrs=小时 min,mins=分钟 s,sec=秒 ms=毫秒 μs,µs=微秒 ns=纳秒 s²=二次方秒
    °C,℃,°c=摄氏度 °F,℉=华氏度 °=度 V,v=伏 kV,KV,kv=千伏 mV=毫伏 mA=毫安 mAh,mah,MAH=毫安时
    Ah=安时 W=瓦 kW,KW,kw=千瓦 MW=兆瓦 GW=吉瓦 mW=毫瓦 Wh=瓦时 kWh,KWh,kwh,KWH,kW·h=千瓦时
    GWh=吉瓦时 MWh=兆瓦时 Ω,\u2126=欧姆 kΩ,k\u2126=千欧 μF,µF=微法 Hz,hz,HZ=赫兹 kHz,KHz=千赫兹
    MHz=兆赫兹 GHz,Ghz,ghz=吉赫兹 dB,db=分贝 Pa=帕 hPa=百帕 kPa,kpa=千帕 MPa,Mpa=兆帕 bar=巴
    mmHg=毫米汞柱 N·m,Nm=牛米 kN=千牛 J=焦耳 kJ,KJ=千焦 cal=卡 kcal,Kcal=千卡 mol=摩尔 mmol=毫摩尔
    μmol,µmol,umol=微摩尔 IU=国际单位 lm=流明 lx=勒克斯 nit,nits=尼特 hp=马力 px=像素
    bp,BP,bps=个基点 pp,pct=个百分点 rpm=转每分钟 bpm=次每分钟 fps,FPS=帧每秒
    mph=英里每小时 kmh,kph=公里每小时
    Mbps=兆比特每秒 Gbps=吉比特每秒 kbps,Kbps=千比特每秒 KB=KB MB=MB GB=GB TB=TB
""")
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
"""Letters that mean one thing among some words and another elsewhere. The first to hold wins."""


CURRENCY = f"(?:{any_of(CURRENCIES)})"
UNIT = f"(?:{any_of({*_UNITS, *CURRENCIES, *(written for written, _, _ in _IN_CONTEXT)})})"


def name(unit: str, match: Match) -> str:
    """The unit as it is said in the text around `match`."""
    fitting = (said for written, cue, said in _IN_CONTEXT if written == unit and cue(match))
    return next(fitting, None) or _UNITS.get(unit) or CURRENCIES.get(unit, unit)
