"""VibeVoice's routes, Wyoming through its own client, and barge-in on the socket of JSON frames."""

import asyncio
import json
import socket

import pytest
from wyoming.audio import AudioChunk
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeVoice,
)

from serve_app.api import wyoming as dialect
from serve_app.api.app import create_app
from serve_app.settings import Settings
from serve_app.shards.embedded import EmbeddedShards
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.pipeline import Pipeline
from tests.support import synthetic
from tests.support.server import answer, free_port, wait_until

HUM = SynthesizeVoice("hum")


def sort(frames):
    logs = [json.loads(frame) for frame in frames if isinstance(frame, str)]
    return b"".join(f for f in frames if isinstance(f, bytes)), [log["event"] for log in logs]


def until_complete(socket):
    frames = [socket.recv(60)]
    while "backend_stream_complete" not in str(frames[-1]):
        frames.append(socket.recv(60))
    return frames


def test_vibevoice_speaks_its_query_and_closes(server):
    assert server.http.get("/config").json()["default_voice"] == "af_heart"
    with server.socket(path="/stream?text=Hi.&voice=en-Carter_man&cfg=1.5&steps=") as stream:
        pcm, events = sort(list(stream))
    assert pcm == server.speak("Hi.", voice="male-1").content and stream.close_code == 1000
    assert events[:3] == ["backend_request_received", "model_progress", "backend_first_chunk_sent"]
    assert events[-1] == "backend_stream_complete"


def test_vibevoice_takes_messages_reports_failures_and_can_be_interrupted(server):
    with server.socket(path="/stream?voice=hum") as stream:
        stream.send(json.dumps({"text": "Fine. Then crash."}))
        assert sort(until_complete(stream))[1][-2] == "generation_error"
        stream.send(json.dumps({"text": "hang with vibes"}))
        wait_until(lambda: server.steps("with vibes"))
        stream.send(json.dumps({"type": "input.cancel"}))
        assert json.loads(until_complete(stream)[-1])["data"] == {"finish_reason": "cancelled"}
        stream.send(json.dumps({"text": "Next."}))
        assert sort(until_complete(stream))[0] == server.speak("Next.", voice="hum").content


def test_a_cancel_ends_each_request_on_the_socket_of_json_frames(server):
    with server.socket() as frames:
        for text in ("hang in frames", "Dropped."):
            frames.send(json.dumps({"text": text, "voice": "hum"}))
        wait_until(lambda: server.steps("in frames"))
        frames.send(json.dumps({"type": "input.cancel"}))
        frames.send(json.dumps({"text": "Next.", "voice": "hum"}))
        reasons = [answer(frames)[1]["finish_reason"] for _ in range(3)]
    assert reasons == ["cancelled", "cancelled", "complete"] and not server.steps("Dropped")


def wyoming(server, *steps):
    """A step is an event to send, or the type of one to read up to."""

    async def run():
        events = []
        async with AsyncTcpClient("127.0.0.1", server.settings["wyoming_port"]) as client:
            for step in steps:
                if not isinstance(step, str):
                    await client.write_event(step.event())
                    continue
                events.append(await client.read_event())
                while events[-1].type != step:
                    events.append(await client.read_event())
        return events

    return asyncio.run(asyncio.wait_for(run(), 60))


def pcm_of(events):
    return b"".join(AudioChunk.from_event(e).audio for e in events if AudioChunk.is_type(e.type))


def test_wyoming_describes_itself_and_speaks(server):
    info, *events = wyoming(server, Describe(), "info", Synthesize("Hi."), "audio-stop")
    (program,) = Info.from_event(info).tts
    assert program.supports_synthesize_streaming and program.voices[0].languages == ["en-US"]
    assert events[0].data == {"rate": 24_000, "width": 2, "channels": 1}
    assert pcm_of(events) == server.speak("Hi.").content


def test_wyoming_speaks_streamed_text_early_and_only_once(server):
    events = wyoming(
        server,
        *(SynthesizeStart(HUM), SynthesizeChunk("One. Two."), "audio-chunk"),
        *(Synthesize("One. Two.", HUM), SynthesizeStop(), "synthesize-stopped"),
    )
    assert pcm_of(events) == server.speak("One. Two.", voice="hum").content


@pytest.mark.parametrize(
    "steps",
    [
        [Synthesize("Fine. Then crash.", HUM)],
        [Synthesize("Hi.", SynthesizeVoice("nobody"))],
        [SynthesizeStart(HUM), SynthesizeChunk("Then crash. More")],
    ],
)
def test_a_wyoming_failure_is_an_error_and_ends_the_connection(server, steps):
    """Home Assistant ignores the error, and reads until the audio stops or the connection ends."""

    async def run():
        kinds = []
        async with AsyncTcpClient("127.0.0.1", server.settings["wyoming_port"]) as client:
            for step in steps:
                await client.write_event(step.event())
            while event := await client.read_event():
                kinds.append(event.type)
        return kinds

    *earlier, last = asyncio.run(asyncio.wait_for(run(), 60))
    assert last == "error" and not {"error", "audio-stop"} & set(earlier)


def test_leaving_wyoming_stops_the_work(server):
    wyoming(server, Synthesize("Fine. Then hang at home.", HUM), "audio-chunk")
    server.wait_until_idle("at home")


@pytest.mark.parametrize(
    "sent",
    [
        b"GET / HTTP/1.1\r\n",
        b'{"type": "synthesize", "data_length": 99999999999}\n',
        b'{"type": "synthesize", "data_length": -1}\n',
        b'{"type": "synthesize-stop"}\n',
    ],
)
def test_a_malformed_wyoming_event_gets_an_error(embedded_server, sent):
    address = ("127.0.0.1", embedded_server.settings["wyoming_port"])
    with socket.create_connection(address, 10) as client, client.makefile("rb") as answers:
        client.sendall(sent)
        assert json.loads(answers.readline())["type"] == "error"


def test_wyoming_takes_a_burst_of_text(embedded_server):
    text = [SynthesizeChunk("")] * 8000 + [SynthesizeChunk("Ja.")]
    steps = SynthesizeStart(HUM), *text, SynthesizeStop(), "synthesize-stopped"
    assert pcm_of(wyoming(embedded_server, *steps))


def test_an_idle_wyoming_connection_is_closed_only_after_its_speech(monkeypatch):
    monkeypatch.setattr(synthetic, "WINDOWS", 1)
    shards = {"hum": {"engine": synthetic.ENGINE, "languages": "de"}}
    settings = Settings(shards=shards, wyoming_port=free_port(), limits={"idle_s": 1})
    catalogue = Catalogue.of(settings)

    async def run():
        await (embedded := EmbeddedShards(catalogue.plans)).start()
        app = create_app(settings, Pipeline(catalogue, embedded.shards, settings.limits))
        monkeypatch.setenv("SYNTHETIC_STEP_S", "1.3")
        client, events = AsyncTcpClient("127.0.0.1", settings.wyoming_port), []
        async with dialect.listening(app.state), client:
            await client.write_event(Synthesize("Ja.").event())
            while event := await client.read_event():
                events.append(event)
        return events

    *_, stop, error = asyncio.run(asyncio.wait_for(run(), 60))
    assert (stop.type, error.data["code"]) == ("audio-stop", "timeout")
