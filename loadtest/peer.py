"""Starts and ends the server that Onset is compared with."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from loadtest.client import Target
from loadtest.errors import LoadtestError

LISTENING = "listening on "
BY_SENTENCE, BY_CLAUSE = "sentences", "clauses"
"""The peer's model names. One process serves both, so the model is in memory once."""

_COMMAND = (sys.executable, "-m", "loadtest.peer_server")


def require_peer() -> None:
    if find_spec("kokoro_onnx") is None:
        raise LoadtestError(
            "--peer needs the kokoro-onnx package. Install Onset with its `bench` extra; "
            "in a checkout: .venv/bin/pip install -e '.[bench]'"
        )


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
            # It has nothing to save, and would otherwise finish its sentences first.
            child.kill()
