"""Runs the stages before the vocoder on batches of utterances of any lengths and voices.

Intermediate results stay on the GPU, as time × channels. Durations and pitch are always fp32,
because durations are rounded, and pitch is summed over the utterance into a phase.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engines.kokoro.architecture import front
from engines.kokoro.architecture.vocoder import harmonic_mix
from engines.kokoro.architecture.weights import Weights
from engines.kokoro.front import Encoding, Prosody, round_durations
from engines.kokoro.gpu.norms import Norms
from engines.kokoro.gpu.signals import Source, mask_of
from engines.kokoro.gpu.vocoder import StreamBuffers
from engines.kokoro.layout import COLUMNS_PER_FRAME, STYLE_SIZE
from engines.kokoro.stages import Phrase
from engines.kokoro.statistics import Predictor
from engines.runtimes.cuda_graphs import Batch, BatchProgram, GraphRunner, Inputs, Results, Row
from engines.runtimes.torch_net import TorchNet

BATCH_LIMIT = 16
_TOKENS = (32, 64, 128, 256, 512)
_STEPS = (64, 128, 256, 512, 1024)
"""The padded lengths for the prosody and decoder stages, in steps of 25 ms."""
_OF_EVERY_ROW = {"length": ((1,), torch.int64), "style": ((STYLE_SIZE,), torch.float32)}


class BatchedFront:
    def __init__(
        self,
        runner: GraphRunner,
        weights: Weights,
        predictor: Predictor,
        dtype: torch.dtype,
        new_buffers: Callable[[Tensor, Tensor, Tensor], StreamBuffers],
    ) -> None:
        self._runner, self._dtype, self._new_buffers = runner, dtype, new_buffers
        self._text, self._prosody = TorchNet(runner.device), TorchNet(runner.device)
        self._decoder = TorchNet(runner.device, dtype)
        front.text_stage(self._text, weights, padded=True)
        front.prosody_stage(self._prosody, weights, padded=True)
        front.decoder_stage(self._decoder, weights, padded=True)
        self._text.run_beside_the_rest("text")
        self._prosody.run_beside_the_rest("energy")
        self._source = Source(harmonic_mix(weights), runner.device)
        self._norms = Norms(weights, predictor, runner.device)

        program = partial(BatchProgram, batch_limit=BATCH_LIMIT)
        self.programs = self._encoding, self._predicting, self._decoding = (
            program(self._encode, _text_inputs, _TOKENS),
            program(self._predict, partial(_spread_inputs, channels=front.CONTEXT), _STEPS),
            program(self._decode, _decoder_inputs, _STEPS),
        )

    def encode(self, phrases: Sequence[Phrase], _budget_s: float) -> Results[Encoding]:
        lengths = [len(phrase.tokens) + 2 for phrase in phrases]
        rows = [
            {"tokens": np.array([0, *tokens, 0]), "style": style, "length": np.array([length])}
            for (tokens, style, _), length in zip(phrases, lengths, strict=True)
        ]

        def keep(out: Batch, count: int) -> list[Encoding]:
            durations = self._runner.to_host(out["durations"])
            return [
                Encoding(
                    out["text"][i, :length].clone(),
                    out["context"][i, :length].clone(),
                    round_durations(durations[i, :length], phrases[i].speed),
                    phrases[i].style,
                )
                for i, length in enumerate(lengths[:count])
            ]

        return self._runner.run(self._encoding, rows, lengths, keep)

    def predict_prosody(self, encodings: Sequence[Encoding], _budget_s: float) -> Results[Prosody]:
        lengths = [int(encoding.durations.sum()) for encoding in encodings]
        rows = [_spread_row(encoding, encoding.context) for encoding in encodings]

        def keep(out: Batch, count: int) -> list[Prosody]:
            curves = self._runner.to_host(out["curves"])
            return [Prosody(*curves[i, :, : 2 * n].copy()) for i, n in enumerate(lengths[:count])]

        return self._runner.run(self._predicting, rows, lengths, keep)

    def decode(
        self, pairs: Sequence[tuple[Encoding, Prosody]], _budget_s: float
    ) -> Results[StreamBuffers]:
        lengths = [int(encoding.durations.sum()) for encoding, _ in pairs]
        rows = [
            {**_spread_row(encoding, encoding.text), "pitch": p.pitch_hz, "energy": p.energy}
            for encoding, p in pairs
        ]

        def keep(out: Batch, count: int) -> list[StreamBuffers]:
            return [
                self._new_buffers(out["rows"][i, : 2 * n + 1], out["predicted"][i], out["plain"][i])
                for i, n in enumerate(lengths[:count])
            ]

        return self._runner.run(self._decoding, rows, lengths, keep)

    def _encode(self, x: Batch) -> Batch:
        out = self._text({**x, "mask": mask_of(x["length"], x["tokens"].shape[1])})
        return {**out, "text": out["text"].mT, "context": out["context"].mT}

    def _predict(self, x: Batch) -> Batch:
        out = self._prosody(_spread(x, "context"))
        return {"curves": torch.cat([out["pitch"], out["energy"]], 1)}

    def _decode(self, x: Batch) -> Batch:
        curves = {name: x[name][:, None] for name in ("pitch", "energy")}
        features = self._decoder({**_spread(x, "text"), **curves})["features"].mT
        frames = 2 * x["length"]
        source = self._source(x["pitch"], frames)
        predicted, plain = self._norms(features, source, x["style"], frames)

        # The source has one extra column, which takes a row of its own.
        source = functional.pad(source.to(self._dtype), (0, 0, 0, COLUMNS_PER_FRAME - 1))
        features = functional.pad(features, (0, 0, 0, 1))
        rows = torch.cat([features, source.reshape(*features.shape[:2], -1)], 2)
        return {"rows": rows, "predicted": predicted, "plain": plain}


def _spread_row(encoding: Encoding, by_token: Tensor) -> Row:
    """Return the inputs of `_spread`. Every token lasts a step or more, so the tokens fit too."""
    index = np.arange(len(encoding.durations)).repeat(encoding.durations)
    length = np.array([len(index)])
    return {"by_token": by_token, "index": index, "length": length, "style": encoding.style}


def _spread(x: Batch, name: str) -> Batch:
    """Repeat each token's values for its duration."""
    spread = x["by_token"].gather(1, x["index"][..., None].expand_as(x["by_token"]))
    return {name: spread.mT, "style": x["style"], "mask": mask_of(x["length"], spread.shape[1])}


def _text_inputs(tokens: int) -> Inputs:
    return {**_OF_EVERY_ROW, "tokens": ((tokens,), torch.int64)}


def _spread_inputs(steps: int, channels: int) -> Inputs:
    by_token = (steps, channels), torch.float32
    return {**_OF_EVERY_ROW, "by_token": by_token, "index": ((steps,), torch.int64)}


def _decoder_inputs(steps: int) -> Inputs:
    curves = dict.fromkeys(("pitch", "energy"), ((2 * steps,), torch.float32))
    return {**_spread_inputs(steps, front.WIDTH), **curves}
