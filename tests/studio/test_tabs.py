"""Each tab with a base64 key, and through faults. The synthetic engine speaks, to keep time."""

import io
import json
import signal
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.browser import BASE64_KEY, frames_in
from tests.support.programs import require
from tests.support.server import HUM, environment, free_port, running

# So that only one browser is in memory at a time.
pytestmark = pytest.mark.uses("embedded_server")

MARKUP = "<img src=x onerror=alert(1)><b>Hi</b>"
AWKWARD = 'It\'s "$HOME" `id` \\n !! 😀\n\nand {more}.'
METERED_KEY = "metered-key"
NOT_ANSWERING = "The server is not answering."
NETWORK_LOG = "Failed to load resource|WebSocket|connection to"


@contextmanager
def humming(folder, port):
    keys = {"base64": {"key": BASE64_KEY}, "metered": {"key": METERED_KEY, "chars_per_minute": 60}}
    with running(folder, HUM | {"named_keys": keys}, "--port", str(port)) as server:
        server.url = server.http.base_url = f"http://127.0.0.1:{port}"
        server.wait_for("/health/ready")
        yield server


@pytest.fixture(scope="module")
def hum_server(tmp_path_factory):
    with humming(tmp_path_factory.mktemp("hum"), free_port()) as server:
        yield server


@pytest.fixture
def studio(unloaded, hum_server):
    unloaded.load(hum_server.url, BASE64_KEY)
    return unloaded


def use_key(studio, key):
    studio["key"].fill(key)
    studio["key"].press("Enter")


def test_every_tab_works_by_keyboard(studio):
    keys = studio.page.keyboard
    assert studio.tab_to(studio["stream-tab"]) == 3
    for key, tab in ("Home", "single"), ("ArrowRight", "stream"), ("ArrowRight", "live"):
        keys.press(key)
        expect(studio[f"{tab}-tab"]).to_have_attribute("aria-selected", "true")
        expect(studio.page.get_by_role("tabpanel")).to_have_id(tab)
        studio.tab_to(studio[f"{tab}-text"])
        keys.press("Control+a")
        keys.insert_text("Lengthy.")
        keys.press("Control+Enter")
        studio.reaches("Playing")
        keys.press("Escape")
        studio.reaches("Stopped")
        studio.tab_to(studio[f"{tab}-tab"], "Shift+Tab")

    keys.press("End")
    keys.press("Control+Enter")
    expect(studio["batch-count"]).to_have_text("3 of 3 done")
    studio.tab_to(studio.page.get_by_label("Download line 1"))
    keys.press("ArrowDown")
    assert studio.saved_by(lambda: keys.press("Enter"))[0] == "002.wav"
    assert studio.tab_to(studio["speak"]) == 1
    studio.tab_to(studio.page.get_by_label("Preview hum"))
    before = studio.spied("played.length")
    keys.press("Enter")
    studio.page.wait_for_function("(count) => played.length > count", arg=before)


def test_a_download_waits_for_the_rest_or_says_that_it_is_incomplete(unloaded, hum_server):
    held, sockets = [], []

    def hold_the_second_sentence(socket):
        def forward(message):
            if len(sockets) == 1 and (held or json.loads(message).get("sentence_index") == 1):
                held.append(message)
            else:
                socket.send(message)

        sockets.append(socket)
        socket.connect_to_server().on_message(forward)

    def release():
        sockets.append(None)
        for message in held:
            sockets[0].send(message)

    unloaded.page.route_web_socket("**/speech/stream", hold_the_second_sentence)
    (studio := unloaded).load(hum_server.url, BASE64_KEY)
    studio.speak("stream", "Es ist eins. Es ist zwei.")
    studio["download"].click()
    expect(studio["download"]).to_have_text("Will download when complete")
    name, wav = studio.saved_by(release)
    whole = hum_server.speak("Es ist eins. Es ist zwei.", voice="hum").content
    assert (name, len(frames_in(wav))) == ("speech.wav", len(whole))

    studio.speak("stream", "Es ist eins. Es ist crash.")
    studio.reaches("Failed")
    expect(studio["download"]).to_have_text("Download the incomplete audio")
    assert studio.download(studio["download"])[0] == "speech-incomplete.wav"


