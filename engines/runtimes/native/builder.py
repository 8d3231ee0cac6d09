"""A small language for writing kernels in Python, which emits LLVM's intermediate representation.

A kernel is a Python function that runs once, at compile time. Arithmetic on its `Value`s emits
instructions, and `for i in b.range(n)` emits a loop. A loop over Python's own `range` is unrolled.

Memory is addressed in words of four bytes. A vector is 16 words on every CPU: LLVM splits it
where registers are narrower.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from engines.runtimes.native.formats import FLOAT, FLOATS, INTEGER, LANES, POINTER, WORD
from engines.runtimes.native.instruction_sets import InstructionSet


def _arithmetic(of_floats: str, of_integers: str) -> Callable[[Value, Operand], Value]:
    """Make an operator that emits one of these LLVM instructions."""

    def operator(x: Value, y: Operand) -> Value:
        emit, operands = x.builder.emit, x._matched(y)
        if x._is_float:
            # `contract` lets a product and a sum become one instruction.
            return x._new(getattr(emit, of_floats)(*operands, flags=["contract"]))
        return x._new(getattr(emit, of_integers)(*operands))

    return operator


def _comparison(relation: str) -> Callable[[Value, Operand], Value]:
    def operator(x: Value, y: Operand) -> Value:
        compare = x.builder.emit.fcmp_ordered if x._is_float else x.builder.emit.icmp_signed
        return x._new(compare(relation, *x._matched(y)))

    return operator


class Value:
    """A scalar or a vector in a kernel. Python numbers and scalars are broadcast to match."""

    def __init__(self, builder: Builder, llvm: Any) -> None:
        self.builder, self.llvm = builder, llvm

    __add__ = _arithmetic("fadd", "add")
    __sub__ = _arithmetic("fsub", "sub")
    __mul__ = _arithmetic("fmul", "mul")
    __truediv__ = _arithmetic("fdiv", "")
    __floordiv__ = _arithmetic("", "udiv")
    __mod__ = _arithmetic("", "urem")
    __lshift__ = _arithmetic("", "shl")
    __and__ = _arithmetic("", "and_")
    __lt__ = _comparison("<")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")

    def __rsub__(self, other: float) -> Value:
        return self._like(other) - self

    def __rtruediv__(self, other: float) -> Value:
        return self._like(other) / self

    def max(self, other: Operand) -> Value:
        return (self > other).select(self, other)

    def min(self, other: Operand) -> Value:
        return (self < other).select(self, other)

    def select(self, if_true: Value, if_false: Operand) -> Value:
        x, y = if_true._matched(if_false)
        return self._new(self.builder.emit.select(self.llvm, x, y))

    def intrinsic(self, name: str, *others: Value) -> Value:
        """Call one of LLVM's floating-point intrinsics, such as `sqrt`."""
        suffix = f"v{LANES}f32" if self._is_vector else "f32"
        return self.builder.call(f"llvm.{name}.{suffix}", self.llvm.type, self, *others)

    def to_float(self) -> Value:
        return self._new(self.builder.emit.sitofp(self.llvm, FLOATS if self._is_vector else FLOAT))

    def reinterpret(self, kind: Any) -> Value:
        return self._new(self.builder.emit.bitcast(self.llvm, kind))

    def narrow(self, element: Any) -> Value:
        """Truncate each lane to the integer type `element`."""
        return self._new(self.builder.emit.trunc(self.llvm, ir.VectorType(element, LANES)))

    def broadcast(self, lanes: int = LANES) -> Value:
        empty = ir.Constant(ir.VectorType(self.llvm.type, 1), None)
        one_lane = self._new(self.builder.emit.insert_element(empty, self.llvm, WORD(0)))
        return one_lane.shuffle([0] * lanes)

    def shuffle(self, lanes: list[int], other: Value | None = None) -> Value:
        """Select lanes by index. The lanes of `other` are numbered after this vector's."""
        mask = ir.Constant(ir.VectorType(WORD, len(lanes)), lanes)
        return self._new(self.builder.emit.shuffle_vector(self.llvm, (other or self).llvm, mask))

    def sum_of_lanes(self) -> Value:
        return self._reduce(Value.__add__)

    def max_of_lanes(self) -> Value:
        return self._reduce(Value.max)

    def _reduce(self, combine: Any) -> Value:
        x, lanes = self, LANES
        while lanes := lanes // 2:
            x = combine(x.shuffle(list(range(lanes))), x.shuffle(list(range(lanes, 2 * lanes))))
        return self._new(self.builder.emit.extract_element(x.llvm, WORD(0)))

    @property
    def _is_vector(self) -> bool:
        return isinstance(self.llvm.type, ir.VectorType)

    @property
    def _is_float(self) -> bool:
        return bool(getattr(self.llvm.type, "element", self.llvm.type) == FLOAT)

    def _new(self, llvm: Any) -> Value:
        return Value(self.builder, llvm)

    def _like(self, number: float) -> Value:
        return self.builder.constant(self.llvm.type, number)

    def _matched(self, other: Operand) -> tuple[Any, Any]:
        x, y = self, other if isinstance(other, Value) else self._like(other)
        if x._is_vector != y._is_vector:
            x, y = (x, y.broadcast()) if x._is_vector else (x.broadcast(), y)
        return x.llvm, y.llvm


