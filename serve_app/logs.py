"""Logging, for each of Onset's processes."""

import logging
import os
import sys
from pathlib import Path

REQUEST_LOGGER = "serve_app.requests"
STREAMS_VARIABLE = "_ONSET_STREAMS"
"""A folder whose files 1 and 2 stand in for standard output and standard error."""


def configure_logging(level: str) -> None:
    """`level` applies to Onset's own messages. Libraries log only warnings and errors."""
    # The process's own streams, because in a replica Serve swaps `sys.stdout` for a log file.
    output: logging.Handler = logging.StreamHandler(sys.__stdout__)
    errors: logging.Handler = logging.StreamHandler(sys.__stderr__)
    if folder := os.environ.get(STREAMS_VARIABLE):
        output, errors = (logging.FileHandler(Path(folder, n), encoding="utf-8") for n in "12")
    logging.basicConfig(
        handlers=[errors], format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S"
    )
    for package in ("engines", "serve_app"):
        logging.getLogger(package).setLevel(level.upper())
    # Standard output has the request log alone, so that every line of it is JSON.
    requests = logging.getLogger(REQUEST_LOGGER)
    requests.handlers = [output]
    requests.propagate = False
