"""What release 0.1.0 stored still opens. The files were written by that release."""

import asyncio
import shutil
from pathlib import Path

from typer.testing import CliRunner

from serve_app.cli import app
from serve_app.settings import CacheSettings
from serve_app.speech.cache.prompt_cache import PromptCache
from serve_app.speech.cache.stores import MemoryStore
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, TimedWord
from serve_app.telemetry.request_record import RequestRecord
from tests.support import synthetic

STORED = Path(__file__).with_name("stored_0.1.0")
KEY = "onset:prompt:1:e2cb5ad37a9406b043be751ff8175bc0f31d0ad22c062b808e6035752efe3910"


def test_a_batch_folder_resumes_and_only_its_failed_item_is_tried_again(tmp_path):
    folder = shutil.copytree(STORED / "batch", tmp_path / "batch")
    config = tmp_path / "hum.yaml"
    config.write_text(f"shards: {{hum: {{engine: '{synthetic.ENGINE}', languages: de}}}}")
    arguments = ["batch", STORED / "texts.csv", "-o", folder, "--config", config]
    arguments += ["--format", "flac", "--sample-rate", 8000]
    assert (
        "0 made, 2 already there, 1 failed" in CliRunner().invoke(app, map(str, arguments)).stdout
    )
    for file in (STORED / "batch").iterdir():
        assert (folder / file.name).read_bytes() == file.read_bytes()


def test_a_cache_entry_is_played_whole():
    async def play():
        store = MemoryStore(settings := CacheSettings())
        await store.put(KEY, (STORED / "cache_entry").read_bytes())
        events = PromptCache(settings, store).speak(KEY, True, RequestRecord(), synthesise=None)
        return [event async for event in events]

    started, *events, finished = asyncio.run(play())
    words = TimedWord(0, 2, 0.1, 0.275), TimedWord(3, 8, 0.325, 0.65)
    assert (started, finished) == (SegmentStarted(0, 9, 0, words), Finished(0.85))
    assert sum(len(event.data) for event in events if isinstance(event, AudioChunk)) == 6800
