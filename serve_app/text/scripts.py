"""Decides which script a text is mainly in, when it mixes Latin letters with another.

A name in one script says little about the sentence around it. So each word counts towards its
script, and function words and punctuation count extra.
"""

import regex

ENGLISH_WORDS = (
    *("and", "are", "at", "by", "for", "from", "is", "it", "of", "one", "please", "that", "the"),
    *("this", "to", "was", "we", "will", "with", "you", "your"),
    *("ask", "call", "dear", "hello", "hi", "meet", "say", "thank", "thanks", "welcome"),
)
"""These are common in English, and rare in the other languages written in Latin letters."""
_LATIN_PHRASE_WEIGHT, _PHRASE_WEIGHT = 1.5, 2.5
"""The least weight at which a text counts as a phrase, and not just a name."""

_Evidence = tuple[tuple[regex.Pattern[str], float], ...]


def _evidence(*weights: tuple[str, float]) -> _Evidence:
    return tuple((regex.compile(pattern), weight) for pattern, weight in weights)


_KANA = r"[\p{Hiragana}\p{Katakana}]"
_WIDE_MARKS = "[。，、！？；：]"
_CHINESE_WORDS = "[的了是在我你您他她请請吗嗎呢吧用把就都也要会會有这這那不已好]"
CHINESE_START = regex.compile(rf"\W*{_CHINESE_WORDS}")
"""Matches a text that begins with a Chinese word that is not a name."""
# Each match adds its weight. An ordinary word weighs about 1.
_LATIN = _evidence(
    (r"(?<![\p{Latin}0-9_./'’-])(?=\p{Latin})\p{Ll}\p{Latin}*", 0.5),
    (r"^\W*(?=\p{Latin})\p{Lu}\p{Ll}+", 0.5),
    (rf"(?i:\b(?:{'|'.join(ENGLISH_WORDS)})\b)|\bI\b", 1.5),
    (r"(?<=\p{Latin})[,.?!](?!\S)", 0.5),
    (r"(?<=\p{Latin}.*)[.?!]\W*$", 0.5),
)
# A language is considered only if the text has a letter of its script. In a tie, the first wins.
_OTHERS = {
    "ja": (
        regex.compile(_KANA),
        _evidence((r"\p{Han}", 0.5), (_KANA, 0.3), (rf"[のはをにがで]|です|ます|{_WIDE_MARKS}", 1)),
    ),
    "ko": (regex.compile(r"\p{Hangul}"), _evidence((r"\p{Hangul}", 0.4), (r"[은는을를요다]\b", 1))),
    "zh": (
        regex.compile(r"\p{Han}"),
        _evidence((r"\p{Han}", 0.5), (f"{_CHINESE_WORDS}|{_WIDE_MARKS}", 1)),
    ),
    "hi": (
        regex.compile(r"\p{Devanagari}"),
        _evidence(
            (r"\p{Devanagari}+", 0.75), (r"\b(?:है|हैं|हो|का|की|के|को|में|से|और|आपक[ाीे]|करें|गया)\b|।", 1.5)
        ),
    ),
}
_LETTER = regex.compile(rf"(?P<latin>\p{{Latin}})|\p{{Han}}|{_KANA}|\p{{Hangul}}|\p{{Devanagari}}")
_OWN_LETTER = regex.compile(r"(?V1)[\p{L}--\p{Latin}--\p{Greek}--\p{Common}]")


def main_language(text: str) -> str | None:
    """Returns "ja", "ko", "zh" or "hi", or None if the text is mainly in Latin letters."""
    weights = {
        language: _weigh(text, evidence)
        for language, (letter, evidence) in _OTHERS.items()
        if letter.search(text)
    }
    if not weights:
        return None
    language = max(weights, key=weights.__getitem__)
    lead, first = weights[language] - _weigh(text, _LATIN), _LETTER.search(text)
    return language if lead > 0 or (lead == 0 and first and not first["latin"]) else None


def is_phrase(text: str, language: str | None) -> bool:
    """Whether the text is a phrase in the language (None: any in Latin letters), not a name."""
    if language is None:
        return _weigh(text, _LATIN) >= _LATIN_PHRASE_WEIGHT and not _OWN_LETTER.search(text)
    if language not in _OTHERS:
        return len(text.split()) > 2
    has_own_marks = regex.search(f"{_WIDE_MARKS}|।", text)
    return bool(has_own_marks) or _weigh(text, _OTHERS[language][1]) >= _PHRASE_WEIGHT


def _weigh(text: str, evidence: _Evidence) -> float:
    return sum(weight * len(pattern.findall(text)) for pattern, weight in evidence)
