"""The JavaScript client in Node, and its package and types. Run by `make test-clients`."""

import asyncio
import base64
import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from loadtest.drills.lossy_proxy import LossyProxy
from onset_client import Audio, Client
from tests.support.programs import lack, require
from tests.support.server import HUM, KEY, ROOT, environment, free_port, running

PACKAGE = ROOT / "serve_app/client"
SCRIPTS = Path(__file__).with_name("javascript")
MODULES = Path(__file__).with_name("node_modules")
# Each emoji moves JavaScript's indices one further from the server's offsets.
TEXT = "Count 😀😀😀 one. Count 😀 two. Count 😀 three."
TOKENS = re.findall(r"\s*\S+", TEXT)
CONFIG = {"voice": "hum", "sample_rate": 16_000, "flush_after_ms": 9000}
ODD_KEYS = ["q7/Zk+3fA9xP0b/LmN+w4Q==", "clé à ??>>~ 鍵"]


@pytest.fixture(scope="module", autouse=True)
def node():
    require("node")
    if not MODULES.exists():
        lack("needs the Node packages: run `make test-clients`")


@pytest.fixture(scope="module")
def slow_server(tmp_path_factory):
    """A sentence takes half a second, so that a fault can come in the middle of one."""
    settings = HUM | {"named_keys": {f"odd{i}": {"key": key} for i, key in enumerate(ODD_KEYS)}}
    with running(tmp_path_factory.mktemp("slow"), settings, SYNTHETIC_STEP_S="0.1") as server:
        server.wait_for("/health/ready")
        yield server


@pytest.fixture(scope="module")
def clean(slow_server):
    kept = finished(speak(LossyProxy(slow_server.url), TOKENS))
    assert " ".join(text for text, _ in kept) == TEXT
    return kept


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def speak(link, *texts, on_event=lambda events: None, **options):
    """The events that Node printed. It must then exit by itself."""

    async def listen():
        events = []
        async with link.listening() as url, asyncio.timeout(120):
            given = {"apiKey": KEY, "config": CONFIG} | options
            argument = json.dumps({"url": url, "options": given, "texts": texts})
            process = await asyncio.create_subprocess_exec(
                "node", SCRIPTS / "speak.js", argument, stdout=subprocess.PIPE, limit=1 << 24
            )
            try:
                async for line in process.stdout:
                    events.append(json.loads(line))
                    on_event(events)
                assert await process.wait() == 0
            finally:
                if process.returncode is None:
                    process.kill()
        return events

    return asyncio.run(listen())


def finished(events):
    """The text and audio of each sentence that was completed."""
    kept = []
    for event in events:
        assert event["type"] != "thrown", event
        if event["type"] == "sentence":
            text, audio = event["text"], b""
            assert event["sliced"] == text
        elif event["type"] == "audio":
            audio += base64.b64decode(event["data"])
        elif event["type"] == "sentenceDone":
            kept.append((text, audio))
    return kept


def of_type(kind, events):
    return [event for event in events if event["type"] == kind]


def in_second_sentence(fault):
    def on_event(events):
        if len(of_type("sentence", events)) == 2 and events[-2]["type"] == "sentence":
            fault()

    return on_event


def test_an_utterance_has_the_python_clients_audio(embedded_server):
    text, config = "Thank you for calling. How can I help?", {"voice": "af_heart", "cache": True}

    async def in_python():
        async with Client(embedded_server.url, KEY, **config) as client:
            return b"".join([e.data async for e in client.speak(text) if isinstance(e, Audio)])

    # The model's last bits depend on how its work is divided, so both read the cache's copy.
    asyncio.run(in_python())
    kept = finished(speak(LossyProxy(embedded_server.url), text, config=config))
    assert b"".join(audio for _, audio in kept) == asyncio.run(in_python())
    assert sum(len(audio) for _, audio in kept) > 2 * 24_000


def test_a_whole_text_and_its_utf16_units_sound_like_its_tokens(slow_server, clean):
    units = TEXT.encode("utf-16-le")
    halves = [chr(int.from_bytes(units[i : i + 2], "little")) for i in range(0, len(units), 2)]
    assert finished(speak(LossyProxy(slow_server.url), TEXT, halves)) == clean * 2


def test_words_after_emoji_have_javascripts_indices(embedded_server):
    config = {"voice": "af_heart", "word_timestamps": True}
    events = speak(LossyProxy(embedded_server.url), "😀😀 Hi there. Good 😀 day.", config=config)
    words = [
        (w["text"], w["start"], w["end"]) for e in of_type("words", events) for w in e["words"]
    ]
    assert words == [("Hi", 5, 7), ("there", 8, 13), ("Good", 15, 19), ("day", 23, 26)]
    assert all(audio for _, audio in finished(events))


