"""A `Net` that builds a torch module, which takes any shapes and never waits for the GPU."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from engines.runtimes import Tensors
from engines.runtimes.net import NORM_EPSILON, Floats, Layer, Operand, Shape

_ONNX_GATES_IN_TORCH_ORDER = [0, 2, 3, 1]
_ALIGNMENT = 8
_CLOSED_GATE = -1e4

_Operation = tuple[Callable[..., Tensor], Sequence[str], str]
"""A function, and the names of its operands and its result."""


class TorchNet(nn.Module):  # type: ignore[misc]
    def __init__(
        self, device: torch.device | str = "cpu", dtype: torch.dtype = torch.float32
    ) -> None:
        super().__init__()
        self.device, self.dtype = torch.device(device), dtype
        self.shapes: dict[str, Shape] = {}
        self.observer: Callable[[Layer, Tensor], None] | None = None
        """If set, this is called with each layer and its input, with the channels last."""
        self._program: list[_Operation] = []
        self._outputs: dict[str, str] = {}
        self._shared: dict[str, Tensor] = {}
        self._side_output: str | None = None
        self._side_stream: torch.cuda.Stream | None = None

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        values = {
            name: inputs[name].to(self.dtype) if inputs[name].is_floating_point() else inputs[name]
            for name in self.shapes
        }
        common, side, main = self._parts
        common.run(values)
        # `values` keeps the common results alive until both streams have been joined.
        side_values, main_values = dict(values), dict(values)
        if stream := self._side_stream:
            stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream) if stream else nullcontext():
            side.run(side_values)
        main.run(main_values)
        if stream:
            torch.cuda.current_stream().wait_stream(stream)
        values = side_values | main_values
        return {name: values[x] for name, x in self._outputs.items()}

    def run_beside_the_rest(self, output: str) -> None:
        """On a GPU, compute what only this output needs on a second CUDA stream.

        One utterance's layers are too small to fill a GPU, so the two streams overlap.
        """
        self._side_output = output
        if self.device.type == "cuda":
            self._side_stream = torch.cuda.Stream()

    def run(self, inputs: Tensors) -> Tensors:
        """Run the module on NumPy arrays, so that this method can serve as a `Session`."""
        tensors = {name: torch.tensor(x, device=self.device) for name, x in inputs.items()}
        return {name: x.float().cpu().numpy() for name, x in self(tensors).items()}

    def input(self, name: str, shape: Shape, *, integer: bool = False) -> str:
        self.shapes[name] = shape
        return name

    def output(self, name: str, x: str) -> None:
        self._outputs[name] = x

    def add(self, x: str, y: Operand) -> str:
        return self._binary(torch.add, x, y)

    def subtract(self, x: str, y: str) -> str:
        return self._then(torch.sub, x, y)

    def multiply(self, x: str, y: Operand) -> str:
        return self._binary(torch.mul, x, y)

    def leaky(self, x: str, slope: float) -> str:
        return self._then(lambda x: functional.leaky_relu(x, slope), x)

    def sigmoid(self, x: str) -> str:
        return self._then(torch.sigmoid, x)

    def gelu(self, x: str) -> str:
        return self._then(lambda x: functional.gelu(x, approximate="tanh"), x)

    def snake(self, x: str) -> str:
        def snake(x: Tensor) -> Tensor:
            sine = (x * math.pi).sin_()
            return torch.addcmul(x, sine, sine, value=1 / math.pi)

        return self._then(snake, x)

    def concat(self, parts: Sequence[str], axis: int) -> str:
        return self._then(lambda *parts: torch.cat(parts, axis), *parts)

    def slice(self, x: str, axis: int, start: int, stop: int | None) -> str:
        index = (slice(None),) * axis + (slice(start, stop),)
        # A view of a tail would keep the whole tensor alive.
        return self._then(lambda x: x[index].clone() if start < 0 else x[index], x)

    def reshape(self, x: str, shape: Sequence[int]) -> str:
        return self._then(lambda x: x.reshape(len(x), *shape), x)

    def transpose(self, x: str, order: Sequence[int]) -> str:
        return self._then(lambda x: x.permute(order), x)

    def embed(self, tokens: str, table: Floats) -> str:
        rows = self._keep(table)
        return self._then(lambda tokens: functional.embedding(tokens, rows), tokens)

    def add_positions(self, sequence: str, table: Floats) -> str:
        rows = self._keep(table)
        return self._then(lambda x: x + rows[: x.shape[1]], sequence)

    def layer_norm(self, sequence: str, gain: Floats, bias: Floats, epsilon: float) -> str:
        kept = self._keep(gain), self._keep(bias)
        return self._then(lambda x: functional.layer_norm(x, gain.shape, *kept, epsilon), sequence)

    def instance_norm(self, x: str, gain: str, offset: str, axis: int, mask: str | None) -> str:
        def norm(x: Tensor, gain: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
            mean, variance = moments(x, axis, mask)
            scale = gain * (variance + NORM_EPSILON).rsqrt()
            return torch.addcmul(offset, x - mean, scale).to(x.dtype)

        return self._then(norm, x, gain, offset, mask)

    def attention(self, sequence: str, heads: int, mask: str | None) -> str:
        def attend(x: Tensor, mask: Tensor | None = None) -> Tensor:
            parts = x.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
            visible = None if mask is None else mask.mT[:, None] > 0
            mixed = functional.scaled_dot_product_attention(*parts.unbind(), visible)
            return mixed.transpose(1, 2).flatten(2)

        return self._then(attend, sequence, mask)

    def lstm(self, sequence: str, weights: Sequence[Floats], mask: str | None) -> str:
        """Run a bidirectional LSTM over padded sequences.

        Packed sequences would need their lengths on the host, which a CUDA graph cannot have. So an
        extra input marks the padding and closes the input gate there. The backward direction then
        reaches an utterance's last step with its state still at zero.
        """
        inputs, size = weights[0].shape[2], weights[1].shape[2]
        module = nn.LSTM(inputs + _ALIGNMENT, size, batch_first=True, bidirectional=True)
        for suffix, w, r, b in zip(("l0", "l0_reverse"), *weights, strict=True):
            w = np.pad(w, ((0, 0), (0, _ALIGNMENT)))
            w[:size, inputs] = _CLOSED_GATE
            arrays = {
                "weight_ih": w,
                "weight_hh": r,
                "bias_ih": b[: 4 * size],
                "bias_hh": b[4 * size :],
            }
            for name, array in arrays.items():
                gates = array.reshape(4, size, -1)[_ONNX_GATES_IN_TORCH_ORDER].reshape(array.shape)
                getattr(module, f"{name}_{suffix}").data = torch.tensor(gates)
        module.requires_grad_(False).eval().to(self.device, self.dtype)
        self.add_module(f"lstm_{len(self._program)}", module)

        def run(x: Tensor, mask: Tensor | None = None) -> Tensor:
            padding = x.new_zeros(()) if mask is None else 1 - mask
            return module(torch.cat([x, padding.expand(*x.shape[:2], _ALIGNMENT)], 2))[0]

        return self._then(run, sequence, mask)

    def dense(self, sequence: str, layer: Layer) -> str:
        outputs, _, taps = layer.weight.shape
        if layer.name not in self._shared:
            self._shared[layer.name] = self._keep(layer.weight.swapaxes(1, 2).reshape(outputs, -1))
        matrix, bias = self._shared[layer.name], self._keep(layer.bias)

        def apply(x: Tensor) -> Tensor:
            if self.observer:
                self.observer(layer, x)
            if taps > 1:
                x = functional.pad(x, (0, 0, taps // 2, taps // 2)).unfold(1, taps, 1).mT.flatten(2)
            return functional.linear(x, matrix, bias)

        return self._then(apply, sequence)

    def convolve(self, signal: str, layer: Layer, length: int, dilation: int, stride: int) -> str:
        kernel = self._keep(layer.weight[:, :, None], torch.channels_last)
        bias = self._keep(layer.bias)

        def apply(x: Tensor) -> Tensor:
            if self.observer:
                self.observer(layer, x.movedim(1, -1))
            return functional.conv2d(x, kernel, bias, (1, stride), 0, (1, dilation))

        return self._then(apply, signal)

    @cached_property
    def _parts(self) -> tuple["_Part", "_Part", "_Part"]:
        """Split the operations into the shared ones, the side output's own, and the rest."""
        side = {x for name, x in self._outputs.items() if name == self._side_output}
        main = {x for name, x in self._outputs.items() if name != self._side_output}
        for _, operands, result in reversed(self._program):
            for needed in (side, main):
                if result in needed:
                    needed.update(operands)
        outputs, common, side_only = set(self._outputs.values()), side & main, side - main
        return (
            _Part([each for each in self._program if each[2] in common], side | main),
            _Part([each for each in self._program if each[2] in side_only], outputs),
            _Part([each for each in self._program if each[2] not in side], outputs),
        )

    def _then(self, function: Callable[..., Tensor], *operands: str | None) -> str:
        result = f"value_{len(self._program)}"
        self._program.append((function, [name for name in operands if name], result))
        return result

    def _binary(self, function: Callable[..., Tensor], x: str, y: Operand) -> str:
        if isinstance(y, str):
            return self._then(function, x, y)
        constant = self._keep(y) if isinstance(y, np.ndarray) else y
        return self._then(lambda x: function(x, constant), x)

    def _keep(self, array: Floats, layout: Any = torch.contiguous_format) -> Tensor:
        tensor = torch.tensor(np.ascontiguousarray(array)).to(self.device, self.dtype)
        tensor = tensor.contiguous(memory_format=layout)
        self.register_buffer(f"constant_{len(self._buffers)}", tensor)
        return tensor


class _Part:
    def __init__(self, operations: Sequence[_Operation], kept: set[str]) -> None:
        self.operations = operations
        self._last_uses = {
            name: result
            for _, operands, result in operations
            for name in operands
            if name not in kept
        }
        """For each tensor, the result after which it can be freed."""

    def run(self, values: dict[str, Tensor]) -> None:
        for function, operands, result in self.operations:
            values[result] = function(*(values[name] for name in operands))
            for name in operands:
                if self._last_uses.get(name) == result:
                    values.pop(name, None)


def moments(x: Tensor, axis: int, mask: Tensor | None) -> tuple[Tensor, Tensor]:
    """Return the mean and variance over the unmasked steps, in fp32 whatever the type of `x`."""
    if mask is None:
        variance, mean = torch.var_mean(x.float(), axis, correction=0, keepdim=True)
        return mean, variance
    share = mask.float() / mask.float().sum(axis, keepdim=True)
    mean = (x * share).sum(axis, keepdim=True)
    return mean, ((x - mean).square() * share).sum(axis, keepdim=True)
