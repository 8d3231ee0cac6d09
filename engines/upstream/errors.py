"""The failures of an upstream. The class decides what is tried next, and the message is logged."""

from engines.contract import RejectedError

_DETAIL_CHARS = 300


class UpstreamError(Exception):
    """The upstream failed on this segment. A retry may succeed."""


class UnreachableError(UpstreamError):
    """The upstream would fail on any segment: it is down, loading, too slow or misconfigured."""


class BusyError(UpstreamError):
    """The upstream works, but is at capacity."""


def error_for_status(status: int, detail: str) -> Exception:
    """Return the exception that matches an HTTP status other than success."""
    # The body of a 401 or 403 may quote the API key, so it is left out.
    shown = "access denied" if status in (401, 403) else quoted(detail)
    message = f"The upstream answered {status}: {shown}"
    if status in (400, 404, 413, 422):
        return RejectedError(message)
    if status == 429:
        return BusyError(message)
    return UpstreamError(message) if status == 500 else UnreachableError(message)


def quoted(detail: object) -> str:
    """Quote an upstream's message for the log, shortened and on one line."""
    return repr(str(detail)[:_DETAIL_CHARS])
