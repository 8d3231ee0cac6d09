"""The JavaScript client and its player in Chromium. Run by `make test-clients`."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.browser import Studio, chromium
from tests.support.server import HUM, KEY, ROOT, running, wait_until

RATE, LEAD, RECOVERY = 24_000, 480, 2400
BASE64_KEY, UNICODE_KEY = "q7/Zk+3fA9xP0b/LmN+w4Q==", "clé à ??>>~ 鍵"
DONE, DISCARD = {"type": "sentenceDone"}, {"type": "discard"}
SPEAK = """async ([from, url, apiKey]) => {
  const { Client } = await import(`${from}/client/index.js`);
  const client = new Client(url, { apiKey, config: { voice: "hum" } });
  const types = new Set();
  try {
    for await (const event of client.speak("Ja.")) types.add(event.type);
  } catch (error) {
    return [...types, error.status, error.message];
  }
  return [...types];
}"""
SPOKEN = ["sentence", "audio", "sentenceDone"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        yield page


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """An empty page on another origin."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path_factory.mktemp("site"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def hum_server(tmp_path_factory, site):
    keys = {"base64": {"key": BASE64_KEY}, "unicode": {"key": UNICODE_KEY}}
    settings = HUM | {"named_keys": keys, "origins": [site]}
    with running(tmp_path_factory.mktemp("hum"), settings) as server:
        server.wait_for("/health/ready")
        yield server


def load_module(page, url, source):
    """Opens a page of the server, with the module's exports in `window.module`."""
    page.route("**/module.js", lambda r: r.fulfill(body=source, content_type="text/javascript"))
    page.goto(f"{url}/health/live")
    page.evaluate("(key) => sessionStorage.setItem('onset-api-key', key)", KEY)
    page.evaluate("async () => { window.module = await import('/module.js') }")


@pytest.fixture
def render(page, hum_server):
    source = Path(__file__).with_name("javascript").joinpath("render.js").read_text()
    load_module(page, hum_server.url, source)
    return lambda *arguments: page.evaluate("(given) => module.render(...given)", list(arguments))


def sentence(start, end):
    return {"type": "sentence", "start": start, "end": end, "format": "pcm", "sampleRate": RATE}


def audio(first, stop):
    """No two samples are alike, so that one that is lost or repeated shows."""
    return {"type": "audio", "samples": list(range(first, stop))}


def words(*places):
    fields = ("text", "start", "end", "startS", "endS")
    return {"type": "words", "words": [dict(zip(fields, place, strict=True)) for place in places]}


def at(frame, *actions, player=0):
    return [frame, [[player, action] for action in actions]]


def assert_output(result, *parts):
    """A part is a range of samples, or a count of silent ones. The rest must be silent."""
    expected = [s for part in parts for s in ([0] * part if isinstance(part, int) else part)]
    expected += [0] * (len(result["samples"]) - len(expected))
    assert [round(sample) for sample in result["samples"]] == expected


@pytest.mark.parametrize("key", [BASE64_KEY, UNICODE_KEY])
def test_a_page_on_a_listed_origin_speaks_with_any_key(page, hum_server, site, key):
    page.goto(site)
    assert page.evaluate(SPEAK, [hum_server.url, hum_server.url, key]) == SPOKEN


@pytest.mark.parametrize("key", [BASE64_KEY, UNICODE_KEY])
def test_the_studio_takes_any_key_on_the_socket_and_over_http(page, hum_server, key):
    (studio := Studio(page)).load(hum_server.url, key)
    for tab in ("stream", "single"):
        studio.speak(tab, "Ja.")
        studio.reaches("Done")
    assert not studio.complaints


def test_a_refused_handshake_is_explained(page, hum_server, embedded_server, site):
    page.goto(site)
    status, message = page.evaluate(SPEAK, [hum_server.url, hum_server.url, "wrong"])
    assert status == 401 and "The API key is not valid." in message
    status, message = page.evaluate(SPEAK, [hum_server.url, embedded_server.url, KEY])
    assert status == 403 and f"{site} is in its `origins`" in message


