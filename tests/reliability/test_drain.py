import json
import signal
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.server import HUM, answer, running, wait_until

TEXT = "Count. " * 25


def closed_with(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(30)
    return closed.value.rcvd.code


def drains_on_sigterm(server):
    whole = server.speak(TEXT).content
    with server.socket() as idle, server.socket() as busy, server.stream(TEXT) as response:
        busy.send(json.dumps({"text": TEXT, "format": "pcm"}))
        first = json.loads(busy.recv(30))
        server.process.terminate()

        assert closed_with(idle) == 1012
        ready = server.http.get("/health/ready")
        assert (ready.status_code, ready.json()["status"]) == (503, "draining")
        assert server.http.get("/health/live").status_code == 200
        late = server.speak("Too late.")
        assert (late.status_code, late.headers["retry-after"]) == (503, "2")

        assert response.read() == whole
        assert (first["type"], answer(busy)[1]["type"], closed_with(busy)) == ("audio", "end", 1012)
    assert server.process.wait(60) == 0
    assert "Traceback" not in server.output


def drains_on_request(server, file):
    whole = server.speak(TEXT).content
    with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=10)) as idle:
        idle.request("GET", "/health/live")
        assert idle.getresponse().read()
        with server.stream(TEXT) as response:
            file.touch()
            wait_until(lambda: server.metric("draining"))
            meanwhile = server.speak("Still.")
            assert (meanwhile.status_code, meanwhile.headers["connection"]) == (200, "close")
            assert response.read() == whole
        assert idle.sock.recv(1) == b""
    wait_until(lambda: not file.exists())
    assert server.speak("Too late.").status_code == 503
    server.process.terminate()
    assert server.process.wait(60) == 0


def test_sigterm_lets_streams_finish_and_closes_sockets_for_a_reconnect(tmp_path):
    with running(tmp_path, HUM) as server:
        server.wait_for("/health/ready")
        drains_on_sigterm(server)


@pytest.mark.slow
@pytest.mark.uses("fleet")  # Its own Ray would not fit in memory beside the largest models.
def test_under_ray_the_ingress_scales_both_ways_and_sigterm_drains(tmp_path):
    scaling = {"ingress_connections": 4, "up_delay_s": 0, "down_delay_s": 0, "ingress": {"max": 2}}
    with running(tmp_path, {**HUM, "scaling": scaling}, "--ray") as server, ExitStack() as stack:
        server.wait_for("/health/ready")
        (first,), (proxy,) = server.processes("onset:ingress"), server.processes("ProxyActor")
        old = [stack.enter_context(server.socket()) for _ in range(8)]

        def newcomer_is_in_routing():
            server.http.get("/health/live")
            ports = {connection.laddr.port for connection in proxy.net_connections("tcp")}
            return any(
                connection.raddr and connection.raddr.port in ports
                for newcomer in set(server.processes("onset:ingress")) - {first}
                for connection in newcomer.net_connections("tcp")
            )

        # Once the proxy calls it, the newcomer has the fewest sockets, and gets the next.
        wait_until(newcomer_is_in_routing, 90)
        new = [stack.enter_context(server.socket()) for _ in range(2)]
        for socket in old[1:]:
            socket.close()
        wait_until(lambda: len(server.processes("onset:ingress")) == 1, 90)
        codes = [socket.close_code for socket in (old[0], *new)]
        assert 1012 in codes and set(codes) <= {1012, None}
        stack.close()
        drains_on_sigterm(server)


def test_a_drain_file_drains_without_stopping_and_sends_keep_alive_clients_elsewhere(tmp_path):
    (file := tmp_path / "drain").touch()
    with running(tmp_path, {**HUM, "drain": {"delay_s": 2, "file": str(file)}}) as server:
        server.wait_for("/health/ready")
        assert not file.exists()
        drains_on_request(server, file)


def test_requests_are_still_served_during_the_delay_and_a_second_ctrl_c_ends_it(tmp_path):
    with running(tmp_path, {**HUM, "drain": {"delay_s": 600}}) as server:
        server.wait_for("/health/ready")
        server.process.send_signal(signal.SIGINT)
        wait_until(lambda: server.http.get("/health/ready").status_code == 503)
        assert server.speak("Still.").status_code == 200
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 0


def test_a_response_that_outlasts_the_limit_is_aborted_and_counted(tmp_path):
    with running(tmp_path, {**HUM, "drain": {"limit_s": 0.5}}) as server:
        server.wait_for("/health/ready")
        with server.socket(max_queue=None) as cut, server.stream("Long. " * 5000) as response:
            cut.send(json.dumps({"text": "Long. " * 5000}))
            cut.recv(30)
            server.process.terminate()
            with pytest.raises(httpx.RemoteProtocolError):
                response.read()
            wait_until(lambda: cut.close_code)
        assert (server.process.wait(20), cut.close_code) == (0, 1012)
        assert [line["outcome"] for line in server.log[-2:]] == ["truncated"] * 2
        assert "Traceback" not in server.output and "ERROR" not in server.output


def test_a_drain_answers_a_new_connection_whose_request_is_still_on_its_way(tmp_path):
    file = tmp_path / "drain"
    with running(tmp_path, {**HUM, "drain": {"delay_s": 2, "file": str(file)}}) as server:
        server.wait_for("/health/ready")
        host = server.url.removeprefix("http://")
        used, new, unused = (HTTPConnection(host, timeout=10) for _ in range(3))
        with closing(used), closing(new), closing(unused):
            new.connect()
            unused.connect()
            used.request("GET", "/health/live")
            assert used.getresponse().read()
            file.touch()
            assert used.sock.recv(1) == b""
            new.request("GET", "/health/live")
            response = new.getresponse()
            assert (response.status, response.headers["connection"]) == (200, "close")
            assert unused.sock.recv(1) == b""
