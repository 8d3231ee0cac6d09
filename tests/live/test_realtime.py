"""Through OpenAI's own SDK, whose models judge every event."""

import asyncio
import base64
import json

import openai
import pytest
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter

from tests.support.duplex import Wire
from tests.support.server import KEY

EVENT = TypeAdapter(RealtimeServerEvent)


def options(server):
    return {
        "base_url": f"{server.url}/v1",
        "websocket_base_url": f"ws{server.url[4:]}/v1",
        "api_key": KEY,
    }


def message(text):
    return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}


def reading(text, voice="hum", **fields):
    return {"input": [message(text)], "audio": {"output": {"voice": voice}}, **fields}


def until(connection, kind):
    events = []
    while not events or events[-1].type != kind:
        events.append(EVENT.validate_json(connection.recv_bytes()))
    return events


def audio(events, response=None):
    deltas = [e for e in events if e.type == "response.output_audio.delta"]
    return b"".join(base64.b64decode(e.delta) for e in deltas if response in (None, e.response_id))


@pytest.fixture
def connection(server):
    with openai.OpenAI(**options(server)).realtime.connect(model="gpt-realtime-2.1-mini") as opened:
        until(opened, "session.created")
        yield opened


def test_open_webuis_calls(server, connection):
    output = {"voice": "marin", "format": {"type": "audio/pcm", "rate": 24000}}
    connection.session.update(session={"type": "realtime", "audio": {"output": output}})
    assert until(connection, "session.updated")[0].session.audio.output.voice == "marin"
    connection.response.create(response={"conversation": "none", "input": [message("Hi.")]})
    created, *events, done = until(connection, "response.done")
    assert audio(events, created.response.id) == server.speak("Hi.", voice="marin").content
    assert done.response.status == "completed"
    assert done.response.output[0].content[0].transcript == "Hi."


def test_responses_run_together_and_one_can_be_cancelled(server, connection):
    connection.response.create(
        response=reading("Long. " * 8 + "Then hang live.", metadata={"n": "1"})
    )
    connection.response.create(response=reading("Short.", metadata={"n": "2"}))
    *events, short = until(connection, "response.done")
    assert (short.response.metadata, short.response.status) == ({"n": "2"}, "completed")
    assert audio(events, short.response.id) == server.speak("Short.", voice="hum").content
    connection.response.cancel(response_id=events[0].response.id)
    long = until(connection, "response.done")[-1].response
    assert (long.metadata, long.status) == ({"n": "1"}, "cancelled")
    server.wait_until_idle("hang live")
    connection.response.cancel(response_id=long.id, event_id="mine")
    (late,) = until(connection, "error")
    assert (late.error.code, late.error.event_id) == ("response_cancel_not_active", "mine")


def test_a_failure_fails_its_response_and_an_emoji_completes(connection):
    connection.response.create(response=reading("Fine. Then crash."))
    failed = until(connection, "response.done")[-1].response
    assert (failed.status, failed.status_details.error.code) == ("failed", "synthesis_failed")
    connection.response.create(response=reading("🙂"))
    assert until(connection, "response.done")[-1].response.status == "completed"


def test_the_async_sdk_has_conversation_items_read_in_mulaw(embedded_server):
    async def run():
        async with openai.AsyncOpenAI(**options(embedded_server)).realtime.connect(model="x") as c:
            output = {"voice": "hum", "format": {"type": "audio/pcmu"}}
            await c.session.update(session={"type": "realtime", "audio": {"output": output}})
            await c.conversation.item.create(item=message("Hi."))
            await c.response.create()
            events = []
            while not events or events[-1].type != "response.done":
                events.append(EVENT.validate_json(await c.recv_bytes()))
            return audio(events)

    expected = embedded_server.speak("Hi.", voice="hum", response_format="mulaw").content
    assert asyncio.run(run()) == expected


@pytest.mark.parametrize(
    ("event", "param"),
    [
        ({"type": "input_audio_buffer.append"}, "type"),
        ({"type": "response.create"}, "response.input"),
        ({"type": "response.create", "response": reading("Hi.", "nobody")}, "voice"),
        ({"type": "response.create", "response": reading("x" * 100_001)}, "text"),
        ({"type": "response.create", "response": {"input": [{}]}}, "response.input.0.content"),
    ],
)
def test_what_cannot_be_read_aloud_is_an_error_that_names_the_field(embedded_server, event, param):
    with embedded_server.socket(path="/v1/realtime") as socket:
        socket.send(json.dumps(event))
        assert Wire(socket).until("error")[-1]["error"]["param"] == param
