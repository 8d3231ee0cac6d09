"""A book's cover image."""

from pathlib import Path

from serve_app.cli.common import CommandError

MAX_COVER_BYTES = 20_000_000
_SIGNATURES = {b"\xff\xd8\xff": "mjpeg", b"\x89PNG\r\n\x1a\n": "png"}


def image_codec(image: bytes) -> str | None:
    """FFmpeg's name for the format, if it is one of the two that players show."""
    return next((name for start, name in _SIGNATURES.items() if image.startswith(start)), None)


def read_cover(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            image = file.read(MAX_COVER_BYTES + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    if len(image) > MAX_COVER_BYTES:
        raise CommandError(f"{path} is over {MAX_COVER_BYTES:,} bytes.")
    return image
