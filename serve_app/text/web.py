"""URLs, host names and e-mail addresses, with their marks named in the voice's language."""

from collections.abc import Callable, Mapping

import regex

from serve_app.text.rules import Match, Rule

_LABEL = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}+"
_ENDINGS = (
    "com|org|net|edu|gov|COM|ORG|EDU|GOV|io|ai|app|dev|info|biz|co|me|tv|ly|gg|xyz|tech|"
    "health|shop|store|online|cloud|bank|travel|news|blog|site|mil|"
    "us|uk|ca|au|nz|ie|de|nl|ch|fr|es|pt|it|in|cn|jp|br|mx|eu"
)
_HOST = rf"(?:{_LABEL}\.){{1,8}}"
_REST = r"(?::[0-9]{1,5})?(?:[/?#](?:[A-Za-z0-9/?#&=%+~_.:@-]{0,500}[A-Za-z0-9/])?(?<![?#]))?"
_ADDRESS = (
    r"(?<![A-Za-z0-9._%+-])(?:"
    rf"[A-Za-z0-9._%+-]{{1,64}}+@{_HOST}[A-Za-z]{{2,24}}"
    rf"|(?i:https?://|www\.)(?:{_HOST})?{_LABEL}{_REST}"
    rf"|{_HOST}(?:{_ENDINGS})(?![A-Za-z0-9]){_REST})"
)
_SCHEME = regex.compile(r"(?i)^https?://|/$")
_PART = regex.compile(r"[A-Za-z]+|[0-9]+|.")
_SPELLED = regex.compile(r"(?i)[^aeiouy]+|ai|api|au|ca|de|edu|es|eu|faq|id|io|irs|ly|uk|url")


def addresses(marks: Mapping[str, str], digits: Callable[[str], str]) -> Rule:
    """`marks` names any of `.@/:-_?#&=%+~`. As a person would, it leaves out "https://"."""

    def say(part: str) -> str:
        if part.isdigit():
            return digits(part)
        if not part.isalpha():
            return marks.get(part, "")
        return ".".join(part.upper()) if _SPELLED.fullmatch(part) else part

    def read(match: Match) -> str:
        return " ".join(filter(None, map(say, _PART.findall(_SCHEME.sub("", match[0])))))

    return Rule(_ADDRESS, read)
