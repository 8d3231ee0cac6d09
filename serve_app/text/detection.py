"""Which of a server's languages a text is in."""

import math
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import regex

from serve_app.text.languages import has_own_script
from serve_app.text.parsed import PLACEHOLDER
from serve_app.text.scripts import ENGLISH_WORDS, is_phrase, main_language, opens_in_chinese

_SAMPLE_CHARS = 400
_AFTER_NAME_CHARS = 30
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]*")
_LATIN_WORD = regex.compile(r"\p{Latin}[\p{Latin}\p{M}'’]*")
_LIST_ITEM = regex.compile(r"(?<=^|[,;:] |\n)\p{Latin}++(?=[,;])|(?<=[,;] )\p{Latin}++(?=\W*$)")
_MARGIN = 18
"""In nats. By this much a language must beat the expected one, which a name or "OK" keeps."""
_COMMON_WORD_WEIGHT = 24
"""In nats. Letter sequences alone cannot tell the language of a reply of a word or two."""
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
"""A capital makes it part of a name, unless it opens the text."""

_OTHER_SCRIPTS = {
    regex.compile(rf"\p{{{script}}}"): tags.split()
    for script, tags in {
        **{"Cyrillic": "ru uk bg sr kk", "Arabic": "ar fa ur", "Devanagari": "hi mr ne"},
        **{"Greek": "el", "Armenian": "hy", "Georgian": "ka", "Bengali": "bn", "Gujarati": "gu"},
        **{"Kannada": "kn", "Malayalam": "ml", "Sinhala": "si", "Tamil": "ta", "Telugu": "te"},
    }.items()
}
"""These decide only for a language that is served, and in a text that is mostly in them."""


class Detector:
    def __init__(self, served: Sequence[str]) -> None:
        self._served = served
        self._latin = tuple(tag for tag in served if not has_own_script(tag))

    def __call__(self, text: str, expected: str | None = None) -> str | None:
        """None leaves it to the first language. A script may give one that is not served.

        `expected` is the language of the conversation so far, which a text keeps if it gives
        nothing away.
        """
        sample = _sample(text)
        if by_script := self._by_script(sample):
            return by_script
        if "zh" in self._served and opens_in_chinese(sample):
            return "zh"
        if expected and expected not in self._latin and not is_phrase(sample, None):
            return expected
        found = self._by_words(sample, expected)
        return None if (found,) == self._latin[:1] else found

    def of_sentence(self, sentence: str, usual: str) -> str:
        """The language of one sentence in a text whose language is `usual`. It is a served one."""
        sample = _sample(sentence)
        if by_script := self._by_script(sample):
            # Japanese has sentences with no kana.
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
        """Among the languages in Latin letters."""
        if len(self._latin) < 2:
            return self._latin[0] if self._latin else None
        usual = expected if expected in self._latin else self._latin[0]
        # English outweighs the foreign name of a dish or a street.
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
    """A word by itself between commas is as likely to be a drug or a dish as a word of the text."""
    is_common = any(item[0].lower() in words for words in _COMMON_WORDS.values())
    return item[0] if is_common else ""


def _common_words(words: Collection[str], language: str) -> int:
    """One short word among others does not count: it may be part of a name, as in El Paso."""
    found = _COMMON_WORDS.get(language, frozenset()).intersection(words)
    is_slight = len(found) == 1 < len(words) and regex.fullmatch("[a-z]{1,3}", min(found))
    return 0 if is_slight else len(found)


def evidence_end(text: str, opening_end: int) -> int:
    """How much of a growing text tells the language of its opening. It may not have come yet.

    That is the opening itself, unless it is only a name in another script and Latin letters follow.
    """
    opening, following = _sample(text[:opening_end]), _WORD.search(text, opening_end)
    if _LATIN_WORD.search(opening) or not (following and _LATIN_WORD.match(following[0])):
        return opening_end
    is_name = _WORD.search(opening) and not is_phrase(opening, main_language(opening) or "und")
    return opening_end + _AFTER_NAME_CHARS * bool(is_name)


def _sample(text: str) -> str:
    """Code, formulas and given phonemes say nothing about the language."""
    return text.replace(PLACEHOLDER, "").lstrip()[:_SAMPLE_CHARS]


@cache
def _identifier(languages: tuple[str, ...]) -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # Another engine may have a language that it does not know.
    identifier.set_languages({"en", *languages}.intersection(identifier.labels))
    return identifier
