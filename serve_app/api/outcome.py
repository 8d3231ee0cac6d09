"""How a request ended, judged the same way over HTTP and on sockets."""

from dataclasses import dataclass

from serve_app.api.drain import Drain
from serve_app.api.errors import Failure
from serve_app.telemetry import metrics
from serve_app.telemetry.call import Call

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
