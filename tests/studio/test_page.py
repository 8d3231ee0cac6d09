"""The studio with the real model: playback, voices, blends and corrections."""

import io
import json
import re
from itertools import pairwise

import av
import pytest
import yaml
from playwright.sync_api import expect

from serve_app.speech.lexicons import read_lexicon
from tests.support.browser import BASE64_KEY, frames_in
from tests.support.server import KEY, running, wait_until

MARKUP = "<img src=x onerror=alert(1)><b>Hi</b>"
SMALL_TARGETS = """() => [...document.querySelectorAll("a, button, input, select, textarea")]
  .map((each) => (each.matches("[type=radio], [type=checkbox]") ? each.closest("label") : each))
  .filter((each) => each.offsetWidth && Math.min(each.offsetWidth, each.offsetHeight) < 44)
  .map((each) => each.outerHTML)"""
SPY_ON_BODIES = """() => {
  const { fetch } = window;
  window.bodies = [];
  window.fetch = (url, options) => {
    if (options.body) bodies.push(JSON.parse(options.body));
    return fetch(url, options);
  };
}"""


@pytest.fixture
def studio(unloaded, embedded_server):
    unloaded.load(embedded_server.url, KEY)
    return unloaded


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
    assert re.fullmatch(r"\d\.\d s,(\d+ ms,){2}\d+\.\d\d,0\.0 s,\d+", ",".join(figures(studio)))
    name, wav = studio.download(studio["download"])
    assert name == "speech.wav"
    assert len(frames_in(wav)) == 2 * sum(length for _, length in spans)
    assert float(figures(studio)[0][:-2]) == pytest.approx(len(wav) / 48_000, abs=0.06)
    assert [report["underruns"] for report in studio.messages("playback.report")] == [underruns]
    wait_until(lambda: embedded_server.metric("client_first_playback_seconds_count") > reports)


def figures(studio):
    return studio.page.locator("dd").all_text_contents()


def test_single_plays_and_saves_a_file_that_a_preview_does_not_replace(studio):
    studio.write("single", "😀 Pay $4.")
    studio["single-format"].select_option("flac")
    studio["speak"].click()
    studio["reading-toggle"].click()
    expect(studio["reading"]).to_contain_text("four dollars")
    studio.reaches("Done")
    assert_marked_in_order(studio, ["Pay", "$4"])
    studio.page.get_by_label("Preview hum").click()
    studio.page.wait_for_function("() => sent.some(({ type }) => type === 'playback.report')")
    name, audio = studio.download(studio["download"])
    assert name == "speech.flac"
    with av.open(io.BytesIO(audio)) as file:
        stated_s = file.duration / av.time_base
    assert float(figures(studio)[0][:-2]) == pytest.approx(stated_s, abs=0.06)


@pytest.mark.slow
def test_every_format_plays_and_states_its_length(studio):
    studio.choose("hum")
    studio.write("single", "Ja.")
    formats = studio["single-format"].locator("option").all_text_contents()
    assert formats == ["wav", "mp3", "opus", "flac", "m4a"]
    for name in formats[1:]:
        studio["single-format"].select_option(name)
        studio["speak"].click()
        studio.reaches("Done")
        with av.open(io.BytesIO(studio.download(studio["download"])[1])) as file:
            assert file.duration / av.time_base == pytest.approx(0.7, abs=0.08), name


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
    (preview := studio.page.get_by_label("Preview af_bella")).click()
    studio.page.wait_for_function("() => sounding.size")
    studio.page.keyboard.press("Escape")
    expect(preview).to_have_attribute("aria-pressed", "false")
    assert studio.spied("sounding.size") == 0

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


def test_a_voice_is_sent_only_the_options_that_it_takes(unloaded, embedded_server):
    voices = embedded_server.http.get("/v1/audio/voices").json()["voices"]
    hum = next(voice for voice in voices if voice["id"] == "hum")
    listed = {"voices": [hum | {"gender": "unknown", "supports": ["instructions"]}]}
    unloaded.page.route("**/v1/audio/voices", lambda route: route.fulfill(json=listed))
    unloaded.load(embedded_server.url, KEY)
    lexicon = [{"word": "a", "say": "/ɑ/"}, {"word": "b", "say": "bee"}]
    unloaded.page.evaluate("(text) => localStorage['onset-lexicon'] = text", json.dumps(lexicon))
    unloaded["instructions"].fill("Softly")
    unloaded.speak("stream", "Hum.")
    unloaded.reaches("Done")
    assert set(unloaded.spied("marked")) <= {"Hum."}
    (config,) = unloaded.messages("session.config")
    assert (config["instructions"], config["word_timestamps"]) == ("Softly", False)
    assert config["lexicon"] == lexicon[1:]
    expect(unloaded["voice-list"]).not_to_contain_text("unknown")


