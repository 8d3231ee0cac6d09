"""A recursive-descent parser that turns LaTeX into words. It accepts unbalanced input."""

from collections.abc import Collection
from functools import partial
from itertools import islice

import regex

from serve_app.text.mathematics.lexer import (
    ACCENTS,
    FUNCTIONS,
    LARGE_OPERATORS,
    OPERATORS,
    PREFIXES,
    RELATIONS,
    TEXT,
    Tokens,
)
from serve_app.text.mathematics.numbers import Numbers
from serve_app.text.mathematics.terms import VALUES, WORDS, Expression, Kind, Term, tidied

MAX_DEPTH = 24
"""Anything nested deeper is read token by token, without its structure."""
_CLOSERS = frozenset([*"})]⌋⌉", "\\}"])
_PAUSES = frozenset([*",;:&.?", "\\\\"])
_ENDS_EXPRESSION = RELATIONS | _PAUSES | {"|"}
_ENDS_PRODUCT = _ENDS_EXPRESSION | OPERATORS | FUNCTIONS | {"d"}
_ENCLOSING = {"|": "absolute", "‖": "norm", "⌊": "floor", "⌈": "ceiling", "\\{": "set"}
_SIGNS = {"-": "negative", "+": "positive", "±": "sign ±"}
_NUMBER_SETS = dict(zip("RZNQC", "ℝℤℕℚℂ", strict=True))
_FUNCTION_LETTERS = frozenset("fghFGHOPETQSVNWΓΘΩζφψσ")
_NUMBER = regex.compile(r"\.?[0-9].*")


