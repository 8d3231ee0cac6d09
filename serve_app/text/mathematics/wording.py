"""The words for mathematics in each language, and the spaces and commas between them."""

from pathlib import Path

import regex

from serve_app.text.phrasebook import Phrasebook

WORDS = Phrasebook(Path(__file__).with_name("words.tsv"))
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー，、]"
_TIDYING = (
    (regex.compile(r"\s+"), " "),
    (regex.compile(rf" (?={_UNSPACED})|(?<={_UNSPACED}) "), ""),
    (regex.compile(r" ?([,，、])(?: ?[,，、])*"), r"\1"),
    # The dot that tells the letter A from the article is a full stop unless a word follows.
    (regex.compile(r"\bA\.(?! [A-Za-z])"), "A"),
)


def say(language: str, name: str, *parts: str) -> str:
    return WORDS.say(name, language, *parts)


def tidied(words: str) -> str:
    for pattern, replacement in _TIDYING:
        words = pattern.sub(replacement, words)
    return words.strip(" ,，、")
