"""Every upstream engine, against a server that fails in each way."""

import asyncio
from contextlib import ExitStack, aclosing, contextmanager

import pytest

from engines.contract import Delivery
from serve_app.speech.errors import (
    InvalidRequestError,
    OverloadedError,
    SpeechError,
    TooLargeError,
    UnavailableError,
)
from serve_app.speech.events import AudioChunk
from serve_app.speech.request import SpeechRequest
from tests.support import synthetic
from tests.support.makers import qwen_chunk_frames
from tests.support.platform import platform
from tests.support.server import wait_until
from tests.support.sound import silences_s
from tests.support.upstreams import FAKES, LETTER_S, TIMEOUT_S, FakeNim, FakeVibeVoice, FakeVllmOmni

TEXT = "Das ist ein Satz."
WHOLE_S = pytest.approx(len(TEXT) * LETTER_S + 0.2, abs=0.01)
HUM = {"engine": synthetic.ENGINE, "languages": "de"}
every_engine = pytest.mark.parametrize("kind", FAKES, ids=lambda kind: kind.engine)


@contextmanager
def before(kind, count=1, *, up=True, settings=None, **shard):
    with ExitStack() as stack:
        fakes = [kind() for _ in range(count)]
        for fake in fakes:
            stack.callback((fake.start() if up else fake).stop)
        urls = [fake.url for fake in fakes]
        far = {"engine": kind.engine, "languages": "de", "url": urls, "timeout_s": TIMEOUT_S}
        shards = {"far": far | shard, "hum": HUM}
        yield stack.enter_context(platform(shards, **settings or {})), *fakes


FAULTS = [(kind, f) for kind in FAKES for f in ("cut", "error", "odd", "short", "stall")]
FAULTS += [(FakeVllmOmni, fault) for fault in ("no end", "new rate", "runaway", "mute", "fail")]


@pytest.mark.parametrize(("kind", "fault"), FAULTS, ids=lambda one: getattr(one, "engine", one))
def test_a_sentence_that_went_wrong_is_said_again_and_a_recording_has_it_once(kind, fault):
    with before(kind) as (onset, fake):
        fake.faults = [fault]
        heard = onset.say(TEXT, listener=False)
    assert (heard.duration_s, heard.log_fields.failovers, len(fake.asked)) == (WHOLE_S, 1, 2)


@every_engine
def test_a_listener_hears_the_sentence_begin_again_and_that_is_not_cached(kind):
    with before(kind) as (onset, fake):
        fake.faults = ["cut"]
        heard, again = (onset.say(TEXT, cache=True) for _ in range(2))
    assert len(heard.starts) == heard.log_fields.restarts == 1
    assert silences_s(heard.samples) == pytest.approx([0.3, 0.2], abs=0.02)
    assert (again.log_fields.cache, again.duration_s) == ("miss", WHOLE_S)


@every_engine
def test_a_sentence_that_always_breaks_off_never_looks_complete(kind):
    with before(kind) as (onset, fake):
        fake.faults = ["cut"] * 3
        with pytest.raises(SpeechError, match="kept failing"):
            onset.say(TEXT)
        assert onset.say(TEXT).duration_s == WHOLE_S


def test_many_upstreams_that_fail_together_give_way_to_the_fallback():
    with before(FakeVllmOmni, 4, fallback="hum") as (onset, *fakes):
        for fake in fakes:
            fake.always = "fail"
        assert onset.say(TEXT).log_fields.fallback == "hum"


def test_an_upstream_that_is_busy_for_good_is_down():
    with before(FakeVllmOmni, settings={"liveness": {"probe_s": 0.1}}) as (onset, fake):
        fake.always = "busy"
        wait_until(lambda: not onset.is_ready("far"), 10)


def test_a_caller_does_not_wait_for_an_idle_test():
    with before(FakeVibeVoice, settings={"liveness": {"probe_s": 0.1}}) as (onset, fake):
        fake.always = "paced"
        wait_until(lambda: fake.active)
        assert onset.say(TEXT).duration_s == WHOLE_S
    assert "Jetzt ist alles bereit." in fake.abandoned


