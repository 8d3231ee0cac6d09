import asyncio
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

from tests.support.server import HUM, KEY, running, wait_until
from tests.support.sound import RATE
from tests.support.synthetic import WINDOWS

LONG = "Go on. " * 2000


def is_idle(server):
    return server.metric("leases") == server.metric("live_streams") == 0


class Listener:
    """Plays the first seconds of an endless stream, and then stays connected."""

    PLAYS_S = 7
    """This reaches into the second sentence."""
    BUFFER_S = 0.5
    """The player starts this late, which covers the delays of a loaded host."""

    def __init__(self, response):
        self.response, self.heard_s, self.dry_s = response, 0, 0
        if response.status_code != 200:
            return
        # The connection closes when this iterator is dropped.
        self._chunks, began = response.iter_bytes(), time.monotonic()
        while self.heard_s < self.PLAYS_S:
            chunk = next(self._chunks)
            self.dry_s = max(self.dry_s, time.monotonic() - began - self.BUFFER_S - self.heard_s)
            self.heard_s += len(chunk) / 2 / RATE


def test_a_full_shard_feeds_its_listeners_refuses_others_clearly_and_recovers(service):
    """The engine's RTF is 0.2 at best, so a replica has room for four, or fewer on a slow host.

    The engine sleeps through its steps, so its speed does not depend on the CPU.
    """

    def listen(_):
        body = {"input": "Lengthy. " * 2000, "response_format": "pcm"}
        # A stream that is admitted with no time to spare for it never begins, and times out here.
        stream = service.http.stream("POST", "/v1/audio/speech", json=body, timeout=30)
        return Listener(held.enter_context(stream))

    wait_until(lambda: is_idle(service))
    before = service.metric("refusals_total", reason="overloaded")
    with ExitStack() as held, ThreadPoolExecutor(30) as pool:
        listeners = list(pool.map(listen, range(30)))
        assert [listener.dry_s for listener in listeners if listener.dry_s] == []
        responses = [listener.response for listener in listeners]
        statuses = Counter(response.status_code for response in responses)
        room, replicas = statuses[200], service.metric("replicas", shard="hum")
        assert statuses == {200: room, 429: 30 - room}
        assert 2 * replicas <= room <= 4 * replicas
        assert service.metric("load") > 2

        for refused in (response for response in responses if response.status_code == 429):
            refused.read()
            assert 1 <= int(refused.headers["retry-after"]) <= 30
            assert refused.json()["error"]["code"] == "overloaded"
    assert service.metric("refusals_total", reason="overloaded") - before == 30 - room
    assert service.speak("Room again.").status_code == 200


def test_a_stream_waits_in_the_queue_until_there_is_room(tmp_path):
    with running(tmp_path, {**HUM, "admission": {"utilisation": 0.15}}) as server:
        server.wait_for("/health/ready")
        with ThreadPoolExecutor(1) as pool:
            with server.stream(LONG):
                waiting = pool.submit(
                    server.speak, "Mine. " + LONG[:70], {"X-Request-ID": "queued"}, speed=0.25
                )
                wait_until(lambda: server.metric("queued_streams") == 1)
                assert not server.steps("Mine")
            assert waiting.result().status_code == 200
        assert server.lines_for("queued")[0]["queue_s"] > 0


def test_the_longest_text_starves_neither_listeners_nor_other_work(service):
    with service.stream("Far. " * 20_000) as longest:
        reading = longest.iter_bytes()
        next(reading)
        assert service.speak("A listener.").status_code == 200
        assert service.http.post("/v1/audio/speech", json={"text": "None."}).status_code == 200


def test_a_client_that_stops_reading_stops_the_work_and_can_go_on(service):
    """Each sentence is 500 kB. Unchecked, all 30 MB would be made and held."""
    body = b'{"input": "%s", "response_format": "pcm"}' % (b"Unread large. " * 60)
    head = f"POST /v1/audio/speech HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n"
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        client.connect(("127.0.0.1", httpx.URL(service.url).port))
        client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        wait_until(lambda: service.steps("Unread"))
        service.wait_until_idle("Unread")
        made = len(service.steps("Unread"))
        assert made <= 6 * WINDOWS
        client.settimeout(20)
        while len(service.steps("Unread")) < made + 5 * WINDOWS:
            assert client.recv(1 << 20)
    wait_until(lambda: is_idle(service))


def test_hang_ups_at_any_moment_leak_no_slot(service):
    async def hang_up(client, after_s):
        body = {"input": LONG, "response_format": "pcm"}
        with suppress(TimeoutError):
            async with asyncio.timeout(after_s):
                await client.post("/v1/audio/speech", json=body)

    async def storm():
        options = {"headers": service.http.headers, "trust_env": False}
        async with httpx.AsyncClient(base_url=service.url, **options) as client:
            for _ in range(6):
                await asyncio.gather(*(hang_up(client, 0.004 * 1.6**i) for i in range(10)))

    asyncio.run(storm())
    wait_until(lambda: is_idle(service) and service.metric("queued_streams") == 0)
    service.wait_until_idle("Go on")


@pytest.mark.slow
@pytest.mark.longest
def test_load_scales_a_shard_up_and_down_and_no_request_fails(fleet):
    def speak_until(replicas, pause_s):
        deadline = time.monotonic() + 90
        while fleet.metric("replicas", shard="twin") != replicas:
            assert fleet.speak("Bonjour. " * 2, voice="twin").status_code == 200
            assert time.monotonic() < deadline
            time.sleep(pause_s)

    speak_until(2, pause_s=0.2)
    speak_until(1, pause_s=2)


@pytest.mark.parametrize("header", ["x-request-disconnect-disabled", "x-request-timeout-seconds"])
def test_a_caller_cannot_switch_off_serves_handling_of_requests(fleet, header):
    value = {"x-request-timeout-seconds": "0.01"}.get(header, "?1")
    with fleet.stream(f"{header}. " * 500, {header: value}) as response:
        assert response.status_code == 200
    wait_until(lambda: is_idle(fleet))
