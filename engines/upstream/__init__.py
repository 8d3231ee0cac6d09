"""The base class and errors for upstream engines, whose model runs on another server."""

from engines.upstream.engine import Pcm, UpstreamEngine
from engines.upstream.errors import BusyError, UnreachableError, UpstreamError, error_for_status

__all__ = [
    "BusyError",
    "Pcm",
    "UnreachableError",
    "UpstreamEngine",
    "UpstreamError",
    "error_for_status",
]
