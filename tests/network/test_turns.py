"""Large input is refused early, or lets other tasks run while it is handled."""

import asyncio
import json
import socket
import time

import httpx
import pytest

from serve_app.api.app import create_app
from serve_app.api.bodies import MAX_JSON_VALUES, parse_fields
from serve_app.api.connection_limits import ConnectionPool, LimitedTransport
from serve_app.settings import Limits, Settings
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import InvalidRequestError
from serve_app.speech.pipeline import Pipeline
from tests.support.server import HUM


async def turns_during(work):
    """How often another task got to run."""
    task, turns = asyncio.ensure_future(work), 0
    while not task.done():
        turns += 1
        await asyncio.sleep(0)
    return turns, task.result()


@pytest.mark.parametrize("value", [0, "", "\\", '\\"', ",[{"])
def test_json_values_are_counted_exactly_whatever_their_strings_hold(value):
    def body(count):
        return json.dumps({f"{i},": value for i in range(count)}).encode()

    assert len(parse_fields(body(MAX_JSON_VALUES))) == MAX_JSON_VALUES
    with pytest.raises(InvalidRequestError, match="JSON values"):
        parse_fields(body(MAX_JSON_VALUES + 1))


@pytest.mark.parametrize("path", ["/v1/audio/speech", "/mcp"])
def test_a_million_values_are_refused_before_they_are_parsed(small, path):
    response = small.http.post(path, content='{"input":"Ja.","lexicon":[' + "0," * 1_000_000)
    assert (response.status_code, "JSON values" in response.text) == (422, True)


def test_a_request_with_thousands_of_mistakes_is_told_only_their_count(small):
    response = small.speak("Ja.", text_options=dict.fromkeys(map(str, range(2000)), True))
    assert response.json()["detail"] == "The request has 2,000 invalid values."


def test_other_tasks_run_between_the_failing_items_of_a_batch():
    settings = Settings(**HUM)
    app = create_app(settings, Pipeline(Catalogue.of(settings), {}, settings.limits))

    async def run():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            url = "http://onset/v1/audio/speech/batch"
            return await turns_during(client.post(url, json={"items": [0] * 100}))

    turns, response = asyncio.run(run())
    assert response.json()["failed"] == 100 <= turns


def test_other_tasks_run_while_one_read_is_parsed_and_no_byte_is_lost():
    sent, parsed = bytes(range(256)) * 160, bytearray()

    async def run():
        done = asyncio.Event()

        class SlowParser(asyncio.Protocol):
            def data_received(self, data):
                time.sleep(0.002)
                parsed.extend(data)

            def connection_lost(self, exc):
                done.set()

        near, far = socket.socketpair()
        with far:
            far.sendall(sent)
        transport = LimitedTransport(ConnectionPool(Limits(connections=1)), SlowParser())
        await asyncio.get_running_loop().connect_accepted_socket(lambda: transport, near)
        return await turns_during(done.wait())

    assert asyncio.run(run())[0] >= 15 and parsed == sent
