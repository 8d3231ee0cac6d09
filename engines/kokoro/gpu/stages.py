"""Assembles Kokoro's stages for a GPU."""

import torch

from engines.kokoro.architecture.weights import Weights
from engines.kokoro.gpu.front import BATCH_LIMIT, BatchedFront
from engines.kokoro.gpu.vocoder import WINDOW_FRAMES, BatchedVocoder, Step, TapeStream
from engines.kokoro.stages import Stages
from engines.kokoro.statistics import Predictor
from engines.runtimes.card import Card
from engines.stepping import Stage, opening_stage

_DTYPES = {"fp16": torch.float16, "fp32": torch.float32}
_EXACT_STEP_S = 0.5
"""The time allowed for `vocode_exactly`, which has no CUDA graph and may make cuDNN plan anew."""


def batched_stages(
    card: Card,
    weights: Weights,
    predictor: Predictor,
    precision: str,
    compiled_step: Step | None = None,
    window_frames: int = WINDOW_FRAMES,
) -> Stages:
    vocoder = BatchedVocoder(card, weights, _DTYPES[precision], window_frames, compiled_step)
    front = BatchedFront(card, weights, predictor, _DTYPES[precision], vocoder.new_tape)
    card.prepare([vocoder.program, *front.programs])
    limit = max(card.batch_limit, 1)
    front_limit = min(limit, BATCH_LIMIT)
    return Stages(
        opening_stage(front_limit),
        Stage(front.encode, front_limit, card.take_saving_s),
        Stage(front.predict_prosody, front_limit, card.take_saving_s),
        Stage(front.decode, front_limit, card.take_saving_s),
        TapeStream,
        Stage(vocoder.advance, limit, card.take_saving_s),
        Stage(vocoder.vocode_exactly),
        lambda _frames: _EXACT_STEP_S,
    )
