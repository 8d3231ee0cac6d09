"""Plays PCM on the default sound device, for `--play`."""

import ctypes
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress

import miniaudio

from serve_app.cli.common import CommandError

_PERIOD_MS, _PERIODS = 100, 4
"""The device's buffer. It outlasts the pauses in which other threads hold Python's lock."""
_HEAD_START_S = 0.4
"""After silence, it waits for this much audio, or this long, so that a late chunk leaves no gap."""
_MOST_QUEUED_S = 30
_STALLED_S = 10
_POLL_S = 0.02
_BACKENDS = [backend for backend in miniaudio.Backend if backend is not miniaudio.Backend.NULL]
"""The null backend would discard the audio on a machine that has no sound device."""


@contextmanager
def playing(rate: int) -> Iterator[Callable[[bytes], object]]:
    """Gives a function that takes PCM. Ends when that has been heard, or at once on an error."""
    _silence_alsa()
    queue = _Queue(rate)
    try:
        with miniaudio.PlaybackDevice(
            nchannels=1,
            sample_rate=rate,
            buffersize_msec=_PERIOD_MS,
            callback_periods=_PERIODS,
            backends=_BACKENDS,
            app_name="Onset",
        ) as device:
            next(periods := queue.periods())
            device.start(periods)
            yield queue.write
            queue.drain()
    except miniaudio.MiniaudioError:
        advice = "Give -o FILE in place of --play."
        raise CommandError(f"There is no sound device that can be opened. {advice}") from None


class _Queue:
    """The audio that the device has not yet taken. The device's own thread runs `periods`."""

    def __init__(self, rate: int) -> None:
        self._second_bytes = 2 * rate
        self._pcm = bytearray()
        self._periods_taken = 0

    def periods(self) -> Generator[bytes, int, None]:
        head_start_bytes, waited_bytes = _HEAD_START_S * self._second_bytes, 0
        frames, is_playing = (yield b""), False
        while True:
            self._periods_taken += 1
            waited_bytes = waited_bytes + 2 * frames if self._pcm and not is_playing else 0
            is_playing |= max(len(self._pcm), waited_bytes) > head_start_bytes
            count = min(frames, len(self._pcm) // 2) if is_playing else 0
            period, is_playing = bytes(self._pcm[: 2 * count]), count == frames
            del self._pcm[: 2 * count]
            frames = yield period.ljust(2 * frames, b"\0")

    def write(self, pcm: bytes) -> None:
        self._wait_until_only(_MOST_QUEUED_S * self._second_bytes)
        self._pcm.extend(pcm)

    def drain(self) -> None:
        # Closing a device discards its buffer, so silence first pushes the speech out of that.
        self.write(bytes(self._second_bytes * _PERIOD_MS * (_PERIODS + 2) // 1000))
        self._wait_until_only(1)

    def _wait_until_only(self, queued_bytes: int) -> None:
        # Polls are counted, and not seconds, so that a suspended process sees no stall.
        idle_polls, taken = 0, self._periods_taken
        while len(self._pcm) > queued_bytes:
            time.sleep(_POLL_S)
            idle_polls = idle_polls + 1 if taken == self._periods_taken else 0
            taken = self._periods_taken
            if idle_polls * _POLL_S > _STALLED_S:
                raise CommandError("The sound device has stopped playing.")


def _silence_alsa() -> None:
    """ALSA would print a line for each device that it lacks, unless it has a handler to call."""
    with suppress(OSError):
        ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(_IGNORE)


_IGNORE = ctypes.CFUNCTYPE(None)(lambda: None)