@pytest.mark.slow
def test_a_long_text_shows_how_its_first_part_is_read(studio):
    studio.write("stream", f"😀 {'Es ist so weit ' * 13}ja. " * 60)
    studio["reading-toggle"].click()
    expect(studio["reading-note"]).to_have_text("These are the first 9,848 characters.")
    expect(studio["reading"].locator("li").last).to_contain_text("ja.")


def test_typing_sends_each_word_and_an_edit_of_sent_words_loses_nothing(studio):
    box, keys = studio["live-typed"], studio.page.keyboard
    studio.type_live("Ja so")
    for _ in range(4):
        keys.press("Backspace")
    expect(box).to_have_value("Ja ")
    keys.type("gut")
    keys.press("Home")
    keys.type("x")
    expect(box).to_have_value("Ja gut")
    expect(studio["live-note"]).to_contain_text("cannot be changed")

    # The second utterance begins at once, and waits its turn.
    keys.type("\nNein\n")
    expect(studio["transcript"]).to_have_text("Nein")
    studio.reaches("Done")
    assert studio.spoken() == ["Ja ", "gut", "Nein"]
    assert studio.messages("input.cancel") == []
    pieces = studio.spied("played")
    assert sum(piece["length"] for piece in pieces) / 24_000 == pytest.approx(1.4, abs=0.05)
    ends = [piece["when"] + piece["length"] / 24_000 for piece in pieces]
    assert all(piece["when"] > end - 1e-6 for piece, end in zip(pieces[1:], ends, strict=False))
    expect(box).to_be_empty()


def test_an_interruption_returns_what_was_not_heard(studio):
    studio.type_live("Es ist eins. Lengthy.\nDrei\nVi")
    studio.page.wait_for_selector("mark:text('Lengthy')")
    studio.page.keyboard.press("Escape")
    expect(studio["live-typed"]).to_have_value("Lengthy.\nDrei\nVi")
    expect(studio["said"]).to_have_text("Es ist eins.")
    assert studio.spied("sounding.size") == 0


def test_a_wrong_key_is_explained_and_typed_text_stays(studio):
    use_key(studio, "wrong")
    expect(studio["link"]).to_have_text("Refused")
    studio.type_live("Eins ")
    studio.reaches("Failed")
    studio.page.keyboard.type("zwei drei ")
    expect(studio["error"]).to_contain_text("The API key is not valid.")
    expect(studio["live-typed"]).to_have_value("Eins zwei drei ")
    use_key(studio, "")
    studio["speak"].click()
    expect(studio["error"]).to_contain_text("This server needs an API key.")

    use_key(studio, BASE64_KEY)
    expect(studio["link"]).to_have_text("Connected")
    expect(studio["error"]).to_be_hidden()
    studio["live-typed"].press("Enter")
    studio.reaches("Playing")
    assert studio.spoken() == ["Eins zwei drei\n"]
    assert BASE64_KEY not in studio.page.evaluate("JSON.stringify(localStorage)")
    studio.forgive(f"401|{NETWORK_LOG}")


def test_an_error_is_in_a_users_words_and_goes_once_it_is_out_of_date(studio):
    studio.speak("stream", " ")
    expect(studio["error"]).to_have_text("There is no text to speak.")
    studio.write("stream", "crash")
    expect(studio["error"]).to_be_hidden()
    studio["speak"].click()
    expect(studio["error"]).to_contain_text("Synthesis failed")
    studio.write("single", "Ja.")
    expect(studio["error"]).to_be_hidden()

    full = {"error": {"message": "The shard en is full.", "code": "overloaded"}}
    busy = "The server is busy with other speech. Try again in 7 seconds."
    responses = [
        {"status": 429, "json": full, "headers": {"Retry-After": "7"}},
        {"status": 502, "body": "<h1>Bad Gateway</h1>"},
    ]
    studio.page.route("**/*speech", lambda route: route.fulfill(**responses.pop(0)))
    for message in (busy, NOT_ANSWERING):
        studio["speak"].click()
        expect(studio["error"]).to_contain_text(message)
    studio.forgive(NETWORK_LOG)


