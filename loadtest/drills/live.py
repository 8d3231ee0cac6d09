"""Drills of the duplex socket."""

import asyncio
import json
import math
import random
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import numpy as np
from websockets.asyncio.client import ClientConnection, connect

from loadtest.client import Response
from loadtest.drills.listeners import listening, paragraphs, percentiles_ms
from loadtest.drills.lossy_proxy import LossyProxy
from loadtest.drills.server import ENGLISH, Count, DrillServer, Finding, Ray, running_server
from loadtest.player import Arrival, first_sound_s, stalls_s, to_samples
from onset_client import Audio, Client, Discard, SentenceDone, SentenceStarted

_WORD_S = 1 / 30
_MAX_DELAY_S = 0.05
_MAX_OPENING_WORDS = 13


@dataclass
class _Received:
    """What was sent and received for one utterance. Times count from its first word."""

    sentences: list[SentenceStarted] = field(default_factory=list)
    written: list[tuple[int, float]] = field(default_factory=list)
    """For each word, the number of characters sent so far, and when it was sent."""
    arrivals: list[Arrival] = field(default_factory=list)
    pcm: bytearray = field(default_factory=bytearray)

    @property
    def first_sound_s(self) -> float:
        return first_sound_s(self.arrivals, to_samples(bytes(self.pcm))) or np.inf


async def _speak_word_by_word(client: Client, text: str) -> _Received:
    heard, began, kept_bytes = _Received(), time.monotonic(), 0

    async def words() -> AsyncIterator[str]:
        for index, word in enumerate(re.finditer(r"\s*\S+", text)):
            await asyncio.sleep(began + index * _WORD_S - time.monotonic())
            heard.written.append((word.end(), time.monotonic() - began))
            yield word[0]

    async for event in client.speak(words()):
        if isinstance(event, SentenceStarted):
            heard.sentences.append(event)
        elif isinstance(event, Audio):
            heard.pcm += event.data
            heard.arrivals.append(Arrival(time.monotonic() - began, len(heard.pcm)))
        elif isinstance(event, SentenceDone):
            kept_bytes = len(heard.pcm)
        elif isinstance(event, Discard):
            del heard.sentences[-1], heard.pcm[kept_bytes:]
    return heard


async def opening(ray: Ray = False, rounds: Count = 3) -> AsyncIterator[Finding]:
    """Send 30 words a second, and compare first sound with HTTP's for the same opening clause."""
    from_first_s, waited_words, stalled = [], [], 0
    later_s: dict[bool, list[float]] = {True: [], False: []}
    async with (
        running_server(ENGLISH, ray=ray) as server,
        Client(server.url, voice="af_heart") as client,
    ):
        for text in paragraphs(2) * rounds:
            heard = await _speak_word_by_word(client, text)
            clause = heard.sentences[0]
            alone = await server.speak(clause.text)
            http_s = first_sound_s(alone.arrivals, to_samples(alone.pcm)) or 0
            last_word_s = next(at_s for chars, at_s in heard.written if chars >= clause.end)
            later_s[not clause.text[-1].isalnum()].append(
                heard.first_sound_s - last_word_s - http_s
            )
            from_first_s.append(heard.first_sound_s)
            waited_words.append(len(clause.text.split()))
            stalled += bool(stalls_s(heard.arrivals))
    for is_clause, kind in ((True, "ends with punctuation"), (False, "is cut between words")):
        met = bool(np.median(later_s[is_clause]) <= _MAX_DELAY_S) if is_clause else None
        title = f"Delay over HTTP after the opening's last word, if it {kind}"
        yield Finding(
            title, f"{percentiles_ms(later_s[is_clause])}, of {len(later_s[is_clause])}", met
        )
    yield Finding("First sound from the first word", percentiles_ms(from_first_s))
    most = max(waited_words)
    yield Finding("Words in an opening", f"at most {most}", most <= _MAX_OPENING_WORDS)
    yield Finding("Utterances that stalled", f"{stalled} of {len(from_first_s)}")


