"""Reads URLs, host names and e-mail addresses, naming their punctuation in the voice's language."""

from collections.abc import Callable, Mapping

import regex

from serve_app.text.notation import phrase
from serve_app.text.rules import Match, Rule

_LABEL = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}+"
_ENDINGS = (
    "com|org|net|edu|gov|COM|ORG|NET|EDU|GOV|IO|UK|io|ai|app|dev|info|biz|co|me|tv|ly|gg|xyz|tech|"
    "health|shop|store|online|cloud|bank|travel|news|blog|site|mil|"
    "us|uk|ca|au|nz|ie|de|nl|ch|fr|es|pt|it|in|cn|jp|br|mx|eu"
)
_HOST = rf"(?:{_LABEL}\.){{1,8}}"
_REST = r"(?::[0-9]{1,5})?(?:[/?#](?:[A-Za-z0-9/?#&=%+~_.:@-]{0,500}[A-Za-z0-9/])?(?<![?#]))?"
_ANY_SCHEME = r"[A-Za-z][A-Za-z0-9+]{1,20}+://"
_USER = r"[A-Za-z0-9._:%-]{1,64}+@"
# After a short word, as in "Dott.ssa", only a path tells a host from an abbreviation.
_ANY_ENDING = (
    r"(?:(?<=\b[a-z][a-z0-9-]{4,62}\.)[a-z]{2,24}+(?![\w(]|\.\w)"
    r"|(?<=[a-z]{3}\.)[a-z]{2,24}+(?=/[a-z]{2}))"
)
ADDRESS = (
    r"(?<![A-Za-z0-9._%+-])(?:"
    rf"(?:mailto:)?[A-Za-z0-9._%+-]{{1,64}}+@{_HOST}[A-Za-z]{{2,24}}(?:(?=/){_REST})?"
    rf"|(?:{_ANY_SCHEME}(?:{_USER})?|(?i:www\.))(?:{_HOST})?{_LABEL}{_REST}"
    rf"|{_ANY_SCHEME}(?=/){_REST}"
    rf"|{_HOST}(?:{_ENDINGS}|{_ANY_ENDING})(?![A-Za-z0-9]){_REST})"
)
_SCHEME = regex.compile(r"(?i)^https?://|/$")
_WORD = regex.compile(r"[A-Za-z0-9]+|.")
_PART = regex.compile(r"[A-Za-z]+|[0-9]+|.")
_SPELLED = regex.compile(r"(?i)[^aeiouy]+|ai|api|au|ca|de|edu|es|eu|faq|id|io|irs|ly|uk|url")


def addresses(
    marks: Mapping[str, str],
    digits: Callable[[str], str],
    word: Callable[[str], str | None] = lambda _: None,
) -> Rule:
    """Returns a rule for addresses. As a person would, it leaves out "https://".

    `marks` names `.@/:-_?#&=%+~`. `word` may override the reading of a run of letters and digits.
    """

    def say(part: str) -> str:
        if part.isdigit():
            return digits(part)
        if not part.isalpha():
            return marks.get(part, "")
        return ".".join(part.upper()) if _SPELLED.fullmatch(part) else part

    def read(match: Match) -> str:
        words = _WORD.findall(_SCHEME.sub("", match[0]))
        return phrase(*(word(one) or phrase(*map(say, _PART.findall(one))) for one in words))

    return Rule(ADDRESS, read)
