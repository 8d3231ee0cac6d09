"""The normalisation rules of each language."""

from serve_app.text import chinese, english, hindi, japanese
from serve_app.text.languages import primary
from serve_app.text.romance import french, italian, portuguese, spanish
from serve_app.text.romance.reader import Reader
from serve_app.text.rules import Rules

_RULES = {
    "en": english.AMERICAN,
    "en-GB": english.BRITISH,
    "zh": chinese.RULES,
    "es": Reader(spanish.SPANISH).rules(),
    "fr": Reader(french.FRENCH).rules(),
    "it": Reader(italian.ITALIAN).rules(),
    "pt": Reader(portuguese.PORTUGUESE).rules(),
    "hi": hindi.rules(),
    "ja": japanese.rules(),
}


def rules_for(language: str) -> Rules | None:
    return _RULES.get(language) or _RULES.get(primary(language))