@every_engine
def test_it_starts_with_its_upstream_down_and_serves_once_that_is_up(kind):
    with before(kind, up=False) as (onset, fake):
        with pytest.raises(UnavailableError, match="None of its upstreams") as caught:
            onset.say(TEXT)
        assert str(fake.port) not in str(caught.value)
        fake.start()
        wait_until(lambda: onset.is_ready("far"))
        assert onset.say(TEXT).duration_s == WHOLE_S


@every_engine
@pytest.mark.parametrize("fault", ["down", "slow", "busy"])
def test_another_upstream_takes_what_one_cannot(kind, fault):
    with before(kind, 2) as (onset, bad, good):
        bad.always = fault
        if fault == "down":
            bad.stop()
        assert [onset.say(TEXT).duration_s for _ in range(3)] == [WHOLE_S] * 3
    assert len(good.asked) == 3


@pytest.mark.parametrize("fault", ["fail", "slow", "mute", "moved"])
def test_an_upstream_that_fails_everything_is_down_and_the_text_is_not_blamed(fault):
    with before(FakeVllmOmni) as (onset, fake):
        fake.always = fault
        with pytest.raises(UnavailableError):
            onset.say(TEXT)
        fake.always = None
        wait_until(lambda: onset.is_ready("far"))
        assert onset.say(TEXT).duration_s == WHOLE_S


@every_engine
def test_a_busy_upstream_means_a_wait_and_then_a_refusal(kind):
    with before(kind, settings={"admission": {"wait_s": 0.5}}, fallback="hum") as (onset, fake):
        fake.faults = ["busy"] * 2
        assert onset.say(TEXT).duration_s == WHOLE_S
        fake.always = "busy"
        with pytest.raises(OverloadedError):
            onset.say(TEXT)


@pytest.mark.parametrize("kind", [FakeVllmOmni, FakeNim])
def test_an_upstreams_refusal_reaches_the_caller(kind):
    with before(kind) as (onset, fake):
        fake.faults = ["refuse"]
        with pytest.raises(InvalidRequestError, match="refused the request"):
            onset.say(TEXT)
        assert onset.is_ready("far")


def test_another_rate_is_resampled_in_plain_audio_too():
    with before(FakeVllmOmni, options={"stream_format": "audio"}) as (onset, fake):
        fake.faults = ["other rate"]
        assert onset.say(TEXT).duration_s == WHOLE_S
        assert len(fake.connections) == 1


@every_engine
def test_a_hang_up_reaches_the_upstream(kind):
    async def hang_up():
        async with aclosing(onset.pipeline.speak(SpeechRequest("Wort " * 30))) as events:
            while not isinstance(await anext(events), AudioChunk):
                pass

    with before(kind) as (onset, fake):
        fake.faults = ["paced"]
        onset.run(hang_up())
        wait_until(lambda: fake.abandoned)


def test_a_listener_keeps_its_slot_between_sentences_and_no_upstream_gets_two():
    async def crowd():
        listeners = [onset.hear(f"Satz {name}. Ende {name}.") for name in ("ab", "cd", "ef")]
        await asyncio.gather(*listeners, onset.hear("Stapel.", listener=False))

    with before(FakeVibeVoice) as (onset, fake):
        fake.always = "paced"
        onset.run(crowd())
    said = " ".join(asked["text"] for asked in fake.asked)
    assert said == "Satz ab. Ende ab. Satz cd. Ende cd. Satz ef. Ende ef. Stapel."
    assert fake.most_active == 1


def test_a_fallback_takes_over_midway_keeps_its_voice_and_is_never_cached():
    with before(FakeVllmOmni, fallback="hum") as (onset, fake):
        fake.faults, fake.always = [None, "cut"], "fail"
        heard = onset.say("Erster Satz. Zweiter Satz. Dritter Satz.", cache=True)
        assert (heard.log_fields.fallback, len(heard.starts), len(fake.asked)) == ("hum", 3, 2)

        async def two():
            return await asyncio.gather(*(onset.hear(TEXT, cache=True) for _ in range(2)))

        assert [one.log_fields.fallback for one in onset.run(two())] == ["hum", "hum"]
        fake.always = None
        wait_until(lambda: onset.is_ready("far"))
        after = onset.say(TEXT, cache=True)
    assert (after.log_fields.fallback, after.log_fields.cache, after.duration_s) == (
        None,
        "miss",
        WHOLE_S,
    )


