"""OpenTelemetry spans, exported over OTLP if the standard `OTEL_*` variables name an endpoint."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from opentelemetry.context import Context
from opentelemetry.trace import INVALID_SPAN, Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

_W3C = TraceContextTextMapPropagator()
_FLUSH_S = 2


@dataclass(frozen=True)
class Trace:
    """A place in a trace. It is plain data, so that it can go to a replica with the work."""

    request_id: str = ""
    parent: Mapping[str, str] = field(default_factory=dict)
    """W3C headers."""

    def start(self, name: str, kind: SpanKind = SpanKind.INTERNAL) -> tuple[Span, "Trace"]:
        """Starts a span here. Returns it, and the `Trace` for its children."""
        if (provider := exporting_provider()) is None or not self.request_id:
            return INVALID_SPAN, self
        context = _W3C.extract(self.parent, Context())
        attributes = {"onset.request_id": self.request_id}
        span = provider.get_tracer("onset").start_span(name, context, kind, attributes)
        headers: dict[str, str] = {}
        _W3C.inject(headers, set_span_in_context(span))
        return span, Trace(self.request_id, headers)

    def span(self, name: str) -> AbstractContextManager[Span]:
        return recording(self.start(name)[0])


@contextmanager
def recording(span: Span) -> Iterator[Span]:
    try:
        yield span
    except Exception as error:
        # Only the type is recorded, since the message could quote the caller's text.
        span.set_status(StatusCode.ERROR, type(error).__name__)
        raise
    finally:
        span.end()


@cache
def exporting_provider() -> "TracerProvider | None":
    """A private provider. With the global one, FastAPI and Serve would trace each request too."""
    if not _otlp("ENDPOINT") or os.environ.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as http
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    defaults = Resource.create({"service.name": "onset", "process.pid": os.getpid()})
    # At exit the exporter would retry an absent collector for long. `flush` has a limit.
    provider = TracerProvider(
        resource=defaults.merge(OTELResourceDetector().detect()), shutdown_on_exit=False
    )
    exporter = grpc.OTLPSpanExporter() if _otlp("PROTOCOL") == "grpc" else http.OTLPSpanExporter()
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


def flush() -> None:
    if provider := exporting_provider():
        flushing = threading.Thread(target=provider.force_flush, daemon=True)
        flushing.start()
        flushing.join(_FLUSH_S)


def _otlp(setting: str) -> str | None:
    names = (f"OTEL_EXPORTER_OTLP_TRACES_{setting}", f"OTEL_EXPORTER_OTLP_{setting}")
    return next(filter(None, map(os.environ.get, names)), None)
