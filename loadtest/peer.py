"""Starts and stops the peer: the `kokoro-onnx` server that Onset is compared with."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from loadtest.client import Target
from loadtest.errors import LoadtestError, require_extra

LISTENING = "listening on "
BY_SENTENCE, BY_CLAUSE = "sentences", "clauses"
"""The peer's model names. One process serves both, so the model is in memory once."""

_COMMAND = (sys.executable, "-m", "loadtest.peer_server")


def require_peer() -> None:
    require_extra("bench", "kokoro_onnx")


@contextmanager
def running_peer(voice: str) -> Iterator[tuple[Target, Target]]:
    with subprocess.Popen(
        [*_COMMAND, voice],
        # The child watches this pipe, and so ends even if this process is killed.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
    ) as child:
        try:
            line = next((line for line in child.stdout or () if line.startswith(LISTENING)), None)
            if line is None:
                raise LoadtestError("The peer did not start. Its own message is above.")
            url = line.removeprefix(LISTENING).strip()
            yield (
                Target("peer by sentence", url, BY_SENTENCE, voice),
                Target("peer by clause", url, BY_CLAUSE, voice),
            )
        finally:
            # The peer has nothing to save, and a graceful stop would wait for its responses.
            child.kill()
