"""Ordinal numbers, in digits and in Roman numerals."""

import regex

from serve_app.text.notation import ROMAN, after, before, phrase, roman_value, word_set
from serve_app.text.romance.counting import Counter
from serve_app.text.romance.language import Gender, Language
from serve_app.text.rules import Match, Parser, Reading

# Earlier numerals of a list, as in "siglos XIX y XX".
_LISTED = r"(?:[IVXL]{1,7}(?:, | ?[-–] ?| (?:y|et?|al?|à|au|ao|o|ou) )){0,4}"
_LAST_WORD = regex.compile(rf"(?r)(?<!\w)(?P<word>\p{{L}}{{1,20}})(?P<dot>\.)? {_LISTED}")
_NEXT_WORD = regex.compile(r" (?P<word>\p{L}{2,20}+)")
_RANGE = regex.compile(r"[-–](?=[IVXL]{1,7}(?:e|ème|ᵉ)?\b)")
_TEMPERATURE_OR_ANGLE = regex.compile(
    r"(?i) (?:cel|cent[ií]g|fahr|nor|su[drl]\b|o?este?\b|ouest|ovest|lat|long)"
)
_ROYAL = regex.compile(
    r"(?i)\b(?:re[iy]?|roi|reina|reine|regina|rainha|pap[ae]|[eè]mper\w+|imper\w+|t?[zs]ar|dom)\b"
)
_ARTICLE = regex.compile(r"(?ri)(?:^|\b(?:[eia]l|l[aeo]|[dn]?[ao]|[dn]el|[dn]ella|alla|s[ue]\w?) )")
_FOREIGN_RULERS = word_set(
    """Abdalá Abderramán Alberto Amenhotep Charles Ciro Constantino Costantino Darío Dario
    Elizabeth George Gustavo Harald Hassan Henry Iván Ivan Jacobo Giacomo José Leopoldo
    Margarita Margherita Mehmed Moctezuma Otón Ottone Ptolomeo Ramiro Ramsés Ramses Ramsete
    Ranieri Rainiero Riccardo Ruggero Giulio Julio Júlio Tutmosis"""
)
"""The rulers' names that apply besides those in each language's own list."""


class Ordinals:
    def __init__(self, language: Language, counter: Counter) -> None:
        self._language = language
        self._counter = counter
        self._rulers = word_set(language.rulers) | _FOREIGN_RULERS
        self._divisions = word_set(language.divisions)

    def rules(self) -> tuple[Parser, ...]:
        return (
            Parser(
                r"(?<![0-9]|[0-9][.,])(?P<whole>[1-9][0-9]{0,3})"
                rf"(?:(?:{self._language.ordinal_mark})"
                r"(?![\p{Ll}0-9]| ?[CF]\b(?<=º[CF]|[0-9]{2}º .))"
                r"|(?<![0-9]{3})(?P<degree>°)(?= \p{L}{2}))",
                self._in_digits,
            ),
            Parser(
                rf"\b(?P<roman>{ROMAN})(?P<mark>er|ᵉʳ|(?P<feminine>è?re|ʳᵉ|ª)|e|ème|ᵉ|[º°])?"
                r"(?![\w'’]|-(?![IVXL]{1,7}(?:e|ème|ᵉ)?\b)\w)",
                self._roman,
            ),
        )

    def _in_digits(self, match: Match) -> str | None:
        language, value = self._language, int(match["whole"])
        next_noun = self._counter.gender_after(match)
        if match["degree"]:
            # The degree sign is often typed for the ordinal mark, as in "3° piso".
            is_ordinal = next_noun and not _TEMPERATURE_OR_ANGLE.match(after(match))
            has_mark = "º" in language.ordinal_mark
            return language.ordinal(value, next_noun) if is_ordinal and has_mark else None
        before_noun = Gender.MASCULINE if next_noun or "er" in match[0] else None
        return language.ordinal(value, Gender.FEMININE if match["feminine"] else before_noun)

    def _roman(self, match: Match) -> Reading | None:
        words = self._marked(match) if match["mark"] else self._unmarked(match)
        if words and (dash := _RANGE.match(match.string, match.end())):
            return Reading(phrase(words, self._language.to), dash.end())
        return Reading(words, match.end()) if words else None

    def _marked(self, match: Match) -> str | None:
        """Reads a numeral with a suffix, as in "XIXe". "Le", "Ve" and "Ire" have the same shape."""
        language, numeral, mark = self._language, match["roman"], match["mark"]
        if mark not in "ºª°" and language.tag != "fr":
            return None
        if len(numeral) == 1 and mark in ("e", "er", "re", "ère"):
            is_first = numeral == "I" and mark != "e"
            if not (is_first or (numeral in "VX" and mark == "e")):
                return None
        return language.ordinal(
            roman_value(numeral), Gender.FEMININE if match["feminine"] else None
        )

    def _unmarked(self, match: Match) -> str | None:
        language, numeral = self._language, match["roman"]
        value = roman_value(numeral)
        previous = _LAST_WORD.match(before(match, 48))
        name = previous["word"] if previous else ""
        following = _NEXT_WORD.match(match.string, match.end())
        noun = following["word"] if following else ""
        is_century = noun.lower().startswith(language.century[:-1]) or noun == language.century[:3]
        if is_century and "L" not in numeral:
            return language.ordinal(value, None)
        is_abbreviated = previous and previous["dot"] and language.century.startswith(name.lower())
        if is_abbreviated or name.lower() in (language.century, f"{language.century}s", "secoli"):
            return self._regnal(value, None)
        if noun.lower() in language.months and len(numeral) > 1:
            return language.cardinal(value, None)
        if name.lower() in self._divisions:
            # A lone letter may be a size or a letter, as in "tipo L".
            return None if numeral in ("L", "XL") else language.cardinal(value, None)
        if "L" in numeral:
            return language.cardinal(value, None) if len(numeral) > 3 and name.istitle() else None
        if previous and not previous["dot"] and self._is_ruler(name, match):
            if name not in self._rulers and not _ROYAL.search(before(match, 32)):
                # A sequel, a model or a course, as in "Rocky II".
                return language.cardinal(value, None)
            is_queen = name.endswith(("a", "Isabel", "beth", "Catherine", "Marie", "Anne"))
            return self._regnal(value, Gender.FEMININE if is_queen else None)
        # As in "la II Guerra Mundial" and "el XX aniversario".
        is_title = noun.istitle() and (len(numeral) > 1 or (numeral != "X" and name.islower()))
        is_counted = noun.lower() in self._divisions and numeral != "I"
        if (is_title or is_counted) and _ARTICLE.match(before(match)) and numeral != "XXX":
            return language.ordinal(value, self._counter.gender(noun))
        return None

    def _is_ruler(self, name: str, match: Match) -> bool:
        if len(name) < 3 or not name.istitle() or not self._counter.may_be_noun(name):
            return False
        if len(match["roman"]) > 1 or (_ROYAL.search(before(match, 32))):
            return True
        surname = regex.match(r"\. (\p{Lu}\p{L}+)", after(match))
        is_initial = surname and self._counter.may_be_noun(surname[1])
        return name in self._rulers and not is_initial

    def _regnal(self, value: int, gender: Gender | None) -> str:
        if value > self._language.last_regnal_ordinal:
            return self._language.cardinal(value, None)
        return self._language.ordinal(value, gender)
