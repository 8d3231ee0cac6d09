"""Small classes of English words that the reader's rules share."""


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


DETERMINERS = words("a an the my your his its our their every another")
LETTER_LABELS = words(
    "vitamin hepatitis influenza option choice answer plan series type class grade exhibit section "
    "part appendix annex attachment figure table schedule group team gate terminal concourse "
    "building block row seat zone tier level phase model column point side letter unit suite wing "
    "lot party"
)
"""Nouns that a capital letter often follows as a label."""
