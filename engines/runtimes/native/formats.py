"""The LLVM types that kernels compute with, and the number formats of matrix products."""

from dataclasses import dataclass

from llvmlite import ir

LANES = 16

BYTE, SHORT, WORD, INTEGER = (ir.IntType(bits) for bits in (8, 16, 32, 64))
FLOAT = ir.FloatType()
POINTER = ir.PointerType()
FLOATS, WORDS = ir.VectorType(FLOAT, LANES), ir.VectorType(WORD, LANES)


@dataclass(frozen=True)
class Format:
    name: str
    per_word: int
    """How many channels share four bytes, and are multiplied and summed by one instruction."""
    top: int = 0
    """Each row of inputs is scaled so that its largest value becomes this integer."""
    zero: int = 0
    """The integer that stands for an input of 0."""


FP32 = Format("fp32", 1)
INT16 = Format("int16", 2, top=4095)
"""Inputs have 13 bits, which leaves room in a 32-bit sum for weights about as fine."""
INT8 = Format("int8", 4, top=127, zero=128)
"""The instructions take unsigned inputs and signed weights."""

FORMATS = {each.name: each for each in (FP32, INT16, INT8)}
