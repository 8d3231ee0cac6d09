"""Defines the three stages before the vocoder.

Their inputs and outputs are batch × channels × time. With `padded`, each also takes a `mask` of
batch × time × 1, and then no utterance is affected by how long the others in its batch are.
"""

from dataclasses import replace

import numpy as np

from engines.kokoro.architecture.weights import (
    Weights,
    convolution,
    linear,
    modulation,
    shortcut,
    side_by_side,
)
from engines.kokoro.layout import FEATURE_CHANNELS, MAX_PHONEMES, STYLE_SIZE, TIMBRE_SIZE, Floats
from engines.runtimes.net import NORM_EPSILON, Layer, Net

VOCABULARY = 178
WIDTH = 512
_PROSODY_STYLE_SIZE = STYLE_SIZE - TIMBRE_SIZE
CONTEXT = WIDTH + _PROSODY_STYLE_SIZE
SLOPE = 0.2
_SWAP = (0, 2, 1)

ALBERT_LAYER = "/encoder/bert/encoder/albert_layer_groups.0/albert_layers.0"
ALBERT_DEPTH = _ALBERT_HEADS = 12
ALBERT_EPSILON = 1e-12
DURATION_BINS = 50


def text_stage(net: Net, weights: Weights, *, padded: bool = False) -> None:
    """Map `tokens` and `style` to `text`, `context`, and `durations` before speed and rounding."""
    blocks = _Blocks(net, weights, padded, TIMBRE_SIZE)
    tokens = net.input("tokens", ("time",), integer=True)

    name = "/encoder/text_encoder"
    x = net.embed(tokens, *weights.constants(f"{name}/embedding/Gather", (VOCABULARY, WIDTH)))
    for cnn in (f"{name}/cnn.{i}/cnn.{i}" for i in range(3)):
        x = blocks.dense(x, convolution(weights, f"{cnn}.0", WIDTH, WIDTH, 5))
        x = net.leaky(blocks.layer_norm(x, f"{cnn}.1", WIDTH, NORM_EPSILON), SLOPE)
    net.output("text", net.transpose(blocks.lstm(x, f"{name}/lstm", WIDTH), _SWAP))

    name = "/encoder/predictor"
    x = net.dense(blocks.albert(tokens), linear(weights, "/encoder/bert_encoder", WIDTH, 768))
    style_at_each_step = net.add(
        blocks.zeros(net.slice(x, 2, 0, _PROSODY_STYLE_SIZE)), blocks.style
    )
    x = net.concat([x, style_at_each_step], 2)
    for i in (0, 2, 4):
        x = blocks.lstm(x, f"{name}/text_encoder/lstms.{i}", CONTEXT)
        x = net.layer_norm(x, np.ones(WIDTH, "f4"), np.zeros(WIDTH, "f4"), NORM_EPSILON)
        gain, offset = blocks.modulation(f"{name}/text_encoder/lstms.{i + 1}", WIDTH)
        x = net.concat([net.add(net.multiply(x, gain), offset), style_at_each_step], 2)
    net.output("context", net.transpose(x, _SWAP))

    bins = linear(weights, f"{name}/duration_proj/linear_layer", DURATION_BINS, WIDTH)
    x = net.sigmoid(net.dense(blocks.lstm(x, f"{name}/lstm", CONTEXT), bins))
    total = Layer("total", np.ones((1, DURATION_BINS, 1), "f4"), np.zeros(1, "f4"))
    net.output("durations", net.reshape(net.dense(x, total), (-1,)))


def prosody_stage(net: Net, weights: Weights, *, padded: bool = False) -> None:
    """Map `context`, repeated by duration, to `pitch` and `energy` at twice its rate."""
    blocks = _Blocks(net, weights, padded, TIMBRE_SIZE)
    context = net.transpose(net.input("context", (CONTEXT, "time")), _SWAP)
    shared = blocks.lstm(context, "/encoder/shared", CONTEXT)
    for output, name in (("pitch", "/encoder/F0"), ("energy", "/encoder/N")):
        x = blocks.residual(shared, f"{name}.0", WIDTH, WIDTH)
        x = blocks.residual(x, f"{name}.1", WIDTH, 256, doubling=True)
        x = blocks.residual(x, f"{name}.2", 256, 256, doubled=True)
        x = net.dense(x, convolution(weights, f"{name}_proj", 1, 256, 1))
        net.output(output, net.reshape(x, (1, -1)))


