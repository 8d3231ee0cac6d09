"""Tells the letter A from the article."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from engines.kokoro.phonemes.tagger import Tagger
from engines.kokoro.phonemes.word_classes import LETTER_LABELS, words

# An article cannot come before these.
_NEVER_AFTER_ARTICLE = words(
    "and or nor but as for to of in on at by with from than then versus is was are were has had "
    "does did would could should isn't wasn't doesn't the an that which if when because "
    "equals squared cubed divided"
)
_OPERATORS = words("plus minus times over through dot dash slash")
"""These can also be nouns, so an operand must follow: "a plus b", but not "a plus for you"."""
_NUMBERS = words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
_BEFORE_SUBJECT = words("if when where while since because option")
_NOUNS_LIKE_VERBS = words("heads thanks series")
_REACH = 8
"""Words further away are not looked at, which keeps the work linear."""
_MIN_VERB_PROBABILITY = 0.8


def is_letter(
    phrase: Sequence[str], index: int, tagger: Tagger, is_name: Callable[[str], bool]
) -> bool:
    """Whether word `index` of a phrase without punctuation, which is "a" or "A", is the letter."""
    word, later = phrase[index], phrase[index + 1 : index + 1 + _REACH]
    earlier = phrase[max(0, index - _REACH) : index][::-1]
    if not later:
        return word == "A" and bool(earlier)
    following = later[0].lower()
    if word == "A" and earlier:
        # Only in a title does the article have a capital here: "Book A Table".
        is_title = (
            later[0].istitle() and len(following) > 1 and following not in _NEVER_AFTER_ARTICLE
        )
        return not is_title or earlier[0].lower() in LETTER_LABELS or is_name(earlier[0])
    # The letter case counts here, because "a For Sale sign" has the article.
    if later[0] in _NEVER_AFTER_ARTICLE:
        return True
    if following in _OPERATORS and len(later) > 1 and _is_code_character(later[1], "a", "A"):
        return len(later[1]) == 1 or following != "plus" or len(later) == 2
    if _is_in_code(word, earlier, later):
        return True
    # The letter is the subject in "A costs less" and "if a holds", but not in "A sales agent".
    may_be_subject = word == "A" or (bool(earlier) and earlier[0].lower() in _BEFORE_SUBJECT)
    if not may_be_subject or not following.endswith("s") or following in _NOUNS_LIKE_VERBS:
        return False
    tagged = tagger([*reversed(earlier), "B", *later, "."])
    verb = tagged.probabilities[len(earlier) + 1, tagger.tags.index("VBZ")]
    return bool(verb > _MIN_VERB_PROBABILITY)


def _is_in_code(word: str, earlier: Sequence[str], later: Sequence[str]) -> bool:
    """Whether the "a" is part of a code, as in "a one b two" but not in "a five k run"."""
    before = list(takewhile(lambda one: _is_code_character(one, word), earlier))
    after = list(takewhile(lambda one: _is_code_character(one, word), later))
    if not after:
        return False
    rest = later[len(after) :]
    ends_noun_phrase = not rest or rest[0] in _NEVER_AFTER_ARTICLE
    letters = sum(len(one) == 1 for one in before + after)
    if not letters:
        return ends_noun_phrase and (word == "A" or len(before) > 1)
    has_number_after_letter = len(after) > 2 and len(after[-1]) > 1
    is_alphabet = after[0] in ("b", "B")
    return ends_noun_phrase or bool(before) or letters > 1 or has_number_after_letter or is_alphabet


def _is_code_character(word: str, *letters: str) -> bool:
    """Whether the word is a number, or a letter in the same case as one of `letters`."""
    if len(word) > 1:
        return word in _NUMBERS
    return word != "I" and any(word.isupper() == letter.isupper() for letter in letters)
