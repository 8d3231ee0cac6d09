"""Speaking a batch's items into their files."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from serve_app.cli.batch.items import Item
from serve_app.cli.batch.manifest import Manifest
from serve_app.cli.common import CommandError
from serve_app.cli.files import replacing
from serve_app.cli.retries import TRANSIENT, with_retries
from serve_app.speech.errors import SpeechError
from serve_app.speech.events import Synthesiser
from serve_app.speech.recording import write_file

_MOST_GIVEN_UP = 3


def run(service: Synthesiser, items: Sequence[Item], manifest: Manifest, jobs: int) -> int:
    """Returns how many items failed. Raises on an error that would fail them all."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    failed = given_up_in_a_row = 0

    async def work(queue: Iterator[Item]) -> None:
        nonlocal failed, given_up_in_a_row
        for item in queue:
            manifest.note(item, "started")
            try:
                duration_s = await with_retries(partial(_speak, service, item, manifest))
            except SpeechError as error:
                failed += 1
                manifest.note(item, "error", error=str(error))
                console.print(f"{item.place}: {error}", soft_wrap=True)
                given_up_in_a_row += isinstance(error, TRANSIENT)
                if given_up_in_a_row >= _MOST_GIVEN_UP:
                    raise CommandError("Nothing gets through. Run this again to resume.") from None
            else:
                given_up_in_a_row = 0
                size_bytes = (manifest.folder / item.file).stat().st_size
                manifest.note(item, "success", duration_s=round(duration_s, 3), bytes=size_bytes)
            progress.advance(task)

    async def work_together() -> None:
        queue = iter(items)
        await asyncio.gather(*(work(queue) for _ in range(jobs)))

    with Progress(*columns, console=console, disable=not console.is_interactive) as progress:
        task = progress.add_task("Speaking", total=len(items))
        asyncio.run(work_together())
    return failed


async def _speak(service: Synthesiser, item: Item, manifest: Manifest) -> float:
    with replacing(manifest.folder / item.file) as file:
        return await write_file(service, item.request, file)
