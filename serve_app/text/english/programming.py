"""Reads source code, identifiers and shell commands as a programmer says them."""

import unicodedata

import regex

from serve_app.text.english.context import either, table
from serve_app.text.english.words import cardinal, digits, label, letter, letters, pairs, version
from serve_app.text.notation import any_of, phrase, word_set

MARKS = table(
    r""". = dot; @ = at; / = slash; \ = backslash; : = colon; - = dash; _ = underscore;
    ? = question mark; # = hash; & = ampersand; = = equals; % = percent; + = plus; ~ = tilde;
    ! = exclamation mark; $ = dollar sign; * = star; ^ = caret; | = pipe; ` = backtick; , = comma;
    < = less than; > = greater than; ( = open parenthesis; ) = close parenthesis; ' = apostrophe;
    [ = open bracket; ] = close bracket; { = open brace; } = close brace; " = double quote"""
) | {";": "semicolon"}
"""The name of each ASCII symbol."""

_OPERATORS = table(
    """== = equals; === = triple equals; != <> = not equal to; !== = not identical to;
    <= = less than or equal to; >= = greater than or equal to; && = and; || = or;
    ++ = plus plus; -- = minus minus; += = plus equals; -= = minus equals; *= = times equals;
    /= = divide equals; %= = mod equals; |= = or equals; &= = and equals; := = colon equals;
    -> => = arrow; <- = left arrow; :: = colon colon; ... = dot dot dot; .. = dot dot;
    ?? = double question mark; ?. = question dot; |> = pipe; ** = star star; // = slash slash;
    << = shift left; >> = shift right; #! = shebang; $ = dollar; ! = not; & = and"""
)
# With a value on either side, these are arithmetic.
_INFIX = table(
    """* = times; ** = to the power of; / = divided by; // = floor divided by; % = mod; - = minus;
    ^ = X or"""
)
_IN_SHELL = table(
    """> = redirected to; >> = appended to; < = from; -- = dash dash; && = and then;
    & = ampersand"""
)
_COMMAND = regex.compile(
    r"\s*(?:\$ )?(?:sudo|git|ls|cd|cat|echo|grep|find|rm|cp|mv|curl|wget|pip3?|npm|npx|yarn|make"
    r"|tar|docker|kubectl|helm|python3?|node|cargo|go|ssh|chmod|mkdir|apt|brew|sort|head|tail|sed"
    r"|awk) (?![-+*/]?= )"
)
_TOKEN = regex.compile(
    r"(?P<contraction>\p{L}+'(?:t|s|re|ve|ll|d|m)\b)"
    r"|(?P<flag>(?<![^\s(\[|])--?(?=[A-Za-z]))(?P<option>[A-Za-z][\w-]*+)"
    r"|(?P<hex>\b0[xX][0-9A-Fa-f]+\b|\b(?=[a-f]*+[0-9])(?=[0-9]*+[a-f])[0-9a-f]{7,}\b)"
    r"|(?P<number>[0-9]++(?:[._][0-9]++)*+)"
    r"|(?P<name>[\p{L}_][\p{L}\p{M}0-9_]*+(?:-\p{L}{2}[\p{L}0-9_]*+)*+)"
    rf"|(?P<symbol>{any_of([*_OPERATORS, '[]', '{}', '()'])}|\S)"
)
_PAUSE = ","
_PAUSES = regex.compile(r"\.?(?: ,)+")
_VALUE_END = regex.compile(r"""[\w)\]}"']""")
_NAME_END = regex.compile(r"(?r)\p{L}{2}$")
_FUNCTION_LETTER = regex.compile(r"(?r)(?<![\w.]|def )[fghO]$")
_VALUE_START = regex.compile(r"""[\w(\[{"'$-]""")

# Parts that are spelled out. One with no vowel always is, so only word-like ones are listed.
_SPELLED = word_set(
    """ai api aws cli cpu ec ecs eks eof eol esm faq gpu iam id ide idp io ip iso jre oid os pid rsa
    ui uid uri url usb usr utc utf uuid ux yml du ci uv etc ipv"""
)
_EXPANSIONS = table(
    """src = source; tmp = temp; cfg = config; msg = message; pkg = package; ctx = context;
    btn = button; img = image; fn = function; std = standard; fmt = format; ptr = pointer;
    idx = index; cmd = command; mgr = manager; svc = service; str = string; dst = destination;
    stdin = standard in; stdout = standard out; stderr = standard error; stdlib = standard lib;
    stdio = standard I.O; println = print line; sizeof = size of; typeof = type of;
    instanceof = instance of; isinstance = is instance; getattr = get attribute;
    setattr = set attribute; hasattr = has attribute; elif = else if; nullptr = null pointer;
    systemctl = system control; journalctl = journal control; openai = open A.I; ok = okay"""
)
UNSPLIT_NAMES = word_set(
    """OpenAI OAuth iOS macOS iPadOS MySQL NoSQL PostgreSQL GraphQL NumPy SciPy PyPI PyTorch jQuery
    ESLint NodeJS FFmpeg IoT DDoS IaaS PaaS SaaS gRPC NVMe PCIe WebRTC VoIP eSIM iSCSI QoS PoE ReLU
    IPsec ROCm LaTeX WebP CapEx OpEx FinCEN MiFID eGFR mRNA hCG BiPAP AFib DTaP"""
)
"""Names that are one word, although their letter case changes."""
_PART = regex.compile(
    rf"(?:{either(UNSPLIT_NAMES)})(?!\p{{Ll}})|"
    r"\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{L}\p{M}--\p{Lu}]+|[0-9]+",
    regex.V1,
)
_NO_VOWEL = regex.compile("[b-df-hj-np-tv-xz]+|[a-z]")
_DUNDER = regex.compile(r"__\w+__")


