"""Finds the text to speak in a file that holds more than text, or refuses the file."""

import html
import io
import re
from pathlib import PurePath

from serve_app.settings.model import SettingsError

SUBTITLES = (".srt", ".vtt")
_UNREADABLE = {
    ".rtf": "an RTF document",
    ".pdf": "a PDF document",
    **dict.fromkeys((".doc", ".docx"), "a Word document"),
    ".odt": "an OpenDocument text",
    ".pages": "a Pages document",
    ".epub": "an EPUB book",
    **dict.fromkeys((".xls", ".xlsx", ".xlsm"), "an Excel workbook"),
    ".ods": "an OpenDocument spreadsheet",
    ".numbers": "a Numbers spreadsheet",
    **dict.fromkeys((".ass", ".ssa"), "a SubStation subtitle file"),
}
_TIMING_WITH_TEXT = re.compile(r"(?m)^[\d:,. ]+-->.*\n.")
_STYLING = re.compile(r"<rt>[^<]*</rt>|</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")


def document_text(text: str, name: str | PurePath) -> str:
    """Returns the text to speak. Of subtitles, that is each cue's text on a line."""
    check_format(name, text)
    if PurePath(name).suffix.lower() in SUBTITLES:
        return "\n".join(cues(text, name))
    return text


def check_format(name: str | PurePath, text: str = "") -> None:
    """Refuses a format that cannot be read. The name is enough to know a binary one."""
    # TextEdit saves RTF under any name.
    suffix = ".rtf" if text.startswith("{\\rtf") else PurePath(name).suffix.lower()
    if format := _UNREADABLE.get(suffix):
        raise SettingsError(
            f"{name} is {format}, which cannot be read here. Save it as plain text or CSV."
        )


def cues(text: str, name: str | PurePath) -> list[str]:
    """The text of each SRT or WebVTT cue, without its styling."""
    # Here, so that reading the settings does not load FFmpeg.
    import av

    tidy = "\n".join(line.strip() for line in text.strip().splitlines())
    format = "webvtt" if tidy.startswith("WEBVTT") else "srt"
    with av.open(io.BytesIO(tidy.encode()), "r", format) as file:
        found = [bytes(packet).decode() for packet in file.demux() if packet.size]
    # FFmpeg passes over a malformed cue with no error.
    if tidy and (not found or len(found) < len(_TIMING_WITH_TEXT.findall(tidy))):
        raise SettingsError(
            f"{name} is not valid {'WebVTT' if format == 'webvtt' else 'SRT'}: only {len(found)} "
            "of its cues can be read. Check their times and the blank lines between them."
        )
    said = (" ".join(html.unescape(_STYLING.sub("", cue)).split()) for cue in found)
    return list(filter(None, said))
