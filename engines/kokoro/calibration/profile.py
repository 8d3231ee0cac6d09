"""Times each stage on the CPU, and compares its arithmetic rate with the CPU's peak."""

import math
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import onnx
import torch
from torch.utils.flop_counter import FlopCounterMode

from engines.contract import EngineOptions, Span
from engines.kokoro.architecture import front, vocoder
from engines.kokoro.architecture.weights import RandomWeights
from engines.kokoro.model import Model
from engines.kokoro.voices import style_vector
from engines.runtimes import Runtime, choose_runtime, native
from engines.runtimes.int8_net import Int8Net, Range
from engines.runtimes.net import Layer
from engines.runtimes.torch_net import TorchNet

_ROUNDS = 31
_PEAK_LAYERS, _PEAK_CHANNELS, _PEAK_TAPS, _PEAK_COLUMNS = 8, 256, 11, 1024

Work = tuple[Callable[[], object], float]
"""A function to time, and the number of arithmetic operations that it performs."""


def profile(options: EngineOptions, text: str) -> Iterator[str]:
    """Yield a line per stage. Stages alternate, so a drift in CPU speed affects all alike."""
    if native.is_preferred(options.runtime, options.precision):
        kernels = native.Native(options.precision, options.threads)
        work = {f"peak, {kernels.precision}": _native_peak(kernels)}
    else:
        runtime = choose_runtime(options.runtime, options.precision, options.threads)
        work = {f"peak, {runtime.precision}": _peak(runtime)}
    work |= _stages(Model(options), text)
    rounds = [[_time_s(call) for call, _ in work.values()] for _ in range(_ROUNDS)]
    times_s = list(map(median, zip(*rounds, strict=True)))
    rates = [operations / s for (_, operations), s in zip(work.values(), times_s, strict=True)]
    for name, time_s, rate in zip(work, times_s, rates, strict=True):
        yield (
            f"{name:20} {time_s * 1000:6.1f} ms {rate * time_s / 1e9:6.1f} G operations "
            f"{rate / 1e9:5.0f} G/s {rate / rates[0]:5.0%}"
        )


def _stages(model: Model, text: str) -> dict[str, Work]:
    tokens = model.tokenizer(model.phonemizer([Span(text, "en-US", 0, len(text))]))
    style = style_vector(model.files.voices, (("af_heart", 1.0),), len(tokens))
    encoding = model.front.encode(tokens, style, 1)
    prosody = model.front.predict_prosody(encoding)
    decoding = model.front.decode(encoding, prosody)
    statistics, steps = model.predictor(decoding), decoding.frames // 2
    weights = RandomWeights()

    def window(budget_s: float) -> Work:
        """Each call runs the next window of a stream that is long enough for all the rounds."""
        frames = model.vocoder.choose_window(decoding.frames, budget_s)
        operations = _operations(lambda net: vocoder.Step(net, weights, frames), 0)
        looped = replace(
            decoding,
            features=np.tile(decoding.features, repeats := 2 + 2 * _ROUNDS * frames // steps),
            source=np.tile(decoding.source, repeats),
        )
        stream = model.vocoder.open(looped, statistics)
        stream.advance(budget_s)
        return lambda: stream.advance(budget_s), operations

    def first_window() -> None:
        stream = model.vocoder.open(decoding, statistics)
        while not len(stream.advance(0)):
            pass

    return {
        "text": (
            lambda: model.front.encode(tokens, style, 1),
            _operations(lambda net: front.text_stage(net, weights), len(tokens) + 2),
        ),
        "pitch and energy": (
            lambda: model.front.predict_prosody(encoding),
            _operations(lambda net: front.prosody_stage(net, weights), steps),
        ),
        "decoder and source": (
            lambda: model.front.decode(encoding, prosody),
            _operations(lambda net: front.decoder_stage(net, weights), steps),
        ),
        "predictor": (lambda: model.predictor(decoding), 0),
        "first window": (first_window, 0),
        "shortest window": window(0),
        "longest window": window(math.inf),
    }


def _operations(describe: Callable[[TorchNet], object], length: int) -> float:
    """Count the multiplications and additions of a stage's layers in the published model."""
    net = TorchNet("meta")
    describe(net)
    sizes = {"time": length, "frames": 2 * length}
    inputs = {
        name: torch.zeros(1, *(sizes.get(str(size), size) for size in shape), device="meta")
        for name, shape in net.shapes.items()
    }
    with FlopCounterMode(display=False) as counter:
        net({name: x.long() if name == "tokens" else x for name, x in inputs.items()})
    return float(counter.get_total_flops())


def _peak(runtime: Runtime) -> Work:
    """Build a chain of wide convolutions, which shows the runtime's peak rate."""
    ones, rng = np.ones(_PEAK_CHANNELS, np.float32), np.random.default_rng(0)
    net = Int8Net({"wide": Range(-ones, ones, 0 * ones)} if runtime.precision == "int8" else {})
    shape, columns, operations = (_PEAK_CHANNELS, _PEAK_CHANNELS, _PEAK_TAPS), _PEAK_COLUMNS, 0
    x = net.input("x", (_PEAK_CHANNELS, 1, columns))
    for _ in range(_PEAK_LAYERS):
        columns -= _PEAK_TAPS - 1
        weight = rng.standard_normal(shape, np.float32) / np.float32(50)
        x = net.convolve(x, Layer("wide", weight, ones), columns, dilation=1, stride=1)
        operations += 2 * weight.size * columns
    net.output("y", x)
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(net.model(), path := Path(scratch) / "peak.onnx")
        session = runtime.load(path)
    inputs = {"x": np.ones((1, _PEAK_CHANNELS, 1, _PEAK_COLUMNS), np.float32)}
    return lambda: session(inputs), operations


def _native_peak(runtime: native.Native) -> Work:
    """Build the same convolutions as `_peak`, on the native runtime."""
    from engines.runtimes.native.buffers import Buffer
    from engines.runtimes.native.compiler import compiler_for
    from engines.runtimes.native.layers import Parameters
    from engines.runtimes.native.program import Program, Threads

    ones, rng = np.ones(_PEAK_CHANNELS, np.float32), np.random.default_rng(0)
    weight = rng.standard_normal((_PEAK_CHANNELS, _PEAK_CHANNELS, _PEAK_TAPS), np.float32)
    parameters = Parameters(runtime.precision, {"wide": Range(-ones, ones, 0 * ones)}, {})
    layer = parameters.layer("wide", lambda: Layer("wide", weight, ones))
    threads = Threads(compiler_for(runtime.instructions), runtime.threads)
    x = Buffer.padded(np.ones((_PEAK_COLUMNS, _PEAK_CHANNELS)))

    def run() -> None:
        with Program(threads) as program:
            for _ in range(_PEAK_LAYERS):
                program.convolve(x, layer)

    return run, 2 * weight.size * _PEAK_COLUMNS * _PEAK_LAYERS


def _time_s(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began
