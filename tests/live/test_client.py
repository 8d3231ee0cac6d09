import asyncio
import subprocess
import sys
import wave
from contextlib import aclosing

import pytest

from loadtest.drills.lossy_proxy import LossyProxy
from onset_client import (
    Audio,
    Client,
    Discard,
    ProtocolError,
    SentenceDone,
    SentenceStarted,
    ServerError,
)
from onset_client.checker import Checker
from tests.support.server import HUM, KEY, ROOT, environment, running

SENTENCES = [f"Count number {word}." for word in ("one", "two", "three", "four")]
TEXT = " ".join(SENTENCES)


async def tokens():
    for word in TEXT.split():
        await asyncio.sleep(0.002)
        yield word + " "


async def listen(client, on_audio=lambda sentence: None):
    """The sentences that were finished, with their audio, and how many were discarded."""
    kept, discarded = [], 0
    async for event in client.speak(tokens()):
        if isinstance(event, SentenceStarted):
            sentence, data = event, b""
            assert TEXT[event.start : event.end] == event.text
        elif isinstance(event, Audio):
            data += event.data
            on_audio(sentence)
        elif isinstance(event, SentenceDone):
            kept.append((sentence.text, data))
        discarded += isinstance(event, Discard)
    return kept, discarded


def client_of(url, **options):
    return Client(url, KEY, voice="hum", sample_rate=16_000, flush_after_ms=9000, **options)


def through(link, fault=None, **options):
    faults = [fault] if fault else []

    def on_audio(sentence):
        if "two" in sentence.text and faults:
            faults.pop()()

    async def run():
        async with link.listening() as url, client_of(url, **options) as client:
            return await listen(client, on_audio)

    return asyncio.run(run())


@pytest.fixture(scope="module")
def clean(embedded_server):
    kept, discarded = through(LossyProxy(embedded_server.url))
    assert ([text for text, _ in kept], discarded) == (SENTENCES, 0)
    return kept


def test_delay_jitter_and_loss_change_nothing(embedded_server, clean):
    assert through(LossyProxy(embedded_server.url, 0.1, 0.03, 0.01)) == (clean, 0)


@pytest.mark.parametrize("fault", ["cut", "silence"])
def test_after_a_drop_mid_sentence_it_resumes_at_that_sentence(server, fault):
    (clean, _), link = through(LossyProxy(server.url)), LossyProxy(server.url)
    assert [text for text, _ in clean] == SENTENCES
    assert through(link, getattr(link, fault), ping_s=0.5) == (clean, 1)
    assert link.connections == 2


def test_after_a_drain_it_moves_to_another_server(embedded_server, clean, tmp_path):
    async def run(link, old):
        async with link.listening() as url, client_of(url) as client:
            link.url = embedded_server.url
            return [await listen(client, lambda _: old.process.terminate()) for _ in range(2)]

    with running(tmp_path, HUM) as old:
        old.wait_for("/health/ready")
        assert asyncio.run(run(link := LossyProxy(old.url), old)) == [(clean, 0)] * 2
    assert link.connections == 2


def test_leaving_the_loop_interrupts_and_keeps_the_connection(embedded_server, clean):
    async def run(link):
        async with link.listening() as url, client_of(url) as client:
            async with aclosing(client.speak("Fine. Then hang up on it.")) as events:
                async for event in events:
                    if isinstance(event, SentenceDone):
                        break
            await client.report(0.1)
            return await listen(client)

    assert asyncio.run(run(link := LossyProxy(embedded_server.url))) == (clean, 0)
    assert link.connections == 1
    embedded_server.wait_until_idle("up on it")


@pytest.mark.parametrize(
    ("key", "voice", "status"), [("wrong", "hum", 401), (KEY, "nobody", 404), (KEY, "hum", 500)]
)
def test_what_a_retry_cannot_mend_is_raised(embedded_server, key, voice, status):
    async def run():
        async with Client(embedded_server.url, key, voice=voice) as client:
            return [event async for event in client.speak("crash")]

    with pytest.raises(ServerError) as raised:
        asyncio.run(run())
    assert raised.value.status == status


START = {"type": "audio.start", "sentence_index": 0, "sentence_text": "a", "sample_rate": 8000}
START |= {"text_start": 0, "text_end": 1}
DONE = {"type": "audio.done", "sentence_index": 0, "total_bytes": 2, "finish_reason": "complete"}


@pytest.mark.parametrize(
    "messages",
    [
        [b"ab"],
        [START, START],
        [START, b"a", DONE],
        [START | {"sentence_index": 1}],
        [START, b"ab", DONE, START | {"sentence_index": 1}],
        [START, b"ab", DONE, {"type": "session.done", "total_sentences": 2}],
    ],
)
def test_a_wrong_order_or_count_is_caught(messages):
    checker = Checker(0)
    for message in messages[:-1]:
        list(checker.read(message))
    with pytest.raises(ProtocolError):
        list(checker.read(messages[-1]))


def test_the_example_runs(embedded_server, tmp_path):
    command = [sys.executable, ROOT / "examples/speak_tokens.py", embedded_server.url, KEY]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment(), text=True)
    with wave.open(str(tmp_path / "answer.wav")) as file:
        assert output.startswith("Of course,\n") and file.getnframes() > 4 * 24_000
