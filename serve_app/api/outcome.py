"""Classifies how a request ended, in the same way over HTTP and on sockets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from serve_app.api.drain import Drain
from serve_app.api.errors import Failure, report
from serve_app.telemetry import metrics
from serve_app.telemetry.request_record import RequestRecord
from serve_app.telemetry.traces import Trace

_HUNG_UP = 499
"""The status that nginx logs for a client that hung up."""


@dataclass
class ResponseState:
    """Filled in as the response goes out."""

    status: int | None = None
    """Set once the caller has been told that it succeeded, or has had audio."""
    complete: bool = False
    failure: Failure | None = None

    def finish(self, record: RequestRecord, method: str, route: str, drain: Drain) -> None:
        code = self.failure.code if self.failure else None
        if self.complete and not self.failure:
            record.finish(method, route, self.status or 200, "complete")
        elif self.status and (self.failure or drain.is_overdue):
            cause = "drain" if drain.is_overdue else "error"
            metrics.TRUNCATIONS.labels(cause).inc()
            record.finish(method, route, self.status, "truncated", code or cause)
        elif self.failure:
            if self.failure.status in (429, 503):
                metrics.REFUSALS.labels(code).inc()
            record.finish(method, route, self.failure.status, "failed", code)
        else:
            record.finish(method, route, self.status or _HUNG_UP, "hung_up")


@contextmanager
def accounted(
    trace: Trace, method: str, route: str, drain: Drain, text_field: str = "text"
) -> Iterator[tuple[RequestRecord, ResponseState]]:
    """Logs and counts an utterance. An error ends the block, and is stored in `failure`."""
    record, response = RequestRecord(trace), ResponseState()
    try:
        yield record, response
    except Exception as error:
        response.failure = report(error, trace.request_id, text_field)
    finally:
        response.finish(record, method, route, drain)
