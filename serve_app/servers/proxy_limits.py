"""Carries `limits` to Serve's proxy, which Ray starts and which reads no settings."""

import os

from serve_app.settings import Limits

_VARIABLE = "_ONSET_LIMITS"


def export_limits(limits: Limits) -> None:
    """Call this before starting Ray, whose processes inherit the environment."""
    os.environ[_VARIABLE] = limits.model_dump_json()


def exported_limits() -> Limits:
    return Limits.model_validate_json(os.environ.get(_VARIABLE, "{}"))
