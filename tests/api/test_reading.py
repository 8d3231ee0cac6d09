"""Markup, lexicons and the preview, through a server with the real model."""

import json
import subprocess

import pytest

from tests.support.duplex import audio, duplex, of, sentences
from tests.support.server import KEY, ONSET, environment
from tests.support.sound import decode, from_pcm, is_speech, silences_s


def preview(server, text, **fields):
    return server.http.post("/v1/text/preview", json={"input": text, **fields})


def test_a_preview_says_what_would_be_said(server):
    text = "**Pay** $5 for SQL. [pause:1s] <lang xml:lang='zh'>2个</lang>"
    first, second = preview(server, text, lexicon={"sql": "/sˈikwᵊl/"}).json()["segments"]
    assert [tuple(word.values()) for word in first.pop("words")] == [
        *(("Pay", 2, 5, "pˈA"), ("$5", 8, 10, "fˈIv dˈɑləɹz")),
        *(("for", 11, 14, "fɔɹ"), ("SQL", 15, 18, "sˈikwᵊl")),
    ]
    assert first == {
        **{"text": "**Pay** $5 for SQL.", "spoken": "Pay five dollars for SQL."},
        **{"language": "en-US", "phonemes": "pˈA fˈIv dˈɑləɹz fɔɹ sˈikwᵊl."},
        **{"voice": "af_heart", "speed": 1, "text_start": 0, "text_end": 19},
        **{"pause_before_s": 0, "pause_after_s": 1, "skipped": []},
    }
    assert (second["spoken"], second["language"]) == ("两个", "zh-CN") and "↓" in second["phonemes"]
    assert preview(server, "Hi.", voice="hum").json()["segments"][0]["phonemes"] is None


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"input": "a " * 5001}, 413, "10,000"),
        ({"input": "Hi [pause:2h]"}, 422, "1.5s"),
        ({"text_options": {"markdwn": False}}, 422, "text_options.markdwn"),
        ({"lexicon": [{"word": "a"}]}, 422, "either say or ipa"),
        ({"lexicon": dict.fromkeys(map(str, range(201)), "a")}, 422, "200"),
        ({"lexicon": [{"word": "重", "pinyin": "chomg2"}]}, 422, "not Mandarin pinyin"),
        ({"lexicon": [{"word": "a", "arpabet": "EI1"}]}, 422, "not an ARPAbet phone"),
        ({"lexicon": {"tsk": "/ʘ/"}}, 422, "no sound"),
    ],
)
def test_a_mistake_is_named(embedded_server, fields, status, cause):
    response = preview(embedded_server, "Hi.", **fields)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def words_of(server, text, field, **fields):
    words = [w for one in preview(server, text, **fields).json()["segments"] for w in one["words"]]
    assert all(text[word["text_start"] : word["text_end"]] == word["text"] for word in words)
    return {word["text"]: word.get(field) for word in words}


def test_chinese_words_have_pinyin_before_tone_sandhi(server):
    assert words_of(server, "你好，**绿色**的PDF有12万个。一起", "pinyin") == {
        **{"你好": "ni3 hao3", "绿色": "lv4 se4", "的": "de5", "PDF": None, "有": "you3"},
        **{"12": "shi2 er4", "万": "wan4", "个": "ge4", "一起": "yi1 qi3"},
    }


@pytest.mark.parametrize(
    "entry", [{"pinyin": "Zhòngqìng"}, {"say": "zhong4 qing4"}, {"say": "/zhong4qing4/"}]
)
def test_a_lexicon_takes_pinyin(embedded_server, entry):
    said = (
        words_of(embedded_server, "去重庆吧", field, lexicon={"重庆": entry})["重庆"]
        for field in ("pinyin", "phonemes")
    )
    assert tuple(said) == ("zhong4 qing4", "ꭧʊ↘ŋʨʰi↘ŋ")


def test_pinyin_serves_a_latin_word_and_an_english_voice(embedded_server):
    lexicon = {"Qi": {"pinyin": "qi2"}}
    assert words_of(embedded_server, "我是Qi。", "phonemes", lexicon=lexicon)["Qi"] == "ʨʰi↗"
    assert words_of(embedded_server, "I am Qi.", "phonemes", lexicon=lexicon)["Qi"] == "ʧˈi"


