"""The record of one request, which ends as a log line, a span and a count."""

import json
import logging
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from opentelemetry.trace import SpanKind, StatusCode

from serve_app.logs import REQUEST_LOGGER
from serve_app.telemetry import metrics
from serve_app.telemetry.traces import Trace

logger = logging.getLogger(REQUEST_LOGGER)

Outcome = Literal["complete", "failed", "hung_up", "truncated"]


@dataclass
class LogFields:
    """Each part of the server fills in what it knows. What stays None is left out of the log."""

    key: str | None = None
    text_chars: int | None = None
    text: str | None = None
    voice: str | None = None
    shard: str | None = None
    cache: Literal["hit", "miss"] | None = None
    concurrency: int | None = None
    queue_s: float | None = None
    first_sound_s: float | None = None
    audio_s: float | None = None
    chunks: int | None = None
    stall_s: float | None = None
    failovers: int | None = None
    restarts: int | None = None
    """Sentences that the listener heard begin again."""
    fallback: str | None = None
    """The voice that spoke while the shard was down."""
    language: str | None = None
    skipped_chars: int | None = None
    """The length of the words that the voice could not say."""
    key_label: str | None = None
    """The key's label in the metrics, if that is not its name."""

    @property
    def origin(self) -> dict[str, str | None]:
        """The fields that a socket sends in place of the headers X-Cache and X-Fallback-Voice."""
        return {"cache": self.cache} | ({"fallback_voice": self.fallback} if self.fallback else {})


@dataclass
class RequestRecord:
    """Nothing is logged until `finish`, which work with no caller never calls."""

    trace: Trace = field(default_factory=Trace)
    log_fields: LogFields = field(default_factory=LogFields)

    def __post_init__(self) -> None:
        self._began = time.monotonic()
        self._span, self.trace = self.trace.start("request", SpanKind.SERVER)

    def start_clock(self) -> None:
        """Restarts the clock, for a request that has had to wait for its own text."""
        self._began = time.monotonic()

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._began

    def finish(
        self, method: str, route: str, status: int, outcome: Outcome, error: str | None = None
    ) -> None:
        metrics.REQUESTS.labels(route, status).inc()
        known = {
            "outcome": outcome,
            "error": error,
            "total_s": self.elapsed_s,
            **vars(self.log_fields),
        }
        log_fields = {
            name: round(value, 4) if isinstance(value, float) else value
            for name, value in known.items()
            if value is not None
        }
        line = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "request_id": self.trace.request_id,
            "route": route,
            "status": status,
            **log_fields,
        }
        if (span := self._span).is_recording():
            line["trace_id"] = f"{span.get_span_context().trace_id:032x}"
            span.update_name(f"{method} {route}")
            span.set_attributes({"http.route": route, "http.response.status_code": status})
            span.set_attributes({f"onset.{k}": v for k, v in log_fields.items() if k != "text"})
            if status >= 500 or outcome == "truncated":
                span.set_status(StatusCode.ERROR, error)
            span.end()
        logger.info("%s", json.dumps(line))
