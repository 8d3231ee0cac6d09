"""The ways to run Kokoro on a GPU, best first."""

from collections.abc import Callable
from functools import partial

from engines.contract import EngineOptions
from engines.kokoro.files import ModelFiles
from engines.kokoro.gpu.compiled import compiled_step, has_tensorrt
from engines.kokoro.gpu.stages import batched_stages
from engines.kokoro.prepared import recipe
from engines.kokoro.published import PublishedGraph
from engines.kokoro.stages import Stages
from engines.kokoro.statistics import Predictor
from engines.runtimes.card import Card, release_memory


def attempts(
    files: ModelFiles, options: EngineOptions, checked: Callable[[Stages], Stages]
) -> dict[str, Callable[[], Stages]]:
    weights = PublishedGraph(files.graph)
    insists = options.runtime == "tensorrt"

    def load(runtime: str, precision: str) -> Stages:
        # An attempt that failed may still hold the card's memory.
        release_memory()
        card, step = Card("cuda", options.gpu_share), None
        if runtime == "tensorrt":
            folder, may_build = options.cache_dir / "tensorrt", options.building or insists
            step = compiled_step(weights, recipe(files), folder, may_build=may_build)
        return checked(batched_stages(card, weights, Predictor(), precision, step))

    ladder = [("torch", "fp32")]
    if options.precision != "fp32":
        ladder.insert(0, ("torch", "fp16"))
        if insists or (options.runtime == "auto" and has_tensorrt()):
            ladder.insert(0, ("tensorrt", "fp16"))
    return {f"the GPU with {r} in {p}": partial(load, r, p) for r, p in ladder}
