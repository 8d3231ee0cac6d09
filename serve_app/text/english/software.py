"""Code that stands in running text with no backticks, and the shorthand of computing."""

import regex

from serve_app.text.english.context import COUNTED, WHOLE, follows, mentions, precedes, table
from serve_app.text.english.glossary import Terms, as_written
from serve_app.text.english.programming import UNSPLIT_NAMES, is_jargon, read_code, read_identifier
from serve_app.text.english.units import SYMBOLS, UNIT
from serve_app.text.english.words import cardinal, pairs, plural
from serve_app.text.notation import word_set
from serve_app.text.rules import Match, Parser

_is_about_commands = mentions(
    "run running flag flags option options switch command pass use add git ls rm cp mv grep curl "
    "tar ssh docker kubectl npm pip python sudo chmod mkdir ps cat find sed awk gcc make apt brew"
)
_is_about_shell = mentions("git ls grep curl echo awk sed ps wc xargs kubectl stdout bash shell")
_is_about_http = mentions(
    "http https api server endpoint request requests response status error errors url gateway "
    "redirect redirects returns returned returning throws throwing responds responded retry nginx"
)
_STATUSES = word_set(
    """101 201 202 204 206 301 302 303 304 307 308 401 402 403 404 405 406 407 408 409 410 412 413
    415 418 422 425 428 429 431 451 501 502 503 504 505 507 511 520 521 522 524 529"""
)
_follows_article = follows(r"\b(?i:an?|another) ")
_follows_status_word = follows(
    r"\b(?i:returns?|returned|returning|throws?|throwing|gets?|getting|got|gives?|giving|with"
    r"|seeing|or|and|then|not|of|on|means?|the) |[0-9], |\(|^"
)
_is_quantity = precedes(
    rf"{COUNTED}(?<!errors|responses|codes|means|redirects)| ?{UNIT}| (?:of|out)\b"
)
_precedes_reason = precedes(
    r" \(?(?:Created|Accepted|No Content|Moved|Found|Not |Unauthorized|Forbidden|Conflict|Gone"
    r"|Too Many|Bad |Service Un|Gateway|Unprocessable|redirect\b)"
)
_VARIABLES = word_set("HOME PATH USER SHELL PWD PORT HOST LANG TERM EDITOR TOKEN")

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,63}+"
_ARGUMENTS = r"\((?:[^()]|\([^()]{0,40}\)){0,60}+\)|\[[^\[\]]{1,40}\]"
_EXPRESSION = (
    rf"(?<![\w@#.'’$-])(?![a-z]++[ ,])[$!]?{_NAME}"
    rf"(?:(?:\??\.|->|::){_NAME}|{_ARGUMENTS}){{0,8}}+(?:\+\+|(?<=HEAD)[~^][0-9]{{0,3}})?(?![\w@])"
)
# "item(s)", "child(ren)" and "text[1]" are prose, and so is a remark that lacks its space.
_PROSE_BRACKETS = regex.compile(
    r"\p{L}+\((?:e?s|ren|ies|e?d|[A-Z][\w ]*|\p{L}{2,}(?: \p{L}+)+|[0-9 ]+\p{L}*)\)"
    r"(?<!\b[fghO]\(.*)"
    r"|(?!arr|args|argv|list|items|data|nums)\p{L}{3,}(?:\[[0-9, –-]+\]|\[sic\])+"
)
_CAMEL_CASE = regex.compile(r"[a-z]{2}[a-z0-9]*[A-Z]")
_PASCAL_CASE = regex.compile(r"[A-Z]+[a-z]+[A-Z]")
_follows_operator = follows(r"[=*+/] \(?")
_follows_operand = follows(r"(?:\b[b-z]|[)\]]) ")
_follows_figure = follows(r"[0-9] ?")


def _is_code_name(name: str) -> bool:
    if "_" in name.strip("_") or name.startswith("__"):
        return any(map(str.isalpha, name))
    if _CAMEL_CASE.match(name):
        return name not in SYMBOLS
    return bool(_PASCAL_CASE.match(name)) and is_jargon(name)


def _expression(match: Match) -> str | None:
    code = match[0]
    if code.startswith("$"):
        return read_code(code) if code[1:] in _VARIABLES or "_" in code else None
    if not code.isascii() or (code.isalpha() and _follows_figure(match)):
        return None
    if _PROSE_BRACKETS.fullmatch(code) or regex.fullmatch(r"[A-Z]\w*(?:->[A-Z]\w*)+", code):
        return None
    has_syntax = regex.search(r"[(\[~^]|->|::|^!|[a-z]\+\+", code)
    is_code = has_syntax or any(map(_is_code_name, code.split(".")))
    return read_code(code) if is_code else None