async def cancels(ray: Ray = False, count: Count = 1000) -> AsyncIterator[Finding]:
    """Time `input.cancel` to `session.done` on an idle, a full and an overloaded server."""
    async with running_server(ENGLISH, ray=ray) as server, _duplex(server) as socket:
        await _configure(socket)
        for title, others in (("Alone", 0), ("Beside 2 listeners", 2), ("Beside 8", 8)):
            responses: list[Response] = []
            async with listening(server, others, paragraphs(2), responses):
                trials = await _cancel_trials(socket, math.ceil(count / 3))
            waits_s, heard, stale = zip(*trials, strict=True)
            met = bool(np.percentile(waits_s, 95) <= _MAX_DELAY_S)
            yield Finding(title, f"{percentiles_ms(waits_s)}; {sum(heard)} had received audio", met)
            yield Finding(f"Stale frames in {len(trials)} cancels", str(sum(stale)), not any(stale))


async def _cancel_trials(socket: ClientConnection, count: int) -> Sequence[tuple[float, bool, int]]:
    rng, texts, trials = random.Random(0), paragraphs(5), []
    for _ in range(count):
        await socket.send(json.dumps({"type": "input.text", "text": rng.choice(texts)}))
        await asyncio.sleep(rng.uniform(0, 0.6))
        began, had_audio = time.monotonic(), False
        await socket.send(json.dumps({"type": "input.cancel"}))
        async for message in socket:
            had_audio |= isinstance(message, bytes)
            if isinstance(message, str) and json.loads(message)["type"] == "session.done":
                break
        wait_s = time.monotonic() - began
        # Wait long enough for any audio that was still being computed to arrive.
        await asyncio.sleep(0.15)
        trials.append((wait_s, had_audio, await _count_until_pong(socket)))
    return trials


async def idle(ray: Ray = False, count: Count = 500) -> AsyncIterator[Finding]:
    """Measure a caller's first sound with and without COUNT configured but idle sockets."""

    async def first_sounds_s() -> list[float]:
        times_s = []
        for _ in range(20):
            async with Client(server.url) as client:
                times_s.append((await _speak_word_by_word(client, "Hello.")).first_sound_s)
        return times_s

    async with running_server(ENGLISH, ray=ray) as server, AsyncExitStack() as sockets:
        yield Finding("With no idle sockets", percentiles_ms(await first_sounds_s()))
        for _ in range(count):
            await _configure(await sockets.enter_async_context(_duplex(server)))
        held = server.metric("leases") + server.metric("live_streams")
        yield Finding("Capacity held by idle sockets", f"{held:.0f}", not held)
        yield Finding(f"With {count} idle sockets", percentiles_ms(await first_sounds_s()))


async def network() -> AsyncIterator[Finding]:
    """Stream text through 100 ms delay each way, 30 ms jitter and 1% loss, then with resets."""
    texts, rng = paragraphs(3), random.Random(0)
    async with running_server(ENGLISH, ray=False) as server:
        proxy = LossyProxy(server.url, 0.1, 0.03, 0.01)
        # A long flush timeout keeps a lost packet from being taken for a pause in the text.
        async with proxy.listening() as url, Client(url, flush_after_ms=2000) as client:
            heard = [await _speak_word_by_word(client, text) for text in texts]
            whole = sum(map(_says_all_once, heard, texts))
            yield Finding("Complete", f"{whole} of {len(texts)}", whole == len(texts))
            needs_s = [sum(stalls_s(one.arrivals, 0)) for one in heard]
            yield Finding("The buffer that avoids a stall", percentiles_ms(needs_s))
            whole = 0
            for text in texts[::3]:
                asyncio.get_running_loop().call_later(rng.uniform(0.3, 2), proxy.cut)
                whole += _says_all_once(await _speak_word_by_word(client, text), text)
            summary = f"{whole} of {len(texts[::3])}, over {proxy.connections} connections"
            yield Finding("Complete after a reset", summary, whole == len(texts[::3]))


def _says_all_once(heard: _Received, text: str) -> bool:
    return " ".join(sentence.text for sentence in heard.sentences) == text


def _duplex(server: DrillServer) -> connect:
    url = f"{server.url.replace('http', 'ws')}/v1/audio/speech/stream"
    return connect(url, proxy=None, compression=None, max_queue=None)


async def _configure(socket: ClientConnection) -> None:
    config = {"type": "session.config", "response_format": "pcm", "stream_audio": True}
    await socket.send(json.dumps(config))
    await _count_until_pong(socket)


async def _count_until_pong(socket: ClientConnection) -> int:
    await socket.send(json.dumps({"type": "ping"}))
    others = 0
    while await socket.recv() != '{"type":"pong"}':
        others += 1
    return others
