"""How numbers and symbols are read in Mandarin."""

from collections.abc import Iterator

from serve_app.text.chinese import amounts, arithmetic, codes, dates, marks, times
from serve_app.text.rules import Rules

_NARROW = {wide: wide - 0xFEE0 for wide in range(ord("Ａ"), ord("ｚ") + 1) if chr(wide).isalpha()}
_NARROW |= str.maketrans("＃＊＜＞〜﹣‐‑º˚", "#*<>~---°°")


class _WideRules(Rules):
    """Chinese keyboards also write letters and marks at full width, as in ５ｋｇ."""

    def rewrites(self, text: str) -> Iterator[tuple[int, int, str]]:
        return super().rewrites(text.translate(_NARROW))


# From the forms that are hardest to mistake to the plain quantity, which takes what is left.
RULES: Rules = _WideRules(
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
