"""Errors as clients see them: OpenAI's `error` object, and its message again as `detail`."""

import logging
import math
from dataclasses import dataclass, field
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from serve_app.speech import errors

logger = logging.getLogger(__name__)


class RequestTimeoutError(errors.SpeechError):
    """The client took too long to send its request."""

    code = "request_timeout"


class HeadersTooLargeError(errors.TooLargeError):
    pass


class TooManyConnectionsError(errors.UnavailableError):
    def __init__(self) -> None:
        super().__init__("This server has too many connections. Try again.")


class VoicesNotAllowedError(errors.SpeechError):
    code = "voices_not_allowed"


class VoiceConflictError(errors.SpeechError):
    """The server's voices or settings do not allow this change to a voice."""

    code = "voice_conflict"


_STATUS: dict[type[Exception], int] = {
    VoicesNotAllowedError: 403,
    RequestTimeoutError: 408,
    VoiceConflictError: 409,
    HeadersTooLargeError: 431,
    errors.UnknownVoiceError: 404,
    errors.TooLargeError: 413,
    errors.InvalidRequestError: 422,
    errors.OverloadedError: 429,
    errors.RateLimitedError: 429,
    errors.UnavailableError: 503,
    errors.TimedOutError: 504,
}
_CODES = {
    401: "invalid_api_key",
    403: "origin_not_allowed",
    404: "not_found",
    405: "method_not_allowed",
}
RETRY_AFTER = {"Retry-After": "2"}


@dataclass(frozen=True)
class Failure:
    status: int
    code: str | None
    message: str
    param: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    vendor_body: dict[str, Any] | None = None
    """The HTTP response's body, in a dialect that has its own form of error."""

    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        kind = "rate_limit_error" if self.status == 429 else kind
        error = {"message": self.message, "type": kind, "param": self.param, "code": self.code}
        return {"error": error, "detail": self.message}

    def message_for_socket(self) -> dict[str, Any]:
        fields = {"type": "error", "status": self.status, "message": self.message, **self.body()}
        if retry_after := self.headers.get("Retry-After"):
            fields["retry_after_s"] = int(retry_after)
        return fields

    def response(self) -> JSONResponse:
        return JSONResponse(self.vendor_body or self.body(), self.status, self.headers)


def report(error: Exception, request_id: str, text_field: str = "text") -> Failure:
    """Maps an error to a failure, and logs it if it is the server's fault.

    `text_field` is the dialect's name for the text.
    """
    if isinstance(error, HTTPException):
        code, headers = _CODES.get(error.status_code), dict(error.headers or {})
        return Failure(error.status_code, code, error.detail, headers=headers)
    if not isinstance(error, errors.SpeechError):
        logger.error("Request %s failed", request_id, exc_info=error)
        message = f"Synthesis failed. The server's log has the cause, under {request_id}."
        return Failure(500, errors.SpeechError.code, message)

    if (failure := failure_for(error, text_field)).status >= 500:
        logger.warning("Request %s failed: %s", request_id, error)
    return failure


def failure_for(error: errors.SpeechError, text_field: str = "text") -> Failure:
    status = next((_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS), 500)
    headers = RETRY_AFTER if status == 503 else {}
    if isinstance(error, errors.OverloadedError):
        headers = {"Retry-After": str(math.ceil(error.retry_after_s))}
    param = text_field if error.param == "text" else error.param
    return Failure(status, error.code, str(error), param, headers)
