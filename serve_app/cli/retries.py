"""Tries a batch's or a book's work again while the server is busy or away."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from serve_app.speech.errors import OverloadedError, TimedOutError, UnavailableError

TRANSIENT = (OverloadedError, UnavailableError, TimedOutError)
_RETRY_S, _RETRY_FOR_S = 2, 300

Result = TypeVar("Result")


async def with_retries(attempt: Callable[[], Awaitable[Result]]) -> Result:
    """Such work has the lowest priority, so being told to wait is no failure."""
    give_up_at = None
    while True:
        try:
            return await attempt()
        except TRANSIENT as error:
            give_up_at = give_up_at or time.monotonic() + _RETRY_FOR_S
            if time.monotonic() > give_up_at:
                raise
            await asyncio.sleep(getattr(error, "retry_after_s", _RETRY_S))
