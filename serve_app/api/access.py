"""Checks API keys, and the origins of browser pages."""

import hashlib
from dataclasses import dataclass

from fastapi import HTTPException
from pydantic import SecretStr
from starlette.requests import HTTPConnection

from serve_app.settings import KeyLimits, Settings
from serve_app.settings.keys import read_keys

KEY_PROTOCOL = "openai-insecure-api-key."
"""A browser cannot set a socket's headers, so it offers its key as a subprotocol."""


@dataclass(frozen=True)
class Key:
    name: str
    digest: str
    limits: KeyLimits


class Access:
    def __init__(self, settings: Settings) -> None:
        self._origins = settings.origins
        self._keys: dict[str, Key] = {}
        api_keys, named_keys = read_keys(settings)
        for index, secret in enumerate(api_keys):
            self._add(f"api_keys.{index}", secret, settings.key_limits)
        for name, named in named_keys.items():
            own = named.model_dump(exclude={"key"}, exclude_unset=True)
            self._add(name, named.key, settings.key_limits.model_copy(update=own))

    def key_of(self, connection: HTTPConnection) -> Key | None:
        """Returns None if the server has no keys, and raises 401 for a wrong or missing one."""
        if not self._keys:
            return None
        offered = _offered_key(connection)
        # Keys are compared by digest, so timing does not reveal a guess that is nearly right.
        if key := self._keys.get(_digest(offered.encode("latin-1", "replace"))):
            return key
        problem = "The API key is not valid." if offered else "This server needs an API key."
        advice = "Send one as `Authorization: Bearer KEY`."
        raise HTTPException(401, f"{problem} {advice}", {"WWW-Authenticate": "Bearer"})

    def check_origin(self, connection: HTTPConnection) -> None:
        """CORS alone would let any page open a socket, or post a form, and use the server."""
        headers = connection.headers
        origin = headers.get("origin", "").lower()
        is_own = origin.partition("://")[2] == headers.get("host", "").lower()
        is_own |= headers.get("sec-fetch-site") == "same-origin"
        if origin and not is_own and not {origin, "*"}.intersection(self._origins):
            raise HTTPException(403, "This page's origin is not in the server's `origins` setting.")

    def _add(self, name: str, secret: SecretStr | None, limits: KeyLimits) -> None:
        if secret and (value := secret.get_secret_value()):
            digest = _digest(value.encode())
            self._keys[digest] = Key(name, digest, limits)


def protocol_to_accept(connection: HTTPConnection) -> str | None:
    """A browser that offered subprotocols drops a socket that takes none of them."""
    offered: list[str] = connection.scope.get("subprotocols", [])
    if not any(protocol.startswith(KEY_PROTOCOL) for protocol in offered):
        return None
    return min(offered, key=lambda protocol: protocol.startswith(KEY_PROTOCOL))


def _offered_key(connection: HTTPConnection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip()
    protocols: list[str] = connection.scope.get("subprotocols", [])
    return next((p.removeprefix(KEY_PROTOCOL) for p in protocols if p.startswith(KEY_PROTOCOL)), "")


def _digest(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()
