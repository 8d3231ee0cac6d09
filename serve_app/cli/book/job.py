"""Speaks the pieces that the work file lacks, and shows the progress."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing
from functools import partial

from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

from serve_app.cli.book.encoding import Encoding, PieceEncoder
from serve_app.cli.book.plan import PlannedChapter, PlannedPiece
from serve_app.cli.book.work_file import WorkFile
from serve_app.cli.common import CommandError
from serve_app.cli.retries import with_retries
from serve_app.cli.subtitles import Cue, cues_of, without_markup
from serve_app.speech.errors import SpeechError
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, Synthesiser, TimedWord
from serve_app.speech.planner import FINAL_PAUSE_S

_SHORTEST_SILENCE_S = 0.1
"""Every piece ends in this much silence, so that the join to the next cannot be heard."""
_ESTIMATE_OVER_S = 1800
"""The time left is estimated from this much of the past, since a piece can take a minute."""


class Job:
    def __init__(self, service: Synthesiser, work: WorkFile, encoding: Encoding, jobs: int) -> None:
        self._service, self._work, self._encoding, self._jobs = service, work, encoding, jobs
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            *Progress.get_default_columns()[1:],
            TimeElapsedColumn(),
            console=self._console,
            disable=not self._console.is_interactive,
            speed_estimate_period=_ESTIMATE_OVER_S,
        )
        self.spoken_pieces = 0

    def run(
        self, chapters: Sequence[PlannedChapter], on_chapter: Callable[[PlannedChapter], object]
    ) -> None:
        """Calls `on_chapter` as each is complete."""
        pieces = {one.key: one.piece for chapter in chapters for one in chapter.pieces}
        total = sum(len(piece.text) for piece in pieces.values())
        done = sum(len(piece.text) for key, piece in pieces.items() if self._work.has(key))
        task = self._progress.add_task("", total=total, completed=done)

        async def work(chapter: PlannedChapter, queue: Iterator[PlannedPiece]) -> None:
            for planned in queue:
                await self._speak_with_retries(chapter, planned)
                self.spoken_pieces += 1
                self._progress.advance(task, len(planned.piece.text))

        async def work_through_book() -> None:
            for place, chapter in enumerate(chapters, 1):
                description = f"Chapter {place} of {len(chapters)}"
                self._progress.update(task, description=description)
                left = {one.key: one for one in chapter.pieces if not self._work.has(one.key)}
                if left and self._progress.disable:
                    self._console.print(f"{description}: {chapter.title}", soft_wrap=True)
                queue = iter(left.values())
                await asyncio.gather(*(work(chapter, queue) for _ in range(self._jobs)))
                on_chapter(chapter)

        with self._progress:
            asyncio.run(work_through_book())

    async def _speak_with_retries(self, chapter: PlannedChapter, planned: PlannedPiece) -> None:
        try:
            await with_retries(partial(self._speak, chapter, planned))
        except SpeechError as error:
            place = f"{chapter}, near {planned.piece.text[:40]!r}"
            raise CommandError(f"{place}: {error} The work so far is kept.") from None

    async def _speak(self, chapter: PlannedChapter, planned: PlannedPiece) -> None:
        request, encoder = planned.request, PieceEncoder(self._encoding)
        words: list[TimedWord] = []
        async with aclosing(self._service.speak(request)) as events:
            async for event in events:
                if isinstance(event, AudioChunk):
                    encoder.write(event.data)
                elif isinstance(event, SegmentStarted):
                    words += event.words_in_response()
                elif isinstance(event, Finished):
                    for skipped in event.skipped:
                        message = f"{chapter}: the voice cannot say {skipped.text[:80]!r}."
                        self._console.print(message, soft_wrap=True)
        cues = list(cues_of(*without_markup(request.text, words, request.text_options)))
        cues = _without_overlaps(cues, encoder.duration_s)
        silence_s = max(planned.piece.pause_s - FINAL_PAUSE_S, _SHORTEST_SILENCE_S)
        self._work.add(planned.key, cues, *encoder.finish(silence_s))


def _without_overlaps(cues: list[Cue], end_s: float) -> list[Cue]:
    """For a voice that gives no timings, the estimates may run into the next sentence."""
    fitted = []
    for cue in reversed(cues):
        fitted.append(Cue(min(cue.start_s, end_s), min(cue.end_s, end_s), cue.text))
        end_s = fitted[-1].start_s
    return fitted[::-1]
