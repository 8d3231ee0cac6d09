"""The steps from a book's chapters to its files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import typer

from serve_app.cli.book.contents import clock
from serve_app.cli.book.job import Job
from serve_app.cli.book.model import Chapter
from serve_app.cli.book.narrators import Narrator
from serve_app.cli.book.outputs import Outputs
from serve_app.cli.book.pieces import Divider
from serve_app.cli.book.plan import plan_chapter, requests_for
from serve_app.cli.book.work_file import work_file_at
from serve_app.speech.request import SpeechRequest


def make_book(
    source: Path,
    chapters: Sequence[Chapter],
    numbers: Sequence[int],
    divider: Divider,
    fields: SpeechRequest,
    narrator: Narrator,
    outputs: Outputs,
    jobs: int,
) -> str:
    """Makes the chapters of these numbers, and returns a summary. `source` is the book's file."""
    divided = list(map(divider.pieces, chapters))
    pieces = [piece for own in divided for piece in own]
    requests = requests_for(narrator, fields, divider.voices, pieces, outputs.book.language)
    if silent := [repr(name) for name in divider.voices if name not in requests]:
        typer.echo(f"No line begins with these speakers' names: {', '.join(silent)}.", err=True)
    encoding = outputs.encoding
    plan = [
        plan_chapter(n, chapters[n - 1].title, divided[n - 1], requests, narrator, encoding)
        for n in numbers
        if divided[n - 1]
    ]
    names, keys = outputs.names(plan), [key for chapter in plan for key in chapter.keys]
    with work_file_at(outputs.work_path, source, set(keys), set(names)) as work:
        for name in names:
            work.check_is_free(name)
        job = Job(narrator, work, encoding, jobs)
        job.run(plan, partial(outputs.write_chapter, work))
        outputs.write_book(work, plan)
        if len(numbers) == len(chapters):
            work.remove_others(set(keys), set(names))
        duration = clock(encoding.duration_s(sum(map(work.packet_count, keys))))
    return (
        f"{outputs.path}: {len(plan)} chapter{'s' * (len(plan) != 1)}, {duration}. "
        f"Spoke {job.spoken_pieces:,} of {len(set(keys)):,} pieces.\n"
        f"Keep {outputs.work_path} to remake only what you change, or delete it."
    )