Operand = Value | float
Index = Value | int


class Int(Value):
    """The annotation for a kernel's integer argument."""


class Float(Value):
    """The annotation for a kernel's floating-point argument."""


class Variable:
    """A value that changes inside a loop."""

    def __init__(self, builder: Builder, initial: Value) -> None:
        self._builder, self._kind = builder, initial.llvm.type
        self._slot = builder.allocate(self._kind)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(self._builder, self._builder.emit.load(self._slot, typ=self._kind))

    @value.setter
    def value(self, new: Value) -> None:
        self._builder.emit.store(new.llvm, self._slot)


@dataclass(frozen=True)
class Matrix:
    """Rows of words in memory. `matrix[row, column]` is the vector of floats that starts there."""

    builder: Builder
    pointer: Any
    stride: Index

    def at(self, row: Index = 0, column: Index = 0, stride: Index | None = None) -> Matrix:
        """Return the submatrix that begins at this row and column."""
        b = self.builder
        offset = b.integer(row) * self.stride + column
        pointer = b.emit.gep(self.pointer, [offset.llvm], inbounds=True, source_etype=WORD)
        return Matrix(b, pointer, self.stride if stride is None else stride)

    def load(self, row: Index, column: Index, kind: Any) -> Value:
        pointer = self.at(row, column).pointer
        return Value(self.builder, self.builder.emit.load(pointer, typ=kind, align=4))

    def __getitem__(self, place: tuple[Index, Index]) -> Value:
        return self.load(*place, FLOATS)

    def __setitem__(self, place: tuple[Index, Index], value: Value) -> None:
        self.builder.emit.store(value.llvm, self.at(*place).pointer, align=4)


class Builder:
    """Emits the body of one function."""

    def __init__(self, function: ir.Function, instructions: InstructionSet) -> None:
        self.instructions = instructions
        self._function = function
        self._entry = ir.IRBuilder(function.append_basic_block())
        self.emit = ir.IRBuilder(function.append_basic_block())
        self._entry.position_before(self._entry.branch(self.emit.block))

    def constant(self, kind: Any, number: float) -> Value:
        if isinstance(kind, ir.VectorType):
            return self.constant(kind.element, number).broadcast(kind.count)
        return Value(self, kind(float(number) if kind == FLOAT else number))

    def integer(self, index: Index) -> Value:
        return index if isinstance(index, Value) else self.constant(INTEGER, index)

    def zeros(self) -> Value:
        return self.constant(FLOATS, 0)

    def lane_numbers(self) -> Value:
        return Value(self, FLOATS([float(lane) for lane in range(LANES)]))

    def variable(self, initial: Value) -> Variable:
        return Variable(self, initial)

    def allocate(self, kind: Any) -> Any:
        slot = self._entry.alloca(kind)
        slot.type = POINTER
        return slot

    def scratch(self, rows: int, columns: int) -> Matrix:
        """Allocate a matrix on the stack of whichever thread runs the task."""
        slot = self.allocate(ir.ArrayType(WORD, rows * columns))
        slot.align = 4 * LANES
        return Matrix(self, slot, columns)

    def range(self, start: Index, stop: Index, step: Index = 1) -> Iterator[Value]:
        counter = self.variable(self.integer(start))
        test, body, end = (self._function.append_basic_block() for _ in range(3))
        self.emit.branch(test)
        self.emit.position_at_end(test)
        index = counter.value
        self.emit.cbranch((index < stop).llvm, body, end)
        self.emit.position_at_end(body)
        yield index
        counter.value = index + step
        self.emit.branch(test)
        self.emit.position_at_end(end)

    def share(self, task: Value, size: Index, total: Index, step: Index = 1) -> Iterator[Value]:
        """Emit a loop over one task's part of `total` items, where each task takes `size`."""
        return self.range(task * size, (task * size + size).min(total), step)

    def when(self, condition: Value) -> AbstractContextManager[Any]:
        branch: AbstractContextManager[Any] = self.emit.if_then(condition.llvm)
        return branch

    def call(self, name: str, result: Any, *arguments: Value) -> Value:
        module, operands = self._function.module, [each.llvm for each in arguments]
        signature = ir.FunctionType(result, [each.type for each in operands])
        function = module.globals.get(name) or ir.Function(module, signature, name)
        return Value(self, self.emit.call(function, operands))