def test_markup_stays_text_and_a_phone_has_large_targets_and_no_sideways_scroll(studio):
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

    studio.speak("batch", "Eins\ncrash")
    expect(studio["batch-count"]).to_contain_text("1 failed")
    studio.choose("af_heart")
    studio["blend"].check()
    studio.choose("af_bella")
    studio.page.locator(".word").first.click()
    for tab in ("single", "stream", "live", "batch"):
        studio[f"{tab}-tab"].click()
        assert studio.page.evaluate("document.documentElement.scrollWidth") <= 320
        assert studio.page.evaluate(SMALL_TARGETS) == []
    studio.forgive("500")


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


def test_voices_are_found_by_what_people_call_them(studio, embedded_server):
    voices = embedded_server.http.get("/v1/audio/voices").json()["voices"]
    prefixes = {
        **dict.fromkeys(("mandarin", "Chinese", "中文", "zh"), ("zf", "zm")),
        **dict.fromkeys(("en-GB", "en_gb", "UK", "U.K.", "united kingdom"), ("bf", "bm")),
        **dict.fromkeys(("woman", "female"), ("af", "bf", "zf")),
        **dict.fromkeys(("man", "male"), ("am", "bm", "zm", "hum")),
        "British woman": ("bf",),
        "nobody": (),
    }
    for search, wanted in prefixes.items():
        studio["voice-search"].fill(search)
        found = studio.page.locator(".voice:visible code").all_text_contents()
        assert found == [v["id"] for v in voices if v["id"].startswith(wanted)], search


def test_the_voices_can_always_be_reached_and_blended_by_keyboard(studio):
    keys, first = studio.page.keyboard, studio.page.locator(".voice:visible input").first
    studio["voice-search"].focus()
    studio.tab_to(first)
    studio.tab_to(studio["voice-search"], "Shift+Tab")
    keys.type("british woman")
    assert studio.tab_to(first) == 2
    keys.press("ArrowDown")
    second = studio.page.locator(".voice:visible code").nth(1).inner_text()
    expect(studio["voice-link"]).to_have_text(second)

    studio.tab_to(studio["blend"], "Shift+Tab")
    keys.press("Space")
    studio.tab_to(studio.page.locator(f"input[value={second}]"))
    for key in ("ArrowUp", "Space"):
        keys.press(key)
    expect(studio["voice-link"]).to_have_text(f"{second}(5)+bf_emma(5)")
    studio.tab_to(studio.page.get_by_label(f"Remove {second} from the blend"))
    keys.press("Enter")
    expect(studio["voice-link"]).to_have_text("bf_emma")
    expect(studio["blend"]).to_be_focused()


