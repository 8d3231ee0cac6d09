"""Assembles Kokoro's stages for a GPU."""

import torch

from engines.kokoro.architecture.weights import Weights
from engines.kokoro.gpu.front import BATCH_LIMIT, BatchedFront
from engines.kokoro.gpu.vocoder import WINDOW_FRAMES, BatchedVocoder, GpuStream, Step
from engines.kokoro.stages import Stages
from engines.kokoro.statistics import Predictor
from engines.runtimes.cuda_graphs import GraphRunner
from engines.stepping import Stage, opening_stage

_DTYPES = {"fp16": torch.float16, "fp32": torch.float32}
_EXACT_STEP_S = 0.5
"""The time allowed for `vocode_exactly`, which has no CUDA graph and may make cuDNN plan anew."""


def batched_stages(
    runner: GraphRunner,
    weights: Weights,
    predictor: Predictor,
    precision: str,
    compiled_step: Step | None = None,
    window_frames: int = WINDOW_FRAMES,
) -> Stages:
    vocoder = BatchedVocoder(runner, weights, _DTYPES[precision], window_frames, compiled_step)
    front = BatchedFront(runner, weights, predictor, _DTYPES[precision], vocoder.new_buffers)
    runner.prepare([vocoder.program, *front.programs])
    limit = max(runner.batch_limit, 1)
    front_limit = min(limit, BATCH_LIMIT)
    return Stages(
        opening_stage(front_limit),
        Stage(front.encode, front_limit, runner.take_saving_s),
        Stage(front.predict_prosody, front_limit, runner.take_saving_s),
        Stage(front.decode, front_limit, runner.take_saving_s),
        GpuStream,
        Stage(vocoder.advance, limit, runner.take_saving_s),
        Stage(vocoder.vocode_exactly),
        lambda _frames: _EXACT_STEP_S,
    )
