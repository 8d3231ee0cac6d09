"""The dialects in docs/writing-a-dialect.md work as the page says."""

from contextlib import asynccontextmanager

import pytest
from fastapi.testclient import TestClient

from serve_app.api.app import create_app
from serve_app.settings import Settings
from serve_app.shards.embedded import EmbeddedShards
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.pipeline import Pipeline
from tests.support.asgi import socket_to
from tests.support.docs import examples_in
from tests.support.server import HUM


@pytest.fixture(scope="module")
def client():
    catalogue = Catalogue.of(settings := Settings(**HUM))
    embedded = EmbeddedShards(catalogue.plans, settings)
    app = create_app(settings, Pipeline(catalogue, embedded.shards, settings.limits))
    for example in examples_in("writing-a-dialect.md"):
        exec(example, names := {})
        app.include_router(names["router"])

    @asynccontextmanager
    async def lifespan(_):
        await embedded.start()
        yield

    app.router.lifespan_context = lifespan
    with TestClient(app) as client:
        yield client


def read_answer(socket):
    pcm = b""
    while frame := (message := socket.receive()).get("bytes"):
        pcm += frame
    return pcm, message["text"]


def test_the_socket_speaks_refuses_and_stops(client):
    with socket_to(client, "/toy") as socket:
        socket.send_json({"say": "Ja."})
        assert read_answer(socket) == (client.post("/toy", content="Ja.").content, '{"done":0.7}')
        for wrong, param in [
            ({}, "say"),
            ({"say": " "}, "say"),
            ({"say": "a", "voice": "x"}, "voice"),
        ]:
            socket.send_json(wrong)
            assert socket.receive_json()["error"]["param"] == param
        socket.send_json({"say": "Then hang."})
        socket.send_json({"stop": True})
        assert socket.receive_json() == {"stopped": True}


def test_the_route_gives_an_early_error_its_own_status(client):
    assert client.post("/toy", content=" ").status_code == 422
