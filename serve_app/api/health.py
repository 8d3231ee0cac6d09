"""Liveness and readiness."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response

from serve_app.api.context import pipeline_of
from serve_app.api.errors import RETRY_AFTER

router = APIRouter(tags=["health"])


@router.get("/health/live")
async def live() -> dict[str, str]:
    """200 as long as the ingress answers."""
    return {"status": "ok"}


@router.get("/health/ready")
@router.get("/v1/health")
async def ready(request: Request, response: Response) -> dict[str, Any]:
    """200 once every shard has finished a real synthesis, and 503 until then."""
    pipeline = pipeline_of(request)
    plans = pipeline.catalogue.plans
    states = await asyncio.gather(*(pipeline.shards[plan.name].ready() for plan in plans))
    if not all(states):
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
    return {"status": "ok" if all(states) else "unavailable", "shards": shards}
