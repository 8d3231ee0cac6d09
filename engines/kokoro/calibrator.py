"""Calibrates the voices that arrive with segments, one at a time, in a process of low priority.

A thread would compete with the streams for Python's lock, and would keep a second model in memory.
This module is also the program of that process.
"""

import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from engines.contract import OwnVoiceId
from engines.derived import derived_file, is_intact, prune
from engines.download import announce
from engines.kokoro.corrections import ExactStatistics, calibrate, correction_file, lines_for
from engines.kokoro.files import ModelFiles
from engines.kokoro.layout import Floats
from engines.kokoro.phonemes import Phonemizer
from engines.kokoro.prepared import PreparedGraphs
from engines.kokoro.statistics import Predictor
from engines.kokoro.tokens import Tokenizer

logger = logging.getLogger(__name__)

_KEPT_VOICES = 512
_WAITING_VOICES = 32
"""A voice that finds the queue full joins it when it next speaks."""
_LOWEST_PRIORITY = 19


class Calibrator:
    def __init__(self, files: ModelFiles, cache_dir: Path) -> None:
        self._files, self._cache_dir = files, cache_dir
        self._known: LRUCache[Path, Floats | None] = LRUCache(_KEPT_VOICES)
        """A voice that is waiting, or whose calibration failed, has None."""
        self._waiting: queue.SimpleQueue[OwnVoiceId] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._is_working = False
        self._in_foreground = threading.Lock()
        self._failed: set[Path] = set()

    def correction(self, voice: OwnVoiceId) -> Floats | None:
        """Return at once. If the voice has no correction yet, one is made in the background."""
        path = self._path(voice)
        with self._lock:
            if path not in self._known and not self._load(path):
                self._enqueue(voice, path)
            return self._known.get(path)

    def calibrate_now(self, voice: OwnVoiceId) -> None:
        """Return once the voice has its correction, for a caller who would rather wait."""
        path = self._path(voice)
        with self._in_foreground:
            if not (path in self._failed or is_intact(path)):
                self._run(voice, in_background=False)

    def _path(self, voice: OwnVoiceId) -> Path:
        return correction_file(self._files, self._cache_dir, voice.digest, voice.language)

    def _load(self, path: Path) -> bool:
        if is_found := is_intact(path):
            self._known[path] = np.load(path)
        return is_found

    def _enqueue(self, voice: OwnVoiceId, path: Path) -> None:
        if self._waiting.qsize() < _WAITING_VOICES:
            self._known[path] = None
            self._waiting.put(voice)
            if not self._is_working:
                self._is_working = True
                threading.Thread(target=self._work, name="calibrator", daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if self._waiting.empty():
                    self._is_working = False
                    return
            self._run(self._waiting.get(), in_background=True)

    def _run(self, voice: OwnVoiceId, *, in_background: bool) -> None:
        report = logger.info if in_background else announce
        report(f"Calibrating the voice {voice}, which is done once and takes some seconds")
        try:
            job = self._files, self._cache_dir, voice, 1 if in_background else None
            problem = _run_process(pickle.dumps(job), in_background=in_background)
            with self._lock:
                if self._load(self._path(voice)):
                    logger.info("Calibrated the voice %s", voice)
                    return
        except OSError as error:
            problem = str(error)
        self._failed.add(self._path(voice))
        logger.warning("The voice %s speaks without calibration, which failed: %s", voice, problem)


def _run_process(job: bytes, *, in_background: bool) -> str:
    """Return the last line of the process's errors, or else its exit status."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    ) as process:
        assert process.stdin and process.stderr
        if in_background and hasattr(os, "setpriority"):
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, _LOWEST_PRIORITY)
        process.stdin.write(job)
        process.stdin.flush()
        errors = process.stderr.read().decode(errors="replace")
        process.wait()
    return errors.strip().rpartition("\n")[2] or f"exit status {process.returncode}"


def _calibrate(files: ModelFiles, cache_dir: Path, voice: OwnVoiceId, threads: int | None) -> None:
    path = correction_file(files, cache_dir, voice.digest, voice.language)

    def write(folder: Path) -> None:
        phonemizer = Phonemizer([voice.language.partition("-")[0]], cache_dir)
        lines = lines_for(voice.language, Tokenizer(files.tokenizer), phonemizer)
        del phonemizer
        measure = ExactStatistics(PreparedGraphs(files, cache_dir), "int8", threads)
        np.save(folder / path.name, calibrate(measure, Predictor(), files.voices, voice, lines))

    derived_file(path, write)
    prune(path.parent)


def _exit_with_parent() -> None:
    """The parent keeps standard input open, so it ends however the parent does."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _calibrate(*job)


if __name__ == "__main__":
    _main()
