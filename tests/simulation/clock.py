"""An event loop whose clock jumps to the next timer, so that a run is quick and repeatable."""

import asyncio
import selectors
from contextlib import contextmanager
from unittest import mock


class _Selector(selectors.SelectSelector):
    now_s = 1000.0

    def select(self, timeout=None):
        assert timeout is not None, "Every task is waiting, and none for a timer."
        self.now_s += timeout
        return []


class SimulatedLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock, self._spent_s, self._hangs = _Selector(), 0.0, False
        super().__init__(self._clock)

    def time(self):
        return self._clock.now_s + self._spent_s

    def spend(self, seconds, for_ever=False):
        """Stands for work that takes this long. Call it from a function given to `submit`."""
        self._spent_s += seconds
        self._hangs |= for_ever

    def submit(self, work):
        """Runs `work` now, as if on another thread: its result comes after the time it spent."""
        future = self.create_future()
        try:
            settle, outcome = future.set_result, work()
        except Exception as error:
            settle, outcome = future.set_exception, error
        spent_s, hangs, self._spent_s, self._hangs = self._spent_s, self._hangs, 0.0, False
        if not hangs:
            self.call_later(spent_s, lambda: future.done() or settle(outcome))
        return future

    def run_in_executor(self, executor, function, *arguments):
        return self.submit(lambda: function(*arguments))


@contextmanager
def simulated_time():
    """Gives a runner. Meanwhile `time.monotonic` and the server's threads follow its loop."""
    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        loop = runner.get_loop()
        with (
            mock.patch("time.monotonic", loop.time),
            mock.patch("serve_app.shards.model_runner.ThreadPoolExecutor", lambda *_: loop),
            mock.patch("anyio.to_thread.run_sync", lambda work, **_: loop.submit(work)),
        ):
            try:
                yield runner
            finally:
                runner.close()
