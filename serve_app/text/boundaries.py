"""Decides whether the gap between two words ends a clause, a sentence or a paragraph.

The decision needs only the gap, a bounded stretch of text before it, and the word after it. So it
can be made while text is still arriving, usually from that word's first letter.
"""

from dataclasses import dataclass
from enum import IntEnum

import regex

from serve_app.text import dotted_abbreviations as dotted
from serve_app.text.notation import word_set


class Boundary(IntEnum):
    """The kinds of break between two words, from the weakest to the strongest."""

    WORD = 1
    CLAUSE = 2
    SENTENCE = 3
    PARAGRAPH = 4


@dataclass(frozen=True)
class Cut:
    position: int
    boundary: Boundary


GAP = regex.compile(r"[^\p{L}\p{N}\p{M}][^\p{L}\p{N}]*")
"""Matches a gap: all the spaces and punctuation between two words."""

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_SYLLABLE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Nd}]")
_SYLLABLE_LENGTH = 10 / 3

_WIDE_STOPS = "。｡．！？।॥"
_STOPS = ".!?…‼⁇⁈⁉؟" + _WIDE_STOPS
_WIDE_PAUSES = "，、；：—"
_LAST_MARK = regex.compile(rf"(?r)[{_STOPS}]+(?!=)|[,;:،{_WIDE_PAUSES}](?!=)|--|(?<=\s)[-–](?=\s)")
_CLOSERS = regex.compile(r"(?:[^\S\r\n]?[\p{Pe}”»]|’)*")
_SPACE = regex.compile(r"[\s\x00-\x1f\u200b\ufeff]")
_NEWLINE = regex.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_WORD_BEFORE = regex.compile(r"(?r)[\p{L}\p{M}\p{N}'’]+(?:\.[\p{L}\p{M}]+)*")
_WORD_END = regex.compile(r"(?<=[\p{L}\p{M}\p{N}])")
_WORD_AFTER = regex.compile(r"\p{L}{1,12}\.?")
_INITIALS = regex.compile(r"[A-HJ-Z]|\p{L}{1,2}(?:\.\p{L})+")
_LIST_NUMBER = regex.compile(
    r"(?<=(?:^|[\r\n])[ \t]{0,8}[0-9]{1,2}|(?<![0-9]): {0,8}1|[，；：。] ?[0-9]{1,2})"
)
_LIST_ITEM = regex.compile(r"[ \t]*(?:[-*+•#>]|[0-9]{1,2}[.)、])")
_OPEN_WORD = regex.compile(r"\p{L}{1,12}\Z")
_OPEN_NUMBER = regex.compile(r"[0-9]{1,2}\Z")
_CONTEXT_CHARS = 400
_WORD_CHARS = 24
# Editors wrap lines longer than this, so a shorter one was ended on purpose.
_WRAPPED_LENGTH = 50

# "in", "c" and "no" are abbreviations only after a number, or after a label such as "order".
_AMID_SENTENCE = regex.compile(r"(?<=[0-9¼-¾](?:[ -]?in| c))")
_BEFORE_CODE = regex.compile(
    r"(?i)(?<=\b(?:acct\.|account|order|serial|ref\.|policy|invoice|tracking|model) no|[0-9]th c)"
)
OPENERS = word_set(
    "A After An And Are As At But Can Could Did Do For He Her Here His How However I If In Is It "
    "Its Let My No Now On Our Please She So Thank Thanks That The Their Then There These They "
    "This Those We What When Where Which Who Why Would Yes You Your "
    "Also Bring Call Come Go Just See Take Try Use "
    "Add Check Choose Click Enter Find Hold Make Note Open Pay Pick Press Select Send Tap Type"
)
"""Words that typically open a sentence, and are not names."""
_OPENERS_IN_CAPITALS = word_set("CALL HE I IF IT PLEASE SHE THANK THE THEN THEY THIS WE YOU YOUR")
# Matches a time that may end its sentence. "At 5 p.m." and "the 5 p.m." do not.
_CLOSING_TIME = regex.compile(
    r"(?<=(?<!\b(?:At|By|Around|(?i:the|an?|your|our|my)) )(?<![0-9:])[0-9:]{1,5} ?[ap]\.m)"
)
# Matches a word that continues the sentence after such a time. Other capitals begin a new one.
_AFTER_TIME = regex.compile(
    r"\P{Lu}|\p{Lu}{2}|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Eastern|Central|Mountain|Pacific"
    r"|(?:Jan|Febr)uary|March|April|May|June|July|August|October|(?:Sept|Nov|Dec)ember"
    r"|Greenwich|London|Paris|Tokyo|Moscow|Beijing|Christmas|New$"
)
_LINKING_WORDS = word_set("a an and as at by for from in is of on or that the to was with")


def spoken_length(text: str) -> float:
    """Estimates speaking time, in Latin letters. A Han character or a digit is a whole syllable."""
    return len(text) + len(_SYLLABLE.findall(text)) * (_SYLLABLE_LENGTH - 1)


def find_boundary(text: str, start: int, end: int) -> Cut | None:
    """Returns the boundary in the gap `text[start:end]`, if it has one. A word must follow it."""
    newlines = list(_NEWLINE.finditer(text, start, end))
    if len(newlines) > 1 or (newlines and newlines[0][0] in "\f\u2029"):
        return Cut(newlines[-1].start(), Boundary.PARAGRAPH)
    if not newlines:
        return _punctuation(text, start, end, end)
    newline = newlines[0]
    cut = _punctuation(text, start, newline.end(), end)
    if _LIST_ITEM.match(text, newline.end()) or (cut is None and _ends_line(text, start, end)):
        return Cut(newline.start(), Boundary.SENTENCE)
    return cut


