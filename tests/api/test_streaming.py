"""The body of a streamed response, and its way through Serve's proxy, with no server."""

import asyncio

import pytest

from serve_app.api.streaming import LiveResponse
from serve_app.servers.ray_proxy import WINDOW_BYTES, IngressFlowControl, ProxyFlowControl

BLOCK = bytes(1 << 16)


class Client:
    def __init__(self):
        self.bodies, self.is_complete = [], False
        self.reads, self.leaves = asyncio.Event(), asyncio.Event()
        self.reads.set()

    async def receive(self):
        await self.leaves.wait()
        return {"type": "http.disconnect"}

    async def send(self, message):
        if message.get("body"):
            self.bodies.append(message["body"])
            await self.reads.wait()
        elif message["type"] == "http.response.body":
            self.is_complete = True

    async def get(self, app):
        await app({"type": "http", "headers": []}, self.receive, self.send)


async def until_idle():
    for _ in range(200):
        await asyncio.sleep(0)


def test_chunks_that_are_ready_together_are_one_write_and_none_waits_for_a_later_one():
    async def scenario():
        client = Client()

        async def chunks():
            for chunk in (b"first", b"a", b"b"):
                yield chunk
            await until_idle()
            assert client.bodies == [b"first", b"ab"]
            yield b"c"

        await client.get(LiveResponse(chunks(), "audio/pcm"))
        assert client.bodies == [b"first", b"ab", b"c"] and client.is_complete

    asyncio.run(scenario())


def test_a_failure_comes_after_the_audio_before_it_and_leaves_the_body_unfinished():
    async def chunks():
        yield b"first"
        yield b"second"
        raise LookupError

    client = Client()
    with pytest.raises(LookupError):
        asyncio.run(client.get(LiveResponse(chunks(), "audio/pcm")))
    assert client.bodies == [b"first", b"second"] and not client.is_complete


def behind_proxy(app):
    """As under Serve, what the ingress sends is queued without limit for the proxy to write."""

    async def serve(scope, receive, send):
        queue = asyncio.Queue()
        ingress = asyncio.create_task(IngressFlowControl(app)(scope, receive, queue.put))
        try:
            while (message := await queue.get()).get("body") != b"":
                await send(message)
            await send(message)
        finally:
            ingress.cancel()

    return ProxyFlowControl(serve)


@pytest.mark.parametrize("route", [lambda app: app, behind_proxy], ids=["embedded", "proxy"])
def test_a_client_that_stops_reading_stops_the_audio_and_later_gets_it_all(route):
    async def scenario():
        client, stopped, made = Client(), asyncio.Event(), 0

        async def chunks():
            nonlocal made
            yield b"first"
            await until_idle()
            client.reads.clear()
            stopped.set()
            while made < 5 * WINDOW_BYTES:
                made += len(BLOCK)
                yield BLOCK

        getting = asyncio.create_task(client.get(route(LiveResponse(chunks(), "audio/pcm"))))
        await stopped.wait()
        await until_idle()
        assert made <= 1.5 * WINDOW_BYTES
        client.reads.set()
        await asyncio.wait_for(getting, 30)
        assert b"".join(client.bodies) == b"first" + bytes(made) and client.is_complete

    asyncio.run(scenario())


def test_a_hang_up_during_a_blocked_write_leaves_nothing_running():
    async def scenario():
        client, closed = Client(), []

        async def chunks():
            try:
                yield b"first"
                client.reads.clear()
                yield b"blocked"
                await until_idle()
                client.leaves.set()
                await asyncio.Event().wait()
            finally:
                closed.append(True)

        await client.get(LiveResponse(chunks(), "audio/pcm"))
        assert closed and not client.is_complete
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(scenario())
