"""`onset_tts` with the real model, and with the synthetic engine for timing and faults."""

import asyncio
import gc
import io
import itertools
import signal
import threading
import wave
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest

import onset_tts
from onset_tts import AsyncOnset, Onset
from tests.support import synthetic
from tests.support.docs import examples_in
from tests.support.server import HUM, wait_until
from tests.support.sound import decode, is_speech


@pytest.fixture(scope="module")
def tts(model_files):
    with Onset(languages=["en"]) as tts:
        yield tts


@pytest.fixture
def hum():
    with Onset(**HUM) as tts:
        yield tts


@pytest.fixture
def steps(tmp_path, monkeypatch):
    """How many steps the synthetic engine has taken on text with this word."""
    (log := tmp_path / "steps").touch()
    monkeypatch.setenv("SYNTHETIC_LOG", str(log))
    return lambda word: log.read_text().count(word)


def comes_to_rest(count):
    def is_still():
        before = count()
        threading.Event().wait(0.2)
        return count() == before

    wait_until(is_still, 10)


def test_the_examples_in_the_docs_run(tts, monkeypatch, capsys):
    blocking, asynchronous = examples_in("library.md")
    monkeypatch.setattr(onset_tts, "Onset", lambda languages: nullcontext(tts))
    monkeypatch.setattr(onset_tts, "AsyncOnset", lambda languages: AsyncOnset(**HUM))
    exec(blocking, {})
    assert "\n$4.75 " in capsys.readouterr().out
    exec(asynchronous, {})
    assert "bytes" in capsys.readouterr().out


def test_every_form_of_output_is_the_same_speech(tts):
    text = "It costs $4.75."
    speech, pcm = tts.generate(text), tts.speak(text, format="pcm")
    assert is_speech(speech.samples, speech.sample_rate) and speech.samples.dtype == np.float32
    assert len(pcm) == len(b"".join(tts.stream(text))) == 2 * len(speech.samples)
    with wave.open(io.BytesIO(tts.speak(text, sample_rate=8000))) as file:
        assert file.getnframes() == pytest.approx(8000 * speech.duration_s, abs=1)
    assert is_speech(*decode(tts.speak(text, format="MP3"), format="mp3"))
    assert [word.text for word in speech.words] == ["It", "costs", "$4.75"]
    assert speech._repr_html_().startswith('<audio controls src="data:audio/mpeg;base64,')


def test_streamed_words_point_into_the_tokens(tts):
    tokens = ["**Dr", ". Lee** is", None, " in. Go", " on."]
    words = [word for chunk in tts.stream_with_words(tokens) for word in chunk.words]
    text = "".join(filter(None, tokens))
    assert [text[word.text_start : word.text_end] for word in words][1:] == [
        "Lee",
        "is",
        "in",
        "Go",
        "on",
    ]
    assert all(a.end_s <= b.start_s for a, b in itertools.pairwise(words))


def test_a_lexicon_and_text_options_reach_the_preview(tts):
    options = {"lexicon": {"SQL": "sequel"}, "text_options": {"normalize": False}}
    assert tts.preview("SQL now.", **options)[0].spoken == "sequel now."
    assert tts.voices()[0].id == "af_heart"


@pytest.mark.parametrize(
    ("arguments", "error", "says"),
    [
        ({"text": b"Ja."}, TypeError, "must be a str"),
        ({"text": " "}, onset_tts.InvalidRequestError, "nothing to say"),
        ({"text": "a" * 100_001}, onset_tts.TooLargeError, "limit"),
        ({"voice": "hun"}, onset_tts.UnknownVoiceError, "Did you mean hum"),
        ({"voise": "hum"}, TypeError, "no option 'voise'"),
        ({"speed": 9}, onset_tts.InvalidRequestError, "speed"),
        ({"format": "midi"}, onset_tts.InvalidRequestError, "not one of mp3"),
        ({"sample_rate": 7}, onset_tts.InvalidRequestError, "sample_rate"),
        ({"lexicon": [{"word": "a"}]}, onset_tts.InvalidRequestError, "lexicon"),
        ({"text_options": {"markup": False}}, onset_tts.InvalidRequestError, "text_options"),
    ],
)
def test_bad_input_is_refused_before_the_model_loads(arguments, error, says):
    broken = {"hum": {"engine": "tests.support.synthetic:Broken", "languages": "de"}}
    with pytest.raises(error, match=says):
        Onset(shards=broken).speak(**{"text": "Ja."} | arguments)


def test_a_wrong_setting_and_a_broken_model_say_so():
    with pytest.raises(onset_tts.SettingsError, match="Did you mean threads"):
        Onset(thread=2)
    broken = {"hum": {"engine": "tests.support.synthetic:Broken", "languages": "de"}}
    with pytest.raises(onset_tts.EngineError, match="missing"), Onset(shards=broken):
        pass


