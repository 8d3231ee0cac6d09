"""The unit of text that is synthesised at one time, from the splitter to the shard."""

from dataclasses import dataclass

from engines.contract import Span, UnspeakableError
from serve_app.text.boundaries import Boundary
from serve_app.text.parsed import Style

_PLAIN = Style()


@dataclass(frozen=True)
class Cursor:
    """The position up to which a text has been taken for synthesis."""

    position: int = 0
    paused_s: float = 0
    """The total of the pauses that the markup asked for before this position."""


@dataclass(frozen=True)
class Sentence:
    """A sentence, or a clause of a long one. Offsets count in the plain text."""

    # The splitter sets these.
    start: int
    end: int
    boundary: Boundary
    """What follows the sentence. The end of the text counts as a sentence boundary."""

    # These come from the markup.
    style: Style = _PLAIN
    pause_before_s: float = 0
    pause_after_s: float = 0
    """If the markup asks for a pause, it replaces the boundary's usual one."""
    next_cursor: Cursor = Cursor()

    # Normalisation sets these, once the voice is known.
    spans: tuple[Span, ...] = ()
    skipped: tuple[tuple[int, int], ...] = ()
    """The start and end of each word that the voice cannot say."""

    has_no_pause: bool = False
    """Whether the markup asks for a pause of no length after the sentence."""

    def require_sound(self) -> None:
        """Raises `UnspeakableError` if every word was skipped."""
        if self.skipped and not any(c.isalnum() for span in self.spans for c in span.spoken):
            raise UnspeakableError
