"""The files of the studio and of the JavaScript client. They hold no secret, so need no key."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

router = APIRouter(include_in_schema=False)

_STUDIO = Path(__file__).parents[1] / "web"
_CLIENT = Path(__file__).parents[1] / "client"
# Not `mimetypes`, which on Windows can call a module plain text, and a browser then refuses it.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    # A browser may keep the files, but asks each time, so that it never mixes two versions.
    "Cache-Control": "no-cache",
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class _File:
    content: bytes
    media_type: str

    def response(self, request: Request) -> Response:
        # By content, so that every replica gives the same tag.
        tag = f'"{hashlib.sha256(self.content).hexdigest()[:20]}"'
        headers = {**_HEADERS, "ETag": tag}
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(self.content, headers=headers, media_type=self.media_type)


@cache
def _files(folder: Path) -> dict[str, _File]:
    """All the files, read once, so that a request never names a path on the disk."""
    return {
        path.relative_to(folder).as_posix(): _File(path.read_bytes(), _MEDIA_TYPES[path.suffix])
        for path in folder.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }


@router.api_route("/", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    return _files(_STUDIO)["index.html"].response(request)


@router.api_route("/studio/{name:path}", methods=["GET", "HEAD"])
async def part(request: Request, name: str) -> Response:
    if name not in _files(_STUDIO):
        raise HTTPException(404, "The studio has no such file.")
    return _files(_STUDIO)[name].response(request)


@router.api_route("/client/{name:path}", methods=["GET", "HEAD"])
async def client_module(request: Request, name: str) -> Response:
    if name not in _files(_CLIENT):
        raise HTTPException(404, "The JavaScript client has no such file.")
    return _files(_CLIENT)[name].response(request)
