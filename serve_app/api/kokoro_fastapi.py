"""The routes that programs written for Kokoro-FastAPI call."""

from fastapi import APIRouter

router = APIRouter()

EXPOSED_HEADERS = ("X-Download-Path",)
"""The response headers that a page on another origin may read."""