def test_sound_comes_while_the_source_of_tokens_is_blocked(hum):
    heard = threading.Event()

    def tokens():
        yield "Eins. Zwei"
        assert heard.wait(30)
        yield " drei."

    chunks = [chunk for chunk in hum.stream(tokens()) if heard.set() is None]
    assert b"".join(chunks) == b"".join(hum.stream("Eins. Zwei drei."))


@pytest.mark.parametrize(
    ("tokens", "error"),
    [
        (lambda: (1 / n and "Ja. " for n in (1, 0)), ZeroDivisionError),
        (lambda: ["Ja", 5], TypeError),
        (lambda: itertools.repeat("a" * 1000), onset_tts.TooLargeError),
    ],
)
def test_a_fault_in_the_tokens_reaches_the_reader(hum, tokens, error):
    with pytest.raises(error):
        list(hum.stream(tokens()))
    assert not list(hum.stream([]))


def test_a_stream_reads_ahead_but_not_without_limit_and_stops_when_left(steps, hum):
    chunks = hum.stream("Weiter. " * 1000)
    next(chunks)
    wait_until(lambda: steps("Weiter") >= 3 * synthetic.WINDOWS)
    comes_to_rest(lambda: steps("Weiter"))
    assert steps("Weiter") < 200
    for _ in hum.stream("Gut. Then hang."):
        wait_until(lambda: steps("hang"))
        break
    comes_to_rest(lambda: steps("hang"))


def test_ctrl_c_stops_the_work_and_leaves_it_usable(steps, hum, request):
    # A shell's background job ignores SIGINT, and so would this process.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def interrupt():
        wait_until(lambda: steps("hang"))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        hum.speak("Then hang.")
    comes_to_rest(lambda: steps("hang"))
    assert hum.speak("Ja.")


def test_more_threads_than_the_server_would_queue_all_get_their_audio(monkeypatch):
    monkeypatch.setenv("SYNTHETIC_STEP_S", "0")
    with Onset(**HUM) as tts, ThreadPoolExecutor(80) as threads:
        assert len(set(threads.map(tts.speak, ["Ja."] * 80))) == 1


def test_it_works_inside_a_running_event_loop_as_in_a_notebook(hum):
    async def cell():
        return hum.generate("Ja.")

    assert asyncio.run(cell()).duration_s == 0.7


def test_closing_ends_running_calls_and_every_thread(steps):
    before = set(threading.enumerate())
    with ThreadPoolExecutor(1) as threads:
        with Onset(**HUM) as tts:
            stream = tts.stream("Gut. Then hang.")
            next(stream)
            running = threads.submit(tts.speak, "Also hang.")
            wait_until(lambda: steps("hang"))
        for call in (running.result, lambda: list(stream), lambda: tts.speak("Ja.")):
            with pytest.raises(RuntimeError, match="closed"):
                call()
    Onset(**HUM).speak("Dropped, and never closed.")
    gc.collect()
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_async_streams_run_together_and_closing_ends_one_that_waits_for_text():
    async def tokens():
        yield "Eins. "
        await asyncio.Event().wait()

    async def collect(stream):
        return b"".join([chunk async for chunk in stream])

    async def run():
        async with AsyncOnset(**HUM) as tts:
            waiting = asyncio.create_task(collect(tts.stream(tokens())))
            both = await asyncio.gather(collect(tts.stream("Ja.")), tts.speak("Ja.", format="pcm"))
            assert both[0] == both[1]
        with pytest.raises(RuntimeError, match="closed"):
            await waiting

    asyncio.run(run())


def test_an_engines_own_exception_is_a_speech_error(hum):
    with pytest.raises(onset_tts.SpeechError, match="secret of the engine"):
        hum.speak("Then crash.")


def test_a_forked_child_is_told_to_make_its_own(hum, monkeypatch):
    monkeypatch.setattr("os.getpid", lambda: 0)
    with pytest.raises(RuntimeError, match="fork"):
        hum.speak("Ja.")


def test_nothing_stays_loaded_after_a_close_or_a_timeout_during_the_load(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTHETIC_GATE", str(gate := tmp_path / "gate"))

    async def run():
        tts = AsyncOnset(**HUM)
        calls = asyncio.gather(*(tts.preview("Ja.") for _ in range(9)), return_exceptions=True)
        await asyncio.sleep(0.05)
        await tts.close()
        assert {str(error) for error in await calls} == {"This Onset is closed."}
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.05), AsyncOnset(**HUM):
                pass
        assert asyncio.all_tasks() == {asyncio.current_task()}

    try:
        asyncio.run(run())
    finally:
        gate.touch()
