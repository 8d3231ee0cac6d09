"""Polynomial approximations of elementary functions on vectors, good to about seven digits."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from engines.runtimes.native.builder import Value
from engines.runtimes.native.formats import FLOATS, WORDS

_ROUNDER = 1.5 * 2**23
"""Adding this to a float leaves the nearest integer in the low bits of the sum."""


def _fitted(function: Callable[..., Any], low: float, high: float, degree: int) -> list[float]:
    """Return the coefficients of a Chebyshev approximation, highest power first."""
    series = Chebyshev.interpolate(function, degree, (low, high))
    return [float(each) for each in series.convert(kind=Polynomial).coef[::-1]]


_POWER_OF_TWO = _fitted(np.exp2, -0.5, 0.5, 5)
_SINE = _fitted(lambda s: np.sin(2 * np.pi * np.sqrt(s)) / np.sqrt(s), 0, 0.25, 6)
_SINE_SQUARED = _fitted(lambda s: np.sin(np.pi * np.sqrt(s)) ** 2 / (np.pi * s), 0, 0.25, 5)
_ARCTANGENT = _fitted(lambda s: np.arctan(np.sqrt(s)) / np.sqrt(s), 0, 1, 8)


def _polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    result = x * coefficients[0] + coefficients[1]
    for coefficient in coefficients[2:]:
        result = result * x + coefficient
    return result


def nearest_integers(x: Value, offset: int = 0) -> Value:
    """Return words whose low 16 bits are `x` rounded, plus `offset`."""
    return (x + (_ROUNDER + offset)).reinterpret(WORDS)


def exp(x: Value) -> Value:
    power = (x * math.log2(math.e)).max(-60).min(60)
    whole = power.intrinsic("roundeven")
    exponent_bits = nearest_integers(whole, 127) << 23
    return _polynomial(power - whole, _POWER_OF_TWO) * exponent_bits.reinterpret(FLOATS)


def sigmoid(x: Value) -> Value:
    return 1 / (exp(x * -1) + 1)


def tanh(x: Value) -> Value:
    return 1 - 2 / (exp(x * 2) + 1)


def gelu(x: Value) -> Value:
    """Apply GELU in its tanh approximation."""
    slope = -2 * math.sqrt(2 / math.pi)
    return x / (exp(x * (x * x * (0.044715 * slope) + slope)) + 1)


def leaky(x: Value, slope: Value) -> Value:
    return x.max(x * slope)


def snake(x: Value) -> Value:
    """Apply the Snake activation, x + sin²(πx)/π."""
    rest = x - x.intrinsic("roundeven")
    square = rest * rest
    return _polynomial(square, _SINE_SQUARED) * square + x


def sine_of_turns(turns: Value) -> Value:
    rest = turns - turns.intrinsic("roundeven")
    return _polynomial(rest * rest, _SINE) * rest


def arctan2(y: Value, x: Value) -> Value:
    across, up = x.intrinsic("fabs"), y.intrinsic("fabs")
    ratio = across.min(up) / across.max(up).max(1e-30)
    angle = _polynomial(ratio * ratio, _ARCTANGENT) * ratio
    angle = (up > across).select(math.pi / 2 - angle, angle)
    angle = (x < 0).select(math.pi - angle, angle)
    return (y < 0).select(angle * -1, angle)
