"""`onset bench`. Every `onset` command imports this module, so the work is imported late."""

from pathlib import Path
from typing import Annotated

import typer

from loadtest.errors import reported

DEFAULT_URL = "http://127.0.0.1:8000"
DEFAULT_MODEL = "tts-1"

Url = Annotated[str, typer.Option(help="An OpenAI-compatible server, with or without /v1.")]
ApiKey = Annotated[str | None, typer.Option(help="Sent as a bearer token.")]
Model = Annotated[str, typer.Option(help="The model name to ask for.")]
Corpus = Annotated[str, typer.Option(help="en, zh, or a UTF-8 file with one text on each line.")]


def bench(
    url: Url = DEFAULT_URL,
    api_key: ApiKey = None,
    model: Model = DEFAULT_MODEL,
    voice: Annotated[
        str | None, typer.Option(help="By default af_heart, or zf_xiaoxiao for Chinese.")
    ] = None,
    corpus: Corpus = "en",
    concurrency: Annotated[
        str, typer.Option(help="How many listeners at once; several levels with commas.")
    ] = "1,4,10",
    rounds: Annotated[int, typer.Option(min=1, help="Passes through the corpus per level.")] = 3,
    json_path: Annotated[
        Path | None,
        typer.Option("--json", metavar="FILE", help="Also write every request's figures here."),
    ] = None,
    peer: Annotated[
        bool, typer.Option("--peer", help="Also race kokoro-onnx, on this machine.")
    ] = False,
) -> None:
    """Measure how soon a speech server is heard, and whether it keeps up."""
    from loadtest.benchmark import run
    from loadtest.client import Target
    from loadtest.texts import default_voice, read_corpus

    levels = _levels(concurrency)
    with reported():
        texts = read_corpus(corpus)
        server = Target("server", url, model, voice or default_voice(texts), api_key)
        run(server, texts, levels, rounds, peer=peer, json_path=json_path)


def _levels(concurrency: str) -> list[int]:
    parts = [part.strip() for part in concurrency.split(",")]
    if not all(part.isdecimal() and int(part) > 0 for part in parts):
        raise typer.BadParameter(
            "Give whole numbers above zero, such as 1,4,10.", param_hint="--concurrency"
        )
    return list(dict.fromkeys(map(int, parts)))
