"""Text that is read character by character: passwords, tokens, hashes and spelled words."""

from itertools import groupby
from textwrap import wrap

import regex

from serve_app.text.english.context import MONTH, either, follows, is_among_capitals, precedes
from serve_app.text.english.programming import MARKS
from serve_app.text.english.units import UNIT
from serve_app.text.english.words import digits, letter, letters
from serve_app.text.notation import word_set
from serve_app.text.rules import Match, Parser

_LONGEST_CHARS = 200
"""A longer token is left to the general rules."""
_LONGEST_UNBROKEN_CHARS = 12
_GROUP_CHARS = 4

_CLOSING = r"[.,;:?\"')]"
_PASSWORD = (
    rf"(?![\"'(]|[A-Za-z][a-z]*+[.,]?(?![!-~]))"
    rf"[!-~]{{4,{_LONGEST_CHARS}}}(?<!{_CLOSING})(?={_CLOSING}{{0,4}}(?![!-~]))"
)
_SECRETS = "password passwd pwd passphrase passcode passkey username login"
_CODES = (
    "otp pin token key secret code captcha commit hash sha checksum digest id pnr locator serial "
    "reference ref confirmation plate vin sku ssid voucher part enter pcn"
)
_LINK = (
    r"s?(?: (?i:number|no\.))?"
    r"(?:(?: (?i:for|to|on|of|from|I|we|you|they)(?:['’]ve)?(?: [\w'’-]{1,20}){1,4})?"
    r"(?: (?i:is|was|will be|(?:has been |is |was )?(?:re)?set to|changed to|to|as))(?: now)?:? "
    r"| ?[:=] ?| )[\"“'‘]?"
)
_follows_secret_name = follows(rf"(?<![A-Za-z])(?i:{either(_SECRETS)}){_LINK}")
_follows_code_name = follows(
    rf"(?<![A-Za-z])(?i:{either(_CODES)}|(?<!age )group(?= is| number|:)){_LINK}"
)
_follows_is = follows(r"(?: is|:) ")
_follows_booking = follows(
    r"\b(?i:locator|pnr) |\b(?i:locator|pnr|bic|"
    r"(?:confirmation|booking|swift|verification|security|reference) (?:code|number|reference))"
    r"(?i: is:?|:) "
)
_precedes_code_name = precedes(r" (?:is|as) (?:your|the) [\w -]{0,24}(?i:code|pin|otp|password)\b")

_CASE_RUN = regex.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_RUN = regex.compile(r"[A-Za-z]+|[0-9]+")
_HEX = regex.compile(r"[0-9a-f]{7,}|[0-9A-F]{16,}")
_HEX_NUMBER = regex.compile(r"0x[0-9A-Fa-f]{1,16}")
_UUID = regex.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_FORMULA = regex.compile(r"(?:[A-Z][a-z]?(?:[2-9]|[12][0-9])?){2,5}")
"""Matches a chemical formula."""
_MEASURES = regex.compile(
    rf"(?:[0-9]+-?(?:{UNIT}|(?i:[xdswpk]|in|[ap]m|bd|ba|br|st|nd|rd|th|to|bit|digits?))-?)+[0-9]*"
    rf"|[0-9]{{1,2}}{MONTH}[0-9]+|[0-9]+-[a-z]{{3,}}"
)
_PROMOTION = regex.compile(r"[0-9]{0,2}(?=[A-Za-z]*[AEIOUaeiou])[A-Za-z][A-Za-z]{3,}[0-9]{0,4}")
_STRONG = regex.compile(
    r"(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9])(?=.*[!@#$%&*].)[A-Za-z][\w!@#$%&*]{6,31}"
)
"""Matches a password with every kind of character, which needs no cue before it."""
_STRONG_AS_CODE = regex.compile(
    r"(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9])(?=.+[!@#$%&*^?])[\w!@#$%&*^?+-]{6,64}"
)
"""Like `_STRONG`, but between backticks, where final punctuation belongs to the password."""
_WHOLE_TOKEN = regex.compile(rf"[!-~]{{4,{_LONGEST_CHARS}}}\Z")
_WITH_SYMBOL = regex.compile(r"(?=.*[A-Za-z])\w++[!@#$%&*^?][\w!@#$%&*^?]*")
_SOURCE_CODE = regex.compile(r"[-$<{][A-Za-z_{}>-]+|[A-Za-z_.]+(?:\(\))?")
_EQUAL_GROUPS = regex.compile(r"[a-z]{4}(?:-[a-z]{4}){2,}|[A-Z]{4}(?:-[A-Z]{4})+")
_NAMED_NUMBER = regex.compile(r"(?i)(?:[fv]|sha-?|md|utf-?|base|rsa-?|aes-?|ed|crc|ipv)[0-9]+|2fa")
_JOINING_WORDS = word_set("to in by and or of on for x a an at day old yr ft mo out the man per")


