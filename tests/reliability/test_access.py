import json
from contextlib import ExitStack

import grpc
import psutil
import pytest
from websockets.exceptions import InvalidStatus

from tests.support.server import KEY, answer, wait_until

PAIR = {"Authorization": "Bearer pair-key"}
METERED = {"Authorization": "Bearer metered-key"}


def test_a_key_has_so_many_streams_over_all_ingresses_and_dialects(service):
    with ExitStack() as held:
        for _ in range(2):
            assert held.enter_context(service.stream("On. " * 2000, PAIR)).status_code == 200
        for _ in range(6):
            refused = service.speak("More.", PAIR)
            assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
            assert refused.json()["error"]["code"] == "rate_limit_exceeded"
        with service.socket("pair-key") as duplex:
            duplex.send(json.dumps({"text": "More."}))
            error = answer(duplex)[1]
            assert (error["status"], error["retry_after_s"]) == (429, 1)
    wait_until(lambda: service.metric("live_streams") == 0)
    assert [service.speak("Again.", PAIR).status_code for _ in range(6)] == [200] * 6


def test_a_key_has_so_many_characters_a_minute_and_pays_nothing_for_errors(service):
    assert service.speak("a" * 61, METERED).status_code == 413
    for _ in range(4):
        assert service.speak("a" * 50, METERED, voice="nobody").status_code == 404
    assert service.speak("a" * 50, METERED).status_code == 200
    for _ in range(6):
        refused = service.speak("a" * 50, METERED)
        assert refused.status_code == 429 and 25 <= int(refused.headers["retry-after"]) <= 40
    assert service.speak("a" * 5, METERED).status_code == 200
    assert service.speak("a" * 50).status_code == 200


def test_a_browser_gives_its_key_as_a_subprotocol(service):
    protocols = ["realtime", f"openai-insecure-api-key.{KEY}"]
    with service.socket(None, subprotocols=protocols) as duplex:
        assert duplex.subprotocol == "realtime"
    with pytest.raises(InvalidStatus, match="401"):
        service.socket(None, subprotocols=["openai-insecure-api-key.wrong"])


@pytest.mark.parametrize("origin", ["https://other.example", "null", "https://app.example.org"])
def test_other_origins_get_no_work_done(service, origin):
    response = service.speak("Hallo.", {"Origin": origin})
    assert response.status_code == 403 and "access-control-allow-origin" not in response.headers
    with pytest.raises(InvalidStatus, match="403"):
        service.socket(origin=origin)


def test_its_own_and_listed_origins_do(service):
    for origin in (service.url, "https://app.example"):
        assert service.speak("Hallo.", {"Origin": origin}).status_code == 200
        with service.socket(origin=origin) as duplex:
            assert duplex.response.status_code == 101
    asking = {
        "Origin": "https://app.example",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    preflight = service.http.options("/v1/audio/speech", headers=asking)
    error = service.speak("", {"Origin": "https://app.example"})
    for response in (preflight.raise_for_status(), error):
        assert response.headers["access-control-allow-origin"] == "https://app.example"


def test_the_only_ray_ports_beyond_loopback_want_the_token(fleet):
    ports = [
        connection.laddr.port
        for process in psutil.Process(fleet.process.pid).children(recursive=True)
        for connection in process.net_connections("tcp")
        if connection.status == "LISTEN" and "127.0.0.1" not in connection.laddr.ip
    ]
    assert ports
    for port in ports:
        options = [("grpc.enable_http_proxy", 0)]
        with grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel:
            with pytest.raises(grpc.RpcError) as refused:
                channel.unary_unary("/ray.serve.ASGIService/HandleRequest")(b"", timeout=10)
            assert refused.value.code() == grpc.StatusCode.UNAUTHENTICATED