def test_the_docs_example_returns_what_was_heard(page, embedded_server):
    example, _ = re.findall(r"```js\n(.*?)```", (ROOT / "docs/javascript.md").read_text(), re.S)
    load_module(page, embedded_server.url, example)
    reports = embedded_server.metric("client_first_playback_seconds_count")
    assert page.evaluate("module.say('😀 Hello.', new AbortController().signal)") == "😀 Hello."
    wait_until(lambda: embedded_server.metric("client_first_playback_seconds_count") > reports)

    text = "😀 Well, " + "this goes on and on and on. " * 5
    interrupt_once_the_first_chunks_have_played = """(text) => {
      const [stop, { start }] = [new AbortController(), AudioBufferSourceNode.prototype];
      let playedS = 0;
      AudioBufferSourceNode.prototype.start = function (when) {
        this.addEventListener("ended", () => (playedS += this.buffer.duration) > 1 && stop.abort());
        start.call(this, when);
      };
      return module.say(text, stop.signal);
    }"""
    heard = page.evaluate(interrupt_once_the_first_chunks_have_played, text)
    assert heard.startswith("😀 Well") and len(heard) < len(text) / 2
    assert not text[len(heard)].isalpha()


def test_chunks_of_any_size_and_a_queued_utterance_play_with_no_gap(render):
    chunks = [audio(*edges) for edges in pairwise([1, 2, 131, 1000, 1007, 5000, 12_345])]
    steps = [at(0, sentence(0, 1), *chunks[:3]), at(1024, *chunks[3:5], DONE)]
    steps += [at(4096, sentence(2, 3), chunks[5], DONE)]
    steps += [at(8192, sentence(0, 1), audio(12_345, 20_000), player=1)]
    result = render(RATE, steps)
    assert_output(result, LEAD, range(1, 20_000))
    assert result["underruns"] == [0, 0]


@pytest.mark.parametrize(("waits_for_text", "underruns"), [(False, 2), (True, 1)])
def test_late_audio_is_played_whole_and_counted(render, waits_for_text, underruns):
    steps = [at(0, sentence(0, 1), audio(1, 101)), at(1024, audio(101, 201), DONE)]
    steps += [at(4096, sentence(2, 3), audio(201, 301))]
    result = render(8192, steps, {"waitsForText": waits_for_text})
    gaps = 1024 + RECOVERY - LEAD - 100, 4096 - 1024 - 100
    assert_output(result, LEAD, range(1, 101), gaps[0], range(101, 201), gaps[1], range(201, 301))
    assert result["underruns"] == [underruns, 0]


def test_a_sentence_discarded_before_it_plays_is_replaced_with_no_gap(render):
    steps = [at(0, sentence(0, 1), audio(1, 4000), DONE, sentence(2, 3), audio(20_000, 23_000))]
    steps += [at(1024, DISCARD), at(2048, sentence(2, 3), audio(4000, 6000), DONE)]
    result = render(8192, steps)
    assert_output(result, LEAD, range(1, 6000))
    assert result["underruns"] == [0, 0]


def test_a_sentence_discarded_as_it_plays_stops_and_its_words_count_once(render):
    said = sentence(0, 7), words(("Ja", 0, 2, 0, 0.05), ("gut", 3, 6, 0.05, 0.1)), audio(1, 2401)
    steps = [at(0, *said), at(2048, DISCARD), at(3072, "heard", *said, DONE), at(8064, "heard")]
    result = render(8192, steps)
    assert_output(result, LEAD, range(1, 2049 - LEAD), 1024 + RECOVERY, range(1, 2401))
    heard = [(h["end"], [word["text"] for word in h["words"]]) for h in result["heard"]]
    assert heard == [(2, ["Ja"]), (7, ["Ja", "gut"])]


def test_a_stop_silences_it_and_says_which_words_were_heard(render):
    first = sentence(0, 3), words(("Ja", 0, 2, 0.01, 0.09)), audio(1, 2401), DONE
    second = sentence(4, 11), words(("So", 4, 6, 0, 0.1), ("gut", 7, 10, 0.1, 0.2))
    steps = [at(0, *first, *second, audio(2401, 7201), DONE, "heard"), at(3072, "heard")]
    steps += [at(6144, "stop", audio(1, 100)), at(9216, "heard")]
    result = render(10_240, steps)
    assert_output(result, LEAD, range(1, 6145 - LEAD))
    before, between, stopped, later = result["heard"]
    assert before == {"seconds": 0, "end": 0, "words": [], "current": None}
    assert (between["end"], between["current"]) == (3, {"start": 4, "end": 6})
    assert (stopped["end"], [word["text"] for word in stopped["words"]]) == (6, ["Ja", "So"])
    assert (stopped["seconds"], later) == ((6144 - LEAD) / RATE, stopped)


def test_without_word_timings_only_whole_sentences_count_as_heard(render):
    said = sentence(0, 3), audio(1, 1001), DONE, sentence(4, 9), audio(1001, 4001), DONE
    (heard,) = render(4096, [at(0, *said), at(2048, "stop")])["heard"]
    assert (heard["end"], heard["current"]) == (3, {"start": 4, "end": 9})
