"""Files that wait to be downloaded, as two ingresses see them."""

import asyncio
import io
import random
from contextlib import asynccontextmanager

import pytest

from serve_app.audio.formats import AudioFormat
from serve_app.redis_link import RedisLink
from serve_app.speech.download_stores import (
    DownloadLostError,
    FolderDownloads,
    RedisDownloads,
    StoreLimits,
)
from serve_app.speech.downloads import Downloads, SavingSynthesiser, new_name
from serve_app.speech.events import AudioChunk, Finished
from serve_app.speech.request import SpeechRequest
from tests.support.programs import Redis
from tests.support.server import free_port, wait_until

NAME = new_name(AudioFormat.PCM)


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as running:
        yield running


@pytest.fixture(autouse=True)
def _patient_with_redis(monkeypatch):
    monkeypatch.setattr("serve_app.redis_link.TIMEOUT_S", 10)


@asynccontextmanager
async def link_to(url):
    link = RedisLink(url)
    watching = asyncio.create_task(link.watch())
    await asyncio.sleep(0)
    yield link
    watching.cancel()
    await asyncio.wait([watching])


@pytest.fixture(params=["folder", "redis"])
def with_store(request, tmp_path):
    """Runs a function on a store that has the given limits."""

    async def run(use, limits):
        if request.param == "folder":
            return await use(FolderDownloads(tmp_path / "downloads", limits))
        (redis := request.getfixturevalue("redis")).client.flushall()
        async with link_to(redis.url) as link:
            return await use(RedisDownloads(link, limits))

    return lambda use, limits: asyncio.run(run(use, limits))


async def content_of(downloads, name):
    if not (found := await downloads.find(name)):
        return None
    return b"".join([block async for block in found[0].read(name, 0, found[1])])


def test_any_part_of_a_file_can_be_read(with_store):
    content = random.Random(0).randbytes(700_000)

    async def use(store):
        assert await store.put("a", io.BytesIO(content))
        for start, end in [(0, 700_000), (262_143, 262_145), (524_288, 699_999)]:
            assert b"".join([b async for b in store.read("a", start, end)]) == content[start:end]
        with pytest.raises(DownloadLostError):
            await anext(store.read("gone", 0, 1))

    with_store(use, StoreLimits(1 << 20))


@pytest.mark.parametrize("limits", [StoreLimits(total_bytes=29), StoreLimits(1000, files=2)])
def test_the_oldest_files_make_room(with_store, limits):
    async def use(store):
        for name in "dcba":
            await store.put(name, io.BytesIO(bytes(10)))
            # A file system's clock may advance only every 10 ms.
            await asyncio.sleep(0.02)
        return [await store.size_bytes(name) for name in "dcba"]

    assert with_store(use, limits) == [None, None, 10, 10]


def test_a_file_expires(with_store):
    async def use(store):
        assert await store.put("a", io.BytesIO(b"x"))
        await asyncio.sleep(0.25)
        return await store.size_bytes("a")

    assert with_store(use, StoreLimits(1000, lifetime_s=0.2)) is None


def test_expired_files_leave_the_disk(tmp_path):
    store = FolderDownloads(folder := tmp_path / "downloads", StoreLimits(1000, lifetime_s=0.05))
    assert asyncio.run(store.put("a", io.BytesIO(b"x")))
    wait_until(lambda: store.delete_expired() or not list(folder.iterdir()))


def test_with_redis_another_pod_has_the_file(redis, tmp_path):
    async def run():
        async with link_to(redis.url) as one, link_to(redis.url) as other:
            await Downloads(tmp_path / "one", one).put(NAME, io.BytesIO(b"audio"))
            return await content_of(Downloads(tmp_path / "other", other), NAME)

    assert asyncio.run(run()) == b"audio"
    assert all(redis.client.pttl(key) > 0 for key in redis.client.scan_iter())


def test_while_redis_is_down_only_the_same_machine_has_the_file(tmp_path):
    async def run():
        async with link_to(f"redis://127.0.0.1:{free_port()}") as link:
            await Downloads(tmp_path / "one", link).put(NAME, io.BytesIO(b"audio"))
            pods = (Downloads(tmp_path / pod, link) for pod in ("one", "other"))
            return [await content_of(pod, NAME) for pod in pods]

    assert asyncio.run(run()) == [b"audio", None]


class FourChunks:
    async def speak(self, request):
        for _ in range(4):
            yield AudioChunk(b"ab")
        yield Finished(1)


def speak_and_download(folder, events_read=5):
    async def run():
        downloads = Downloads(folder, None)
        saving = SavingSynthesiser(FourChunks(), downloads, NAME, AudioFormat.PCM)
        events = saving.speak(SpeechRequest("Hi"))
        last = [await anext(events) for _ in range(events_read)][-1]
        await events.aclose()
        return last, await content_of(downloads, NAME)

    return asyncio.run(run())


@pytest.mark.parametrize(("limit_bytes", "kept"), [(8, b"abababab"), (7, None)])
def test_a_response_is_kept_up_to_the_limit_and_completes_either_way(
    tmp_path, monkeypatch, limit_bytes, kept
):
    monkeypatch.setattr("serve_app.speech.downloads.MAX_FILE_BYTES", limit_bytes)
    assert speak_and_download(tmp_path / "downloads") == (Finished(1), kept)


def test_a_response_completes_when_the_folder_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert speak_and_download(tmp_path / "file" / "downloads") == (Finished(1), None)


def test_a_response_that_was_abandoned_is_not_kept(tmp_path):
    assert speak_and_download(tmp_path / "downloads", events_read=3) == (AudioChunk(b"ab"), None)
