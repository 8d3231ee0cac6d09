"""Looks up the normalisation rules of a language."""

from collections.abc import Callable
from functools import cache

from serve_app.text import chinese, english, hindi, japanese
from serve_app.text.catch_all import CatchAll
from serve_app.text.languages import primary
from serve_app.text.romance import french, italian, portuguese, spanish
from serve_app.text.romance.reader import Reader
from serve_app.text.rules import Rules

_BUILDERS: dict[str, Callable[[], Rules]] = {
    "en": lambda: english.AMERICAN,
    "en-GB": lambda: english.BRITISH,
    "zh": lambda: chinese.RULES,
    "es": lambda: Reader(spanish.SPANISH).rules(),
    "fr": lambda: Reader(french.FRENCH).rules(),
    "it": lambda: Reader(italian.ITALIAN).rules(),
    "pt": lambda: Reader(portuguese.PORTUGUESE).rules(),
    "hi": hindi.rules,
    "ja": japanese.rules,
}


def rules_for(language: str) -> Rules | None:
    key = language if language in _BUILDERS else primary(language)
    return _built(key) if key in _BUILDERS else None


@cache
def _built(language: str) -> Rules:
    """Builds rules on first use, so a server loads CLDR's names only for its own languages."""
    return _BUILDERS[language]().with_catch_all(CatchAll(primary(language)))
