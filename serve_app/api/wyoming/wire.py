"""Wyoming's framing: a line of JSON, then more JSON and a payload, of the lengths it states."""

import asyncio
import json
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from serve_app.api.bodies import check_size, parse_fields, validate
from serve_app.speech.errors import TooLargeError

_VERSION = "1.7.0"
"""The first with streamed text."""


class _Header(BaseModel):
    type: str
    data: dict[str, Any] = {}
    data_length: NonNegativeInt = 0
    payload_length: NonNegativeInt = 0


async def read(reader: asyncio.StreamReader, limit_bytes: int) -> tuple[str, dict[str, Any]]:
    """An event's type and data. Raises `IncompleteReadError` once the client has left."""
    try:
        header = validate(_Header, parse_fields(await reader.readuntil()))
    except asyncio.LimitOverrunError:
        raise TooLargeError(f"A line is over the limit of {limit_bytes:,} bytes.") from None
    check_size(header.data_length + header.payload_length, limit_bytes)
    more = parse_fields(await reader.readexactly(header.data_length) or b"{}")
    await reader.readexactly(header.payload_length)
    return header.type, header.data | more


def packed(kind: str, data: dict[str, Any], payload: bytes = b"") -> bytes:
    body = json.dumps(data).encode()
    header = {"type": kind, "version": _VERSION, "data_length": len(body)}
    return f"{json.dumps(header | {'payload_length': len(payload)})}\n".encode() + body + payload
