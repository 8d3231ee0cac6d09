"""Keys and keyboard shortcuts."""

import regex

from serve_app.text.english.context import either, table
from serve_app.text.english.programming import MARKS
from serve_app.text.english.words import cardinal, letter
from serve_app.text.rules import Match, Parser

_MODIFIER_SIGNS = table("⌘ = Command; ⌥ = Option; ⇧ = Shift; ⌃ ⎈ = Control; ⎇ = Alt; ⊞ = Windows")
_KEY_SIGNS = table(
    """⏎ ↵ = Return; ⌤ = Enter; ⌫ = Delete; ⌦ = Forward Delete; ⎋ = Escape; ⇥ ↹ = Tab;
    ⇪ = Caps Lock; ␣ = Space; ⇞ = Page Up; ⇟ = Page Down; ⏏ = Eject"""
)
_MODIFIERS = table(
    """ctrl control = Control; cmd command = Command; opt option = Option; alt = Alt;
    shift = Shift; win windows = Windows; fn = Function; meta = Meta; super = Super"""
)
_NAMES = (
    MARKS
    | _MODIFIER_SIGNS
    | _KEY_SIGNS
    | _MODIFIERS
    | table(
        """esc = Escape; del = Delete; ins = Insert; pgup = Page Up; pgdn = Page Down;
        prtsc prtscn = Print Screen; ↑ = Up Arrow; ↓ = Down Arrow; ← = Left Arrow; → = Right Arrow;
        ↩ = Return; - = minus; . = period"""
    )
)
_NAMED_KEYS = either(
    "esc escape del delete ins insert pgup pgdn prtsc prtscn enter return tab space backspace home "
    "end up down left right click"
)
_SIGN = f"[{''.join(_MODIFIER_SIGNS)}]"
_OTHER_SIGN = f"[{''.join(_KEY_SIGNS)}]"
_MODIFIER = rf"\b(?i:{either(_MODIFIERS)})\b"
# With a hyphen these are words too: "shift-based", "win-win", "super-G".
_LINK = r"(?: ?\+ ?|(?<!(?i:win|super|meta|opt|windows)|\b[a-z]{5,})-)"
_KEY = (
    rf"(?:(?:[Ff][0-9]{{1,2}}|(?i:{_NAMED_KEYS})|[A-Za-z0-9])(?![\w'’])|{_OTHER_SIGN}|[↑↓←→↩]"
    r"|[-+=/\\`\[\]](?!\w)|(?<=\+ ?)[,.;])"
)
_PRESSED = rf"(?P<key>{_SIGN})(?: ?[+-] ?| (?={_SIGN}|[A-Z]\b))?|(?P<key>{_MODIFIER}){_LINK}"


def _key(key: str) -> str:
    if regex.fullmatch("[Ff]?[0-9]+", key):
        return f"{'F ' * key[0].isalpha()}{cardinal(key.lstrip('Ff'))}"
    return _NAMES.get(key.lower()) or (letter(key) if len(key) == 1 else key.capitalize())


def _shortcut(match: Match) -> str:
    return " ".join(map(_key, match.captures("key")))


PASSES = (
    Parser(r"(?<![^ (])\^(?P<key>[CDZ])\b", lambda match: f"Control {match['key']}"),
    Parser(
        rf"(?:{_PRESSED}){{1,5}}(?P<key>{_KEY}|{_MODIFIER}|{_SIGN})|(?P<key>{_SIGN}|{_OTHER_SIGN})",
        _shortcut,
    ),
)