@pytest.mark.parametrize("fault", ["cut", "silence"])
def test_after_a_drop_it_resumes_at_the_unfinished_sentence(slow_server, clean, fault):
    link = LossyProxy(slow_server.url)
    events = speak(link, TOKENS, on_event=in_second_sentence(getattr(link, fault)), pingS=0.5)
    assert finished(events) == clean
    assert (len(of_type("discard", events)), link.connections) == (1, 2)


def test_a_frozen_server_is_noticed_and_waited_for(slow_server, clean):
    process = slow_server.process
    freeze = in_second_sentence(lambda: process.send_signal(signal.SIGSTOP))

    def on_event(events):
        freeze(events)
        # The second attempt's handshake gets no answer either.
        if len(of_type("retry", events)) == 2:
            process.send_signal(signal.SIGCONT)

    try:
        events = speak(LossyProxy(slow_server.url), TOKENS, on_event=on_event, pingS=0.5)
    finally:
        process.send_signal(signal.SIGCONT)
    assert finished(events) == clean
    causes = [event["error"]["message"] for event in of_type("retry", events)]
    assert causes[:2] == ["The server did not answer for 1 s."] * 2


def test_after_a_drain_it_moves_to_another_server(slow_server, clean, tmp_path):
    with running(tmp_path, HUM) as old:
        old.wait_for("/health/ready")
        link = LossyProxy(old.url)

        def drain(events):
            if len(events) == 1:
                link.url = slow_server.url
                old.process.terminate()

        events = speak(link, TOKENS, TOKENS, on_event=drain)
    assert finished(events) == clean * 2
    assert (of_type("discard", events), link.connections) == ([], 2)


@pytest.mark.parametrize("key", ODD_KEYS)
def test_any_key_works(slow_server, key):
    ((text, _),) = finished(speak(LossyProxy(slow_server.url), "Ja.", apiKey=key))
    assert text == "Ja."


@pytest.mark.parametrize(
    ("options", "text", "status", "message"),
    [
        ({"apiKey": "wrong 鍵"}, "Ja.", 401, "The API key is not valid."),
        ({"apiKey": "two\nlines"}, "Ja.", 401, "control characters"),
        ({"apiKey": None}, "Ja.", 401, "needs an API key"),
        ({"config": {"voice": "nobody"}}, "Ja.", 404, "nobody"),
        ({}, "crash", 500, "Synthesis failed"),
    ],
)
def test_what_a_retry_cannot_fix_is_thrown_at_once(slow_server, options, text, status, message):
    (event,) = speak(LossyProxy(slow_server.url), text, **options)
    error = event["error"]
    assert (event["type"], error["name"], error["status"]) == ("thrown", "ServerError", status)
    assert message in error["message"]


def test_a_server_that_is_down_is_retried_and_then_reported():
    *retries, last = speak(LossyProxy(f"http://127.0.0.1:{free_port()}"), "Ja.", patienceS=1)
    assert {event["type"] for event in retries} == {"retry"}
    assert (last["type"], last["error"]["message"]) == ("thrown", "The server cannot be reached.")


def test_barge_in_queueing_and_reports(embedded_server):
    reports = embedded_server.metric("client_first_playback_seconds_count")
    variables = environment(ONSET_URL=embedded_server.url, ONSET_API_KEY=KEY)
    run("node", SCRIPTS / "live.test.js", env=variables)
    embedded_server.wait_until_idle("up on it")
    assert embedded_server.metric("client_first_playback_seconds_count") == reports + 1


def test_refusals_are_retried_and_a_wrong_order_or_count_is_caught():
    run("node", SCRIPTS / "faults.test.js")


def test_the_source_passes_the_type_check_and_its_declarations_are_current(tmp_path):
    def contents(folder):
        return {path.name: path.read_text() for path in folder.iterdir()}

    run(MODULES / ".bin/tsc", "--project", PACKAGE, "--outDir", tmp_path)
    assert contents(tmp_path) == contents(PACKAGE / "types"), "run `make js-types`"


@pytest.mark.parametrize("flag", ["--install-links", "--no-install-links"])
def test_once_installed_it_has_types_and_runs_the_docs_example(embedded_server, tmp_path, flag):
    require("npm")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", flag, PACKAGE, cwd=tmp_path)
    for name in ("ws", "@types"):
        (tmp_path / "node_modules" / name).symlink_to(MODULES / name)

    shutil.copy(SCRIPTS / "consumer.ts", tmp_path)
    strictly = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2023"]
    run(MODULES / ".bin/tsc", *strictly, "consumer.ts", cwd=tmp_path)

    _, example = re.findall(r"```js\n(.*?)```", (ROOT / "docs/javascript.md").read_text(), re.S)
    (tmp_path / "example.js").write_text(example)
    variables = environment(ONSET_URL=embedded_server.url, ONSET_API_KEY=KEY)
    run("node", "example.js", cwd=tmp_path, env=variables)
    assert (tmp_path / "speech.pcm").stat().st_size > 2 * 24_000
