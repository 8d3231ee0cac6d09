"""Serve's proxy and the ingress are replaced when they die, and only then."""

import time
from contextlib import suppress

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.server import HUM, answer, running, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.longest]
TITLES = ("ProxyActor", "onset:ingress")


@pytest.fixture(scope="module")
def lone(tmp_path_factory):
    """With one ingress, so that no other can stand in for it."""
    settings = {**HUM, "scaling": {"ingress": 1}}
    with running(tmp_path_factory.mktemp("lone"), settings, "--ray") as server:
        server.wait_for("/health/ready")
        yield server


def speech(server):
    with suppress(httpx.TransportError):
        return server.speak("Count. Count on.").content


@pytest.mark.parametrize("title", TITLES)
def test_speech_is_served_again_after_a_kill(lone, title):
    whole, (victim,) = speech(lone), lone.processes(title)
    assert whole
    with lone.socket() as socket:
        victim.kill()
        with pytest.raises(ConnectionClosed):
            socket.recv(60)
    wait_until(lambda: speech(lone) == whole, 120)
    assert lone.processes(title) != [victim]
    # A socket's messages reach the ingress by another route than a request's body does.
    with lone.socket() as socket:
        socket.send('{"text": "Count."}')
        assert answer(socket)[1]["type"] == "end"


def test_a_proxy_and_an_ingress_that_answer_nothing_for_12_s_are_kept(lone):
    lone.wait_for("/health/ready")
    busy = [process for title in TITLES for process in lone.processes(title)]
    try:
        for process in busy:
            process.suspend()
        time.sleep(12)
    finally:
        for process in busy:
            process.resume()
    # Long enough for several more health checks.
    time.sleep(4)
    assert lone.speak("Count.").status_code == 200
    assert [process for title in TITLES for process in lone.processes(title)] == busy
