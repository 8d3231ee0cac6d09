"""The words around a number, which say what kind of number it is."""

import regex

from serve_app.text.rules import Match

DIGIT = "(?=[0-9])"
"""Goes before a look-behind in a pattern, so that it is not tried at every character."""
DASH = r" ?(?:[-–—~]|--|——) ?"
LINK = r"(?:[是为:： (（【“\"]|就是|改为|改成){0,4}"
"""Matches what may stand between a label and its value."""
MEASURE = (
    r"(?:[个位名人只条张本件次遍天周岁倍种份家台辆杯瓶碗双对把块元角毛斤米吨克升磅里亩尺寸度瓦伏"
    r"点秒分场部篇首间座封箱颗枚套项晚夜片粒袋盒包罐桶盘勺匙滴支根棵株朵头匹艘架列趟顿餐节门道"
    r"句字行段页章册卷集轮局盘球步圈站笔单例户口所处层栋幢顶扇盏幅束串群批类款样声下回成折票股手"
    r"针剂卡帧核胜负平连强席起宗则封副堂课题枪拍载番桌锅壶管贴床万亿千百個張條臺輛塊點歲間種萬億]"
    r"(?<!单(?=元)|行(?=不)|成(?=[为功立])|下(?=[单载面午])|分(?=[别之机])|首(?=[飞次发])"
    r"|对(?=[于应])|本(?=[身来])|只(?=[是有能要需])|手(?=机)|起(?=[飞来])|回(?=复)|部(?=分)"
    r"|平(?=台)|站(?=台)|管(?=理)|周(?=[一二三四五六日末](?!次))|天(?=气))"
    r"|年(?![级班]|中大促)|小[时時]|公[里斤分顷升]|[厘毫微纳][米升克秒安]|英[里尺寸镑]|[美欧日港韩澳加][元金币]"
    r"|立方|星期|礼拜|学[期分年时]|工作日|积分|像素|加仑|盎司|海里|光年|摄氏|华氏|大[类卡]|疗程|居室|[厢梯兆]"
    r"|等[份分](?!之)|[大小汤茶][勺匙碗杯块把口]|死(?=[0-9])|(?<=死[0-9]+)伤|瓣|篮板|助攻"
    r"|方面|打(?=[鸡啤袜铅])|[面堵]墙|[捆摞沓]|大(?=[0-9]小)|(?<=[0-9]大[0-9])小"
    r"|[室房](?=[0-9一两][厅卫])|(?<=[室房厅][0-9])[厅卫]|日(?=[内游]))"
)
"""Matches a measure word, unless its character begins some other word."""
COUNTED = rf" ?(?:[多余来]? ?{MEASURE}|[多%‰]|余(?!额)|左右|以[上下内])"

_CONTEXT_CHARS = 24


class Cue:
    """Tests whether the pattern `before` precedes a match, or the pattern `after` follows it."""

    def __init__(self, before: str = "(?!)", after: str = "(?!)") -> None:
        self._before = regex.compile(f"(?r)(?:{before}) ?")
        self._after = regex.compile(f" ?(?:{after})")

    def __call__(self, match: Match) -> bool:
        text, (start, end) = match.string, match.span()
        return bool(
            self._before.match(text, max(0, start - _CONTEXT_CHARS), start)
            or self._after.match(text, end, end + _CONTEXT_CHARS)
        )


def near(words: str, reach: int = 8) -> str:
    """Returns a pattern for one of `words` and up to `reach` more characters of its clause."""
    return rf"(?:{words})[^，。；！？,;!?]{{0,{reach}}}"


counted = Cue(after=COUNTED)
