"""The normalisation rules of each language."""

import functools
from collections.abc import Callable

from serve_app.text import chinese, english, hindi, japanese
from serve_app.text.languages import primary
from serve_app.text.romance import french, italian, portuguese, spanish
from serve_app.text.romance.reader import Reader
from serve_app.text.rules import Rules

_BUILDERS: dict[str, Callable[[], Rules]] = {
    "en": lambda: english.AMERICAN,
    "en-GB": lambda: english.BRITISH,
    "zh": lambda: chinese.RULES,
    "es": Reader(spanish.SPANISH).rules,
    "fr": Reader(french.FRENCH).rules,
    "it": Reader(italian.ITALIAN).rules,
    "pt": Reader(portuguese.PORTUGUESE).rules,
    "hi": hindi.rules,
    "ja": japanese.rules,
}


def rules_for(language: str) -> Rules | None:
    tag = language if language in _BUILDERS else primary(language)
    return _built(tag) if tag in _BUILDERS else None


@functools.cache
def _built(tag: str) -> Rules:
    return _BUILDERS[tag]()
