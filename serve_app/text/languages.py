"""Language tags, and which scripts a language's voices can read."""

import unicodedata
from collections.abc import Iterator

import regex

_NAMES = {
    "en": ("english", "eng"),
    "en-US": ("a", "american", "american-english", "us-english", "english-us"),
    "en-GB": ("b", "british", "british-english", "uk-english", "english-uk", "en-uk"),
    "zh": ("chinese", "mandarin", "mandarin-chinese", "cmn", "zho", "cn", "中文", "普通话", "汉语"),
    "zh-CN": ("z", "cmn-cn"),
    "ja": ("j", "japanese", "jp", "jpn", "日本語"),
    "es": ("e", "spanish", "spa", "español"),
    "fr": ("french", "fra", "français"),
    "fr-FR": ("f",),
    "hi": ("h", "hindi", "hin"),
    "it": ("i", "italian", "ita", "italiano"),
    "pt": ("portuguese", "por", "português"),
    "pt-BR": ("p", "brazilian-portuguese"),
    "de": ("german", "deu", "deutsch"),
    "ko": ("korean", "kor", "한국어"),
    "ru": ("russian", "rus", "русский"),
    "nl": ("dutch", "nld", "nederlands"),
    "pl": ("polish", "pol", "polski"),
    "ar": ("arabic", "ara"),
    "vi": ("vietnamese", "vie"),
}
_TAG_BY_NAME = {name: tag for tag, names in _NAMES.items() for name in names}
_TAG = regex.compile(
    r"(?P<language>[a-z]{2,3})(?:-(?P<script>[a-z]{4}))?(?:-(?P<region>[a-z]{2}|[0-9]{3}))?"
    r"(?P<rest>(?:-(?:[a-z0-9]{5,8}|[0-9][a-z0-9]{3}))*(?:-[a-z0-9](?:-[a-z0-9]{2,8})+)*)"
)
_MAX_TAG_CHARS = 64

# The order matters, because Japanese and Korean are written with Han characters too.
_SCRIPTS = (
    ("ja", regex.compile(r"[\p{Hiragana}\p{Katakana}]")),
    ("ko", regex.compile(r"\p{Hangul}")),
    ("zh", regex.compile(r"\p{Han}")),
    ("hi", regex.compile(r"\p{Devanagari}")),
)
_FOREIGN_RUN = {
    language: regex.compile(rf"(?V1)[\p{{L}}--[{scripts}]][[\p{{L}}\p{{M}}]--[{scripts}]]*")
    for language, scripts in {
        **dict.fromkeys(("en", "es", "fr", "it", "pt"), r"\p{Latin}"),
        "zh": r"\p{Latin}\p{Han}",
        "ja": r"\p{Latin}\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ〆",
        "hi": r"\p{Latin}\p{Devanagari}",
    }.items()
}
# A run that normalises to these is readable: styled Latin such as 𝐛𝐨𝐥𝐝, accents and apostrophes.
_HARMLESS = regex.compile(r"[\p{Latin}\p{M}\u02b0-\u02ff]")
_GREEK_LETTER = regex.compile(r"\p{Greek}")


def parse_language(tag: str) -> str | None:
    """Returns the canonical BCP 47 form of a tag or a language's name, or None if it is neither."""
    if len(tag) > _MAX_TAG_CHARS:
        return None
    key = "-".join(regex.split(r"[\s_()-]+", tag.lower())).strip("-")
    if key in _TAG_BY_NAME:
        return _TAG_BY_NAME[key]
    parts = _TAG.fullmatch(key)
    if parts is None:
        return None
    subtags = (
        primary(_TAG_BY_NAME.get(parts["language"], parts["language"])),
        (parts["script"] or "").title(),
        (parts["region"] or "").upper(),
    )
    return "-".join(filter(None, subtags)) + parts["rest"]


def primary(tag: str) -> str:
    return tag.partition("-")[0].lower()


def detect_language(text: str) -> str | None:
    """Returns the language that the text's script implies, or None for Latin letters."""
    return next((language for language, script in _SCRIPTS if script.search(text)), None)


def has_own_script(language: str) -> bool:
    """Whether `detect_language` can recognise the language by its script."""
    return any(primary(language) == detectable for detectable, _ in _SCRIPTS)


def unreadable(text: str, language: str) -> str | None:
    """Returns the first run of letters that a voice of this language cannot read, if any."""
    return next((text[start:end] for start, end in foreign_runs(text, language)), None)


def foreign_runs(
    text: str, language: str, start: int = 0, end: int | None = None
) -> Iterator[tuple[int, int]]:
    """Yields the range of each run of letters that a voice of this language cannot read."""
    pattern = _FOREIGN_RUN.get(primary(language))
    for run in pattern.finditer(text, start, end) if pattern else ():
        # Normalise one letter at a time, since a long run of accents would take quadratic time.
        folded = "".join(unicodedata.normalize("NFKC", letter) for letter in run[0])
        foreign = _HARMLESS.sub("", folded)
        # One Greek letter is a symbol, and is read by its name.
        if foreign and not _GREEK_LETTER.fullmatch(foreign):
            yield run.span()