class Reader:
    def __init__(self, formula: str, language: str) -> None:
        self._tokens, self._say = Tokens(formula), partial(WORDS.say, language)
        self._numbers = Numbers(self._tokens, language, self._argument)
        self._depth = 0
        self._bar = "given"
        """What a lone vertical bar means here."""
        self._separates_columns = "\\begin{ali" not in formula and "&=" not in formula

    def read(self) -> str:
        said = []
        while self._tokens:
            said.append(self._expression().words)
            # Skip a closing bracket that nothing opened.
            self._tokens.take()
        return tidied(" ".join(said))

    def _expression(self, until: Collection[str] = ()) -> Expression:
        terms: list[Term] = []
        while (token := self._tokens.peek()) and token not in _CLOSERS and token not in until:
            previous = terms[-1] if terms else Term("", Kind.OTHER)
            term = self._term(previous)
            if term.words:
                self._append(terms, previous, term)
        return Expression(terms)

    def _append(self, terms: list[Term], previous: Term, term: Term) -> None:
        """Adds the words that writing leaves out between two terms."""
        if previous.kind is Kind.NUMBER and term.kind is Kind.SMALL_FRACTION:
            terms[-1] = Term(self._say("mixed number", previous.words, term.words))
            return
        if previous.kind is Kind.OPEN_ENDED:
            terms.append(Term(",", Kind.OTHER))
        is_product = previous.kind in VALUES and term.kind in VALUES
        # "Two X" is clear without "times", but "two the square root of X" is not.
        is_unclear = term.kind is Kind.NUMBER or term.words.startswith("the ")
        if is_product and (is_unclear or Kind.GROUP in (previous.kind, term.kind)):
            terms.append(Term(self._say("×"), Kind.OTHER))
        terms.append(term)

    def _term(self, previous: Term) -> Term:
        if self._depth == MAX_DEPTH:
            return self._symbol(self._tokens.take())
        self._depth += 1
        term = self._sign(previous) or self._with_suffixes(self._atom())
        self._depth -= 1
        if term.kind in VALUES and not term.source and self._numbers.is_unit_next():
            return Term(f"{term.words} {self._numbers.unit()}", Kind.OTHER)
        return term

    def _sign(self, previous: Term) -> Term | None:
        """Reads an operator, a relation or a pause, if one comes next."""
        token, follows_value = self._tokens.peek(), previous.kind in VALUES
        if token == "|" and follows_value and self._tokens.count("|") % 2:
            name = self._bar
        elif token == ":" and previous.kind is Kind.NUMBER:
            name = "ratio"
        elif token in _SIGNS and not follows_value:
            name = _SIGNS[token]
        elif token in OPERATORS or token in RELATIONS:
            name = token
        elif token in _PAUSES:
            is_alignment = self._tokens.take() == "&" and not self._separates_columns
            if not is_alignment:
                return Term(",", Kind.OTHER, token)
            return self._sign(previous) or Term("", Kind.OTHER)
        else:
            return None
        self._tokens.take()
        return Term(self._say(name), Kind.OPERATOR, token)

    def _atom(self) -> Term:
        if self._tokens.peek() in ("^", "_"):
            return Term("")
        token = self._tokens.take()
        if _NUMBER.match(token):
            return self._numbers.number(token)
        if text := TEXT.fullmatch(token):
            return self._text(text["command"], text["text"].strip())
        if token in FUNCTIONS:
            return self._function(token)
        if token in LARGE_OPERATORS:
            return self._large_operator(token)
        if token in ACCENTS:
            marked = self._argument()
            # A bar over two points names the segment between them.
            is_segment = token == "\\bar" and len(marked.terms) > 1
            return Term(marked.words if is_segment else self._say(token[1:], marked.words))
        if token in _ENCLOSING:
            return self._enclosed(token)
        match token:
            case "{":
                self._tokens.appendleft(token)
                return self._argument().as_term()
            case "(" | "[":
                return self._bracketed()
            case "\\frac":
                return self._fraction(self._argument(), self._argument())
            case "\\binom":
                return Term(self._say("binom", self._argument().words, self._argument().words))
            case "√":
                return self._root()
            case "\\boxed" | "\\text":
                return self._argument().as_term()
            case "\\label":
                self._argument()
                return Term("")
            case "\\mathbb":
                letter = self._argument()
                name = _NUMBER_SETS.get(letter.source)
                return Term(self._say(name)) if name else letter.as_term()
            case "\\not":
                negated = {"=": "≠", "∈": "∉"}.get(self._tokens.skip("=", "∈"), "¬")
                return Term(self._say(negated), Kind.OPERATOR)
            case "$" if _NUMBER.match(self._tokens.peek()):
                return Term(self._numbers.read(f"${self._numbers.localised(self._tokens.take())}"))
        return self._symbol(token)

    def _symbol(self, token: str) -> Term:
        if _NUMBER.match(token):
            return self._numbers.bare_number(token)
        if len(token) == 1 and token.isascii() and token.isalpha():
            name = token.upper()
            return Term(self._say(name) if name in WORDS else name, source=token)
        if token in PREFIXES or token in OPERATORS or token in RELATIONS or token in "…%":
            return Term(self._say(token), Kind.OTHER, token)
        if token in "∞∅ℏℝℤℕℚℂ":
            return Term(self._say(token), source=token)
        name = token.removeprefix("\\")
        # A Greek letter is named by the language's rules, and an unknown command by its own name.
        return Term(self._numbers.read(name) if name.isalpha() else "", source=token)

    def _argument(self) -> Expression:
        """Reads a command's argument: a group in braces, or else one character or command."""
        if self._tokens.skip("{"):
            inside = self._expression()
            self._tokens.skip(*_CLOSERS)
            return inside
        if (token := self._tokens.peek()).isdecimal() and len(token) > 1:
            self._tokens[0] = token[1:]
            return Expression([self._symbol(token[0])])
        if not token or token in _CLOSERS:
            return Expression([])
        if self._depth == MAX_DEPTH or (len(token) == 1 and token not in "(√"):
            return Expression([self._symbol(self._tokens.take())])
        self._depth += 1
        term = self._atom()
        self._depth -= 1
        return Expression([term])

    def _script(self) -> Expression:
        """Reads a subscript or an exponent. Writers often omit the braces of `2^10` and `x^-1`."""
        if self._tokens.peek() == "-" and len(self._tokens) > 1 and self._tokens[1].isdecimal():
            sign = Term(self._say("negative"), Kind.OPERATOR, self._tokens.take())
            return Expression([sign, self._symbol(self._tokens.take())])
        if self._tokens.peek().isdecimal():
            return Expression([self._symbol(self._tokens.take())])
        return self._argument()

    def _with_suffixes(self, term: Term) -> Term:
        name = term.source
        while True:
            if self._tokens.skip("^"):
                term = self._power(term, self._script())
            elif self._tokens.skip("_"):
                index = self._script()
                is_number = index.source.isdecimal()
                words = f"{term.words} {index.words}"
                term = Term(words if is_number else self._say("_", term.words, index.words))
            elif self._tokens.skip("'"):
                term = Term(self._say("'" + self._tokens.skip("'"), term.words))
            elif suffix := self._tokens.skip("!", "°"):
                term = Term(self._say(suffix, term.words))
            elif self._tokens.peek() == "(" and self._is_call(name):
                self._tokens.take()
                inside = self._expression()
                self._tokens.skip(*_CLOSERS)
                term, name = Term(self._say("of", term.words, inside.words), inside.kind), ""
            else:
                return term

    def _is_call(self, name: str) -> bool:
        """Whether the bracket that comes next holds arguments, as in `f(x + 1)` and `v(t)`."""
        if not name.isalpha():
            return False
        if list(islice(self._tokens, 1, 3)) in (["1", "+"], ["1", "-"]):
            # A rate of growth, as in P(1 + r).
            return False
        holds_one_token = len(self._tokens) > 2 and self._tokens[2] in (")", ",")
        return name in _FUNCTION_LETTERS or len(name) > 1 or holds_one_token

    def _power(self, base: Term, exponent: Expression) -> Term:
        kind, power = Kind.GROUP if base.kind is Kind.GROUP else Kind.VALUE, exponent.source
        if power in ("∘", "°"):
            return Term(self._say("°", base.words))
        if power in ("th", "st", "nd", "rd"):
            return Term(self._numbers.ordinal(base.source, base.words))
        if power == "'":
            return Term(self._say("'", base.words))
        if power[-1:] in ("+", "-"):
            # The charge of an ion, or the side of a limit.
            return Term(f"{base.words} {exponent.words}")
        if power == "-1" and (base.source.isupper() or base.source in ("f", "g")):
            return Term(self._say("inverse", base.words))
        if (name := f"^{power.replace('×', '*')}") in WORDS and power:
            return Term(self._say(name, base.words), kind)
        if not power:
            return base
        kind = Kind.OPEN_ENDED if exponent.is_compound else kind
        return Term(self._say("^", base.words, exponent.words), kind)

    def _fraction(self, top: Expression, bottom: Expression) -> Term:
        if said := self._numbers.small_fraction(top.source, bottom.source):
            return Term(said, Kind.SMALL_FRACTION)
        name = "long fraction" if top.is_compound else "fraction"
        kind = Kind.OPEN_ENDED if top.is_compound else bottom.kind
        return Term(self._say(name, top.words, bottom.words), kind)

    def _root(self) -> Term:
        index = Expression([])
        if self._tokens.skip("["):
            index = self._expression()
            self._tokens.skip("]")
        inside = self._script()
        name = {"": "√", "2": "√", "3": "∛"}.get(index.source, "root")
        said = self._say(name, inside.words, self._numbers.ordinal(index.source, index.words))
        return Term(said, inside.kind)

    def _bracketed(self) -> Term:
        inside = self._expression()
        # An interval may open with one kind of bracket and close with the other.
        self._tokens.skip(")", "]")
        if any(term.source == "," for term in inside.terms):
            words = (self._say(",") if t.source == "," else t.words for t in inside.terms)
            return Term(" ".join(words), Kind.OPEN_ENDED)
        return Term(
            self._say("group", inside.words) if inside.is_compound else inside.words, Kind.GROUP
        )

    def _enclosed(self, opener: str) -> Term:
        outer_bar, self._bar = self._bar, "such that" if opener == "\\{" else self._bar
        inside = self._expression(until=[opener] if opener in "|‖" else [])
        self._tokens.skip(opener, "⌋", "⌉", "\\}")
        self._bar = outer_bar
        return Term(self._say(_ENCLOSING[opener], inside.words), inside.kind)

    def _text(self, command: str, text: str) -> Term:
        if command == "begin" and text == "array":
            self._argument()
        if command == "begin" and text.endswith("matrix"):
            return Term(self._say("matrix", ""), Kind.OTHER)
        if command in ("begin", "end"):
            return Term(",", Kind.OTHER)
        if text in FUNCTIONS:
            return self._function(text)
        if len(text) == 1:
            return self._symbol(text)
        return Term(text, Kind.OTHER, text if text.isalpha() and command != "text" else "")

    def _limits(self) -> tuple[Expression, Expression]:
        """Reads the subscript and the superscript that come next, in either order."""
        scripts = {"_": Expression([]), "^": Expression([])}
        for _ in scripts:
            if mark := self._tokens.skip(*scripts):
                scripts[mark] = self._script()
        return scripts["_"], scripts["^"]

    def _function(self, name: str) -> Term:
        base, power = self._limits()
        if power.source == "-1" and f"arc{name}" in FUNCTIONS:
            name, power = f"arc{name}", Expression([])
        if name.startswith("arc"):
            said = self._say("arc", self._say(name.removeprefix("arc")))
        elif name.endswith("h"):
            said = self._say("hyperbolic", self._say(name.removesuffix("h")))
        else:
            said = self._say(name)
        if power.terms:
            said = self._power(Term(said), power).words
        if self._tokens.skip("("):
            argument = self._expression()
            self._tokens.skip(")")
        else:
            argument = self._expression(_ENDS_PRODUCT)
        if name == "log" and base.terms:
            return Term(self._say("log base", base.words, argument.words), argument.kind)
        if base.terms:
            said = f"{said} {self._say('over', base.words)}"
        said = self._say("of", said, argument.words) if argument.terms else said
        return Term(said, argument.kind)

    def _large_operator(self, name: str) -> Term:
        lower, upper = self._limits()
        if upper.terms:
            extent = self._say("from to", lower.words, upper.words)
        else:
            extent = self._say("as" if name == "lim" else "over", lower.words) * bool(lower.terms)
        operand = self._expression(_ENDS_EXPRESSION - {"|"})
        return Term(self._say(name, extent, operand.words), Kind.OPEN_ENDED)
