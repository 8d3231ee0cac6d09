"""`python -m serve_app.gpu_check`. It exits with 1 if a runtime gives a wrong result."""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from engines.contract import EngineError
from engines.kokoro import self_check
from engines.kokoro.layout import Floats
from engines.kokoro.stages import Phrase, Stages
from engines.runtimes.cuda_graphs import BATCH_LIMIT, GraphRunner, release_memory
from serve_app import gpu_check
from serve_app.gpu_check import traffic
from serve_app.gpu_check.model import CheckedModel


def main() -> int:
    options = _parse()
    if options.device == "cuda" and not torch.cuda.is_available():
        raise EngineError(f"torch {torch.__version__} finds no GPU that it can use.")
    name = torch.cuda.get_device_name() if options.device == "cuda" else "the CPU"
    print(f"On {name}, with torch {torch.__version__}, in {options.precision}.")
    model = CheckedModel.published(options.model) if options.model else CheckedModel.random()
    print(f"The weights are {model.description}.")

    failed = False
    for runtime in ["torch"] + ["tensorrt"] * options.tensorrt:
        print(f"\nStreaming, with {runtime}")
        try:
            _try(runtime, model, options)
        except (EngineError, RuntimeError) as error:
            print(f"  FAILED. {error}")
            failed = True
        release_memory()

    print("\nPlain torch on whole sentences, with no batches and no graphs")
    plain = model.stages_on(GraphRunner(options.device, batch_limit=0), options.precision)
    _time_alone(plain, model.styles, options.sentences, whole=True)
    return int(failed)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m serve_app.gpu_check", description=gpu_check.__doc__)
    add = parser.add_argument
    add("--model", type=Path, help="Kokoro's folder. Without it, the weights are random.")
    add("--tensorrt", action="store_true", help="Also build and try a TensorRT engine.")
    add("--streams", type=_count, nargs="*", default=[100, 1000, 2000], help="Streams in each run.")
    add("--seconds", type=_count, default=20, help="The length of each run.")
    add("--sentences", type=_count, default=20, help="How many sentences to time one by one.")
    sizes = [1 << n for n in range(BATCH_LIMIT.bit_length())]
    add("--batch", type=int, default=BATCH_LIMIT, choices=sizes, help="The largest batch size.")
    add("--precision", default="fp16", choices=["fp16", "fp32"])
    add("--device", default="cuda", choices=["cuda", "cpu"], help="cpu only tests this command.")
    options = parser.parse_args()
    if options.tensorrt and (options.device, options.precision) != ("cuda", "fp16"):
        parser.error("TensorRT runs on a GPU, in fp16")
    return options


def _count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 10_000):
        raise argparse.ArgumentTypeError("give a whole number from 1 to 10000")
    return int(text)


def _try(runtime: str, model: CheckedModel, options: argparse.Namespace) -> None:
    began = time.perf_counter()
    stages = _load(runtime, model, options)
    print(f"  Ready in {time.perf_counter() - began:.0f} s, with batches of {stages.advance.limit}")
    distance_db = self_check.check(stages, model.phrase, model.expected)
    print(f"  Correct, alone and batched: {distance_db:.2f} dB from the reference")
    _time_alone(stages, model.styles, options.sentences, whole=False)
    for listeners in options.streams:
        _time_concurrent(stages, traffic.phrases(model.styles), listeners, options.seconds)


def _load(runtime: str, model: CheckedModel, options: argparse.Namespace) -> Stages:
    step = None
    if runtime == "tensorrt":
        from engines.kokoro.gpu.compiled import compiled_step

        with tempfile.TemporaryDirectory() as scratch:
            step = compiled_step(model.weights, "check", Path(scratch), may_build=True)
    runner = GraphRunner(options.device, batch_limit=options.batch)
    return model.stages_on(runner, options.precision, step)


def _time_alone(stages: Stages, styles: Floats, count: int, *, whole: bool) -> None:
    script = islice(traffic.phrases(styles, traffic.USUAL_PHONEMES), count + 1)
    warm_up, *sentences = (traffic.Sentence(stages, phrase, whole=whole) for phrase in script)
    traffic.one_by_one([warm_up])
    measured = traffic.one_by_one(sentences)
    print(
        f"  One stream, {traffic.USUAL_PHONEMES} phonemes: {_first_audio(measured)}; "
        f"{measured.audio_s / measured.wall_s:.1f} times real time"
    )


def _time_concurrent(
    stages: Stages, script: Iterator[Phrase], listeners: int, seconds: int
) -> None:
    measured = traffic.run_concurrently(stages, script, listeners, seconds)
    print(
        f"  {listeners} streams: {_first_audio(measured)}; "
        f"{measured.stalls} stalls in {len(measured.first_audio_s)} sentences"
    )


def _first_audio(measured: traffic.Measurements) -> str:
    median, p95 = np.percentile(measured.first_audio_s, [50, 95]) * 1000
    return f"first audio in {median:.1f} ms, p95 {p95:.1f}"


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (EngineError, ModuleNotFoundError) as error:
        sys.exit(str(error))
