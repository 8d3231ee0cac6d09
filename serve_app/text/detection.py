"""Detects which of the server's languages a text is in."""

import math
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import regex

from serve_app.text.languages import has_own_script
from serve_app.text.parsed import PLACEHOLDER
from serve_app.text.scripts import CHINESE_START, ENGLISH_WORDS, is_phrase, main_language

_SAMPLE_CHARS = 400
_AFTER_NAME_CHARS = 30
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]*")
_LATIN_WORD = regex.compile(r"\p{Latin}[\p{Latin}\p{M}'’]*")
_LIST_ITEM = regex.compile(r"(?<=^|[,;:] |\n)\p{Latin}++(?=[,;])|(?<=[,;] )\p{Latin}++(?=\W*$)")
_MARGIN = 18
"""The lead in nats that a language needs over the expected one, so a name or "OK" cannot switch."""
_COMMON_WORD_WEIGHT = 24
"""The nats that each common word adds. Letter sequences alone cannot place a one-word reply."""
# Each is frequent in short replies, and is no everyday word of the other languages here.
_COMMON_WORDS = {
    language: frozenset(words.split())
    for language, words in {
        "en": " ".join(ENGLISH_WORDS) + " yes sure goodbye sorry what how great",
        "es": "¿ ¡ sí hola gracias adiós buenos buenas días noches tardes muy bien perfecto "
        "entendido supuesto acuerdo siento disculpe listo hasta luego claro nada usted puedo "
        "qué cómo cuál dónde ahora hoy mañana también hecho gusto bienvenido bienvenida y el es",
        "fr": "oui bonjour bonsoir merci revoir d'accord parfait désolé désolée entendu très "
        "bien sûr c'est vous votre je nous plaît voilà bientôt bonne journée demain aujourd'hui "
        "avec est rien bienvenue salut et une",
        "it": "sì ciao grazie certo buongiorno buonasera arrivederci perfetto certamente subito "
        "dispiace scusi d'accordo bene ecco fatto capito oggi domani è sono posso "
        "benvenuto benvenuta giornata molto il che ho",
        "pt": "sim não olá oi obrigado obrigada tchau bom boa dia noite perfeito desculpe tudo bem "
        "você até entendi certeza posso hoje amanhã muito feito claro nada certo é uma com seu",
    }.items()
}
_ENGLISH_WORD = regex.compile(
    r"(?:^\W*|(?<![\w'’-])(?=\p{Ll}))"
    rf"(?i:{'|'.join(sorted(_COMMON_WORDS['en']))})\b"
)
"""Matches a common English word. A capitalised one is part of a name, unless it opens the text."""

_OTHER_SCRIPTS = {
    regex.compile(rf"\p{{{script}}}"): tags.split()
    for script, tags in {
        **{"Cyrillic": "ru uk bg sr kk", "Arabic": "ar fa ur", "Devanagari": "hi mr ne"},
        **{"Greek": "el", "Armenian": "hy", "Georgian": "ka", "Bengali": "bn", "Gujarati": "gu"},
        **{"Kannada": "kn", "Malayalam": "ml", "Sinhala": "si", "Tamil": "ta", "Telugu": "te"},
    }.items()
}
"""A script here decides the language only if that is served and most of the text is in it."""


