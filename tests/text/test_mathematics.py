"""LaTeX in words. The right readings are model-labelled."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.text import mathematics


@pytest.mark.parametrize(
    ("formula", "spoken"),
    [
        (
            r"\frac{-b \pm \sqrt{b^2 - 4ac}}{2a}",
            "negative B plus or minus the square root of B squared minus four A. C, all over two A",
        ),
        (r"2\frac{1}{2} \div \frac{22}{7}", "two and one half divided by twenty-two over seven"),
        ("2(x+1)^2", "two times the quantity X plus one, squared"),
        (
            r"f'(x) \geq x^{n+1} - 1",
            "F prime of X is greater than or equal to X to the power of N plus one, minus one",
        ),
        (r"\sum_{i=1}^{n} i^3", "the sum from I equals one to N of I cubed"),
        (r"\int_0^1 x \, dx", "the integral from zero to one of X D X"),
        (
            r"\lim_{x \to \infty} \sin^2\theta",
            "the limit as X goes to infinity of sine squared of theta",
        ),
        (r"\log_2 8 = \sqrt[3]{27}", "log base two of eight equals the cube root of twenty-seven"),
        ("|x| < P(B|C)", "the absolute value of X is less than P of B given C"),
        (r"9.8 \text{ m/s}^2", "nine point eight meters per second squared"),
        (r"10^8 \, \mathrm{km}", "ten to the power of eight kilometers"),
        (
            r"\$5 \times 10\% \neq 30^\circ",
            "five dollars times ten percent is not equal to thirty degrees",
        ),
        ("2019 m x_1 y_k", "two thousand nineteen M X one Y sub K"),
        (r"speed = \frac{\text{distance}}{time}", "speed equals distance over time"),
        (r"0.\overline{3} \in \mathbb{R}", "zero point three repeating in the real numbers"),
        (r"\unknown{x}", "unknown X"),
    ],
)
def test_english(formula, spoken):
    assert mathematics.read(formula, "en") == spoken


@pytest.mark.parametrize(
    ("language", "spoken"),
    [
        ("zh", "二X的平方减Y分之三等于负一点五"),
        ("es", "dos X al cuadrado menos tres entre ye es igual a menos uno coma cinco"),
        ("fr", "deux X au carré moins trois sur i grec égale moins un virgule cinq"),
        ("de", "2 X² - 3 / Y = - 1.5"),
    ],
)
def test_other_languages(language, spoken):
    assert mathematics.read(r"2x^2 - \frac{3}{y} = -1.5", language) == spoken


FRAGMENTS = [
    *"{}()[]|^_&,.:'!%$-+=/x2f °²\\",
    *(r"\frac", r"\sqrt", r"\sin", r"\sum", r"\text{m}", r"\bar", r"\not", r"\begin{array}", r"\{"),
]


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join), st.sampled_from([1, 60]))
def test_any_text_gets_a_reading_with_no_latex_left(formula, repeats):
    assert not set(mathematics.read(formula * repeats, "zh")) & set("\\{}^_")
