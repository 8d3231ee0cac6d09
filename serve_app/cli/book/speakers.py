"""The map from speakers to voices, and the dialogue that it reads."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import regex

from serve_app.cli.book.model import Block, Kind
from serve_app.cli.common import CommandError
from serve_app.settings import read_yaml
from serve_app.settings.tables import read_table

MAX_SPEAKERS = 200
_SYNONYMS = dict.fromkeys(("name", "character", "role"), "speaker")
_LABEL = regex.compile(
    r"(?:[->] )?[*_]{0,3}+(?P<name>\w[^:：*()（）]{0,60}?)[*_]{0,3} ?"
    r"(?P<aside>[(（][^()（）]{1,60}[)）])?[*_]{0,3} ?[:：](?!\d\d|//)(?:[*_]{1,3}+(?!\w))?\s*"
)
_ENDS_SPEECH = regex.compile(r"(?r)[^\w,;]")


def read_speakers(path: Path | None, pairs: Iterable[str]) -> dict[str, str]:
    """Returns each speaker's voice, by `name_key`. A `NAME=VOICE` pair wins over the file."""
    voices: dict[str, str] = {}
    for name, voice in _rows(path) if path else ():
        if not (isinstance(name, str) and name):
            raise CommandError(f"{path} has a voice with no speaker: {voice!r:.40}.")
        if not (isinstance(voice, str) and voice.strip()):
            raise CommandError(f"{path} must give one voice for each speaker: see {name!r:.40}.")
        if voices.setdefault(name_key(name), voice.strip()) != voice.strip():
            raise CommandError(f"{path} gives {name!r:.40} two voices.")
    if path and not voices:
        raise CommandError(f"{path} names no speakers.")
    for pair in pairs:
        name, _, voice = pair.partition("=")
        if not (name.strip() and voice.strip()):
            raise CommandError(f"Write --speaker like Alice=af_bella, and not {pair!r:.40}.")
        voices[name_key(name)] = voice.strip()
    if len(voices) > MAX_SPEAKERS:
        raise CommandError(f"There are over {MAX_SPEAKERS} speakers.")
    return voices


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())


def turns(blocks: Iterable[Block], voices: Mapping[str, str]) -> Iterator[tuple[Block, str | None]]:
    """Splits blocks where a line opens with `Name:`. The speaker is None for the narrator."""
    speaker = None
    for block in blocks:
        if not voices or block.kind in (Kind.HEADING, Kind.SCENE_BREAK):
            speaker = None
            yield block, None
            continue
        held: list[str] = []
        for line in block.text.split("\n"):
            label = _LABEL.match(unicodedata.normalize("NFC", line))
            name = name_key(label["name"]) if label else ""
            # A wrapped line can open with words and a colon too.
            is_name = label and label["name"] in (label["name"].title(), label["name"].upper())
            is_after_end = not held or _ENDS_SPEECH.match(held[-1])
            if label and (name in voices or (is_after_end and is_name)):
                if held:
                    yield Block(block.kind, "\n".join(held)), speaker
                held, speaker = [], name if name in voices else None
                if speaker:
                    line = label.string[label.end() :]
                    if label["aside"]:
                        yield Block(block.kind, label["aside"]), None
            held += [line] if line else []
        # A name on a line of its own holds for the next paragraph.
        if held:
            yield Block(block.kind, "\n".join(held)), speaker
            speaker = None


def _rows(path: Path) -> Iterator[tuple[object, object]]:
    if path.suffix.lower() in (".csv", ".tsv"):
        for _, row in read_table(path, "speaker", _SYNONYMS):
            yield row.get("speaker", "").strip(), row.get("voice")
    elif isinstance(content := read_yaml(path, as_text=True), dict):
        yield from content.items()
    else:
        raise CommandError(f"{path} must hold lines such as `Alice: af_bella`.")
