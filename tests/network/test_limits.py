"""Clients that are slow, many, or never finish."""

import json
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import psutil
import pytest
from websockets.exceptions import InvalidStatus

from tests.support.server import KEY, answer, wait_until

SIZE = 2_000_000
PROBE = b"GET /health/live HTTP/1.1\r\n\r\n"
LAST_PROBE = b"GET /health/live HTTP/1.1\r\nConnection: close\r\n\r\n"
_AUTHORISED = b"HTTP/1.1\r\nHost: onset\r\nAuthorization: Bearer %s\r\n" % KEY.encode()
UPGRADE = (
    b"GET /v1/tts/stream " + _AUTHORISED + b"Upgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
FRAME = b"\x81\xff" + SIZE.to_bytes(8, "big") + bytes(4)
FIRST_FRAGMENT, EMPTY_FRAGMENT = b"\x01\x81\0\0\0\0 ", b"\x00\x80\0\0\0\0"
EVENT = b'{"type": "synthesize", "data_length": %d}\n' % SIZE


def post(path, size=SIZE):
    return b"POST %s %sContent-Length: %d\r\n\r\n" % (path.encode(), _AUTHORISED, size)


@pytest.fixture
def connect():
    """Opens a connection to a server. If given a `first` request, reads its response's headers."""
    with ExitStack() as stack:

        def open_one(server, sent=b"", first=None):
            is_wyoming = sent.startswith(b"{")
            port = server.settings["wyoming_port"] if is_wyoming else urlsplit(server.url).port
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), 30))
            if first:
                client.sendall(first)
                assert client.recv(4096).startswith((b"HTTP/1.1 101", b"HTTP/1.1 200"))
            with suppress(ConnectionError):
                client.sendall(sent)
            return client

        yield open_one


def until_closed(client):
    received = b""
    with suppress(ConnectionError):
        while more := client.recv(65536):
            received += more
    return received


def test_whatever_drips_is_closed_in_time_and_told_why(limited, connect):
    late_headers, late_body = (
        b"headers did not arrive within 3 s",
        b"body did not arrive within 4 s",
    )
    late_message = b"message did not arrive within 4 s"
    cases = [
        (connect(limited), b"", b""),
        (connect(limited, b"GET / HTTP/1.1\r\nA: "), b"a", late_headers),
        (connect(limited, b"GET / HTTP/1.1\r\nA: ", first=PROBE), b"a", late_headers),
        (connect(limited, post("/v1/audio/speech")), b" ", late_body),
        (connect(limited, post("/mcp"), first=PROBE), b" ", b"HTTP/1.1 408"),
        (connect(limited, post("/health/live")), b" ", b"HTTP/1.1 405"),
        (connect(limited, FRAME, first=UPGRADE), b" ", late_message),
        (connect(limited, FIRST_FRAGMENT, first=UPGRADE), EMPTY_FRAGMENT, late_message),
        (connect(limited, EVENT), b" ", late_message),
    ]
    kept_alive = connect(limited, first=PROBE)
    with limited.socket() as idle:
        dripping = {client: drop for client, drop, _ in cases if drop}

        def all_are_closed():
            for client, drop in list(dripping.items()):
                try:
                    client.send(drop)
                except ConnectionError:
                    del dripping[client]
            return not dripping

        wait_until(all_are_closed)
        for client, _, why in cases:
            assert why in until_closed(client)

        idle.send(json.dumps({"text": "Ja."}))
        assert answer(idle)[1]["type"] == "end"
    kept_alive.sendall(LAST_PROBE)
    assert b"HTTP/1.1 200" in until_closed(kept_alive)


@pytest.mark.parametrize(
    "endless", [b"A: " + b"a" * 80_000, b"A: a\r\n" * 2000], ids=["one", "many"]
)
def test_endless_headers_are_refused(server, connect, endless):
    assert until_closed(connect(server, b"GET / HTTP/1.1\r\n" + endless)).startswith(
        b"HTTP/1.1 431"
    )