def decoder_stage(net: Net, weights: Weights, *, padded: bool = False) -> None:
    """Map `text`, repeated by duration, with `pitch` and `energy`, to the vocoder's `features`."""
    blocks, name = _Blocks(net, weights, padded, 0), "/decoder/decoder"
    text = net.transpose(net.input("text", (WIDTH, "time")), _SWAP)
    curves = []
    for curve, layer in (("pitch", "F0_conv"), ("energy", "N_conv")):
        # A convolution with stride two is written as a plain one over pairs of frames.
        halving = convolution(weights, f"{name}/{layer}", 1, 1, 3)
        weight = np.pad(halving.weight.ravel(), (1, 2)).reshape(1, 3, 2).transpose(_SWAP)
        pairs = net.reshape(net.input(curve, (1, "frames")), (-1, 2))
        curves.append(blocks.dense(pairs, replace(halving, weight=weight)))
    text_residual = net.dense(text, convolution(weights, f"{name}/asr_res/asr_res.0", 64, WIDTH, 1))

    x = blocks.residual(net.concat([text, *curves], 2), f"{name}/encode", WIDTH + 2, 1024)
    for i, outputs in enumerate((1024, 1024, 1024, FEATURE_CHANNELS)):
        x = net.concat([x, text_residual, *curves], 2)
        x = blocks.residual(x, f"{name}/decode.{i}", 1024 + 64 + 2, outputs, doubling=i == 3)
    net.output("features", net.transpose(x, _SWAP))


def albert_embeddings(weights: Weights) -> tuple[Floats, Floats]:
    """Return ALBERT's embedding tables for tokens and for positions."""
    tables = {"word": VOCABULARY, "token_type": 2, "position": MAX_PHONEMES + 2}
    words, kinds, positions = (
        weights.constants(f"/encoder/bert/embeddings/{table}_embeddings/Gather", (rows, 128))[0]
        for table, rows in tables.items()
    )
    return words, positions + kinds[0]


def attention_projection(weights: Weights) -> Layer:
    """Return one layer that outputs the queries, then the keys, then the values."""
    name = f"{ALBERT_LAYER}/attention"
    parts = [linear(weights, f"{name}/{part}", 768, 768) for part in ("query", "key", "value")]
    return side_by_side(f"{name}/project", parts)


def lstm_weights(weights: Weights, name: str, inputs: int) -> list[Floats]:
    """Return an LSTM's weights as ONNX's W, R and B."""
    size = WIDTH // 2
    shapes = (2, 4 * size, inputs), (2, 4 * size, size), (2, 8 * size)
    return weights.constants(f"{name}/LSTM", *shapes)


