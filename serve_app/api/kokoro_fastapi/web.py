"""`/web`, which leads to the studio, and the settings that Kokoro-FastAPI's player asks for."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse

router = APIRouter(include_in_schema=False)


@router.get("/web")
@router.get("/web/")
@router.get("/web/index.html")
async def player(request: Request) -> RedirectResponse:
    """The address is relative, so that it holds behind a proxy that adds a prefix."""
    return RedirectResponse("./" if request.url.path.endswith("/web") else "../")


@router.get("/web/config")
async def player_config(request: Request) -> dict[str, str]:
    return {"root_path": "", "version": request.app.version}
