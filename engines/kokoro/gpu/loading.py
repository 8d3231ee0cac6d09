"""Lists the ways to load Kokoro on a GPU, best first."""

from collections.abc import Callable
from functools import partial

from engines.contract import EngineOptions
from engines.kokoro.files import ModelFiles
from engines.kokoro.gpu.compiled import compiled_step, has_tensorrt
from engines.kokoro.gpu.stages import batched_stages
from engines.kokoro.prepared import graph_digest
from engines.kokoro.published import PublishedGraph
from engines.kokoro.stages import Stages
from engines.kokoro.statistics import Predictor
from engines.runtimes.cuda_graphs import GraphRunner, release_memory


def attempts(
    files: ModelFiles, options: EngineOptions, checked: Callable[[Stages], Stages]
) -> dict[str, Callable[[], Stages]]:
    weights = PublishedGraph(files.graph)
    is_requested = options.runtime == "tensorrt"

    def load(runtime: str, precision: str) -> Stages:
        # An attempt that failed may still hold GPU memory.
        release_memory()
        runner, step = GraphRunner("cuda", options.gpu_share), None
        if runtime == "tensorrt":
            folder, may_build = options.cache_dir / "tensorrt", options.building or is_requested
            step = compiled_step(
                weights, graph_digest(files), folder, may_build=may_build, share=options.gpu_share
            )
        return checked(batched_stages(runner, weights, Predictor(), precision, step))

    choices = [("torch", "fp32")]
    if options.precision != "fp32":
        choices.insert(0, ("torch", "fp16"))
    if wants_tensorrt(options):
        # `onset build` must not fall back, or it would succeed with nothing built.
        choices = [("tensorrt", "fp16"), *([] if options.building else choices)]
    return {f"the GPU with {r} in {p}": partial(load, r, p) for r, p in choices}


def wants_tensorrt(options: EngineOptions) -> bool:
    automatic = options.runtime == "auto" and options.precision != "fp32" and has_tensorrt()
    return automatic or options.runtime == "tensorrt"