def spell(text: str) -> str:
    """Says each character, with the names of symbols, and the case of letters if it is mixed."""
    is_mixed = text != text.lower() and text != text.upper()
    parts, is_lower = [], False
    for kind, group in groupby(text, _kind):
        run = "".join(group)
        if kind == "symbol":
            parts += [f", {MARKS.get(symbol, symbol)}," for symbol in run]
        elif kind == "digit":
            parts.append(digits(run) + "," * is_mixed)
        elif not is_mixed:
            parts.append(letter(run))
        elif kind == "upper":
            parts += [f"capital {capital}," for capital in run]
            is_lower = False
        else:
            parts.append(f"{'' if is_lower else 'lowercase '}{letters(run)},")
            is_lower = True
    return regex.sub(r"[.,]? ,", ",", " ".join(parts)).strip(", ")


def _kind(character: str) -> str:
    if character.isalpha():
        return "upper" if character.isupper() else "lower"
    return "digit" if character.isdigit() else "symbol"


def _spell_code(code: str) -> str:
    """Spells a code in short groups. Hyphens are pauses, unless its letter case is mixed."""
    if code != code.lower() and code != code.upper():
        return spell(code)
    groups = [
        group
        for part in code.split("-")
        for group in (wrap(part, _GROUP_CHARS) if len(part) > _LONGEST_UNBROKEN_CHARS else [part])
    ]
    return ", ".join(spell(group).removesuffix(".") for group in groups if group)


def _has_letter_and_digit(token: str) -> bool:
    return token.lower() != token.upper() and any(map(str.isdigit, token))


def looks_random(part: str) -> bool:
    """Whether letters, digits and cases alternate more often than they do in any name."""
    case_runs, runs = _CASE_RUN.findall(part), _RUN.findall(part)
    if _HEX.fullmatch(part) and len(runs) >= (3 if len(part) < 16 else 2):
        return True
    if part.isupper() or len(runs) < 3 or len(case_runs) < 4 or _FORMULA.fullmatch(part):
        return False
    return len(part) / len(case_runs) <= (2.2 if len(part) < 16 else 3)


def _password(match: Match) -> str | None:
    """Spells the token after a cue such as "password", unless it is an ordinary word."""
    token = match[0]
    is_plain = regex.fullmatch(r"\w?[a-z]*(?:[-'/][a-z]+)*!*|[A-Z]+!*|[0-9,.:/-]+!*", token)
    is_address = regex.search(r"@[\w.-]+\.[a-z]{2}|://", token)
    if is_plain or is_address or _MEASURES.fullmatch(token):
        return None
    return spell(token) if _follows_secret_name(match) or _STRONG.fullmatch(token) else None


def is_password(code: str, before: str) -> bool:
    """Whether text that is marked as code is a password, by its shape or the words before it."""
    token = _WHOLE_TOKEN.match(before + code, len(before))
    if not token or (_SOURCE_CODE.fullmatch(code) and not _follows_is(token)):
        return False
    if _WITH_SYMBOL.fullmatch(code) and _follows_code_name(token):
        return True
    return bool(_STRONG_AS_CODE.fullmatch(code) or _password(token))


def is_announced_code(code: str, before: str) -> bool:
    """Whether text that is marked as code is a booking code or the like, to be spelled."""
    token = _WHOLE_TOKEN.match(before + code, len(before))
    if not (token and regex.fullmatch(r"[\w-]+", code) and _follows_code_name(token)):
        return False
    return _code(token) is not None


