"""Names in source code, split into the words that a programmer says."""

import regex

from serve_app.text.english.context import either, table
from serve_app.text.english.words import cardinal, label, letters, pairs
from serve_app.text.notation import word_set

# A part with no vowel is spelled anyway, so only those that look like words are listed.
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
MIXED_CASE_NAMES = word_set(
    """OpenAI OAuth iOS macOS iPadOS MySQL NoSQL PostgreSQL GraphQL NumPy SciPy PyPI PyTorch jQuery
    ESLint NodeJS FFmpeg IoT DDoS IaaS PaaS SaaS gRPC NVMe PCIe WebRTC VoIP eSIM iSCSI QoS PoE ReLU
    IPsec ROCm LaTeX WebP CapEx OpEx FinCEN MiFID eGFR mRNA hCG BiPAP AFib DTaP"""
)
"""Single words, which a change of letter case does not divide."""
_PART = regex.compile(
    rf"(?:{either(MIXED_CASE_NAMES)})(?!\p{{Ll}})|"
    r"\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{L}\p{M}--\p{Lu}]+|[0-9]+",
    regex.V1,
)
_NO_VOWEL = regex.compile("[b-df-hj-np-tv-xz]+|[a-z]")
_DUNDER = regex.compile(r"__\w+__")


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
    if part in MIXED_CASE_NAMES:
        return part
    if lower in _EXPANSIONS:
        return _EXPANSIONS[lower]
    if lower in _SPELLED or _NO_VOWEL.fullmatch(lower):
        return letters(part)
    if lower.endswith("s") and lower[:-1] in _SPELLED:
        return f"{lower[:-1].upper()}s"
    # The phonemiser knows best whether a few capitals are a word.
    return part if part.isupper() and len(part) <= 3 else lower
