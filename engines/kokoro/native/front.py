"""The native runtime's version of `engines.kokoro.front.Front`, with the same interface."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engines.kokoro.architecture.front import CONTEXT, DURATION_BINS, SLOPE, VOCABULARY, WIDTH
from engines.kokoro.architecture.vocoder import harmonic_mix
from engines.kokoro.architecture.weights import convolution, linear
from engines.kokoro.front import Decoding, Encoding, Prosody, round_durations
from engines.kokoro.layout import FEATURE_CHANNELS, SPECTRUM_CHANNELS, TIMBRE_SIZE, Floats
from engines.kokoro.native.blocks import Albert, Layers, Lstm, Modulation, Residual, norms_of
from engines.kokoro.native.source import add_source_spectrum
from engines.kokoro.statistics import FEATURE_SLOPE
from engines.runtimes.native.buffers import Buffer
from engines.runtimes.native.formats import LANES
from engines.runtimes.native.program import Program, Threads
from engines.runtimes.net import NORM_EPSILON

_DECODER_WIDTH = 1024
_TEXT_RESIDUAL_WIDTH = 64


class NativeFront:
    def __init__(self, layers: Layers, threads: Threads) -> None:
        self._threads = threads
        self._text = _TextEncoder(layers)
        self._durations = _DurationPredictor(layers)
        self._prosody = _ProsodyPredictor(layers)
        self._decoder = _Decoder(layers)
        self._mix = layers.parameters.array("harmonic_mix", partial(harmonic_mix, layers.weights))

    def encode(self, tokens: Sequence[int], style: Floats, speed: float) -> Encoding:
        padded = np.array([0, *tokens, 0])
        with Program(self._threads) as program:
            text = self._text(program, padded)
            context, bins = self._durations(program, padded, style[TIMBRE_SIZE:])
        predicted = (0.5 + 0.5 * np.tanh(bins[:, :DURATION_BINS] / 2)).sum(axis=1)
        return Encoding(text.T[None], context.T[None], round_durations(predicted, speed), style)

    def predict_prosody(self, encoding: Encoding) -> Prosody:
        with Program(self._threads) as program:
            context, prosody_style = _rows(encoding.context), encoding.style[TIMBRE_SIZE:]
            curves = self._prosody(program, context, _token_at_each_step(encoding), prosody_style)
        return Prosody(*(curve[:, 0].copy() for curve in curves))

    def decode(self, encoding: Encoding, prosody: Prosody) -> Decoding:
        with Program(self._threads) as program:
            text, timbre = _rows(encoding.text), encoding.style[:TIMBRE_SIZE]
            features = self._decoder(program, text, _token_at_each_step(encoding), prosody, timbre)
            source = add_source_spectrum(program, prosody.pitch_hz, self._mix)
            moments = [
                program.moments(Buffer.of(x), slope, 0.0, Buffer.result(2, x.shape[1])).array
                for x, slope in ((features, FEATURE_SLOPE), (source, 1.0))
            ]
        source, moments[1] = source[:, :SPECTRUM_CHANNELS], moments[1][:, :SPECTRUM_CHANNELS]
        return Decoding(features.T, source.T, encoding.style, moments)


def _rows(sequence: Floats) -> Buffer:
    """View 1 × channels × time as rows of time. The results of `encode` need no copy for this."""
    return Buffer.of(np.ascontiguousarray(sequence[0].T, np.float32))


def _token_at_each_step(encoding: Encoding) -> NDArray[np.int64]:
    return np.arange(encoding.text.shape[2]).repeat(encoding.durations)


class _TextEncoder:
    def __init__(self, layers: Layers) -> None:
        name = "/encoder/text_encoder"
        self._embedding = layers.parameters.array(
            name,
            lambda: layers.weights.constants(f"{name}/embedding/Gather", (VOCABULARY, WIDTH))[0],
        )
        self._convolutions = [
            (
                layers.of(convolution, f"{cnn}.0", WIDTH, WIDTH, 5),
                layers.layer_norm(f"{cnn}.1", WIDTH),
            )
            for cnn in (f"{name}/cnn.{i}/cnn.{i}" for i in range(3))
        ]
        self._lstm = Lstm(layers, f"{name}/lstm", WIDTH)

    def __call__(self, program: Program, tokens: NDArray[np.int64]) -> Floats:
        x = Buffer.of(self._embedding[tokens])
        for layer, norm in self._convolutions:
            x = program.layer_norm(program.convolve(x, layer), norm, NORM_EPSILON, SLOPE)
        return self._lstm(program, x, into=Buffer.result(x.rows, WIDTH)).array


class _DurationPredictor:
    def __init__(self, layers: Layers) -> None:
        name = "/encoder/predictor"
        self._albert = Albert(layers)
        self._narrow = layers.of(linear, "/encoder/bert_encoder", WIDTH, 768)
        self._lstms = {
            f"{name}/text_encoder/lstms.{i + 1}": Lstm(
                layers, f"{name}/text_encoder/lstms.{i}", CONTEXT
            )
            for i in (0, 2, 4)
        }
        """Each LSTM is keyed by the name of the norm that follows it."""
        self._modulation = Modulation(layers, name, dict.fromkeys(self._lstms, WIDTH))
        self._last_lstm = Lstm(layers, f"{name}/lstm", CONTEXT)
        self._bins = layers.of(
            linear, f"{name}/duration_proj/linear_layer", DURATION_BINS, WIDTH, exact=True
        )

    def __call__(
        self, program: Program, tokens: NDArray[np.int64], prosody_style: Floats
    ) -> tuple[Floats, Floats]:
        """Return each token's context, and the logits whose sigmoids add up to its duration."""
        context = Buffer.result(len(tokens), CONTEXT)
        context.array[:, WIDTH:] = prosody_style
        learned, styles = context.across(0, WIDTH), self._modulation(program, prosody_style)
        program.convolve(self._albert(program, tokens), self._narrow, into=learned)
        for norm, lstm in self._lstms.items():
            program.layer_norm(lstm(program, context), styles[norm], NORM_EPSILON, into=learned)
        bins = Buffer.result(len(tokens), self._bins.outputs)
        program.convolve(self._last_lstm(program, context), self._bins, into=bins)
        return context.array, bins.array


