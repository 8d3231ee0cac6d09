"""Splits LaTeX into tokens. A command that has a sign in Unicode becomes that sign."""

import unicodedata
from collections import deque

import regex

OPERATORS = frozenset([*"+-±∓×÷/∪∩∧∨∘", "mod"])
RELATIONS = frozenset("=≠≈<>≤≥≪≫≡≅∼∝⊥∥∈∉⊂⊃→⇒⇔")
PREFIXES = frozenset("∴∵∀∃∠△∂∇¬")
LARGE_OPERATORS = frozenset([*"∑∏∫", "lim"])
_TRIGONOMETRY = ["sin", "cos", "tan", "cot", "sec", "csc"]
FUNCTIONS = frozenset(
    ["log", "ln", "exp", "max", "min", "det", "gcd"]
    + [name for bare in _TRIGONOMETRY for name in (bare, f"arc{bare}", f"{bare}h")]
)
ACCENTS = frozenset(["\\bar", "\\hat", "\\dot", "\\tilde", "\\vec"])

_ALIASES = {
    "±": "pm",
    "∓": "mp",
    "×": "times cdot ast * · ⋅ ∗",
    "÷": "div",
    "-": "− – setminus",
    "/": "over",
    "∪": "cup bigcup",
    "∩": "cap bigcap",
    "∧": "land wedge",
    "∨": "lor vee",
    "¬": "neg lnot",
    "∘": "circ",
    "°": "degree",
    "mod": "mod bmod pmod",
    "=": "coloneqq triangleq := ==",
    "≠": "ne neq",
    "≈": "approx simeq",
    "<": "lt",
    ">": "gt",
    "≤": "le leq leqslant <= ⩽",
    "≥": "ge geq geqslant >= ⩾",
    "≪": "ll",
    "≫": "gg",
    "≡": "equiv",
    "≅": "cong",
    "∼": "sim",
    "∝": "propto",
    "⊥": "perp bot",
    "∥": "parallel",
    "∈": "in",
    "∉": "notin",
    "⊂": "subset subseteq ⊆",
    "⊃": "supset supseteq ⊇",
    "→": "to rightarrow longrightarrow mapsto ->",
    "⇒": "Rightarrow Longrightarrow implies =>",
    "⇔": "Leftrightarrow Longleftrightarrow leftrightarrow iff",
    "∴": "therefore",
    "∵": "because",
    "∀": "forall",
    "∃": "exists",
    "∠": "angle",
    "△": "triangle",
    "∂": "partial",
    "∇": "nabla",
    "∞": "infty",
    "∅": "emptyset varnothing",
    "…": "dots ldots cdots vdots ddots ... ⋯",
    "ℏ": "hbar",
    "l": "ell",
    "T": "top intercal",
    "'": "prime ′",
    "∑": "sum",
    "∏": "prod",
    "∫": "int iint iiint oint",
    "√": "sqrt",
    "|": "vert lvert rvert mid",
    "‖": r"Vert lVert rVert \|",
    "(": "langle",
    ")": "rangle",
    "⌊": "lfloor",
    "⌋": "rfloor",
    "⌈": "lceil",
    "⌉": "rceil",
    "%": r"\%",
    "$": r"\$",
    ",": "，",
    ";": "quad qquad",
    "\\\\": "newline",
    "\\frac": "frac dfrac tfrac cfrac",
    "\\binom": "binom dbinom tbinom",
    "\\bar": "bar overline",
    "\\hat": "hat widehat",
    "\\dot": "dot",
    "\\tilde": "tilde widetilde",
    "\\vec": "vec overrightarrow",
    "\\mathbb": "mathbb",
    "\\not": "not",
    # These change only how their argument looks.
    "\\boxed": "boxed fbox mathbf mathit mathcal mathsf mathtt mathfrak boldsymbol bm underline "
    "underbrace overbrace cancel ce",
    "\\text": "text textbf textit textrm texttt mathrm mbox operatorname emph",
    # Neither these nor their argument is read.
    "\\label": "label tag color textcolor phantom hspace vspace",
    "": r"left right big Big bigg Bigg bigl bigr Bigl Bigr displaystyle textstyle limits nolimits "
    r"nonumber notag hline item \, \; \: \! \( \) \[ \] ~",
    **{name: name for name in (*FUNCTIONS, "lim")},
}
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_GREEK = {
    f"\\{written}": unicodedata.lookup(f"GREEK {case} LETTER {name.replace('lambda', 'lamda')}")
    for name in _GREEK_NAMES.split()
    for written, case in ((name, "SMALL"), (f"var{name}", "SMALL"), (name.title(), "CAPITAL"))
}
_CANONICAL = _GREEK | {
    f"\\{alias}" if alias.isalpha() else alias: sign
    for sign, aliases in _ALIASES.items()
    for alias in aliases.split()
}
COMMANDS = frozenset(["begin", "end", *(name[1:] for name in _CANONICAL if name[1:].isalpha())])