def read_code(code: str) -> str:
    """Reads one line. Operators are named, names are split, and most brackets become pauses."""
    code = "".join(str(unicodedata.decimal(sign, sign)) for sign in code.strip())
    if code in MARKS:
        return MARKS[code]
    is_shell = bool(_COMMAND.match(code))
    code = code.removeprefix("$ ")
    said = " ".join(filter(None, (_token(token, is_shell) for token in _TOKEN.finditer(code))))
    return _PAUSES.sub(",", said).strip(", ") or phrase(*map(MARKS.get, code))


def _token(token: regex.Match[str], is_shell: bool) -> str:
    if token["flag"]:
        return _flag(token, is_shell)
    if token["hex"]:
        return " ".join(digits(sign) or letter(sign) for sign in token[0])
    if token["number"]:
        return _number(token)
    if token["name"]:
        said = read_identifier(token[0])
        return letter(said) if len(said) == 1 else said
    return token["contraction"] or _symbol(token, is_shell)


def _flag(token: regex.Match[str], is_shell: bool) -> str:
    option, before = token["option"], token.string[: token.start()].rstrip()
    if token["flag"] == "--":
        return f"dash dash {read_identifier(option)}"
    is_negation = not is_shell and before.endswith(("=", "(", "*", ",", "return"))
    said = letter(option) if len(option) == 1 else read_identifier(option)
    is_cluster = option.isalpha() and 1 < len(option) <= 3 and not is_negation
    return phrase("minus" if is_negation else "dash", letters(option) if is_cluster else said)


def _number(token: regex.Match[str]) -> str:
    parts = token[0].replace("_", "").split(".")
    before = token.string[: token.start()]
    if len(parts) == 4:
        return " dot ".join(map(label, parts))
    if len(parts) > 2 or (len(parts) == 2 and before.endswith(("python", "==", "@", ":"))):
        return version(parts)
    if len(parts) == 1 and (parts[0][0] == "0" or before.endswith("chmod ")):
        return digits(parts[0])
    is_port = len(parts) == 1 and before.endswith((":", "-p ", "port "))
    return pairs(parts[0]) if is_port else cardinal(".".join(parts))


def _symbol(token: regex.Match[str], is_shell: bool) -> str:
    symbol, before, after = token[0], token.string[: token.start()], token.string[token.end() :]
    touches_left, touches_right = before[-1:].strip() != "", after[:1].strip() != ""
    follows_value = bool(_VALUE_END.match(before.rstrip()[-1:]))
    precedes_value = bool(_VALUE_START.match(after.lstrip()))
    is_attached = touches_left and follows_value
    if is_shell and symbol in _IN_SHELL:
        return _IN_SHELL[symbol]
    if symbol in _INFIX and not is_shell and follows_value and precedes_value:
        is_spaced = not (touches_left or touches_right)
        is_arithmetic = touches_left and touches_right and symbol in ("*", "**", "%")
        if (is_spaced or is_arithmetic) and not after.startswith(" FROM"):
            return _INFIX[symbol]
    match symbol:
        case "[" if is_attached:
            return "at" if after[:1] in "\"'" else "at index"
        case "(" if _FUNCTION_LETTER.search(before):
            return "of"
        case "[]":
            return "array" if is_attached else "empty list"
        case "{}":
            return "empty braces"
        case "<" if touches_right and ">" in after and not after[0].isdigit():
            return "of" if is_attached else ""
        case ">" | ">>" if touches_left and "<" in before:
            return _PAUSE
        case "-" if after[:1].isdigit() and not (is_shell or _NAME_END.search(before)):
            return "minus"
        case "!" if not touches_right:
            return _PAUSE if is_attached else "bang"
        case "!" if after[0] in "\"'(":
            return "" if is_attached else "not"
        case "#" if before.endswith(("C", "F")):
            return "sharp"
        case "#" | "//" if not (touches_left or touches_right):
            return f"{_PAUSE} comment {_PAUSE}"
        case ":" if not touches_right:
            return _PAUSE
        case "]" | "()" | '"' | "'" | "`":
            return ""
        case "(" | ")" | "[" | "{" | "}" | "," | ";":
            return _PAUSE
    return _OPERATORS.get(symbol) or MARKS.get(symbol, symbol)


def read_identifier(name: str) -> str:
    """Reads `getUserById` as "get user by I.D". Underscores between words are not said."""
    if known := _EXPANSIONS.get(name.lower()):
        return known
    prefix = "dunder" if _DUNDER.fullmatch(name) else "underscore" if name[:1] == "_" else ""
    return " ".join(filter(None, [prefix, *map(_part, _PART.findall(name))]))


def is_jargon(name: str) -> bool:
    """Whether a part of the name, such as "Id" or "Http", would be misread as an ordinary word."""
    # "DuPage" and "McDonald" begin with such a part, and are no code. Capitals need no help.
    parts = [part.lower() for part in _PART.findall(name)[1:] if not part.isupper()]
    return any(part in _SPELLED or _NO_VOWEL.fullmatch(part) for part in parts if part[1:])


def _part(part: str) -> str:
    lower = part.lower()
    if part.isdigit():
        is_size = part in ("128", "256", "512", "1024")
        return pairs(part) if is_size else cardinal(part) if part == "100" else label(part)
    if part in UNSPLIT_NAMES:
        return part
    if lower in _EXPANSIONS:
        return _EXPANSIONS[lower]
    if lower in _SPELLED or _NO_VOWEL.fullmatch(lower):
        return letters(part)
    if lower.endswith("s") and lower[:-1] in _SPELLED:
        return f"{lower[:-1].upper()}s"
    # The phonemiser knows best whether a few capitals are a word.
    return part if part.isupper() and len(part) <= 3 else lower