class _ProsodyPredictor:
    def __init__(self, layers: Layers) -> None:
        self._lstm = Lstm(layers, "/encoder/shared", CONTEXT)
        self._branches = [
            (
                [
                    Residual(layers, f"{name}.0", WIDTH, WIDTH),
                    Residual(layers, f"{name}.1", WIDTH, 256, doubling=True),
                    Residual(layers, f"{name}.2", 256, 256),
                ],
                layers.of(convolution, f"{name}_proj", 1, 256, 1, exact=True),
            )
            for name in ("/encoder/F0", "/encoder/N")
        ]
        blocks = [block for branch, _ in self._branches for block in branch]
        self._modulation = Modulation(layers, "/encoder/shared", norms_of(blocks))

    def __call__(
        self, program: Program, context: Buffer, tokens: NDArray[np.int64], prosody_style: Floats
    ) -> list[Floats]:
        """Return the pitch and the energy, each in the first column of an array."""
        styles, shared = (
            self._modulation(program, prosody_style),
            self._lstm(program, context, tokens),
        )
        curves = []
        for blocks, last in self._branches:
            x = shared
            for block in blocks:
                x = block(program, x, styles)
            curves.append(program.convolve(x, last, into=Buffer.result(x.rows, last.outputs)).array)
        return curves


class _Decoder:
    def __init__(self, layers: Layers) -> None:
        name, inputs = "/decoder/decoder", _DECODER_WIDTH + _TEXT_RESIDUAL_WIDTH + 2

        def halving_filters() -> list[Floats]:
            both = (convolution(layers.weights, f"{name}/{n}_conv", 1, 1, 3) for n in ("F0", "N"))
            return [np.append(layer.weight, layer.bias) for layer in both]

        self._halving = layers.parameters.array(f"{name}/halving", halving_filters)
        """The filters that halve the rate of pitch and of energy: three taps and a bias each."""
        self._text_residual = layers.of(
            convolution, f"{name}/asr_res/asr_res.0", _TEXT_RESIDUAL_WIDTH, WIDTH, 1
        )
        self._blocks = [
            Residual(layers, f"{name}/encode", WIDTH + 2, _DECODER_WIDTH),
            *(Residual(layers, f"{name}/decode.{i}", inputs, _DECODER_WIDTH) for i in range(3)),
            Residual(layers, f"{name}/decode.3", inputs, FEATURE_CHANNELS, doubling=True),
        ]
        self._modulation = Modulation(layers, name, norms_of(self._blocks))

    def __call__(
        self,
        program: Program,
        text: Buffer,
        tokens: NDArray[np.int64],
        prosody: Prosody,
        timbre: Floats,
    ) -> Floats:
        halved = [
            np.correlate(np.pad(curve, 1), taps[:3])[::2] + taps[3]
            for curve, taps in zip((prosody.pitch_hz, prosody.energy), self._halving, strict=True)
        ]
        curves, steps = Buffer.padded(np.transpose(halved)), len(tokens)
        x = Buffer.temporary(steps, WIDTH + LANES)
        program.gather(text, tokens, into=x.across(0, WIDTH))
        program.copy(curves, into=x.across(WIDTH, x.columns))

        # Every later block is given the text and the curves again, beside the last one's result.
        text_stop = _DECODER_WIDTH + _TEXT_RESIDUAL_WIDTH
        wide = Buffer.temporary(steps, text_stop + LANES)
        text_residual = program.convolve(text, self._text_residual)
        program.gather(text_residual, tokens, into=wide.across(_DECODER_WIDTH, text_stop))
        program.copy(curves, into=wide.across(text_stop, wide.columns))

        styles = self._modulation(program, timbre)
        for block in self._blocks[:-1]:
            block(program, x, styles, into=wide.across(0, _DECODER_WIDTH))
            x = wide
        features = Buffer.result(2 * steps, FEATURE_CHANNELS)
        return self._blocks[-1](program, x, styles, into=features).array
