"""`onset preview`."""

import json
from typing import Annotated

import typer

from serve_app.cli.common import (
    ApiKey,
    Config,
    Language,
    LexiconFile,
    Off,
    Text,
    TextFile,
    Url,
    Voice,
    configure,
    key_to_send,
    lexicon_in,
    reported,
    text_options,
)


def preview(
    text: Text = None,
    file: TextFile = None,
    voice: Voice = None,
    language: Language = None,
    off: Off = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print what the route gives.")] = False,
    url: Url = None,
    api_key: ApiKey = None,
    config: Config = None,
    by_word: Annotated[
        bool, typer.Option("--words", help="Also print each word's phonemes.")
    ] = False,
    lexicon: LexiconFile = None,
) -> None:
    """Show how a text would be said, in words and in phonemes."""
    from serve_app.cli import files, local, remote
    from serve_app.speech.request import SpeechRequest

    with reported():
        settings, catalogue = configure(config)
        words = files.text_given(text, file, settings.limits.text_chars)
        options, entries = text_options(off), lexicon_in(lexicon)
        request = SpeechRequest(words, voice, language, text_options=options, lexicon=entries)
        if url:
            segments = remote.preview(url, key_to_send(api_key, settings), request)
        else:
            segments = local.preview(settings, catalogue, request)
    if as_json:
        typer.echo(json.dumps({"segments": segments}, ensure_ascii=False, indent=2))
        return
    for segment in segments:
        for name in ("text", "spoken", "phonemes"):
            _show(name, segment[name] or "")
        for word in segment.get("words", ()) if by_word else ():
            _show("word", "  ".join(filter(None, map(word.get, ("text", "phonemes", "pinyin")))))
        for part in segment.get("skipped", ()):
            _show("skipped", part["text"])
        typer.echo("voice     {voice} ({language}), then {pause_after_s:g} s\n".format(**segment))


def _show(name: str, value: str) -> None:
    typer.echo(f"{name:9} {''.join(c if c.isprintable() else ' ' for c in value)}")
