"""File names that stay inside their folder, on any system."""

import unicodedata

import regex

_MAX_BYTES = 120
_SLUG_CHARS = 30
_UNSAFE = regex.compile(r"[^\p{L}\p{M}\p{N}_.-]+")
_DEVICE = regex.compile(r"(?i)^(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³])(?=\.|$)")
"""Windows opens a device for these, whatever the extension."""


def safe(name: str) -> str:
    """Returns the name without its unsafe characters, which may leave nothing."""
    plain = _UNSAFE.sub("-", unicodedata.normalize("NFC", name)).lstrip(".-")
    short = plain.encode()[:_MAX_BYTES].decode(errors="ignore").rstrip(".-")
    return _DEVICE.sub(r"\g<0>_", short)


def numbered(number: int, text: str) -> str:
    return safe(f"{number:04}-{safe(text[:_SLUG_CHARS].lower().replace('.', ' '))}")