@pytest.mark.slow
def test_a_browser_with_no_sound_device_is_not_said_to_be_playing(studio):
    studio.write("stream", "Ja.")
    studio.page.evaluate("""async () => {
      const context = (await import("/studio/audio.js")).startAudio();
      context.resume = () => {};
      await context.suspend();
    }""")
    studio["speak"].click()
    expect(studio["playback-note"]).to_contain_text("The browser is not playing sound.")
    expect(studio["status"]).to_have_text("Waiting")


def names_in(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        assert all(frames_in(files.read(name)) for name in files.namelist())
        return files.namelist()


def test_batch_keeps_the_users_line_numbers_and_gives_one_download(studio):
    lines = ["Eins", "", MARKUP, *(f"Zeile {'a' * n}" for n in range(8)), "crash"]
    studio.speak("batch", "\n".join(lines))
    expect(studio["batch-count"]).to_have_text("10 of 11 done, 1 failed (line 12)")
    rows = studio["batch-rows"].locator("li")
    expect(rows.nth(1)).to_contain_text(f"3{MARKUP}")
    failure, frame = rows.locator(".failure").bounding_box(), studio["batch-rows"].bounding_box()
    assert frame["y"] <= failure["y"] <= frame["y"] + frame["height"] - failure["height"]
    name, archive = studio.download(studio["batch-download"])
    assert name == "batch-incomplete.zip"
    assert names_in(archive) == [f"{number:03}.wav" for number in (1, *range(3, 12))]

    studio.page.get_by_label("Edit line 12").click()
    studio.page.keyboard.type("Ende")
    before = batch_calls(studio)
    studio["speak"].click()
    expect(studio["batch-count"]).to_have_text("11 of 11 done")
    assert batch_calls(studio) == before + 1
    name, archive = studio.download(studio["batch-download"])
    assert (name, names_in(archive)[-1]) == ("batch.zip", "012.wav")


def batch_calls(studio):
    return sum(url.endswith("/speech/batch") for url in studio.urls)


def test_escape_stops_a_lines_playback_before_it_cancels_the_batch(studio):
    studio.speak("batch", "Lengthy\nZwei\nDrei\nVier\nhang")
    studio.page.get_by_label("Play line 1").click()
    studio.page.wait_for_function("() => sounding.size")
    studio.page.keyboard.press("Escape")
    assert studio.spied("sounding.size") == 0
    assert studio["batch-count"].inner_text() == "4 of 5 done"
    studio.page.keyboard.press("Escape")
    expect(studio["batch-count"]).to_contain_text("4 of 5 done, 1 not made")


def test_a_batch_that_reaches_a_quota_makes_only_the_missing_lines_next_time(studio):
    words = ["Anton", "Berta", "Caesar", "Dora", "Emil", "Gustav"]
    use_key(studio, METERED_KEY)
    studio.speak("batch", "\n".join(f"{word} ist heute da" for word in words))
    expect(studio["error"]).to_contain_text("This key has used its 60 characters a minute. Try")
    expect(studio["batch-count"]).to_contain_text("3 of 6 done, 3 not made")
    use_key(studio, BASE64_KEY)
    studio["speak"].click()
    expect(studio["batch-count"]).to_have_text("6 of 6 done")
    # Six lines would have taken two more calls.
    assert batch_calls(studio) == 2


def test_batch_opens_a_text_file_as_people_save_it_or_says_why_not(studio):
    def pick(name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        studio["batch-file"].set_input_files(file)

    studio["batch-tab"].click()
    for encoding, newline in ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r"):
        pick("Lines.TXT", f"Grüße{newline}{newline}{encoding}".encode(encoding))
        expect(studio["batch-text"]).to_have_value(f"Grüße\n\n{encoding}")
    for name, content, message in (
        ("old.txt", "Grüße".encode("cp1252"), "old.txt is not UTF-8 text."),
        ("table.csv", b"id,text", "table.csv is not a .txt file."),
        ("blank.txt", b"\n", "blank.txt is empty."),
        ("large.txt", b"a" * 1_000_001, "large.txt is over the limit of 1 MB."),
    ):
        pick(name, content)
        expect(studio["error"]).to_contain_text(message)

    pick("many.txt", b"Ja\n" * 1001)
    expect(studio["error"]).to_be_hidden()
    studio["speak"].click()
    expect(studio["error"]).to_contain_text("There are 1001 lines, and the studio takes 1000.")
    studio["batch-text"].fill("Mine")
    asked = []
    studio.page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    pick("other.txt", b"Nein")
    studio.page.wait_for_function("() => !document.getElementById('batch-file').value")
    assert asked == ["Replace the lines in the box with other.txt?"]
    expect(studio["batch-text"]).to_have_value("Mine")


@pytest.mark.slow
@pytest.mark.parametrize("tab", ["stream", "single"])
def test_a_frozen_server_is_noticed(studio, hum_server, tab):
    studio.speak(tab, "Es ist eins. Es ist hang.")
    if tab == "stream":
        studio.reaches("Playing")
    hum_server.process.send_signal(signal.SIGSTOP)
    try:
        expect(studio["error"]).to_contain_text(NOT_ANSWERING, timeout=20_000)
        expect(studio["link"]).not_to_have_text("Connected")
        expect(studio["status"]).to_have_text("Failed")
    finally:
        hum_server.process.send_signal(signal.SIGCONT)
    expect(studio["link"]).to_have_text("Connected")
    expect(studio["error"]).to_be_hidden()
    studio.forgive(NETWORK_LOG)


@pytest.mark.slow
def test_typed_text_and_a_batchs_files_outlast_the_server(unloaded, tmp_path):
    studio, port = unloaded, free_port()
    with humming(tmp_path, port) as server:
        studio.load(server.url, BASE64_KEY)
        studio.speak("batch", "Eins\nZwei\nDrei\nVier\nhang")
        expect(studio["batch-count"]).to_have_text("4 of 5 done")
        server.process.kill()
    expect(studio["error"]).to_contain_text(NOT_ANSWERING)
    expect(studio["batch-count"]).to_contain_text("4 of 5 done, 1 not made")
    studio.type_live("Es ist\nsehr spät")
    expect(studio["error"]).to_contain_text(NOT_ANSWERING)
    expect(studio["live-typed"]).to_have_value("Es ist\nsehr spät")

    with humming(tmp_path, port) as server:
        expect(studio["link"]).to_have_text("Connected")
        expect(studio["error"]).to_be_hidden()
        studio.speak("batch", "Eins\nZwei\nDrei\nVier\nEnde")
        expect(studio["batch-count"]).to_have_text("5 of 5 done")
        assert sum("#item" in str(line) for line in server.log) == 1
        studio.page.close()
    studio.forgive(NETWORK_LOG)


def test_the_copied_code_runs_and_holds_no_key(studio, tmp_path):
    require("curl")

    def run(tab, language):
        studio.write(tab, AWKWARD)
        studio[f"copy-{language}"].click()
        expect(studio["copied"]).to_have_text("Copied")
        code = studio.page.evaluate("navigator.clipboard.readText()")
        assert BASE64_KEY not in code
        (folder := tmp_path / f"{tab}-{language}").mkdir()
        variables = environment(ONSET_API_KEY=BASE64_KEY, no_proxy="*")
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
    assert {path.name for path in run("batch", "python")[1].iterdir()} == {"001.wav", "003.wav"}
