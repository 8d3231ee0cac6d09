"""A pytest plugin that measures what a run uses, and fails the run if that is too much.

The figures cover pytest and every process that it starts. A process that is still running after
the last test is killed, and also fails the run.
"""

import threading
from contextlib import suppress

import psutil
import pytest

BOUNDS = {"MiB of memory": 5500, "processes": 60, "open files": 2500}
_PERIOD_S = 1
_REREAD_BYTES = 8 << 20
_EXIT_S = 10
"""How long a process may take to notice that its parent has gone."""


class ResourceMonitor:
    def __init__(self):
        self._peaks = dict.fromkeys(BOUNDS, 0)
        self._tests_at_peak = dict.fromkeys(BOUNDS, ())
        self._tests = set()
        self._processes = {psutil.Process()}
        self._readings = {}
        self._faults = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def pytest_sessionstart(self):
        self._thread.start()

    def pytest_runtest_logstart(self, nodeid):
        self._tests = self._tests | {nodeid}

    def pytest_runtest_logfinish(self, nodeid):
        self._tests = self._tests - {nodeid}

    # Last, so that the fixtures and xdist's workers have been stopped.
    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session):
        self._stop.set()
        self._thread.join()
        self._sample()
        for name, bound in BOUNDS.items():
            if self._peaks[name] > bound:
                tests = ", ".join(sorted(self._tests_at_peak[name]))
                self._faults.append(f"The run used more than {bound} {name}, during: {tests}")
        self._kill_leftovers()
        if self._faults and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        peaks = (f"{self._peaks[name]} {name} (bound {bound})" for name, bound in BOUNDS.items())
        terminalreporter.write_line(f"Peak use: {', '.join(peaks)}")
        for fault in self._faults:
            terminalreporter.write_line(f"FAILED: {fault}", red=True)

    def _watch(self):
        while not self._stop.wait(_PERIOD_S):
            self._sample()

    def _sample(self):
        # A process is remembered, so that it still counts after its parent has died.
        known = self._processes | set(psutil.Process().children(recursive=True))
        self._processes = set(filter(_is_alive, known))
        memory_bytes = files = 0
        for process in self._processes:
            with suppress(psutil.Error):
                memory_bytes += self._memory_bytes(process)
                files += process.num_fds()
        sample = memory_bytes >> 20, len(self._processes), files
        for name, value in zip(BOUNDS, sample, strict=True):
            if value > self._peaks[name]:
                self._peaks[name], self._tests_at_peak[name] = value, self._tests

    def _memory_bytes(self, process):
        """The PSS, which counts a shared page once over all processes. Only Linux reports it."""
        # Reading it takes 30 ms a GiB, so the last reading stands while the RSS hardly moves.
        memory = self._readings.get(process)
        if not memory or abs(process.memory_info().rss - memory.rss) > _REREAD_BYTES:
            memory = self._readings[process] = process.memory_full_info()
        return getattr(memory, "pss", memory.uss)

    def _kill_leftovers(self):
        _, left = psutil.wait_procs(self._processes - {psutil.Process()}, _EXIT_S)
        for process in filter(_is_alive, left):
            with suppress(psutil.Error):
                command = " ".join(process.cmdline())
                self._faults.append(f"This process outlived the tests, and was killed: {command}")
                process.kill()
                process.wait(1)


def _is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
