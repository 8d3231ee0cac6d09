"""The routes that programs written for Kokoro-FastAPI call. docs/kokoro-fastapi.md lists them."""

from fastapi import APIRouter

from serve_app.api.kokoro_fastapi import dialogue, downloads, phonemes, ssml, voice_file, web

router = APIRouter()
for _module in (dialogue, downloads, phonemes, ssml, voice_file, web):
    router.include_router(_module.router)

EXPOSED_HEADERS = (downloads.PATH_HEADER, downloads.TIMING_HEADER, "Content-Disposition")
"""The response headers that a page on another origin may read."""
