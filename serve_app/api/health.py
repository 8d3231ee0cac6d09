"""Liveness, readiness and metrics."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from serve_app.api.context import drain_of, pipeline_of
from serve_app.api.errors import RETRY_AFTER
from serve_app.telemetry.exposition import scrape

router = APIRouter(tags=["health"])


@router.get("/v1/test", include_in_schema=False)
@router.get("/health/live")
async def live() -> dict[str, str]:
    """200 as long as the ingress answers."""
    return {"status": "ok"}


@router.get("/health/ready")
@router.get("/v1/health")
async def ready(request: Request, response: Response) -> dict[str, Any]:
    """200 once every shard has finished a real synthesis, and 503 until then, or draining.

    A shard whose upstream is down does not count, as long as another can speak.
    """
    pipeline = pipeline_of(request)
    plans = pipeline.catalogue.plans
    states = await asyncio.gather(*(pipeline.shards[plan.name].ready() for plan in plans))
    # An upstream is down for every pod at once, so counting it would take all pods out of service.
    own = (is_ready for plan, is_ready in zip(plans, states, strict=True) if not plan.options.urls)
    is_ok = all(own) and any(states)
    status = "draining" if drain_of(request).has_begun else "ok" if is_ok else "unavailable"
    if status != "ok":
        response.status_code = 503
        response.headers.update(RETRY_AFTER)
    shards = {
        plan.name: {
            "state": "ready" if is_ready else "unavailable",
            "engine": plan.engine,
            "languages": plan.options.languages,
        }
        for plan, is_ready in zip(plans, states, strict=True)
    }
    return {"status": status, "shards": shards}


@router.get("/health")
async def health(request: Request, response: Response) -> dict[str, Any]:
    """Readiness, with Kokoro-FastAPI's word `healthy` in place of `ok`."""
    readiness = await ready(request, response)
    return readiness | {"status": "healthy"} if readiness["status"] == "ok" else readiness


@router.get("/metrics", response_class=Response)
def metrics() -> Response:
    """For Prometheus."""
    return Response(scrape(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
