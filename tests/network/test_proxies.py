"""Through real nginx and real Traefik."""

import asyncio
import json
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import replace

import httpx
import pytest

from tests.support import proxies
from tests.support.server import KEY, answer

HELD = "Fine. Then hang."
"""The engine speaks the first sentence, and never finishes the second."""
SPEECH = "/v1/audio/speech"


@contextmanager
def both_proxies(folders, server, idle_s=None):
    with (
        proxies.nginx(folders.mktemp("nginx"), server, idle_s) as nginx,
        proxies.traefik(folders.mktemp("traefik"), server, idle_s) as traefik,
    ):
        yield {"nginx": nginx, "traefik": traefik}


@pytest.fixture(scope="module")
def urls(tmp_path_factory, small):
    with both_proxies(tmp_path_factory, small) as urls:
        yield urls


@pytest.fixture(params=["nginx", "traefik"])
def proxied(request, small, urls):
    url = urls[request.param]
    with httpx.Client(
        base_url=url, headers=small.http.headers, timeout=60, trust_env=False
    ) as http:
        yield replace(small, url=url, http=http)


@asynccontextmanager
async def chunks_from(url, body):
    headers = {"Authorization": f"Bearer {KEY}", "X-Request-ID": "held"}
    async with (
        httpx.AsyncClient(headers=headers, timeout=30, trust_env=False, verify=False) as client,
        client.stream("POST", url, json=body) as response,
    ):
        yield response.raise_for_status().aiter_raw()


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (SPEECH, {"input": HELD}),
        (SPEECH, {"input": HELD, "response_format": "pcm"}),
        (SPEECH, {"input": HELD, "stream_format": "sse"}),
        (f"{SPEECH}/batch", {"items": [{"input": "Fine."}, {"input": "Then hang."}]}),
        ("/dev/captioned_speech", {"input": HELD}),
        ("/api/tts/stream", {"text": HELD}),
    ],
)
def test_every_byte_sent_so_far_arrives_while_the_engine_is_held(small, urls, path, body):
    async def run():
        steps = len(small.steps("hang"))
        async with chunks_from(small.url + path, body) as chunks:
            while len(small.steps("hang")) < steps + 10:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            sent = await anext(chunks)
            with pytest.raises(TimeoutError):
                while True:
                    sent += await asyncio.wait_for(anext(chunks), 0.2)
        for url in urls.values():
            async with chunks_from(url + path, body) as chunks:
                received = b""
                while len(received) < len(sent):
                    received += await anext(chunks)
            assert received.startswith(sent)

    asyncio.run(asyncio.wait_for(run(), 60))


_ITEM = {"content": [{"type": "text", "text": HELD}]}
_DUPLEX = [{"type": "session.config"}, {"type": "input.text", "text": HELD}, {"type": "input.done"}]


@pytest.mark.parametrize(
    ("path", "messages", "sign_of_audio"),
    [
        ("/v1/tts/stream", [{"text": HELD}], '"audio"'),
        ("/stream", [{"text": HELD}], "backend_first_chunk_sent"),
        (f"{SPEECH}/stream", _DUPLEX, "audio.done"),
        (
            "/v1/realtime",
            [{"type": "response.create", "response": {"input": [_ITEM]}}],
            "audio.delta",
        ),
    ],
)
def test_a_sockets_audio_arrives_while_the_engine_is_held(proxied, path, messages, sign_of_audio):
    with proxied.socket(path=path, max_queue=None) as socket:
        for message in messages:
            socket.send(json.dumps(message))
        while sign_of_audio not in (received := str(socket.recv(30))):
            assert '"type":"error"' not in received


def test_a_socket_survives_a_silence_that_ends_a_request(small, tmp_path_factory):
    with both_proxies(tmp_path_factory, small, idle_s=3) as urls, ExitStack() as stack:
        sockets = [
            stack.enter_context(replace(small, url=url).socket(ping_interval=None))
            for url in urls.values()
        ]
        assert small.http.post(urls["nginx"] + SPEECH, json={"input": "hang"}).status_code == 504
        for socket in sockets:
            socket.send(json.dumps({"text": "Still here."}))
            assert answer(socket)[1]["type"] == "end"


def test_the_largest_body_and_the_studios_origin_pass(proxied):
    response = proxied.speak("Ja.", {"Origin": proxied.url}, padding=" " * 2_000_000)
    assert response.status_code == 200


def test_a_response_that_is_cut_short_does_not_look_complete(proxied):
    with pytest.raises(httpx.RemoteProtocolError):
        proxied.speak("Fine. Then crash.")