def test_deep_pipelining_is_refused_and_shallow_is_answered(limited, connect):
    assert until_closed(connect(limited, PROBE * 9 + LAST_PROBE)).count(b"200 OK") == 10
    assert until_closed(connect(limited, PROBE * 999 + LAST_PROBE)).count(b"200 OK") < 1000


def test_hanging_up_stops_a_stream_that_has_a_request_pipelined_behind_it(limited, connect):
    body = json.dumps({"input": "hang in a pipeline"}).encode()
    with connect(limited, post("/v1/audio/speech", len(body)) + body + PROBE):
        wait_until(lambda: limited.steps("in a pipeline"))
    limited.wait_until_idle("in a pipeline")


def test_a_socket_that_floods_the_server_with_bytes_is_closed(limited, connect):
    client, message = connect(limited, first=UPGRADE), FRAME + b"x" * SIZE
    with pytest.raises(ConnectionError):
        for _ in range(200):
            client.sendall(message)
    assert b"Data came faster" in until_closed(client)


@pytest.mark.parametrize(
    ("start", "first"),
    [(post("/v1/audio/speech"), None), (FRAME, UPGRADE), (EVENT, None)],
    ids=["http", "websocket", "wyoming"],
)
def test_unfinished_messages_share_a_budget_and_their_memory_comes_back(
    limited, connect, start, first
):
    processes = [*limited.processes("ProxyActor"), *limited.processes("onset:ingress")]
    processes = processes or [psutil.Process(limited.process.pid)]

    def resident_mib():
        return sum(process.memory_info().rss for process in processes) >> 20

    assert limited.speak("Ja.").status_code == 200
    before_mib = resident_mib()
    hogs = [connect(limited, start + b" " * (SIZE - 1), first) for _ in range(40)]
    assert b"Too many large requests" in until_closed(hogs[0])
    assert limited.speak("Ja.").status_code == 200
    assert limited.speak("Ja.", padding=" " * SIZE).status_code == 200
    for hog in hogs:
        hog.close()
    wait_until(lambda: resident_mib() < before_mib + 10 * len(processes))


def test_idle_connections_make_way_and_a_stream_under_way_does_not(limited, connect):
    text = "A huge one."
    with limited.stream(text) as unread, limited.socket() as quiet:
        idle = [connect(limited, first=PROBE) for _ in range(110)]
        until_closed(idle[0])
        assert connect(limited, first=PROBE)
        assert unread.read() == limited.speak(text).content
        quiet.send(json.dumps({"text": "Ja."}))
        assert answer(quiet)[1]["type"] == "end"


def test_sockets_cannot_take_the_connections_that_requests_need(limited, connect):
    for _ in range(75):
        connect(limited, first=UPGRADE)
    with pytest.raises(InvalidStatus, match="503"), limited.socket():
        pass
    assert limited.speak("Ja.").status_code == 200


def test_busy_connections_leave_room_for_probes(limited, connect):
    for _ in range(75):
        connect(limited, first=UPGRADE)
    body = json.dumps({"text": "hang"}).encode()
    endless = post("/v1/audio/speech", len(body)) + body
    for _ in range(14):
        connect(limited, endless)

    def is_full_after_one_more():
        # This check is itself a busy connection for a moment, and may get the new one refused.
        connect(limited, endless)
        return limited.http.get("/v1/models").status_code == 503

    wait_until(is_full_after_one_more)
    assert limited.http.get("/health/live").status_code == 200


def test_idle_wyoming_connections_make_way_and_a_speaking_one_does_not(limited, connect):
    start, ping = b'{"type": "synthesize-start"}\n', b'{"type": "ping"}\n'
    speaking = connect(limited, start + ping)
    assert b"pong" in speaking.recv(4096)
    idle = [connect(limited, ping) for _ in range(110)]
    assert b"too many connections" in until_closed(idle[0])
    speaking.sendall(b'{"type": "synthesize-stop"}\n')
    assert b"audio-start" in speaking.recv(4096)


def test_the_limit_on_open_files_lowers_the_limit_on_connections(small):
    assert "limits.connections is lowered to 100" in small.output
