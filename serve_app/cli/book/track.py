"""What one audio file holds."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Track:
    chapters: list[tuple[str, list[str]]]
    """Each chapter's title, and the keys of its pieces."""
    title: str
    album: str
    author: str
    cover: bytes | None = field(repr=False)
    number: tuple[int, int] | None = None
    """For a chapter's file: its number, and how many there are."""

    @property
    def keys(self) -> list[str]:
        return [key for _, keys in self.chapters for key in keys]
