"""`onset bench` and `onset gate`. Each imports `loadtest` only when it is run."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_URL = "http://127.0.0.1:8000"
DEFAULT_MODEL = "tts-1"

Url = Annotated[str, typer.Option(help="An OpenAI-compatible server, with or without /v1.")]
ApiKey = Annotated[str | None, typer.Option(help="Sent as a bearer token.")]
Model = Annotated[str, typer.Option(help="The model name to ask for.")]
Voice = Annotated[str | None, typer.Option(help="By default af_heart, or zf_xiaoxiao for Chinese.")]
Rounds = Annotated[int, typer.Option(min=1, help="Passes through the corpus per level.")]
Corpus = Annotated[str, typer.Option(help="en, zh, or a UTF-8 file with one text on each line.")]


def bench(
    url: Url = DEFAULT_URL,
    api_key: ApiKey = None,
    model: Model = DEFAULT_MODEL,
    voice: Voice = None,
    corpus: Corpus = "en",
    concurrency: Annotated[
        str, typer.Option(help="How many listeners at once; several levels with commas.")
    ] = "1,4,10",
    rounds: Rounds = 3,
    json_path: Annotated[
        Path | None,
        typer.Option("--json", metavar="FILE", help="Also write every request's figures here."),
    ] = None,
    peer: Annotated[
        bool, typer.Option("--peer", help="Also race kokoro-onnx, on this machine.")
    ] = False,
    paced: Annotated[
        bool, typer.Option("--paced", help="Each listener hears a line out before the next.")
    ] = False,
) -> None:
    """Measure how soon a speech server is heard, and whether it keeps up."""
    from loadtest.benchmark import run
    from loadtest.client import Target
    from loadtest.errors import reported
    from loadtest.texts import default_voice, read_corpus

    levels = _levels(concurrency)
    with reported():
        texts = read_corpus(corpus)
        server = Target("server", url, model, voice or default_voice(texts), api_key)
        run(server, texts, levels, rounds, peer=peer, json_path=json_path, paced=paced)


def gate(
    baseline: Annotated[str, typer.Option(metavar="URL", help="The server that is in use.")],
    candidate: Annotated[str, typer.Option(metavar="URL", help="The one that would replace it.")],
    api_key: ApiKey = None,
    candidate_api_key: Annotated[str | None, typer.Option(help="If it differs.")] = None,
    model: Model = DEFAULT_MODEL,
    voice: Voice = None,
    corpus: Corpus = "en",
    concurrency: Annotated[int, typer.Option(min=1, max=1000, help="Listeners at once.")] = 1,
    rounds: Rounds = 2,
    price: Annotated[float, typer.Option(min=1e-6, help="Of an hour of the baseline.")] = 1,
    candidate_price: Annotated[float | None, typer.Option(min=1e-6, help="If it differs.")] = None,
    tolerance: Annotated[
        float, typer.Option(min=0, max=100, help="The share by which time and cost may grow.")
    ] = 0.2,
    recogniser: Annotated[bool, typer.Option(help="Transcribe both with Whisper-small.")] = True,
    report: Annotated[Path, typer.Option(metavar="FILE")] = Path("gate.html"),
) -> None:
    """Compare a candidate server with a baseline, and exit with 1 if it is worse."""
    from loadtest.client import Target
    from loadtest.errors import reported
    from loadtest.gate.run import run
    from loadtest.texts import default_voice, read_corpus

    with reported():
        texts = read_corpus(corpus)
        voice = voice or default_voice(texts)
        old = Target("baseline", baseline, model, voice, api_key)
        new = Target("candidate", candidate, model, voice, candidate_api_key or api_key)
        prices = {old: price, new: candidate_price or price}
        passed = run(prices, texts, concurrency, rounds, tolerance, report, transcribe=recogniser)
    raise typer.Exit(int(not passed))


def _levels(concurrency: str) -> list[int]:
    parts = [part.strip() for part in concurrency.split(",")]
    if not all(part.isdecimal() and int(part) > 0 for part in parts):
        raise typer.BadParameter(
            "Give whole numbers above zero, such as 1,4,10.", param_hint="--concurrency"
        )
    return list(dict.fromkeys(map(int, parts)))