def _flag(match: Match) -> str | None:
    if match[0].startswith("--"):
        return read_code(match[0])
    if _follows_operator(match):
        return f"minus {read_code(match[0][1:])}"
    is_suffix = match[0] in ("-ing", "-ed", "-ly", "-er", "-ish", "-est", "-es")
    return read_code(match[0]) if _is_about_commands(match) and not is_suffix else None


def _status(match: Match) -> str | None:
    status = match["status"]
    if status not in _STATUSES:
        return None
    is_error = status >= "400"
    if match["plural"]:
        return plural(pairs(status)) if is_error or _is_about_http(match) else None
    is_expected = (is_error and _follows_article(match)) or (
        _is_about_http(match) and _follows_status_word(match)
    )
    is_status = _precedes_reason(match) or (is_expected and not _is_quantity(match))
    return pairs(status) if is_status else None


_OPERATORS = table(
    """&& = and; || = or; === = triple equals; !== = is not identical to; += = plus equals;
    -= = minus equals; *= = times equals; /= = divide equals; := = colon equals;
    ** = to the power of"""
)
_IN_SHELL = table("| = pipe; > = redirected to; >> = appended to")
_AFTER_OPERAND = table("=> = arrow; % = mod; * = times")


def _operator(match: Match) -> str | None:
    if match[0] in _IN_SHELL:
        return _IN_SHELL[match[0]] if _is_about_shell(match) else None
    if match[0] in _AFTER_OPERAND:
        return _AFTER_OPERAND[match[0]] if _follows_operand(match) else None
    return _OPERATORS[match[0]]


TERMS = (
    Terms(
        table(
            """OAuth2 = OAuth two; SHA-256 SHA256 sha256 = SHA two fifty-six; SHA-1 SHA1 = SHA one;
            SHA-512 SHA512 = SHA five twelve; AES-256 = AES two fifty-six; 2FA 2fa = two F.A;
            IPv4 ipv4 = I.P.V four; IPv6 ipv6 = I.P.V six; SOC2 = SOC two;
            K8s k8s K8S = kubernetes; i18n = internationalization; l10n = localization;
            a11y = accessibility; CI/CD = C.I C.D; TCP/IP = T.C.P I.P; I/O = I.O; A/B = A.B;
            UI/UX = U.I U.X; x86_64 x86-64 = X eighty-six sixty-four;
            H.264 = H two sixty-four; H.265 = H two sixty-five"""
        )
        | as_written(UNSPLIT_NAMES)
        | {
            name: read_identifier(name)
            for name in word_set("systemctl journalctl stdin stdout stderr println")
        }
    ),
)
PASSES = (
    Parser(r"(?<![^ (\"“'])--?[A-Za-z][\w-]{0,40}+(?<!-)(?:=[\w.]{0,40}\w)?", _flag),
    Parser(
        r"(?<![^ (\"“'])(?:\*\.[a-z]{1,8}|\.(?:env|git\w{0,12}|\w{1,8}(?:rc|ignore)|ssh|venv))\b"
        r"(?![/.]\w)",
        lambda name: read_code(name[0]),
    ),
    Parser(r"\b2>&1\b", lambda _: "two, redirected to one"),
    Parser(
        r"\$\{\w{1,40}\}|#(?:include|define|ifn?def|endif|pragma)\b",
        lambda code: read_code(code[0].replace("{", "").replace("}", "")),
    ),
    Parser(_EXPRESSION, _expression),
    Parser(
        r"(?<=[\w)\]] ?)(?:&&|\|\||[=!]==|[-+*/:]=|(?<= )(?:\*\*?|[|%]|>>?|=>)(?= ))"
        r"(?= ?[\w(\[!\"'-])",
        _operator,
    ),
    Parser(
        rf"(?<![\w.,:/$£€#-])(?P<status>[1-5][0-9]{{2}})(?:(?P<plural>s)\b|{WHOLE}(?![\w%-]))",
        _status,
    ),
    Parser(r"\b[1-5](?:xx|XX)\b", lambda statuses: f"{cardinal(statuses[0][0])} X.X"),
)
