"""Detects the machine's CPU features and GPU, and chooses the device."""

import importlib.util
import logging
from contextlib import suppress
from pathlib import Path

from engines.contract import EngineError, EngineOptions

logger = logging.getLogger(__name__)

_GPU_ONLY = {"torch", "tensorrt", "fp16"}
_CPU_ONLY = {"native", "openvino", "onnxruntime", "int8", "bf16"}
_VNNI_FLAGS = {"avx512_vnni", "avx_vnni"}


def has_vnni() -> bool:
    """Whether the CPU has VNNI, without which int8 sums overflow. It is False outside Linux."""
    with suppress(OSError):
        return not _VNNI_FLAGS.isdisjoint(Path("/proc/cpuinfo").read_text("utf-8").split())
    return False


def uses_gpu(options: EngineOptions) -> bool:
    """Whether to use a GPU. With `device: auto`, a device-specific runtime or precision decides."""
    chosen = {f"{key}: {getattr(options, key)}" for key in ("device", "runtime", "precision")}
    for_gpu, for_cpu = (
        sorted(each for each in chosen if each.split()[1] in names)
        for names in (_GPU_ONLY | {"cuda"}, _CPU_ONLY | {"cpu"})
    )
    if for_gpu and for_cpu:
        raise EngineError(f"`{for_gpu[0]}` is for a GPU, and `{for_cpu[0]}` for the CPU.")
    if {"runtime: tensorrt", "precision: fp32"} <= chosen:
        raise EngineError("TensorRT runs in fp16: set precision to auto, or runtime to torch.")
    if for_cpu:
        return False
    if (lack := _lack_of_gpu()) and for_gpu:
        raise EngineError(f"`{for_gpu[0]}` needs a GPU, but {lack}.")
    if lack and options.gpu_share:
        logger.warning("The shard has a GPU reserved, but %s", lack)
    return not lack


def _lack_of_gpu() -> str | None:
    import pynvml

    # NVML is asked first, because importing torch takes seconds.
    try:
        pynvml.nvmlInit()
        pynvml.nvmlShutdown()
    except pynvml.NVMLError:
        return "no NVIDIA driver was found"
    if importlib.util.find_spec("torch") is None:
        logger.warning("This machine has a GPU. To use it: pip install 'onset-tts[gpu]'")
        return "the `gpu` extra is not installed"
    import torch

    return None if torch.cuda.is_available() else f"torch {torch.__version__} cannot use it"
