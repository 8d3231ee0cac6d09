"""Reads lexicons, from a deployment's file or a request's field."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from serve_app.settings import SettingsError
from serve_app.settings.tables import Layout, read_rows, validate_row
from serve_app.text.alphabets import transcription
from serve_app.text.languages import parse_language
from serve_app.text.lexicon import MAX_WORD_CHARS, Entry

MAX_FILE_ENTRIES = 20_000
_SYNONYMS = {
    **dict.fromkeys(("term", "grapheme", "text", "written"), "word"),
    **dict.fromkeys(("pronunciation", "alias", "spoken", "replacement", "say_as"), "say"),
    **dict.fromkeys(("phonemes", "phoneme"), "ipa"),
    **dict.fromkeys(("notes", "comment", "comments"), "note"),
    **dict.fromkeys(("cmu", "cmu_arpabet"), "arpabet"),
    "lang": "language",
}


def _language(tag: str) -> str:
    if (parsed := parse_language(tag)) is None:
        raise ValueError(f"{tag[:40]!r} is not a language such as en or zh")
    return parsed


_Said = Annotated[str, Field(min_length=1, max_length=200)]


class WrittenEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    word: Annotated[str, Field(min_length=1, max_length=MAX_WORD_CHARS)]
    say: _Said | None = Field(
        None, description="Other words, or IPA, ARPAbet or pinyin between slashes."
    )
    ipa: _Said | None = None
    arpabet: _Said | None = None
    pinyin: _Said | None = None
    language: Annotated[str, AfterValidator(_language)] | None = None
    note: str | None = None

    def entry(self) -> Entry:
        given = self.model_dump(include={"say", "ipa", "arpabet", "pinyin"}, exclude_none=True)
        if len(given) != 1:
            raise ValueError(f"give {self.word!r} either say or ipa, or else arpabet or pinyin")
        ((field, say),) = given.items()
        if field != "say":
            try:
                ipa, pinyin = transcription(say.strip("/[]"), field)
            except ValueError as error:
                raise ValueError(str(error).removesuffix(".")) from None
            say = f"/{pinyin or ipa}/"
        return Entry(self.word, say, self.language)


def as_items(written: Any) -> Any:
    """A mapping from words is short for a list of entries."""
    if not isinstance(written, dict):
        return written
    return [{"word": w, **(v if isinstance(v, dict) else {"say": v})} for w, v in written.items()]


def read_lexicon(path: Path) -> Iterator[tuple[Entry, str]]:
    """Each entry, and where the file has it."""
    layout = Layout("word", WrittenEntry.model_fields, _SYNONYMS, value="say")
    seen: dict[tuple[str, str | None], Entry] = {}
    for _, place, row in read_rows(path, layout):
        where = f"{path}, {place}"
        try:
            entry = validate_row(WrittenEntry, row, where).entry()
        except ValueError as error:
            raise SettingsError(f"{where}: {error}.") from None
        if seen.setdefault((entry.word, entry.language), entry) != entry:
            raise SettingsError(f"{where}: {entry.word!r} already has another pronunciation.")
        if len(seen) > MAX_FILE_ENTRIES:
            raise SettingsError(f"{path} has over {MAX_FILE_ENTRIES:,} entries.")
        yield entry, where
