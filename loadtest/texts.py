"""The texts to speak: a bundled corpus or the user's file, one request to a line."""

import re
from collections.abc import Sequence
from pathlib import Path

from loadtest.errors import LoadtestError

_BUNDLED = ("en", "zh")
_HAN = re.compile(r"[\u3400-\u9fff]")


def read_corpus(corpus: str) -> tuple[str, ...]:
    path = (
        Path(__file__).parent / "corpus" / f"{corpus}.txt" if corpus in _BUNDLED else Path(corpus)
    )
    try:
        content = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise LoadtestError(
            f"Cannot read the corpus {path}: {error.strerror}. Give en, zh or a text file."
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
    """How many characters are Chinese, and so a whole syllable each."""
    return len(_HAN.findall(text))


def language_of(texts: Sequence[str]) -> str:
    joined = "".join(texts)
    return "zh" if 4 * count_syllabic(joined) > len(joined) else "en"


def default_voice(texts: Sequence[str]) -> str:
    return {"en": "af_heart", "zh": "zf_xiaoxiao"}[language_of(texts)]
