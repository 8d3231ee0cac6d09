"""The two kernels of a convolution, which do nearly all of a model's arithmetic.

`pack` applies the norm and the activation to the input, and rounds it. `multiply` takes the
products, and adds the bias and any residuals. `layers.py` describes how the weights are laid out.
"""

from collections.abc import Sequence

from llvmlite import ir

from engines.runtimes.native import functions
from engines.runtimes.native.builder import Builder, Float, Index, Int, Matrix, Value
from engines.runtimes.native.formats import (
    BYTE,
    FLOAT,
    FLOATS,
    FP32,
    INT8,
    LANES,
    SHORT,
    WORD,
    WORDS,
    Format,
)

MAX_CHANNELS = 2048


def pack(
    b: Builder,
    form: Format,
    activation: str,
    task: Value,
    rows_per_task: Int,
    packed: Matrix,
    rows: Int,
    x: Matrix,
    first_row: Int,
    x_rows: Int,
    channels: Int,
    norm: Matrix,
    slope: Float,
    equaliser: Matrix,
) -> None:
    """Quantise the rows of `x` from `first_row`. Rows beyond its ends are zero padding.

    `norm` has a scale and a shift for each channel, which come before the activation, and
    `equaliser` has another pair, which come after. A packed row ends with its quantisation step.
    """
    floats = b.scratch(1, MAX_CHANNELS)
    for row in b.share(task, rows_per_task, rows):
        source_row = first_row + row
        is_real = (source_row >= 0) & (source_row < x_rows)
        source = x.at(source_row.max(0).min(x_rows - 1))
        target = packed.at(row) if form is FP32 else floats
        peak = b.variable(b.constant(FLOATS, 1e-20))
        for column in b.range(0, channels, LANES):
            y = source[0, column] * norm[0, column] + norm[1, column]
            y = functions.leaky(y, slope) if activation == "leaky" else _ACTIVATIONS[activation](y)
            y = is_real.select(y, 0) * equaliser[0, column] + equaliser[1, column]
            target[0, column] = y
            peak.value = y.intrinsic("fabs").max(peak.value)
        if form is not FP32:
            step = peak.value.max_of_lanes() * (1 / form.top)
            packed[row, channels // form.per_word] = step
            for column in b.range(0, channels, LANES):
                levels = to_levels(form, floats[0, column] * (1 / step))
                packed[row, column // form.per_word] = levels


_ACTIVATIONS = {"snake": functions.snake, "gelu": functions.gelu}


def to_levels(form: Format, x: Value) -> Value:
    return functions.nearest_integers(x, form.zero).narrow(BYTE if form is INT8 else SHORT)


def multiply(
    b: Builder,
    form: Format,
    vectors: int,
    task: Value,
    rows_per_task: Int,
    tasks_per_panel: Int,
    y: Matrix,
    rows: Int,
    packed: Matrix,
    depth: Int,
    taps: Int,
    dilation: Int,
    stride: Int,
    weights: Matrix,
    scale_and_bias: Matrix,
    residual: Matrix,
    other_residual: Matrix,
    gain: Float,
) -> None:
    """Multiply packed rows by the weights. A task is some rows of a panel of `vectors` outputs."""
    tile_rows, panel = b.instructions.tile_rows, task // tasks_per_panel
    totals = b.scratch(tile_rows, vectors * LANES)
    for first in b.share(task % tasks_per_panel, rows_per_task, rows, tile_rows):
        for vector in b.range(0, tile_rows * vectors):
            totals[0, vector * LANES] = b.zeros()
        for tap in b.range(0, taps):
            # A tile that runs past the end repeats the last row.
            inputs = [
                packed.at((first + i).min(rows - 1) * stride + tap * dilation)
                for i in range(tile_rows)
            ]
            filters = [
                weights.at(panel * vectors + v, tap * (depth + 1) * LANES, stride=LANES)
                for v in range(vectors)
            ]
            for i, sums in enumerate(packed_tile(b, form, inputs, filters, depth)):
                for v, total in enumerate(sums):
                    scaled = total if form is FP32 else total * inputs[i].load(0, depth, FLOAT)
                    totals[i, v * LANES] = scaled + totals[i, v * LANES]

        for row in b.range(first, (first + tile_rows).min(rows)):
            for v in range(vectors):
                column = (panel * vectors + v) * LANES
                total = totals[row - first, v * LANES]
                total = total * scale_and_bias[0, column] + scale_and_bias[1, column]
                y[row, column] = (
                    total + residual[row, column] + other_residual[row, column]
                ) * gain


def packed_tile(
    b: Builder, form: Format, inputs: Sequence[Matrix], filters: Sequence[Matrix], depth: Index
) -> list[list[Value]]:
    """Call `tile` with each filter's first row as the value that its sums start from."""
    initial = [each.load(0, 0, FLOATS if form is FP32 else WORDS) for each in filters]
    sums = tile(b, form, inputs, [each.at(1) for each in filters], depth, initial)
    return sums if form is FP32 else [[each.to_float() for each in row] for row in sums]


def tile(
    b: Builder,
    form: Format,
    inputs: Sequence[Matrix],
    filters: Sequence[Matrix],
    depth: Index,
    initial: Sequence[Value],
) -> list[list[Value]]:
    """Return each input row's dot product with each filter, which is `depth` rows of one vector."""
    word, vector = (FLOAT, FLOATS) if form is FP32 else (WORD, WORDS)
    sums = [[b.variable(start) for start in initial] for _ in inputs]
    for k in b.range(0, depth):
        weights = [each.load(k, 0, vector) for each in filters]
        for source, totals in zip(inputs, sums, strict=True):
            x = source.load(0, k, word).broadcast()
            for weight, total in zip(weights, totals, strict=True):
                total.value = _add_products(b, form, total.value, x, weight)
    return [[total.value for total in totals] for totals in sums]


def _add_products(b: Builder, form: Format, total: Value, x: Value, weight: Value) -> Value:
    if form is FP32:
        return x * weight + total
    lanes = b.instructions.register_bits // 32
    parts = [
        _add_integer_products(b, form, *(each.shuffle(part) for each in (total, x, weight)))
        for part in (list(range(start, start + lanes)) for start in range(0, LANES, lanes))
    ]
    return parts[0].shuffle(list(range(LANES)), parts[-1])


def _add_integer_products(b: Builder, form: Format, total: Value, x: Value, weight: Value) -> Value:
    """Multiply and accumulate in one register. Every instruction set gives the same integers."""
    bits = b.instructions.register_bits
    words, shorts, octets = (
        ir.VectorType(kind, bits // kind.width) for kind in (WORD, SHORT, BYTE)
    )
    x, weight = (each.reinterpret(octets if form is INT8 else shorts) for each in (x, weight))
    if b.instructions.vnni:
        name = "vpdpbusd" if form is INT8 else "vpdpwssd"
        return b.call(f"llvm.x86.avx512.{name}.{bits}", words, total, x, weight)

    family = {256: "llvm.x86.avx2.{}", 512: "llvm.x86.avx512.{}.512"}[bits]
    if form is INT8:
        # This sums pairs in 16 bits. The weights were rounded so that no pair can overflow.
        name = {256: "pmadd.ub.sw", 512: "pmaddubs.w"}[bits]
        x, weight = b.call(family.format(name), shorts, x, weight), b.constant(shorts, 1)
    return total + b.call(family.format({256: "pmadd.wd", 512: "pmaddw.d"}[bits]), words, x, weight)