@pytest.mark.parametrize("entry", [{"arpabet": "t ah0 m aa1 t ow2"}, "/T AH0 M AA1 T OW2/"])
def test_a_lexicon_takes_arpabet(embedded_server, entry):
    words = words_of(embedded_server, "The tomato's red.", "phonemes", lexicon={"tomato": entry})
    assert words["tomato's"] == "təmˈɑtˌOz"


@pytest.mark.parametrize("text", ["...", "—", "👍", "---", "<p></p>"])
def test_punctuation_or_an_emoji_alone_is_a_short_silence(server, text):
    response = server.speak(text)
    assert (response.status_code, response.content) == (200, bytes(9600))


def test_what_cannot_be_said_is_skipped_and_reported(embedded_server):
    text, server = "Ask **𓀀𓀁** or Дмитрий. 𒀀. Go.", embedded_server
    skipped = [
        {"text": "𓀀𓀁", "text_start": 6, "text_end": 8},
        {"text": "𒀀.", "text_start": 23, "text_end": 25},
    ]
    segments = preview(server, text).json()["segments"]
    assert [part for segment in segments for part in segment["skipped"]] == skipped
    with duplex(server, flush_after_ms=9000) as wire:
        done = wire.say(*text)[-1]
        (line,) = server.lines_for(wire.socket.response.headers["x-request-id"])
    assert (done["finish_reason"], done["skipped"]) == ("complete", skipped)
    assert line["skipped_chars"] == 4
    with server.socket() as socket:
        for cache in ("miss", "hit"):
            socket.send(json.dumps({"text": text, "cache": True}))
            while (message := json.loads(socket.recv(120)))["type"] == "audio":
                pass
            assert (message["cache"], message["skipped"]) == (cache, skipped)


def test_a_short_reply_keeps_the_language_of_the_conversation(embedded_server):
    with duplex(embedded_server) as wire:
        for reply in ("好的。", "42", "That is fine.", "42"):
            wire.say(reply)
        lines = embedded_server.lines_for(wire.socket.response.headers["x-request-id"], 4)
    assert [line["language"] for line in lines] == ["zh-CN", "zh-CN", "en-US", "en-US"]


def test_a_pause_is_as_long_as_asked_at_any_speed(embedded_server):
    samples = from_pcm(embedded_server.speak("Ready. [pause:1.5s] Go.", speed=2).content)
    assert silences_s(samples) == pytest.approx([1.5, 0.1], abs=0.01)


def test_voices_of_two_engines_share_one_stream(server):
    text = 'Yes. <voice name="hum">a</voice>'
    samples, rate = decode(server.speak(text, response_format="flac").content)
    parts = server.speak("Yes.").content + server.speak("a", voice="hum").content
    assert is_speech(samples) and len(samples) / rate == pytest.approx(
        len(parts) / 48_000 + 0.2, abs=0.01
    )


def test_streamed_markup_keeps_word_timings_on_the_written_text(embedded_server):
    text = "[pause:1s]**Try** [SQL](/sˈikwᵊl/) 🚀 [now](https://example.org)"
    with duplex(embedded_server, word_timestamps=True, flush_after_ms=9000) as wire:
        messages = wire.say(*text)
    words = of(messages, "audio.chunk", "timestamps")[0]
    assert [text[word["text_start"] : word["text_end"]] for word in words] == ["Try", "SQL", "now"]
    assert 1000 <= words[0]["start_ms"] < 1150
    assert sentences(messages) == [text.removeprefix("[pause:1s]")] and not audio(messages)


def test_the_cache_tells_readings_apart(embedded_server):
    def outcome(**fields):
        return embedded_server.speak("A *b*", voice="hum", cache=True, **fields).headers["x-cache"]

    readings = ({}, {"lexicon": {"b": "c"}}, {"text_options": {"markdown": False}})
    assert [outcome(**fields) for fields in readings * 2] == ["miss"] * 3 + ["hit"] * 3


def test_the_command_previews(embedded_server):
    command = [*ONSET, "preview", "Pay $5 🚀", "--url", embedded_server.url, "--api-key", KEY]
    shown = subprocess.check_output(command, env=environment(), text=True)
    assert "spoken    Pay five dollars\n" in shown
    kept = subprocess.check_output([*command, "--json", "--off", "normalize"], env=environment())
    assert json.loads(kept)["segments"][0]["spoken"] == "Pay $5"
