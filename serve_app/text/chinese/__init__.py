"""How numbers and symbols are read in Mandarin."""

from collections.abc import Iterator

from serve_app.text.chinese import amounts, arithmetic, codes, dates, marks, times
from serve_app.text.rules import Rewrite, Rules

_NARROW = {wide: wide - 0xFEE0 for wide in range(ord("Ａ"), ord("ｚ") + 1) if chr(wide).isalpha()}
_NARROW |= str.maketrans("＃＊＜＞〜﹣‐‑º˚", "#*<>~---°°")


class _FullWidthRules(Rules):
    """Rules that also read full-width letters and marks, as in ５ｋｇ."""

    def rewrites(self, text: str) -> Iterator[Rewrite]:
        return super().rewrites(text.translate(_NARROW))


# The rules are in order, from the most specific to the plain quantity, which matches any number.
RULES: Rules = _FullWidthRules(
    marks.ADDRESSES,
    *arithmetic.EQUATIONS,
    *codes.LABELLED,
    *dates.RULES,
    *arithmetic.RATIOS,
    *times.RULES,
    *codes.RULES,
    *arithmetic.RULES,
    marks.RANGES,
    *amounts.RULES,
    *marks.RULES,
    spaced=False,
)
