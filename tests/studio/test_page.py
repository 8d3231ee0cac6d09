import io
import json
import re
import subprocess
import sys
import wave
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.support.browser import Studio, chromium
from tests.support.programs import require
from tests.support.server import KEY, environment, wait_until

MARKUP = "<img src=x onerror=alert(1)><b>Hi</b>"
AWKWARD = 'It\'s "$HOME" `id` \\n !! 😀\nand {more}.'


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def context(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        yield context


@pytest.fixture
def unloaded(context, embedded_server):
    """Every test also shows that the page calls no other host, and logs no error."""
    with context.new_page() as page:
        yield (studio := Studio(page))
    assert not studio.complaints
    own = f"{embedded_server.url}/"
    assert [url for url in studio.urls if not url.removeprefix("blob:").startswith(own)] == []


@pytest.fixture
def studio(unloaded, embedded_server):
    unloaded.load(embedded_server.url, KEY)
    return unloaded


def frames_in(wav):
    with wave.open(io.BytesIO(wav)) as file:
        assert (file.getframerate(), file.getnchannels(), file.getsampwidth()) == (24_000, 1, 2)
        return file.readframes(file.getnframes())


def assert_marked_in_order(studio, words):
    """A busy machine may skip a word, but must show no other, and none out of turn."""
    marked = studio.spied("marked")
    assert marked
    assert marked == [word for word in words if word in marked]


def test_stream_is_gapless_marks_words_and_reports(studio, embedded_server):
    reports = embedded_server.metric("client_first_playback_seconds_count")
    studio.speak("stream", "😀😀 Hello there. Good day.")
    studio.reaches("Done")

    pieces = studio.spied("played")
    assert len(pieces) > 1
    assert {piece["rate"] for piece in pieces} == {24_000}
    spans = [(piece["when"] * 24_000, piece["length"]) for piece in pieces]
    assert all(start == pytest.approx(round(start), abs=1e-6) for start, _ in spans)
    gaps = [round(after - start - length) for (start, length), (after, _) in pairwise(spans)]
    assert min(gaps) == 0
    # A busy machine may leave a gap, but never one that the page does not own up to.
    underruns = sum(gap > 0 for gap in gaps)
    expect(studio["underruns"]).to_have_text(str(underruns))

    assert_marked_in_order(studio, ["Hello", "there", "Good", "day"])
    assert re.fullmatch(r"(\d+ ms,){2}\d+\.\d\d,0\.0 s,\d+", ",".join(figures(studio)))
    name, wav = studio.download(studio["download"])
    assert name == "speech.wav"
    assert len(frames_in(wav)) == 2 * sum(length for _, length in spans)
    assert [report["underruns"] for report in studio.messages("playback.report")] == [underruns]
    wait_until(lambda: embedded_server.metric("client_first_playback_seconds_count") > reports)


def figures(studio):
    return studio.page.locator("dd").all_text_contents()


def test_single_plays_and_saves_a_file_and_shows_the_normalised_text(studio):
    studio.write("single", "😀 Pay $4.")
    studio["single-format"].select_option("flac")
    studio["speak"].click()
    studio["reading-toggle"].click()
    expect(studio["reading"]).to_contain_text("four dollars")
    studio.reaches("Done")
    assert_marked_in_order(studio, ["Pay", "$4"])
    name, audio = studio.download(studio["download"])
    assert (name, audio[:4]) == ("speech.flac", b"fLaC")


def test_live_simulates_an_llm_and_is_interrupted(studio):
    studio.speak("live", "Well, " + "this goes on and on. " * 100)
    studio.page.wait_for_selector("mark:not(:empty)")
    studio.page.get_by_role("button", name="Interrupt").click()
    studio.reaches("Stopped")
    before = len(studio.spied("played"))
    assert studio.spied("sounding.size") == 0
    assert [m["text"] for m in studio.messages("input.text")[:2]] == ["Well,", " this"]
    assert len(studio.messages("input.cancel")) == 1

    # The same socket goes on, and nothing of the first utterance gets into the second.
    studio.choose("hum")
    studio.speak("live", "Hum.")
    studio.reaches("Done")
    after_s = sum(piece["length"] for piece in studio.spied("played")[before:]) / 24_000
    assert 0.5 <= after_s < 1.2
    assert sum(url.endswith("/speech/stream") for url in studio.urls) == 1


def test_live_sends_each_word_as_it_is_typed(studio):
    studio.choose("hum")
    studio["live-tab"].click()
    studio["live-type"].check()
    studio["live-typed"].press_sequentially("Ja so")
    for _ in range(4):
        studio.page.keyboard.press("Backspace")
    expect(studio["live-typed"]).to_have_value("Ja ")
    studio["live-typed"].press_sequentially("gut\n")
    studio.reaches("Done")
    assert [message["text"] for message in studio.messages("input.text")] == ["Ja ", "gut"]
    expect(studio["live-typed"]).to_be_empty()


def test_batch_gives_each_line_its_audio_or_its_error(studio):
    studio.choose("hum")
    studio.speak("batch", f"Eins\n\ncrash\nDrei\nVier\n{MARKUP}")
    expect(studio["batch-count"]).to_have_text("4 of 5 done, 1 failed")
    rows = studio["batch-rows"].locator("li")
    expect(rows.nth(1).locator(".failure")).not_to_be_empty()
    expect(rows.nth(4)).to_contain_text(MARKUP)
    name, wav = studio.download(studio.page.get_by_label("Download line 5"))
    assert name == "005.wav"
    assert frames_in(wav)
    studio.page.get_by_label("Play line 3").click()
    studio.reaches("Playing")

    studio.speak("batch", "hang\nZwei")
    studio.page.get_by_role("button", name="Cancel").click()
    expect(studio["batch-count"]).to_have_text("0 of 2 done, 2 not made")


def test_voices_are_filtered_previewed_and_blended(studio):
    shown = studio.page.locator(".voice:visible code")
    studio["voice-language"].select_option("de")
    expect(shown).to_have_text(["hum"])
    studio.choose("hum")
    expect(studio["blend-field"]).to_be_hidden()
    expect(studio["instructions"]).to_be_hidden()
    studio["voice-language"].select_option("")
    studio["voice-search"].fill("BELLA american")
    expect(shown).to_have_text(["af_bella"])
    studio.page.get_by_label("Preview af_bella").click()
    studio.reaches("Playing")

    studio.choose("af_bella")
    studio["voice-search"].clear()
    studio["blend"].check()
    expect(studio.page.locator("input[value=hum]")).to_be_disabled()
    studio.choose("af_sky")
    studio.page.get_by_label("Weight of af_sky").fill("2")
    studio.speak("stream", "Hi.")
    studio.reaches("Playing")
    voices = [config["voice"] for config in studio.messages("session.config")]
    assert voices == ["af_bella", "af_bella(5)+af_sky(2)"]


def test_instructions_are_offered_to_a_voice_that_takes_them(unloaded, embedded_server):
    voices = embedded_server.http.get("/v1/audio/voices").json()["voices"]
    hum = next(voice for voice in voices if voice["id"] == "hum")
    listed = {"voices": [hum | {"gender": "unknown", "supports": ["instructions"]}]}
    unloaded.page.route("**/v1/audio/voices", lambda route: route.fulfill(json=listed))
    unloaded.load(embedded_server.url, KEY)
    unloaded["instructions"].fill("Softly")
    unloaded.speak("stream", "Hum.")
    unloaded.reaches("Done")
    assert set(unloaded.spied("marked")) <= {"Hum."}
    (config,) = unloaded.messages("session.config")
    assert (config["instructions"], config["word_timestamps"]) == ("Softly", False)
    expect(unloaded["voice-list"]).not_to_contain_text("unknown")


def test_markup_stays_text_and_a_phone_needs_no_sideways_scroll(studio):
    studio.page.set_viewport_size({"width": 320, "height": 640})
    studio.choose("hum")
    text = f"{MARKUP} {'w' * 80}"
    studio.speak("single", text)
    studio["reading-toggle"].click()
    studio["copy-curl"].click()
    studio.reaches("Done")
    expect(studio["transcript"]).to_have_text(text)
    expect(studio["reading"]).to_contain_text("www")
    assert studio.page.locator("main img, .column b").count() == 0
    for tab in ("single", "stream", "live", "batch"):
        assert studio.page.evaluate("document.documentElement.scrollWidth") <= 320
        studio[f"{tab}-tab"].click()
    assert studio.page.evaluate("document.documentElement.scrollWidth") <= 320


def test_it_works_by_keyboard(studio):
    keys = studio.page.keyboard
    for _ in range(3):
        keys.press("Tab")
    for key, tab in ("End", "batch"), ("ArrowRight", "single"), ("ArrowRight", "stream"):
        keys.press(key)
        expect(studio[f"{tab}-tab"]).to_be_focused()
        expect(studio[f"{tab}-tab"]).to_have_attribute("aria-selected", "true")
        expect(studio.page.get_by_role("tabpanel")).to_have_id(tab)
    keys.press("Tab")
    expect(studio.page.get_by_label("Text to play as it is made")).to_be_focused()
    keys.press("Control+Enter")
    studio.reaches("Playing")
    keys.press("Escape")
    studio.reaches("Stopped")


def test_the_copied_code_runs_and_holds_no_key(studio, tmp_path):
    require("curl")
    studio.choose("hum")

    def run(tab, language):
        studio.write(tab, AWKWARD)
        studio[f"copy-{language}"].click()
        expect(studio["copied"]).to_have_text("Copied")
        code = studio.page.evaluate("navigator.clipboard.readText()")
        assert KEY not in code
        (folder := tmp_path / f"{tab}-{language}").mkdir()
        variables = environment(ONSET_API_KEY=KEY, no_proxy="*")
        program = "sh" if language == "curl" else sys.executable
        subprocess.run([program, "-c", code], cwd=folder, env=variables, check=True)
        return code, folder

    code, folder = run("stream", "curl")
    assert frames_in((folder / "speech.wav").read_bytes())
    echo = f'curl() {{ printf "%s\\0" "$@"; }}; {code}'
    words = subprocess.check_output(["sh", "-c", echo], text=True).split("\0")
    assert json.loads(words[words.index("-d") + 1])["input"] == AWKWARD

    assert frames_in((run("single", "python")[1] / "speech.wav").read_bytes())
    assert (run("live", "python")[1] / "speech.pcm").read_bytes()
    assert {path.name for path in run("batch", "python")[1].iterdir()} == {"001.wav", "002.wav"}


def test_errors_show_the_servers_message_and_a_new_key_reconnects(studio):
    studio.choose("hum")
    studio["key"].fill("wrong")
    studio["speak"].click()
    expect(studio["error"]).to_contain_text("The API key is not valid.")
    expect(studio["link"]).to_have_text("Refused")
    studio["key"].fill(KEY)
    studio["key"].press("Enter")
    expect(studio["link"]).to_have_text("Connected")
    assert studio.page.evaluate("localStorage.length") == 0
    # The browser itself logs each refusal.
    assert all(re.search("401|WebSocket connection", line) for line in studio.complaints)
    studio.complaints.clear()

    studio.speak("stream", "crash")
    studio.reaches("Failed")
    expect(studio["error"]).to_contain_text("Synthesis failed")
    studio.speak("stream", "Hum.")
    studio.reaches("Playing")
    expect(studio["error"]).to_be_hidden()


def test_a_socket_that_the_server_closes_is_opened_again(unloaded, embedded_server):
    sockets = []
    unloaded.page.route_web_socket("**/speech/stream", lambda socket: sockets.append(socket))
    unloaded.load(embedded_server.url, KEY)
    for count, code in enumerate((1001, 1012), start=2):
        sockets[-1].close(code=code)
        wait_until(
            lambda n=count: unloaded["link"].inner_text() == "Connected" and sockets[n - 1 :]
        )


def test_a_socket_lost_in_mid_sentence_resumes_at_that_sentence(unloaded, embedded_server):
    texts = []

    def close_in_the_second_sentence(socket):
        server, is_closed = socket.connect_to_server(), False

        def forward(message):
            nonlocal is_closed
            if is_closed:
                return
            socket.send(message)
            fields = json.loads(message)
            if fields["type"] == "audio.start":
                texts.append(fields["sentence_text"])
            elif fields.get("audio_b64") and len(texts) == 2:
                is_closed = True
                socket.close(code=1012)

        server.on_message(forward)

    unloaded.page.route_web_socket("**/speech/stream", close_in_the_second_sentence)
    unloaded.load(embedded_server.url, KEY)
    unloaded.choose("hum")
    unloaded.speak("stream", "Es ist 😀 eins. Es ist zwei.")
    unloaded.reaches("Done")
    assert texts == ["Es ist 😀 eins.", "Es ist zwei.", "Es ist zwei."]
    # Unless a busy machine left a gap, the download is exactly as long as what was played.
    first, *_, last = unloaded.spied("played")
    played = round((last["when"] - first["when"]) * 24_000) + last["length"]
    saved = len(frames_in(unloaded.download(unloaded["download"])[1])) // 2
    assert saved == played if unloaded["underruns"].inner_text() == "0" else saved < played