def is_gap_final(text: str, start: int, end: int) -> bool:
    """Whether no further text could change what `find_boundary` returns for this gap."""
    if end == len(text):
        return False
    if _OPEN_NUMBER.match(text, end):
        return not _NEWLINE.search(text, start, end)
    return not (text[start] == "." and _OPEN_WORD.match(text, end) and _may_be_last(text, start))


def needs_next_word(text: str, end: int) -> bool:
    """Whether the word that ends at `end` is one like "the" or "of", which leads into the next."""
    return _word_before(text, end).lower() in _LINKING_WORDS


def _may_be_last(text: str, dot: int) -> bool:
    word = _word_before(text, dot)
    return (
        word in dotted.SOMETIMES_LAST
        or _is_abbreviation_in_capitals(word)
        or bool(_INITIALS.fullmatch(word) or _BEFORE_CODE.match(text, dot))
    )


def _is_abbreviation_in_capitals(word: str) -> bool:
    if len(word) < 2 or not word.isupper() or word in dotted.SOMETIMES_LAST:
        return False
    is_listed = word.capitalize() in dotted.NEVER_LAST or word.capitalize() in dotted.SOMETIMES_LAST
    return is_listed or word.lower() in dotted.LAST_BEFORE_CAPITAL


def _punctuation(text: str, start: int, end: int, next_word: int) -> Cut | None:
    mark = _LAST_MARK.search(text, start, end)
    if mark is None:
        return None
    if text[start - 1 : start].isdigit() and text[mark.end()].isdigit() and mark[0] in ".,:．：":
        return None
    if space := _SPACE.search(text, mark.end(), end):
        position = space.start()
    elif _needs_no_space(mark[0], text[start - 1], text[next_word]):
        position = mark.end()
    else:
        # The mark is inside something: a host name, a path, a time.
        return None
    if text[position] == '"' and _line_before(text, position).count('"') % 2:
        position += 1
    if closers := _CLOSERS.match(text, position, end):
        position = closers.end()
    boundary = _boundary_after(text, mark, next_word)
    return Cut(position, boundary) if boundary else None


def _needs_no_space(mark: str, before: str, after: str) -> bool:
    if mark[-1] in _WIDE_STOPS + _WIDE_PAUSES + "…" or mark in ("--", "..."):
        return True
    # A dot between Han and Latin is likelier to be in a file's name.
    return bool(_UNSPACED.match(after) or (mark != "." and _UNSPACED.match(before)))


def _boundary_after(text: str, mark: regex.Match[str], next_word: int) -> Boundary | None:
    if mark[0][0] not in _STOPS:
        return Boundary.CLAUSE
    if mark[0] == "." and _WORD_END.match(text, mark.start()):
        return Boundary.SENTENCE if _is_full_stop(text, mark.start(), next_word) else None
    if mark[0].endswith(("..", "…", ".")) and not text[next_word].isupper():
        return Boundary.CLAUSE
    # As in: "Why?" she asked.
    is_quoted = text[mark.end()] in "\"'”’)"
    return Boundary.CLAUSE if is_quoted and text[next_word].islower() else Boundary.SENTENCE


def _is_full_stop(text: str, dot: int, next_word: int) -> bool:
    word = _word_before(text, dot)
    if (
        word in dotted.NEVER_LAST
        or _LIST_NUMBER.match(text, dot)
        or dotted.GOES_ON.match(text, dot)
    ):
        return False
    # As in: Senator Lee (D-Mass.) spoke.
    if text[dot + 1] == ")" and text[next_word].islower():
        return False
    if word.lower() in dotted.BEFORE_NUMBER and text[next_word].isdigit():
        return False
    if _may_be_last(text, dot):
        # A capital may be a name, so only a typical first word shows that a sentence begins.
        following = _WORD_AFTER.match(text, next_word)
        if following is None:
            return False
        if _is_abbreviation_in_capitals(word):
            # Before a capitalised word, "MS" or "SAT" is an initialism that ends its sentence.
            after = following[0].rstrip(".")
            return after in _OPENERS_IN_CAPITALS or (after[0].isupper() and not after.isupper())
        if _CLOSING_TIME.match(text, dot) and following[0].rstrip(".") not in dotted.SOMETIMES_LAST:
            return not _AFTER_TIME.match(following[0])
        return following[0] in OPENERS
    if word.lower() in dotted.LAST_BEFORE_CAPITAL or _AMID_SENTENCE.match(text, dot):
        return text[next_word].isupper()
    return True


def _ends_line(text: str, start: int, end: int) -> bool:
    """Whether a line with no final punctuation is a heading or an item, and not a wrapped one."""
    return not (
        text[end].islower()
        or text[start] == "."
        or _word_before(text, start) in _LINKING_WORDS
        or spoken_length(_line_before(text, start)) >= _WRAPPED_LENGTH
    )


def _word_before(text: str, position: int) -> str:
    word = _WORD_BEFORE.match(text, max(0, position - _WORD_CHARS), position)
    return word[0] if word else ""


def _line_before(text: str, position: int) -> str:
    context = text[max(0, position - _CONTEXT_CHARS) : position]
    return context[max(context.rfind("\n"), context.rfind("\r")) + 1 :]
