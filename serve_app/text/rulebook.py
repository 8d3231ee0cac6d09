"""The normalisation rules of each language."""

from collections.abc import Callable
from functools import cache

from serve_app.text import chinese, english, hindi, japanese
from serve_app.text.languages import primary
from serve_app.text.last_resort import LastResort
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
    """On first use, so that a server loads the names of only the languages that it speaks."""
    return _BUILDERS[language]().with_last_resort(LastResort(primary(language)))
