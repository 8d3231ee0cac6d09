"""How an upstream can fail. The kind decides what is tried next, and the message is for the log."""

from engines.contract import RejectedError

_DETAIL_CHARS = 300


class UpstreamError(Exception):
    """It failed on this segment. Another try may succeed."""


class UnreachableError(UpstreamError):
    """It would fail on any segment: it is down, still loading, too slow or wrongly set up."""


class BusyError(UpstreamError):
    """It works, but has no room now."""


def error_for_status(status: int, detail: str) -> Exception:
    """For an HTTP status other than success."""
    # A refusal of the key may quote it.
    message = f"It answered {status}: {quoted(detail) if status not in (401, 403) else 'no entry'}"
    if status in (400, 404, 413, 422):
        return RejectedError(message)
    if status == 429:
        return BusyError(message)
    return UpstreamError(message) if status == 500 else UnreachableError(message)


def quoted(detail: object) -> str:
    """An upstream's own words, short and on one line."""
    return repr(str(detail)[:_DETAIL_CHARS])