@pytest.mark.parametrize("filters_first", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_blend_leaves_out_a_default_voice_that_is_out_of_sight(studio, filters_first):
    steps = [lambda: studio["voice-language"].select_option("zh"), studio["blend"].check]
    for step in steps if filters_first else reversed(steps):
        step()
    studio.choose("zf_xiaoxiao")
    studio.choose("zm_yunxi")
    expect(studio["voice-link"]).to_have_text("zf_xiaoxiao(5)+zm_yunxi(5)")
    expect(studio["blend-language"]).to_contain_text("Chinese")


def blend(studio):
    studio.choose("af_bella")
    studio["blend"].check()
    studio.choose("af_sky")
    studio.page.get_by_label("Weight of af_sky").fill("2")


def test_what_is_shown_after_going_back_is_what_is_sent(studio, embedded_server):
    blend(studio)
    studio.write("single", "My own words.")
    studio["speed"].fill("2")
    studio["loudness"].select_option("-16")
    studio["single-format"].select_option("mp3")
    studio.page.goto(f"{embedded_server.url}/studio/icon.svg")
    studio.page.go_back()
    studio.wait_until_ready()
    expect(studio["speed-value"]).to_have_text("2.00×")
    expect(studio["voice-link"]).to_have_text("af_bella(5)+af_sky(2)")
    assert copied_body(studio) == {
        "input": "My own words.",
        "voice": "af_bella(5)+af_sky(2)",
        "speed": 2,
        "loudness": -16,
        "response_format": "mp3",
        "stream": False,
    }
    # On the other page, the browser may have asked for /favicon.ico.
    studio.forgive("404")


def copied_body(studio):
    studio["copy-curl"].click()
    return json.loads(re.search("-d '(.*)'", studio["snippet"].inner_text())[1])


def name_blend(studio, name):
    studio["blend-name"].fill(name)
    studio["blend-name"].press("Enter")


def test_a_blend_is_named_in_the_browser_if_the_key_may_not_save_it(studio):
    blend(studio)
    name_blend(studio, "af_heart")
    expect(studio["blend-error"]).to_contain_text("already a voice named af_heart")
    name_blend(studio, "No")
    expect(studio["blend-place"]).to_contain_text("only in this browser")
    studio.reload()
    expect(studio["voice-link"]).to_have_text("no")
    setting = yaml.safe_load(studio["blend-setting"].inner_text())
    assert setting == {"aliases": {"no": "af_bella(5)+af_sky(2)"}}
    assert copied_body(studio)["voice"] == "af_bella(5)+af_sky(2)"

    studio.page.once("dialog", lambda dialog: dialog.accept())
    studio["blend-delete"].click()
    expect(studio["voice-link"]).to_have_text("af_heart")
    expect(studio.page.locator("input[value=no]")).to_have_count(0)
    studio.forgive("403")


@pytest.mark.slow
def test_a_blend_is_named_on_the_server_and_listed_with_the_operators_voices(
    unloaded, tmp_path, model_files
):
    (folder := tmp_path / "voices").mkdir()
    settings = {
        "shards": {"en": {"languages": ["en"]}},
        "voices_dir": str(folder),
        "aliases": {"host": "af_bella(2)+af_sky(1)"},
        "named_keys": {"admin": {"key": BASE64_KEY, "manage_voices": True}},
    }
    with running(tmp_path, settings) as server:
        server.wait_for("/health/ready")
        (studio := unloaded).load(server.url, BASE64_KEY)
        blend(studio)
        name_blend(studio, "Night narrator")
        expect(studio["blend-place"]).to_contain_text("saved on the server")
        listed = {v["id"]: v for v in server.http.get("/v1/audio/voices").json()["voices"]}
        assert listed["night_narrator"]["blend"] == "af_bella(5)+af_sky(2)"
        shown = studio.page.locator(".voice code").all_text_contents()
        assert set(shown[:2]) == {"host", "night_narrator"}
        studio.speak("stream", "Hi.")
        studio.reaches("Done")
        assert studio.messages("session.config")[0]["voice"] == "night_narrator"

        studio.page.once("dialog", lambda dialog: dialog.accept())
        studio["blend-delete"].click()
        expect(studio["voice-link"]).to_have_text("af_heart")
        assert server.speak("Hi.", voice="night_narrator").status_code == 404
        studio.page.close()


def correct(studio, say):
    studio["correction-say"].fill(say)
    studio["correction-say"].press("Enter")


def test_a_word_is_corrected_by_keyboard_for_every_tab_and_exported(studio, tmp_path):
    keys, word = studio.page.keyboard, studio.page.locator(".word", has_text="tomato")
    studio.write("stream", "A tomato.")
    studio.tab_to(studio["reading-toggle"])
    keys.press("Enter")
    expect(word).to_contain_text("təmˈATO")
    studio.tab_to(studio.page.locator(".word").first)
    for key in ("ArrowRight", "Enter"):
        keys.press(key)
    expect(studio["correction-say"]).to_be_focused()
    expect(studio["correction-say"]).to_have_value("/təmˈATO/")
    for wrong, message in ("/t1/", "has no sound '1'"), ("/təm", "a slash at each end"):
        correct(studio, wrong)
        expect(studio["correction-error"]).to_contain_text(message)
    expect(studio["correction-count"]).to_have_text("None")

    correct(studio, "/təmˈɑtO/")
    studio.page.wait_for_function("() => played.length")
    assert studio.spoken() == ["tomato"]
    assert studio.messages("session.config")[0]["lexicon"][0]["say"] == "/təmˈɑtO/"
    expect(word).to_contain_text("təmˈɑtO")
    keys.press("Escape")
    expect(word).to_be_focused()

    studio.reload()
    entry = {"word": "tomato", "say": "/təmˈɑtO/", "language": "en"}
    for tab in ("single", "stream", "live", "batch"):
        studio[f"{tab}-tab"].click()
        studio["copy-python"].click()
        expect(studio["snippet"]).to_contain_text(json.dumps([entry], ensure_ascii=False))
    studio.write("stream", "A tomato.")
    studio["reading-toggle"].click()
    expect(word).to_contain_text("təmˈɑtO")

    studio["correction-add"].click()
    studio["correction-word"].fill('5", wide')
    correct(studio, "five inches, wide")
    expect(studio["correction-count"]).to_have_text("2")
    name, content = studio.download(studio["lexicon-export"])
    (tmp_path / name).write_bytes(content)
    read = [(each.word, each.say, each.language) for each, _ in read_lexicon(tmp_path / name)]
    assert read == [tuple(entry.values()), ('5", wide', "five inches, wide", "en")]

    studio.page.get_by_label("Remove the correction of tomato").click()
    expect(word).to_contain_text("təmˈATO")
    studio.forgive("422")


@pytest.mark.slow
def test_a_chinese_word_is_corrected_in_pinyin_and_every_tab_sends_it(studio):
    studio.choose("zf_xiaoxiao")
    studio.write("stream", "重庆")
    studio["reading-toggle"].click()
    (word := studio.page.locator(".word")).click()
    expect(studio["correction-say"]).to_have_value("/chong2 qing4/")
    correct(studio, "/zhong4 qing4/")
    expect(word).to_contain_text("zhong4 qing4")

    lexicon = [{"word": "重庆", "say": "/zhong4 qing4/", "language": "zh"}]
    studio["reading-toggle"].click()
    studio.choose("hum")
    studio.page.evaluate(SPY_ON_BODIES)
    for tab in ("single", "stream", "live", "batch"):
        studio.speak(tab, "Ja.")
        if tab != "batch":
            studio.reaches("Done")
    expect(studio["batch-count"]).to_have_text("1 of 1 done")
    requests = studio.messages("session.config")[1:] + studio.spied("bodies")
    assert [request["lexicon"] for request in requests] == [lexicon] * 4