def test_qwen_gets_the_speaker_the_language_of_the_text_and_the_instructions():
    shard = {"languages": "de,ko", "voices": "ryan,sohee", "api_key": "secret"}
    with before(FakeVllmOmni, options={"instructions": "Calm."}, **shard) as (onset, fake):
        onset.say(TEXT, voice="Ryan")
        onset.say("안녕하세요.", voice="ryan", delivery=Delivery("Loud."))
        onset.say("OK.", voice="female-1", language="Korean", speed=2)
    assert [(a["voice"], a["language"], a["instructions"]) for a in fake.asked] == [
        ("ryan", "German", "Calm."),
        ("ryan", "Korean", "Loud."),
        ("sohee", "Korean", "Calm."),
    ]
    assert "speed" not in fake.asked[2]
    assert fake.headers[0].items() >= {"authorization": "Bearer secret"}.items()


def qwen(checkpoint, uploaded=()):
    return type("Qwen", (FakeVllmOmni,), {"checkpoint": checkpoint, "uploaded": uploaded})


def test_instructions_that_vllm_omni_would_refuse_are_refused_before_it_is_asked():
    with before(qwen("CustomVoice")) as (onset, fake):
        assert onset.say(TEXT, delivery=Delivery("ü" * 500)).duration_s == WHOLE_S
        with pytest.raises(TooLargeError, match="over 500 characters"):
            onset.say(TEXT, delivery=Delivery("ü" * 501))
    assert len(fake.asked) == 1


def test_another_server_gets_only_openais_fields_and_limits():
    with before(FakeVllmOmni, options={"send_language": False}) as (onset, fake):
        onset.say(TEXT, delivery=Delivery("a" * 4096))
    openais = {"input", "voice", "instructions", "response_format", "stream_format"}
    assert fake.asked[0].keys() - {"text"} == openais


def test_qwens_first_chunk_lasts_until_its_second_has_been_made():
    with before(qwen("CustomVoice")) as (onset, fake):
        onset.say(TEXT)
    usual_first, later = qwen_chunk_frames()
    rtf = 0.45
    assert fake.asked[0].get("initial_codec_chunk_frames", usual_first) >= later * rtf


@pytest.mark.parametrize(
    ("options", "voices"),
    [
        ({"task_type": "VoiceDesign"}, "ryan"),
        ({"task_type": "Base", "ref_audio": "file:///me.wav", "ref_text": "Ich bin es."}, "me"),
        ({"task_type": "Base"}, "absent,uploaded"),
    ],
)
def test_a_checkpoint_with_no_speakers_of_its_own_passes_the_health_check(options, voices):
    kind = qwen(options["task_type"], ["uploaded"])
    with before(kind, options=options, voices=voices) as (onset, _):
        heard = onset.say(TEXT, voice=voices.split(",")[-1], delivery=Delivery("An old man."))
    assert heard.duration_s == WHOLE_S


def test_an_upstream_that_refuses_every_voice_is_down_and_the_log_says_why(caplog):
    with before(qwen("VoiceDesign")) as (onset, _):
        assert not onset.is_ready("far")
    assert "is down. The upstream answered 400" in caplog.text


def test_vibevoice_gets_the_text_as_text_and_always_its_steps():
    with before(FakeVibeVoice, voices="DE-spk1_woman", options={"steps": 7}) as (onset, fake):
        onset.say("Ja&voice=x#ü?", delivery=Delivery(cfg=2.5))
    wanted = {"text": "Ja&voice=x#ü?", "voice": "de-Spk1_woman", "cfg": "2.5", "steps": "7"}
    assert fake.asked == [wanted]


def test_a_nim_gets_a_long_sentence_in_parts_with_nothing_lost():
    text = " ".join(["Donaudampfer"] * 20)
    with before(FakeNim) as (onset, fake):
        onset.say(text)
    assert " ".join(asked["text"] for asked in fake.asked) == text
    assert all(len(asked["text"]) <= 200 for asked in fake.asked)
    named = {"language_code": "de-DE", "voice_name": "Magpie-Multilingual.EN-US.Aria"}
    assert fake.asked[0].items() >= named.items()