class _Blocks:
    def __init__(self, net: Net, weights: Weights, padded: bool, style_start: int) -> None:
        self._net, self._weights = net, weights
        style = net.reshape(net.input("style", (STYLE_SIZE,)), (1, -1))
        self.style = net.slice(style, 2, style_start, style_start + STYLE_SIZE // 2)
        self._mask = net.input("mask", ("time", 1)) if padded else None
        self._doubled_mask = self._mask and self._alternate(self._mask, self._mask, 1)

    def dense(self, x: str, layer: Layer, doubled: bool = False) -> str:
        return self._net.dense(self._masked(x, doubled), layer)

    def zeros(self, like: str) -> str:
        return self._net.multiply(like, 0.0)

    def layer_norm(self, x: str, name: str, channels: int, epsilon: float) -> str:
        gain, bias = self._weights.constants(f"{name}/LayerNormalization", *[(channels,)] * 2)
        return self._net.layer_norm(x, gain, bias, epsilon)

    def modulation(self, norm: str, channels: int) -> tuple[str, str]:
        both = self._net.dense(
            self.style, modulation(self._weights, norm, channels, STYLE_SIZE // 2)
        )
        return self._net.slice(both, 2, 0, channels), self._net.slice(both, 2, channels, None)

    def lstm(self, x: str, name: str, inputs: int) -> str:
        return self._net.lstm(x, lstm_weights(self._weights, name, inputs), self._mask)

    def albert(self, tokens: str) -> str:
        net, weights = self._net, self._weights
        words, positions = albert_embeddings(weights)
        x = net.add_positions(net.embed(tokens, words), positions)
        x = self.layer_norm(x, "/encoder/bert/embeddings/LayerNorm", 128, ALBERT_EPSILON)
        name = "/encoder/bert/encoder/embedding_hidden_mapping_in"
        x = net.dense(x, linear(weights, name, 768, 128))

        name = ALBERT_LAYER
        project = attention_projection(weights)
        merge = linear(weights, f"{name}/attention/dense", 768, 768)
        widen = linear(weights, f"{name}/ffn", 2048, 768)
        narrow = linear(weights, f"{name}/ffn_output", 768, 2048)
        for _ in range(ALBERT_DEPTH):
            attended = net.attention(net.dense(x, project), _ALBERT_HEADS, self._mask)
            x = net.add(x, net.dense(attended, merge))
            x = self.layer_norm(x, f"{name}/attention/LayerNorm", 768, ALBERT_EPSILON)
            x = net.add(x, net.dense(net.gelu(net.dense(x, widen)), narrow))
            x = self.layer_norm(x, f"{name}/full_layer_layer_norm", 768, ALBERT_EPSILON)
        return x

    def residual(
        self,
        x: str,
        name: str,
        inputs: int,
        outputs: int,
        *,
        doubling: bool = False,
        doubled: bool = False,
    ) -> str:
        """Add a residual block. `doubling` doubles its rate, and `doubled` says that was done."""
        net, weights = self._net, self._weights
        y = self._activate(x, f"{name}/norm1", inputs, doubled)
        if doubling:
            y, doubled = self._double(self._masked(y, doubled), name, inputs), True
        y = self.dense(y, convolution(weights, f"{name}/conv1", outputs, inputs, 3), doubled)
        y = self._activate(y, f"{name}/norm2", outputs, doubled)
        y = self.dense(y, convolution(weights, f"{name}/conv2", outputs, outputs, 3), doubled)
        if inputs != outputs:
            x = net.dense(x, shortcut(weights, f"{name}/conv1x1", outputs, inputs))
        if doubling:
            x = self._alternate(x, x, outputs)
        return net.multiply(net.add(x, y), 0.5**0.5)

    def _activate(self, x: str, norm: str, channels: int, doubled: bool) -> str:
        gain, offset = self.modulation(norm, channels)
        mask = self._doubled_mask if doubled else self._mask
        return self._net.leaky(self._net.instance_norm(x, gain, offset, 1, mask), SLOPE)

    def _double(self, x: str, name: str, channels: int) -> str:
        """Add a depthwise transposed convolution with three taps and stride two."""
        net, shapes = self._net, [(channels, 1, 3), (channels,)]
        weight, bias = self._weights.constants(f"{name}/pool/ConvTranspose", *shapes)
        following = net.concat([net.slice(x, 1, 1, None), self.zeros(net.slice(x, 1, 0, 1))], 1)
        even = net.multiply(x, weight[:, 0, 1])
        odd = net.add(net.multiply(x, weight[:, 0, 2]), net.multiply(following, weight[:, 0, 0]))
        return net.add(self._alternate(even, odd, channels), bias)

    def _alternate(self, even: str, odd: str, channels: int) -> str:
        return self._net.reshape(self._net.concat([even, odd], 2), (-1, channels))

    def _masked(self, x: str, doubled: bool) -> str:
        mask = self._doubled_mask if doubled else self._mask
        return self._net.multiply(x, mask) if mask else x