TOKEN = regex.compile(
    r"(?s)\\(?:text[a-z]{0,2}|mathrm|mbox|operatorname|emph|begin|end) ?\{[^{}\\^_]{0,200}\}"
    r"|\\(?:left|right)\.|\\\\(?:\[[0-9.]{1,5}[a-z]{2}\])?|\\[A-Za-z]{1,30}|\\."
    r"|[1-9][0-9]{0,2}(?:(?:,|\{,\}|\\,|,\\!)[0-9]{3}(?![0-9])){1,6}(?:\.[0-9]{1,30})?"
    r"|[0-9]{1,30}(?:(?:\.|\{,\})[0-9]{1,30})?|(?<![.\w])\.[0-9]{1,30}"
    r"|[A-Za-z]{1,30}|[\p{Han}\p{Hiragana}\p{Katakana}]{1,30}|[<>:=]=|[-=]>|\.\.\.|\S"
)
TEXT = regex.compile(r"(?s)\\(?P<command>[a-z]+) ?\{(?P<text>.*)\}")
"""Matches a token that holds plain text, such as `\\text{kg}`."""
_SUPERSCRIPTS = regex.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]+")
_WORD = regex.compile(
    r"(?!(?:abc|xyz|uvw)[a-z]?$)(?:[A-Z]?(?=.*[aeiou])[a-z]{4,}|[A-Z][a-z]{3}|[^\WaeiouA-Z][aeiou][a-z]"
    r"|and|or|if|in|of|to|is|the|avg|old|age|odd)"
)
"""Matches a run of letters that is a word. Other runs, such as "ab" and "mgh", are products."""


def canonical(token: str) -> str:
    """Returns the token's standard form, or "" if it is only spacing or layout."""
    if token.startswith("\\\\"):
        return "\\\\"
    is_layout = token in ("\\left.", "\\right.") or token[1:].isspace()
    return "" if is_layout else _CANONICAL.get(token, token)


class Tokens(deque[str]):
    def __init__(self, formula: str) -> None:
        formula = _SUPERSCRIPTS.sub(
            lambda m: f"^{{{unicodedata.normalize('NFKC', m[0])}}}", formula
        )
        super().__init__(part for token in TOKEN.findall(formula) for part in _split(token))

    def peek(self) -> str:
        return self[0] if self else ""

    def take(self) -> str:
        return self.popleft() if self else ""

    def skip(self, *expected: str) -> str:
        return self.take() if self.peek() in expected else ""

    def skip_all(self, *expected: str) -> bool:
        if len(self) < len(expected):
            return False
        if any(self[index] != token for index, token in enumerate(expected)):
            return False
        for _ in expected:
            self.take()
        return True


def _split(token: str) -> list[str]:
    """Splits a run of letters into variables, unless it is a word or a function's name."""
    token = canonical(token)
    is_name = token in FUNCTIONS or token in ("lim", "mod") or _WORD.fullmatch(token)
    return (
        list(token)
        if token.isascii() and token.isalpha() and not is_name
        else [token] * bool(token)
    )
