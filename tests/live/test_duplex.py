import io
import json
import sys
import wave
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed

from serve_app.api import session
from tests.support.duplex import PATH, Wire, audio, duplex, of, sentences
from tests.support.server import HUM, running, wait_until
from tests.support.synthetic import RATE


def test_audio_begins_before_the_text_ends_and_every_byte_is_counted(server):
    with duplex(server, flush_after_ms=60_000) as wire:
        wire.write("Sure", ",", " it", " is", " $4.")
        first = wire.until("audio.done")
        rest = wire.say("75", ".")
    assert sentences(first + rest) == ["Sure,", "it is $4.75."]
    assert audio(first) == server.speak("Sure,").content
    ids = {"utterance_index": 0, "sentence_index": 1}
    sound = {"format": "pcm", "sample_rate": 24_000}
    place = {"sentence_text": "it is $4.75.", "text_start": 6, "text_end": 18}
    ending = {"total_bytes": len(audio(rest)), "error": False, "finish_reason": "complete"}
    assert rest[0] == {"type": "audio.start", **ids, **sound, **place}
    assert rest[-2] == {"type": "audio.done", **ids, **sound, **ending}
    assert (rest[-1]["total_sentences"], rest[-1]["finish_reason"]) == (2, "complete")


def test_a_pause_in_the_text_is_spoken_through_and_is_no_stall(server):
    with duplex(server, voice="hum", flush_after_ms=20) as wire:
        wire.write("No end yet ")
        assert sentences(wire.until("audio.done")) == ["No end yet"]
        with pytest.raises(TimeoutError):
            wire.socket.recv(1.2)
        assert sentences(wire.say(". More.")) == [". More."]
        (line,) = server.lines_for(wire.socket.response.headers["x-request-id"])
    assert (line["outcome"], line["text_chars"], line.get("stall_s")) == ("complete", 18, None)


def test_by_default_each_sentence_is_a_whole_wav_and_utterances_are_answered_in_order(server):
    with server.socket(path=PATH) as socket:
        wire = Wire(socket)
        wire.send("session.config", speaker="hum", task_type="CustomVoice")
        wire.write("One. Two.")
        wire.send("input.done")
        wire.send("input.done")
        wire.send("session.config", voice="hum", split_granularity="none", response_format="mulaw")
        wire.write("One. Two.")
        wire.send("input.done")
        wire.send("session.close")
        files, empty, whole = (wire.until("session.done") for _ in range(3))
        assert list(socket) == [] and socket.close_code == 1000
    lengths = [wave.open(io.BytesIO(file)).getnframes() for file in of(files, "bytes", "data")]  # noqa: SIM115
    assert len(lengths) == 2 and sum(lengths) == pytest.approx(1.6 * 24_000, rel=0.05)
    assert [(m["utterance_index"], m["total_sentences"]) for m in empty] == [(1, 0)]
    assert sentences(whole) == ["One. Two."] and len(audio(whole)) == 1.6 * 8000


def test_a_cancel_stops_the_work_drops_what_waits_and_leaves_the_socket_ready(server):
    with duplex(server, voice="hum") as wire:
        wire.write("Heard. Then hang on duplex. Never.")
        wire.send("input.done")
        wire.write("Queued. Up.")
        heard = wire.until("audio.done") + wire.until("audio.start")
        wire.send("input.cancel")
        ends = [wire.receive() for _ in range(3)]
        server.wait_until_idle("on duplex")
        assert wire.is_quiet()
        wire.send("input.cancel")
        ends.append(wire.receive())
        assert sentences(heard + wire.say("Next.")) == ["Heard.", "Then hang on duplex.", "Next."]
    assert [(end["type"], end["utterance_index"], end["finish_reason"]) for end in ends] == [
        ("audio.done", 0, "cancelled"),
        *(("session.done", index, "cancelled") for index in range(3)),
    ]
    assert not server.steps("Never") + server.steps("Queued")


def test_a_cancel_at_any_moment_leaves_the_counts_right_and_no_stale_frame(server):
    with duplex(server, voice="hum") as wire:
        for frames in range(20):
            wire.write("Some words. " * 50)
            messages = [wire.receive() for _ in range(frames)]
            wire.send("input.cancel")
            messages += wire.until("session.done")
            assert sum(of(messages, "audio.done", "total_bytes")) == len(audio(messages))
            assert messages[-1]["finish_reason"] == "cancelled" and wire.is_quiet()
    wait_until(lambda: server.metric("leases") == 0, 3)


def test_a_failure_ends_its_utterance_with_an_error_and_spares_the_next(embedded_server):
    with duplex(embedded_server, voice="hum") as wire:
        failed = wire.say("Fine. Then crash. ", "And more.")
        assert sentences(failed) == ["Fine."] and of(failed, "error", "status") == [500]
        assert failed[-1]["finish_reason"] == "error"
        assert of(wire.say("x" * 100_001), "error", "status") == [413]
        assert wire.say("Fine.")[-1]["finish_reason"] == "complete"