class Detector:
    def __init__(self, served: Sequence[str]) -> None:
        self._served = served
        self._latin = tuple(tag for tag in served if not has_own_script(tag))

    def __call__(self, text: str, expected: str | None = None) -> str | None:
        """Returns the text's language, or None for the default. A script may give an unserved one.

        `expected` is the language of the conversation so far, which an ambiguous text keeps.
        """
        sample = _sample(text)
        if by_script := self._by_script(sample):
            return by_script
        if "zh" in self._served and CHINESE_START.match(sample):
            return "zh"
        if expected and expected not in self._latin and not is_phrase(sample, None):
            return expected
        found = self._by_words(sample, expected)
        return None if (found,) == self._latin[:1] else found

    def of_sentence(self, sentence: str, usual: str) -> str:
        """Returns the served language of one sentence, in a text whose language is `usual`."""
        sample = _sample(sentence)
        if by_script := self._by_script(sample):
            # A sentence with no kana can still be Japanese.
            is_other = by_script in self._served and (usual, by_script) != ("ja", "zh")
            return by_script if is_other and is_phrase(sample, by_script) else usual
        if usual not in self._latin and not is_phrase(sample, None):
            return usual
        return self._by_words(sample, usual) or usual

    def _by_script(self, sample: str) -> str | None:
        if sample.isascii():
            return None
        for script, tags in _OTHER_SCRIPTS.items():
            served = tuple(tag for tag in self._served if tag in tags)
            # Hindi is often mixed with English, which `main_language` allows for.
            is_weighed_later = served == ("hi",)
            if (
                served
                and not is_weighed_later
                and 2 * len(script.findall(sample)) > sum(map(str.isalpha, sample))
            ):
                scores = dict(_identifier(served).rank(sample)) if served[1:] else {}
                return max(served, key=lambda tag: scores.get(tag, -math.inf))
        language = main_language(sample)
        if language == "zh" and "zh" not in self._served and "ja" in self._served:
            return "ja"
        return language

    def _by_words(self, sample: str, expected: str | None) -> str | None:
        """Chooses among the served languages that are written in Latin letters."""
        if len(self._latin) < 2:
            return self._latin[0] if self._latin else None
        usual = expected if expected in self._latin else self._latin[0]
        # One common English word outweighs the foreign name of a dish or a street.
        if usual == "en" and _ENGLISH_WORD.search(sample):
            return usual
        words = _LATIN_WORD.findall(_LIST_ITEM.sub(_if_common, sample.replace("’", "'")))
        # Names say little about the language around them.
        words[1:] = [word for word in words[1:] if word.islower()] or words[1:]
        # A word that is repeated is no further evidence.
        distinct = dict.fromkeys([*map(str.lower, words), *regex.findall("[¿¡]", sample)])
        common = {tag: _common_words(distinct, tag) for tag in self._latin}
        if not words:
            return usual
        by_letters = dict(_identifier(self._latin).rank(" ".join(distinct)))
        scores = {
            tag: by_letters.get(tag, -math.inf) + _COMMON_WORD_WEIGHT * count
            for tag, count in common.items()
        }
        best = max(scores, key=scores.__getitem__)
        return best if usual in by_letters and scores[best] - scores[usual] > _MARGIN else usual


def _if_common(item: regex.Match[str]) -> str:
    """Drops an uncommon word that stands alone between commas, since it may be a drug or a dish."""
    is_common = any(item[0].lower() in words for words in _COMMON_WORDS.values())
    return item[0] if is_common else ""


def _common_words(words: Collection[str], language: str) -> int:
    """Counts the language's common words. A lone short one may be in a name, as in El Paso."""
    found = _COMMON_WORDS.get(language, frozenset()).intersection(words)
    is_slight = len(found) == 1 < len(words) and regex.fullmatch("[a-z]{1,3}", min(found))
    return 0 if is_slight else len(found)


def evidence_end(text: str, prefix_end: int) -> int:
    """Returns how much of a growing text is needed to detect the language of `text[:prefix_end]`.

    That is the prefix, or more if it is only a name in another script and Latin letters follow.
    """
    prefix, following = _sample(text[:prefix_end]), _WORD.search(text, prefix_end)
    if _LATIN_WORD.search(prefix) or not (following and _LATIN_WORD.match(following[0])):
        return prefix_end
    is_name = _WORD.search(prefix) and not is_phrase(prefix, main_language(prefix) or "und")
    return prefix_end + _AFTER_NAME_CHARS * bool(is_name)


def _sample(text: str) -> str:
    """Returns the text's start without code, formulas and phonemes, which show no language."""
    return text.replace(PLACEHOLDER, "").lstrip()[:_SAMPLE_CHARS]


@cache
def _identifier(languages: tuple[str, ...]) -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # An engine may serve a language that py3langid does not know.
    identifier.set_languages({"en", *languages}.intersection(identifier.labels))
    return identifier
