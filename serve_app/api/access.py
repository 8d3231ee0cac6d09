"""Checks API keys, and the origins of browser pages."""

import base64
import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from fastapi import HTTPException
from starlette.requests import HTTPConnection

from serve_app.settings import KeyLimits, Settings, SettingsError
from serve_app.settings.keys import read_keys
from serve_app.telemetry.key_usage import KeyUsage, UsageByKey

KEY_PROTOCOL = "openai-insecure-api-key."
"""A browser cannot set a socket's headers, so it offers its key as a subprotocol."""
ENCODED_KEY_PROTOCOL = "onset-api-key."
"""The same in base64url, for a key with characters that a subprotocol cannot have."""
_SCHEMES = ("bearer", "token")
"""Deepgram's clients use the second, and in a browser offer it and the key as two subprotocols."""
_BEARER = "Authorization: Bearer KEY"


@dataclass(unsafe_hash=True)
class Key:
    """A reload updates it in place, so that open sockets and streams see its new limits."""

    name: str = field(compare=False)
    digest: str
    limits: KeyLimits = field(compare=False)
    usage: KeyUsage | None = field(default=None, compare=False)


ANONYMOUS = Key("", "", KeyLimits())
"""Stands for a caller who was let in because the server had no keys at the time."""


class Access:
    def __init__(self, settings: Settings) -> None:
        self._origins = settings.origins
        self._usage = UsageByKey()
        self._keys: dict[str, Key] = {}
        self.use(self.read(settings))

    def read(self, settings: Settings) -> list[Key]:
        """Returns the keys for `use`. It reads files, and so may be run on a thread."""
        api_keys, named_keys = read_keys(settings)
        keys = {}
        for index, secret in enumerate(api_keys):
            if value := secret.get_secret_value():
                digest = _digest(value.encode())
                keys[digest] = Key(f"api_keys.{index}", digest, settings.key_limits)
        for name, named in named_keys.items():
            if named.key:
                digest = _digest(named.key.get_secret_value().encode())
                own = named.model_dump(exclude={"key"}, exclude_unset=True)
                keys[digest] = Key(name, digest, settings.key_limits.model_copy(update=own))
        if self._keys and not keys:
            raise SettingsError("No key would be left. To serve without keys, restart the server.")
        # The labels are limited, and go first to named keys, in an order that all processes share.
        for key in sorted(keys.values(), key=lambda key: (key.name not in named_keys, key.digest)):
            key.usage = self._usage.of(key.name if key.name in named_keys else None, key.digest)
        return list(keys.values())

    def use(self, keys: Iterable[Key]) -> bool:
        """Replaces the keys, and returns whether any differs."""
        before, self._keys, has_changed = self._keys, {}, False
        for new in keys:
            key = self._keys[new.digest] = before.get(new.digest, new)
            has_changed |= (key.name, key.limits) != (new.name, new.limits)
            key.name, key.limits, key.usage = new.name, new.limits, new.usage
        return has_changed or before.keys() != self._keys.keys()

    def key_of(self, connection: HTTPConnection) -> Key | None:
        """Returns None if the server has no keys, and raises 401 for a wrong or missing one."""
        return self.key_for(offered_key(connection))

    def key_for(self, offered: str, header: str = _BEARER) -> Key | None:
        """Like `key_of`, for a key that came in another way. A 401 advises sending `header`."""
        # Keys are compared by digest, so timing does not reveal a guess that is nearly right.
        return self._find(offered and _digest(offered.encode("latin-1", "replace")), header)

    def check_again(self, key: Key | None) -> Key | None:
        """Like `key_of`, for a caller who was let in earlier. None is one who never needs a key."""
        return key and self._find(key.digest)

    def check_origin(self, connection: HTTPConnection) -> None:
        """CORS alone would let any page open a socket, or post a form, and use the server."""
        headers = connection.headers
        origin = headers.get("origin", "").lower()
        is_own = origin.partition("://")[2] == headers.get("host", "").lower()
        is_own |= headers.get("sec-fetch-site") == "same-origin"
        if origin and not is_own and not {origin, "*"}.intersection(self._origins):
            raise HTTPException(403, "This page's origin is not in the server's `origins` setting.")

    def _find(self, digest: str, header: str = _BEARER) -> Key | None:
        if digest in self._keys or not self._keys:
            return self._keys.get(digest)
        problem = "The API key is not valid." if digest else "This server needs an API key."
        advice = f"Send one as `{header}`."
        raise HTTPException(401, f"{problem} {advice}", {"WWW-Authenticate": "Bearer"})


def protocol_to_accept(connection: HTTPConnection) -> str | None:
    """A browser that offered subprotocols drops a socket that takes none of them."""
    offered: list[str] = connection.scope.get("subprotocols", [])
    if offered and offered[0].lower() in _SCHEMES:
        return offered[0]
    prefixes = KEY_PROTOCOL, ENCODED_KEY_PROTOCOL
    if not any(protocol.startswith(prefixes) for protocol in offered):
        return None
    return min(offered, key=lambda protocol: protocol.startswith(prefixes))


def offered_key(connection: HTTPConnection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() in _SCHEMES:
        return token.strip(" \t")
    protocols: list[str] = connection.scope.get("subprotocols", [])
    if len(protocols) > 1 and protocols[0].lower() in _SCHEMES:
        return protocols[1]
    for protocol in protocols:
        if protocol.startswith(KEY_PROTOCOL):
            return protocol.removeprefix(KEY_PROTOCOL)
        if protocol.startswith(ENCODED_KEY_PROTOCOL):
            with suppress(ValueError):
                encoded = protocol.removeprefix(ENCODED_KEY_PROTOCOL)
                return base64.urlsafe_b64decode(f"{encoded}==").decode("latin-1")
    return ""


def _digest(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()
