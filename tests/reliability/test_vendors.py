"""Keys, limits, the cache, the drain and telemetry on the vendors' routes."""

import secrets
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.server import HUM, running, wait_until
from tests.support.synthetic import WINDOWS
from tests.support.vendors import (
    POSTS,
    SOCKETS,
    audio,
    cartesia,
    deepgram,
    elevenlabs,
    generation,
)

PAIR = {"Authorization": "Bearer pair-key"}


def test_a_wrong_key_opens_no_socket_and_an_unknown_path_is_not_found(service):
    for say in SOCKETS.values():
        with pytest.raises(InvalidStatus, match="401"):
            say(service, "No.", key="wrong")
    with pytest.raises(InvalidStatus, match="404"):
        service.socket(path="/v1/listen").close()


def test_a_keys_limit_on_streams_counts_every_vendors(service):
    with ExitStack() as held:
        for _ in range(2):
            held.enter_context(service.stream("On. " * 2000, PAIR)).raise_for_status()
        for post in POSTS.values():
            refused = post(service, "More.", key="pair-key")
            assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        for say in SOCKETS.values():
            messages = say(service, "More.", key="pair-key")
            assert not audio(messages) and "rate_limit_exceeded" in str(messages).lower()
    wait_until(lambda: service.metric("live_streams") == 0)


def test_a_context_that_is_flushed_and_left_open_soon_holds_no_stream(single):
    with elevenlabs(single, sync_alignment=True) as wire:
        wire.send(text="Eins", flush=True)
        wire.receive()
        wait_until(lambda: single.metric("live_streams") == 0, 10)
        wire.send(text=" Zwei", flush=True, close_context=True)
        (alignment,) = filter(None, (m["alignment"] for m in wire.until(isFinal=True)))
        assert "".join(alignment["chars"]) == " Zwei"


def test_a_listed_prompt_comes_from_the_cache_and_is_counted_under_its_route(service):
    wait_until(lambda: "Rendered 3 of 3" in service.output)
    for route, speak in (*POSTS.items(), *SOCKETS.items()):
        speak(service, "Please hold.")
        steps = len(service.steps("Please hold"))
        speak(service, "Please hold.")
        assert len(service.steps("Please hold")) == steps >= WINDOWS
        assert service.metric("requests_total", route=route, status="200") >= 1


def test_a_callers_trace_goes_on_through_a_vendors_socket(service):
    trace_id = secrets.token_hex(16)
    headers = {"traceparent": f"00-{trace_id}-{'1' * 16}-01", "X-Request-ID": trace_id}
    with service.socket(path="/v1/speak?model=hum", headers=headers) as socket:
        socket.send('{"type": "Speak", "text": "Traced."}')
        socket.send('{"type": "Flush"}')
        (line,) = service.lines_for(trace_id)
    assert (line["trace_id"], line["route"], line["outcome"]) == (trace_id, "/v1/speak", "complete")


def test_a_drain_finishes_begun_contexts_refuses_new_ones_and_closes_for_a_reconnect(tmp_path):
    with running(tmp_path, HUM) as server:
        server.wait_for("/health/ready")
        with cartesia(server) as busy, deepgram(server) as idle, elevenlabs(server) as unused:
            busy.send(**generation("old", "Eins! ", True, flush=True))
            first = busy.until(type="flush_done")
            server.process.terminate()
            for wire in (idle, unused):
                with pytest.raises(ConnectionClosed, match="1012"):
                    wire.until(never=True)
            busy.send(**generation("new", "Zwei."))
            before = busy.until(context_id="new")
            assert before[-1]["status_code"] == 503
            busy.send(**generation("old", "Drei."))
            assert len(audio([*first, *before, *busy.until(type="done")])) == 1.4 * 48_000
            with pytest.raises(ConnectionClosed, match="1012"):
                busy.receive()
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.output
