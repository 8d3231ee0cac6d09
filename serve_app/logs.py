"""Logging, for each of Onset's processes."""

import logging
import sys

REQUEST_LOGGER = "serve_app.requests"


def configure_logging(level: str) -> None:
    """`level` applies to Onset's own messages. Libraries are heard only when they warn."""
    # The process's own streams, because in a replica Serve swaps `sys.stdout` for a log file.
    logging.basicConfig(
        stream=sys.__stderr__, format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S"
    )
    for package in ("engines", "serve_app"):
        logging.getLogger(package).setLevel(level.upper())
    # Standard output has the request log alone, so that every line of it is JSON.
    requests = logging.getLogger(REQUEST_LOGGER)
    requests.handlers = [logging.StreamHandler(sys.__stdout__)]
    requests.propagate = False
