"""How voices' names are compared, and how a blend of voices is written."""

import re
import unicodedata

from serve_app.speech.errors import InvalidRequestError, quoted

MAX_BLEND_VOICES = 8
_MAX_VOICE_CHARS = 400
_WEIGHTED = re.compile(r"([^()]+)(?:\(([0-9]{1,9}\.?[0-9]*|\.[0-9]+)\))?")


def name_key(name: str) -> str:
    """Letter case, spaces and the way that an accent is encoded never matter."""
    return "".join(unicodedata.normalize("NFC", name.lower()).split())


def is_blend(voice: str) -> bool:
    return not set(voice).isdisjoint("+()")


def parse_blend(voice: str) -> list[tuple[str, float]]:
    """`af_bella(2)+af_sky(1)`, or a plain name. No name at all is the default voice."""
    if not voice.strip():
        return [("", 1.0)]
    if voice.count("+") >= MAX_BLEND_VOICES or len(voice) > _MAX_VOICE_CHARS:
        raise InvalidRequestError(
            f"A blend has at most {MAX_BLEND_VOICES} voices and {_MAX_VOICE_CHARS} characters.",
            "voice",
        )
    matches = [_WEIGHTED.fullmatch(part) for part in name_key(voice).split("+")]
    members = [(match[1], float(match[2] or 1)) for match in matches if match]
    if len(members) < len(matches) or not all(weight > 0 for _, weight in members):
        raise InvalidRequestError(
            f"Cannot read the blend {quoted(voice)}. Write it like af_bella(2)+af_sky(1), "
            "with weights above zero.",
            "voice",
        )
    return members
