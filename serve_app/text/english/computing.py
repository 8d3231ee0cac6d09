"""URLs, e-mail, paths, file names, versions, handles and hashtags."""

import regex

from serve_app.text import signs, web
from serve_app.text.english.context import START, YEAR, either
from serve_app.text.english.spelling import looks_random, spell
from serve_app.text.english.words import digits, label, letter, pairs, version
from serve_app.text.notation import phrase
from serve_app.text.rules import Match, Parser, Rule

_MARKS = signs.NAMES["en"]
_SPELLED = "pdf csv txt js ts py md html css xml png jpg svg exe sh xls xlsx ppt pptx gz yml ini"
_SAID = "zip doc docx json yaml toml jpeg gif wav mov log env tar java conf config mp3 mp4"
_EXTENSION = rf"\.{either(f'{_SPELLED} {_SAID} {_SPELLED.upper()} {_SAID.upper()}')}\b"
_PART = r"[\w.-]{0,63}\w"
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})"


def _path(match: Match) -> str:
    def say(part: str) -> str:
        if part.isdecimal():
            return label(part)
        is_spelled = part in _SPELLED.split() or part in ("etc", "usr", "mp", "a")
        return letter(part) if is_spelled else _MARKS.get(part, part)

    return " ".join(map(say, regex.findall(r"[\p{L}\p{M}]+|[0-9]+|.", match[0])))


def _host(match: Match) -> str:
    host = match["name"] or " dot ".join(map(label, match["address"].split(".")))
    return phrase(host, match["port"] and f"colon {pairs(match['port'])}")


def _version(match: Match) -> str:
    return phrase(match["v"] and "version", version(match["number"].split(".")))


def _hardware_address(match: Match) -> str:
    return ", ".join(" ".join(digits(c) or c for c in pair) for pair in match[0].upper().split(":"))


def _word(word: str) -> str | None:
    """Reads a word of an address, if English needs another reading than the shared one."""
    if looks_random(word) or regex.fullmatch("[0-9]*[Aa][0-9]*", word):
        return spell(word)
    return letter(word) if word in _SPELLED.split() or word == "abc" else None


_ADDRESSES = web.addresses(_MARKS, label, _word)
PASSES = (
    # An IPv6 address has eight groups, or "::" for those that it leaves out.
    Parser(
        r"(?<![\w:])(?=[0-9a-f:]{0,38}[0-9])(?:(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}"
        r"|(?=[0-9a-f:]{0,34}::)[0-9a-f:]{3,39})(?![\w:])",
        lambda address: spell(address[0]),
    ),
    Parser(_ADDRESSES.pattern, _ADDRESSES.read),
    Parser(
        rf"(?<![\w./\\~*-])(?:[A-Z]:(?:\\{_PART}){{1,16}}|(?:~|\.\.?)(?:/{_PART}){{1,16}}"
        rf"|(?<![^ (\"“'])(?<![0-9] )(?=/\p{{L}})(?:/{_PART}){{1,16}}"
        rf"|(?:[\w-]{{1,64}}+[./]){{0,8}}[\w-]{{0,64}}+{_EXTENSION}(?!\()|\.NET\b)",
        _path,
    ),
)
RULES = (
    Rule(r"\b[0-9A-Fa-f]{2}(?::[0-9A-Fa-f]{2}){5}\b", _hardware_address),
    Rule(r"\^(?<!\S.)(?=[0-9]{1,3}\.[0-9]{1,3}\.)", lambda _: "caret"),
    Rule(r"\b802\.(?=11|1[Xx])", lambda _: "eight oh two dot "),
    Rule(r"/(?<=\w /|(?:\.[0-9]{1,3}){3}/)(?=[0-9]{1,2}\b)", lambda _: "slash"),
    Rule(
        rf"{START}(?:(?P<address>{_OCTET}(?:\.{_OCTET}){{3}})|(?P<name>localhost)(?=:[0-9]))"
        r"(?::(?P<port>[0-9]{1,5}))?(?!\.?[0-9])",
        _host,
    ),
    Rule(
        r"\b(?P<v>v|V(?=[0-9]{1,4}\.[0-9]))(?P<number>[0-9]{1,4}(?:\.[0-9]{1,6}){0,5})\b"
        rf"|(?:{START}|(?<=[Pp]ython))(?!{YEAR}\.|[0-9.]{{3,5}}\.{YEAR}\b|(?:1\.)?[0-9]{{3}}\.[0-9]{{3}}[.,])"
        r"(?!(?<=\b(?i:on|due|dated?|until):? )[0-3][0-9]\.[01][0-9]\.[0-9]{2}\b)"
        r"(?P<number>[0-9]{1,4}(?:\.[0-9]{1,6}){2,5}"
        r"|(?<=(?:[Vv]ersion|Python|OS) |[Pp]ython)[0-9]{1,2}\.[0-9]{2})(?![0-9])",
        _version,
    ),
    Rule(r"\.(?<=[0-9]\.)(?=x\b)", lambda _: "point"),
    Rule(r"#(?<![\w#&]#)(?=\p{L}{2})(?![A-Z]{1,4}-?[0-9])", lambda _: "hashtag"),
    Rule(r"_(?<=@\w{1,30}_)(?=\w)", lambda _: "underscore"),
)
