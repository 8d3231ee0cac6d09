"""Names in source code, split into the words that a programmer says."""

import regex

from serve_app.text.english.context import table, word_set
from serve_app.text.english.words import cardinal, label, letters, pairs

# A part with no vowel is spelled anyway, so only those that look like words are listed.
_SPELLED = word_set(
    """ai api aws cli cpu ec ecs eks eof eol esm faq gpu iam id ide idp io ip iso jre oid os pid rsa
    ui uid uri url usb usr utc utf uuid ux yml du ci uv"""
)
_RESPELLED = table(
    """src = source; tmp = temp; cfg = config; msg = message; pkg = package; ctx = context;
    btn = button; img = image; fn = function; std = standard; fmt = format; ptr = pointer;
    idx = index; cmd = command; mgr = manager; svc = service; str = string; dst = destination;
    stdin = standard in; stdout = standard out; stderr = standard error; stdlib = standard lib;
    stdio = standard I.O; printf = print F; println = print line; scanf = scan F; sizeof = size of;
    typeof = type of; instanceof = instance of; isinstance = is instance; getattr = get attribute;
    setattr = set attribute; hasattr = has attribute; kwargs = keyword args; argv = arg V;
    argc = arg C; elif = else if; nullptr = null pointer; uint = U int;
    async = A. sync; asyncio = A. sync I.O; malloc = mal lock; noop = no op;
    openai = open A.I; oauth = oh auth; ios = I.O.S; macos = mac O.S; ipv = I.P.V;
    jsonl = json L;
    mysql = my S.Q.L; nosql = no S.Q.L;
    postgresql = postgres Q.L;
    graphql = graph Q.L; nginx = engine X; kubectl = cube control; systemctl = system control;
    journalctl = journal control; sysctl = sis control; systemd = system D; etcd = et see dee;
    chmod = C.H mod; chown = C.H own; mkdir = make der; rmdir = remove der; dir = der;
    wget = W get; rsync = R sync; tmux = T mux; xargs = X args; whoami = who am I; venv = V env;
    dotenv = dot env; ifconfig = I.F config; ipconfig = I.P config; nslookup = N.S lookup;
    numpy = num pie; scipy = sigh pie; pypi = pie P.I; pytest = pie test; mypy = my pie;
    pyproject = pie project; pytorch = pie torch; py = pie; sklearn = S.K learn; jquery = J query;
    eslint = E.S lint; nodejs = node J.S; tsconfig = T.S config; gitignore = git ignore;
    bashrc = bash R.C; zshrc = Z.S.H R.C; ffmpeg = F.F em peg; readme = read me; todo = to do;
    localhost = local host; href = H ref; iframe = I frame; varchar = var char;
    etc = et see; cuda = kooda; ok = okay"""
)
_PART = regex.compile(
    r"\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{L}\p{M}--\p{Lu}]+|[0-9]+", regex.V1
)
_NO_VOWEL = regex.compile("[b-df-hj-np-tv-xz]+|[a-z]")
_DUNDER = regex.compile(r"__\w+__")


def read_identifier(name: str) -> str:
    """Reads `getUserById` as "get user by I.D". Underscores between words are not said."""
    if known := _RESPELLED.get(name.lower()):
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
    if lower in _RESPELLED:
        return _RESPELLED[lower]
    if lower in _SPELLED or _NO_VOWEL.fullmatch(lower):
        return letters(part)
    if lower.endswith("s") and lower[:-1] in _SPELLED:
        return f"{lower[:-1].upper()}s"
    # The phonemiser knows best whether a few capitals are a word.
    return part if part.isupper() and len(part) <= 3 else lower
