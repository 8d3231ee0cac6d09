"""How a request ended, judged the same way over HTTP and on sockets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from serve_app.api.drain import Drain
from serve_app.api.errors import Failure, report
from serve_app.telemetry import metrics
from serve_app.telemetry.call import Call
from serve_app.telemetry.traces import Trace

_HUNG_UP = 499
"""As nginx logs it."""


@dataclass
class Ending:
    """Filled in as the response goes out."""

    status: int | None = None
    """Set once the caller has been told that it succeeded, or has had audio."""
    complete: bool = False
    failure: Failure | None = None

    def settle(self, call: Call, method: str, route: str, drain: Drain) -> None:
        code = self.failure.code if self.failure else None
        if self.complete and not self.failure:
            call.finish(method, route, self.status or 200, "complete")
        elif self.status and (self.failure or drain.is_overdue):
            cause = "drain" if drain.is_overdue else "error"
            metrics.TRUNCATIONS.labels(cause).inc()
            call.finish(method, route, self.status, "truncated", code or cause)
        elif self.failure:
            if self.failure.status in (429, 503):
                metrics.REFUSALS.labels(code).inc()
            call.finish(method, route, self.failure.status, "failed", code)
        else:
            call.finish(method, route, self.status or _HUNG_UP, "hung_up")


@contextmanager
def accounted(
    trace: Trace, method: str, route: str, drain: Drain, text_field: str = "text"
) -> Iterator[tuple[Call, Ending]]:
    """Logs and counts an utterance. An error ends the block, and is left in the ending."""
    call, ending = Call(trace), Ending()
    try:
        yield call, ending
    except Exception as error:
        ending.failure = report(error, trace.request_id, text_field)
    finally:
        ending.settle(call, method, route, drain)
