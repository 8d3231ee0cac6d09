"""Why a request got no speech. Each message is written for the caller."""


class SpeechError(Exception):
    """Something failed on the server's side."""

    code = "synthesis_failed"

    def __init__(self, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.param = param
        """The field at fault, by its name in `SpeechRequest`."""


class InvalidRequestError(SpeechError):
    code = "invalid_request"


class NothingToSayError(InvalidRequestError):
    def __init__(self) -> None:
        super().__init__("The text has nothing to say: no word and no number.", "text")


class UnknownVoiceError(SpeechError):
    code = "voice_not_found"


class TooLargeError(SpeechError):
    code = "too_large"


class UnavailableError(SpeechError):
    """The same request may succeed later."""

    code = "unavailable"


class OverloadedError(SpeechError):
    """Serving the request now would make other streams stall."""

    code = "overloaded"

    def __init__(self, message: str, retry_after_s: float) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class RateLimitedError(OverloadedError):
    """The caller's key is at one of its limits."""

    code = "rate_limit_exceeded"


class TimedOutError(SpeechError):
    code = "timeout"


def check_length(text: str, limit_chars: int) -> None:
    if len(text) > limit_chars:
        message = f"The text has {len(text):,} characters, and the limit is {limit_chars:,}."
        raise TooLargeError(message, "text")


def quoted(text: str) -> str:
    """Shortens a caller's text for an error message, and escapes its control characters."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