def _code(match: Match) -> str | None:
    token = match[0]
    if _UUID.fullmatch(token):
        return _spell_code(token.lower())
    if not _has_letter_and_digit(token):
        has_odd_case = len(_CASE_RUN.findall(token)) > len(token) / 2 and token.isalpha()
        is_booking = token.isupper() and token.isalpha() and 5 <= len(token) <= 11
        if has_odd_case and len(token) > 3 and _follows_code_name(match):
            return spell(token)
        if _EQUAL_GROUPS.fullmatch(token) and _follows_code_name(match):
            return _spell_code(token)
        if is_booking and _follows_booking(match):
            # In a text of capitals, only a record locator's length tells it from a word.
            return letters(token) if len(token) == 6 or not is_among_capitals(match) else None
        return None
    if _MEASURES.fullmatch(token) or _NAMED_NUMBER.fullmatch(token):
        return None
    if _HEX_NUMBER.fullmatch(token):
        return spell(token.lower()).removesuffix(".")
    if token.isupper() and _follows_booking(match):
        return _spell_code(token)
    if any(map(looks_random, regex.split("[-_]", token))):
        return _spell_code(token)
    is_long_enough = len(token) > 3 or (token.isupper() and _follows_is(match))
    is_named = is_long_enough and (_follows_code_name(match) or _precedes_code_name(match))
    if is_named and not any(map(_PROMOTION.fullmatch, regex.split("[-_]", token))):
        return _spell_code(token)
    return None


def _serial(match: Match) -> str | None:
    """Spells short groups joined by hyphens, unless they form words: "2-in-1", "3-to-5-day"."""
    parts = match[0].lower().split("-")
    words = {part for part in parts if part.isalpha()}
    if not words or words & _JOINING_WORDS or sum(map(str.isdigit, parts)) < 2:
        return None
    if regex.search(rf"{MONTH}|^1-8[0-9]{{2}}-", match[0]):
        return None
    return _spell_code(match[0].lower())


def _spelled_word(match: Match) -> str | None:
    spelled = match[0].replace("-", "")
    is_stammer = len(set(spelled.lower())) == 1 and spelled[0] in "Ia"
    return None if is_stammer else letters(spelled)


PASSWORDS = (
    # A password may hold any symbol, so one that follows "=" or ":" is found by a pass of its own.
    Parser(rf"(?<=[ \"“'‘]){_PASSWORD}", _password),
    Parser(rf"(?<=[:=]){_PASSWORD}", _password),
)
PASSES = (
    Parser(
        r"\b[A-Z]{2}[0-9]{2}(?: [A-Z0-9]{4}){1,2}(?: [0-9]{4}){1,6}(?: [0-9]{1,3})?\b",
        lambda iban: ", ".join(spell(group).removesuffix(".") for group in iban[0].split()),
    ),
    Parser(
        r"(?<![\w&])#(?=[0-9]{0,7}[A-Fa-f])(?:[0-9A-Fa-f]{6}(?:[0-9A-Fa-f]{2})?|[Ff]{3})\b"
        r"(?<!#(?i:decade|facade|efface|deface))",
        lambda colour: f"hash {spell(colour[0][1:].lower())}",
    ),
    Parser(
        rf"(?<![\w$-]|[0-9][.,:])(?![a-z]++(?![\w-]))[A-Za-z0-9][A-Za-z0-9_-]{{2,{_LONGEST_CHARS}}}+"
        r"(?![\w%(]|[.,:][0-9])",
        _code,
    ),
    Parser(
        r"(?<![\w-])(?:(?:[0-9]{1,6}|[A-Za-z]{1,3})-){3,12}(?:[0-9]{1,6}|[A-Za-z]{1,3})(?![\w-])",
        _serial,
    ),
    Parser(r"(?<![\w'’-])[A-Za-z](?:-[A-Za-z]){2,40}+(?![\w-])", _spelled_word),
    # Here "A" is not the article.
    Parser(
        r"\b[Aa](?<!['’.-].)(?: (?=(?:as|like) in\b|for [Aa]|[A-Za-z] [A-Za-z]\b(?!['’-]))"
        r"|(?<=\b(?<!['’])[A-Za-z] [Aa]) (?=[A-Za-z]\b(?!['’-])))",
        lambda _: "A. ",
    ),
)
