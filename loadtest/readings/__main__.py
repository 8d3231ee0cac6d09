"""`python -m loadtest.readings`. docs/text.md has the method and the results."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import httpx
import typer

from engines.kokoro.phonemes.readers import Readers
from loadtest.drills.listeners import percentiles_ms
from loadtest.errors import LoadtestError, reported
from loadtest.readings import cpp, hard_lines, homographs, peers
from loadtest.readings.matching import Segments, accepts, readings, says_the_first
from loadtest.texts import default_voice

_MAX_READINGS = 500
_folder_option = partial(typer.Option, exists=True, file_okay=False)

Preview = Callable[[str, str], Segments]
Verdict = tuple[bool, bool, str]
"""Whether Onset was right, whether the peer was right, and what Onset said."""


def main(
    url: str = "http://127.0.0.1:8000",
    api_key: str = "unused",
    misses: Annotated[bool, typer.Option(help="Print what Onset got wrong.")] = False,
    homograph_data: Annotated[
        Path | None, _folder_option("--homographs", help="A clone of WikipediaHomographData.")
    ] = None,
    cpp_data: Annotated[
        Path | None, _folder_option("--cpp", help="A clone of g2pM, which holds CPP.")
    ] = None,
    lines: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A set of hard lines, in JSON lines."),
    ] = None,
) -> None:
    """Score a running server's preview on the given sets, or else on the everyday ones."""
    headers = {"Authorization": f"Bearer {api_key}"}
    took_s: list[float] = []
    with reported(), httpx.Client(base_url=url, headers=headers, trust_env=False) as http:

        def preview(text: str, language: str) -> Segments:
            body = {"input": text, "voice": default_voice([text], language)}
            try:
                answer = http.post("/v1/text/preview", json=body)
            except httpx.HTTPError as error:
                raise LoadtestError(f"No answer from {url}: {error}") from None
            took_s.append(answer.elapsed.total_seconds())
            return list(answer.json().get("segments", []))

        if homograph_data:
            _print("Homographs", *homographs.score(homograph_data, lambda t: preview(t, "en")))
        if cpp_data:
            _print("CPP", *cpp.score(cpp_data / "data", lambda text: preview(text, "zh")))
        for path in lines or ():
            _report_hard_lines(path, preview, misses)
        if not (homograph_data or cpp_data or lines):
            _report_everyday_sets(preview, misses)
    typer.echo(f"A preview, with its phonemes and HTTP: {percentiles_ms(took_s)}")


def _print(title: str, right: int, total: int) -> None:
    typer.echo(f"{title}: {right} of {total} ({right / max(total, 1):.1%})")


def _report_hard_lines(path: Path, preview: Preview, misses: bool) -> None:
    results = list(hard_lines.score(path, preview))
    _print(path.name, sum(not result.faults for result in results), len(results))
    for result in results if misses else ():
        for fault in result.faults:
            typer.echo(f"  {result.kind}: {result.text!r}: {fault}")


def _report_everyday_sets(preview: Preview, misses: bool) -> None:
    for title, peer, verdicts in (
        ("English", "espeak-ng", _sentences(preview, "en", peers.espeak)),
        ("Chinese", "misaki", _sentences(preview, "zh", peers.misaki)),
        ("Heteronyms", "espeak-ng", _heteronyms(preview)),
        ("Polyphones", "misaki", _polyphones()),
    ):
        ours, theirs, said = zip(*verdicts, strict=True)
        typer.echo(f"{title}: {sum(ours)} of {len(ours)}; {peer}: {sum(theirs)}")
        for is_right, one in zip(ours, said, strict=True):
            if misses and not is_right:
                typer.echo(f"  {one}")


def _rows(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(f"{name}.tsv").read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines]


def _sentences(preview: Preview, language: str, peer: Callable[[str], str]) -> Iterator[Verdict]:
    """A peer gives only phonemes, so it is right if they equal its own for an accepted reading."""
    for _, text, pattern in _rows(language):
        spoken, heard = " ".join(one["spoken"] for one in preview(text, language)), peer(text)
        is_alike = any(peer(reading) == heard for reading in readings(pattern, _MAX_READINGS))
        yield accepts(pattern, spoken), is_alike, f"{text} -> {spoken}"


def _heteronyms(preview: Preview) -> Iterator[Verdict]:
    for word, text, sounds in _rows("heteronyms"):
        right, wrong = sounds.split("/")
        phonemes = " ".join(one["phonemes"] for one in preview(text, "en"))
        ours, theirs = (says_the_first(s, right, wrong) for s in (phonemes, peers.ipa(text)))
        yield ours, theirs, f"{word}: {text} -> {phonemes}"


def _polyphones() -> Iterator[Verdict]:
    """Uses the reader directly, since the server's phonemes have had tone sandhi applied."""
    with TemporaryDirectory() as folder:
        chinese = Readers(["zh"], Path(folder)).chinese
    assert chinese
    for character, text, right in _rows("polyphones"):
        place = text.index(character)
        ours = chinese.pinyin(text)[len(chinese.pinyin(text[:place]))]
        yield ours == right, peers.pinyin(text)[place] == right, f"{character}: {text} -> {ours}"


if __name__ == "__main__":
    typer.run(main)
