"""Computes a long convolution in half the multiplications, with ordinary ONNX operators.

This is Winograd's F(4, 4): four outputs of a four-tap filter from seven products, not sixteen.
A longer kernel is taken four taps at a time, which makes each product a short convolution of
its own. The transforms magnify rounding errors, so it is for fp32 only.
"""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from engines.runtimes.graphs import GraphBuilder

TILE = 4
_POINTS = (0, 1, -1, 2, -2, 0.5)
_PRODUCTS = 2 * TILE - 1


def _evaluation(terms: int) -> NDArray[np.float64]:
    """Return the matrix that evaluates a polynomial at `_POINTS` and at infinity."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


_SHORT = _evaluation(TILE)
_INPUT = np.linalg.inv(_evaluation(_PRODUCTS)).T


def convolve(
    graph: GraphBuilder,
    tensor: str,
    weight: NDArray[np.float32],
    bias: NDArray[np.float32],
    dilation: int,
    length: int,
) -> str:
    """Add the equivalent of an unpadded Conv along the last axis of 1 × channels × 1 × time.

    `weight` is outputs × inputs × taps. `length`, of the result, is a multiple of `TILE`.
    `dilation` is odd: tiles start at every fourth step and their outputs lie `dilation` apart,
    so together they reach every step once.
    """
    outputs, inputs, taps = weight.shape
    padded = np.pad(weight, ((0, 0), (0, 0), (0, -taps % TILE))).reshape(outputs, inputs, -1, TILE)
    kernels = np.einsum("pt,oigt->poig", _SHORT, padded)
    early_tiles = (TILE - 1) * dilation // TILE
    reach = (padded.shape[2] * TILE + TILE - 2) * dilation
    pads = (0, early_tiles * TILE, 0, max(reach + 1 - TILE - (taps - 1) * dilation, 0))

    products: list[str] = []
    for row, kernel in zip(_INPUT, kernels, strict=True):
        mixed = graph.op(
            "Conv",
            tensor,
            np.broadcast_to(row, (inputs, 1, 1, _PRODUCTS)),
            group=inputs,
            strides=(1, TILE),
            dilations=(1, dilation),
            pads=pads,
        )
        # The product at the point 1 goes into every output once, so it carries the bias.
        offset = [bias] if len(products) == _POINTS.index(1) else []
        products.append(
            graph.op("Conv", mixed, kernel[:, :, None], *offset, dilations=(1, dilation))
        )

    phases = [""] * TILE
    for position, factors in enumerate(_SHORT.T):
        terms = [
            product if factor == 1 else graph.op("Mul", product, factor)
            for product, factor in zip(products, factors, strict=True)
            if factor
        ]
        late_tiles, phase = divmod(position * dilation, TILE)
        start = early_tiles - late_tiles
        total = reduce(lambda a, b: graph.op("Add", a, b), terms)
        phases[phase] = graph.slice(total, 3, start, start + length // TILE)
    return graph.interleave(graph.op("Concat", *phases, axis=1), outputs)