def test_an_openai_voice_follows_the_text_into_chinese(embedded_server):
    with duplex(embedded_server, voice="alloy") as wire:
        assert sentences(wire.say("OK，", "好的。")) == ["OK，", "好的。"]
        wire.send("session.config", voice="af_heart", text_options={"foreign_words": False})
        assert of(wire.say("OK，", "好的。"), "error", "status") == [422]


def test_bad_messages_get_errors_and_the_socket_stays_usable(server):
    with server.socket(path=PATH) as socket:
        wire = Wire(socket)
        for message, status, words in [
            ('{"type": "input.text", "text": "Hi."}', 422, "session.config first"),
            ("{not json", 422, "JSON"),
            (b"\xff\x00", 422, "JSON"),
            ("[" * 5000, 422, "JSON"),
            ('{"type": ["x"]}', 422, "no message"),
            ('{"type": "session.config", "voice": "nobody"}', 404, "nobody"),
            ('{"type": "session.config", "speed": 9}', 422, "speed"),
            ('{"type": "playback.report"}', 422, "each utterance"),
            (json.dumps({"type": "input.text", "text": "x" * 2_200_000}), 413, "limit"),
        ]:
            socket.send(message)
            error = wire.receive()
            assert (error["status"], words in error["message"]) == (status, True), error
        wire.send("session.config", voice="hum", flush_after_ms=60_000)
        wire.write("Still")
        wire.send("input.text", text=7)
        wire.send("session.config", voice="hum")
        messages = wire.say(" here.")
    assert of(messages, "error", "status") == [422, 422] and sentences(messages) == ["Still here."]


def test_a_flood_closes_only_its_own_socket(tmp_path):
    """The limits are lowered, since a loaded host cannot even read 500 messages a second."""
    assert (session.MESSAGES_A_SECOND, session.MESSAGE_BURST) == (500, 5000)
    script = """if True:
        from serve_app.api import session
        session.MESSAGES_A_SECOND, session.MESSAGE_BURST = 5, 500
        import serve_app.__main__
    """
    with running(tmp_path, HUM, command=(sys.executable, "-c", script)) as server:
        server.wait_for("/health/ready")
        with duplex(server) as calm, duplex(server) as flood:
            calm.write("Calm")
            flood.write(*[" "] * 490)
            assert flood.is_quiet()
            with pytest.raises(ConnectionClosed, match=r"1008.* 5 a second"):
                flood.write(*[" "] * 600)
                flood.receive()
            assert calm.say(".")[-1]["finish_reason"] == "complete"


def test_playback_reports_reach_the_metrics(server):
    before = server.metric("client_underruns_total")
    with duplex(server, voice="hum") as wire:
        wire.say("Hi.")
        wire.send("playback.report", first_playback_ms=120, underruns=2)
        assert wire.is_quiet()
    assert server.metric("client_underruns_total") == before + 2
    assert server.metric("client_first_playback_seconds_sum") >= 0.12


def test_idle_sockets_hold_nothing(embedded_server):
    with ExitStack() as stack:
        wires = [stack.enter_context(duplex(embedded_server, voice="hum")) for _ in range(100)]
        assert all(wire.is_quiet() for wire in wires)
        assert embedded_server.metric("live_streams") == 0
        assert audio(wires[-1].say("Hi."))


def test_prompts_quotas_the_idle_limit_and_the_drain_hold_on_the_duplex_socket(tmp_path):
    (tmp_path / "prompts.csv").write_text(f'text,sample_rate\n"Hello, please hold.",{RATE}\n')
    settings = {
        "cache": {"prompts": str(tmp_path / "prompts.csv")},
        "named_keys": {"metered": {"key": "metered", "chars_per_minute": 60}},
        "limits": {"idle_s": 2},
    }
    with running(tmp_path, HUM | settings) as server:
        wait_until(lambda: "Rendered" in server.output)
        with duplex(server) as silent, duplex(server, "metered", flush_after_ms=9000) as wire:
            listed = wire.say("Hello,", " please", " hold.")
            assert (sentences(listed), listed[-1]["cache"]) == (["Hello, please hold."], "hit")
            assert sentences(wire.say("Hello,", " please", " go" * 9))[0] == "Hello,"
            assert of(wire.say("Too much."), "error", "status") == [429]
            assert list(silent.socket) == [] and silent.socket.close_code == 1001
        with duplex(server, flush_after_ms=9000) as wire:
            wire.write("Begun. And")
            wire.until("audio.done")
            server.process.terminate()
            wait_until(lambda: "Draining" in server.output)
            assert sentences(wire.say(" finished.")) == ["And finished."]
            with pytest.raises(ConnectionClosed, match="1012"):
                wire.receive()
        assert server.process.wait(20) == 0
