"""Laboratories in parallel: a process to each core, each on one thread."""

import multiprocessing
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from rich.progress import track

from engines.kokoro.calibration.laboratory import Laboratory
from engines.kokoro.calibration.utterances import Utterance
from engines.kokoro.files import locate

T = TypeVar("T")

_laboratory: Laboratory


class Workers(ProcessPoolExecutor):
    def __init__(
        self,
        work: Path,
        model_dir: Path | None,
        device: str,
        predictor: Path,
        precision: str = "auto",
    ) -> None:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        arguments = (locate(work, model_dir), work, device, predictor, precision)
        super().__init__(None, multiprocessing.get_context("spawn"), _open, arguments)

    def measure(
        self, method: Callable[[Laboratory, Utterance], T], plan: Iterable[Utterance]
    ) -> list[T]:
        futures = [self.submit(_call, method, utterance) for utterance in plan]
        return [future.result() for future in track(futures, method.__name__)]


def _open(*arguments: Any) -> None:
    global _laboratory
    _laboratory = Laboratory(*arguments)


def _call(method: Callable[[Laboratory, Utterance], T], utterance: Utterance) -> T:
    return method(_laboratory, utterance)
