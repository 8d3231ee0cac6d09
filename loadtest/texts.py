"""The texts to speak: a bundled corpus or the user's file, one request to a line."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from loadtest.errors import LoadtestError

_VOICES = {
    "en": "af_heart",
    "zh": "zf_xiaoxiao",
    "ja": "jf_alpha",
    "es": "ef_dora",
    "fr": "ff_siwis",
    "hi": "hf_alpha",
    "it": "if_sara",
    "pt": "pf_dora",
}
LANGUAGES = tuple(_VOICES)
"""The languages that have a bundled corpus, which is named by its language."""
_HAN = re.compile(r"[\u3400-\u9fff]")
# Kana is tested first, because Japanese is written with Han characters too.
_SCRIPTS = {"ja": re.compile("[ぁ-ヺ]"), "zh": _HAN, "hi": re.compile("[\u0900-\u097f]")}


def read_corpus(corpus: str) -> tuple[str, ...]:
    path = Path(__file__).parent / f"corpus/{corpus}.txt" if corpus in LANGUAGES else Path(corpus)
    try:
        content = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise LoadtestError(
            f"Cannot read the corpus {path}: {error.strerror}. "
            f"Give {', '.join(LANGUAGES)} or a text file."
        ) from error
    except UnicodeDecodeError:
        content = None
    # UTF-16 with no byte order mark decodes without error, but is full of zeros.
    if content is None or "\0" in content:
        raise LoadtestError(f"The corpus {path} is not UTF-8 text. Save it as UTF-8.")
    if not (texts := tuple(filter(None, map(str.strip, content.splitlines())))):
        raise LoadtestError(f"The corpus {path} is empty. Put one text on each line.")
    return texts


def count_syllabic(text: str) -> int:
    """Counts the Chinese characters, each of which is a whole syllable."""
    return len(_HAN.findall(text))


def language_of(texts: Sequence[str]) -> str:
    """Guesses the language by script. Latin letters mean English, except in a bundled corpus."""
    joined = "".join(texts)
    if bundled := _bundled_languages().get(texts[0] if texts else ""):
        return bundled
    for language, script in _SCRIPTS.items():
        if 4 * len(script.findall(joined)) > len(joined):
            return language
    return "en"


def default_voice(texts: Sequence[str], language: str | None = None) -> str:
    return _VOICES[language or language_of(texts)]


@functools.cache
def _bundled_languages() -> dict[str, str]:
    return {text: language for language in LANGUAGES for text in read_corpus(language)}
