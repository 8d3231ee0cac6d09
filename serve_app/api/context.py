"""What a route may ask for: the pipeline, the settings, and a check of the caller's key."""

import secrets

from fastapi import Depends, HTTPException
from starlette.requests import HTTPConnection

from serve_app.settings import Settings
from serve_app.speech.pipeline import Pipeline


def pipeline_of(connection: HTTPConnection) -> Pipeline:
    pipeline: Pipeline = connection.app.state.pipeline
    return pipeline


def settings_of(connection: HTTPConnection) -> Settings:
    settings: Settings = connection.app.state.settings
    return settings


async def _check_key(connection: HTTPConnection) -> None:
    keys = [key.get_secret_value().encode() for key in settings_of(connection).api_keys]
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    offered = token.strip() if scheme.lower() == "bearer" else ""
    if keys and not any(secrets.compare_digest(offered.encode("latin-1"), key) for key in keys):
        problem = "The API key is not valid." if offered else "This server needs an API key."
        advice = "Send one as `Authorization: Bearer KEY`."
        raise HTTPException(401, f"{problem} {advice}", {"WWW-Authenticate": "Bearer"})


NEEDS_KEY = Depends(_check_key)
