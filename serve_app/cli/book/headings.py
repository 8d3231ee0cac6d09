"""Recognises the headings of chapters, and chooses which levels of an outline are chapters."""

from collections import Counter
from collections.abc import Sequence

import regex

from serve_app.text.notation import roman_value

_PARTS = "book|part|volume|vol\\.|act|livre|partie|tome|libro|livro|parte|teil|buch"
_CHAPTERS = "chapter|chap\\.|stave|canto|letter|chapitre|cap[ií]tulo|capitolo|kapitel|अध्याय"
_ROMAN = r"(?=[mdclxvi])m{0,3}(?:cm|cd|d?c{0,3})(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})"
_NUMBER_WORD = (
    "(?:thir|four|fif|six|seven|eigh|nine)teen(?:th)?"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)"
    "|(?:four|six|seven|ten|eleven|hundred)(?:th)?|one|two|three|five|eighth?|nine|twelve"
    "|first|second|third|fifth|ninth|twelfth|last|premi[eè]re?|primero?|primeiro|primo"
)
_NUMBER = rf"\d{{1,5}}|{_ROMAN}|(?:the )?(?:{_NUMBER_WORD})(?:[- ](?:{_NUMBER_WORD})){{0,2}}"
_TITLE = r"(?:(?: ?[.:–—-]{1,3} *| +(?=(?-i:[^\p{Ll} ])))(?P<title>.*+))?"
_HAN_NUMBER = r"第 ?(?P<number>[\d零〇一二两兩三四五六七八九十百千万萬]{1,9}) ?"
_HAN_TITLE = r"(?:[\s:：、.·—-]+(?P<title>[^。]{0,40}))?"

LABELLED = regex.compile(
    "(?i)"
    rf"(?:(?P<part>(?P<word>{_PARTS}))|(?P<word>{_CHAPTERS})) +(?P<number>{_NUMBER})\b{_TITLE}"
    r"|(?P<word>prologue|epilogue|preface|foreword|afterword|introduction|appendix(?: \w)?)"
    r"(?: ?[.:–—-]{1,3} *(?P<title>.*+))?"
    rf"|{_HAN_NUMBER}(?:(?P<part>(?P<word>[卷部篇]))|(?P<word>[章回話话幕])){_HAN_TITLE}"
    rf"|{_HAN_NUMBER}(?P<word>章)(?P<title>[^，。；]{{1,20}})"
    rf"|(?P<word>楔子|序章|序言|前言|引子|尾声|尾聲|后记|後記|番外){_HAN_TITLE}"
)
"""Matches a heading such as "CHAPTER IV. The Rabbit" or "第一章 出发"."""
NUMBERED = regex.compile(
    rf"(?P<word>)(?P<number>\d{{1,3}}|(?=\p{{Lu}})(?i:{_ROMAN}|{_NUMBER_WORD}))"
    r"(?:\.?|\.[ —-]+(?P<title>\p{Lu}\P{Ll}++))"
)
"""Matches a heading that is only a number, or a number and a title in capitals."""
CONTENTS = regex.compile(
    r"(?i)[#\s]*+(?:(?:table of )?contents|目\s*[录錄次]|table des matières|sommaire|[ií]ndice"
    r"|inhalt(?:sverzeichnis)?)[.:：\s]*"
)
_LEADING_NUMERAL = regex.compile(r"(?m)\A[IVXL]{1,8}(?=$|\.(?! ?\p{Lu}\.))")


def with_spoken_number(heading: str) -> str:
    """With no word such as "Chapter" before it, a Roman numeral would be read as letters."""
    return _LEADING_NUMERAL.sub(lambda numeral: str(roman_value(numeral[0])), heading)


def are_chapters(outline: Sequence[tuple[int, str]], depth: int | None) -> list[bool]:
    """For each level and title, whether it starts a chapter. `depth` counts the levels in use."""
    counts = Counter(level for level, _ in outline)
    levels = sorted(counts)
    if depth:
        return [level in levels[:depth] for level, _ in outline]
    # A level with only one heading holds the book's title.
    top = next((level for level in levels if counts[level] > 1), max(levels, default=0))
    chosen: list[bool] = []
    parents: list[tuple[int, bool]] = []
    for level, title in outline:
        while parents and parents[-1][0] >= level:
            parents.pop()
        label = LABELLED.fullmatch(title)
        is_in_part = bool(parents) and parents[-1][1]
        chosen.append(level <= top or is_in_part or bool(label and label["number"]))
        parents.append((level, bool(label and label["part"])))
    return chosen
