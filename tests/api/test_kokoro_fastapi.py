"""The routes and fields that programs written for Kokoro-FastAPI use."""

import io
import wave

import numpy as np
import openai
import pytest

from serve_app.speech.catalogue import SUBSTITUTES
from tests.support.server import KEY
from tests.support.sound import RATE, decode, from_pcm, silences_s

CAST = {"Host": "bf_emma", "guest": {"voice": "am_puck", "rate": 1.5}}


def hum(server, text="Eins.", **fields):
    return server.speak(text, voice="hum", **fields).raise_for_status()


def download(server, response, header="x-download-path", **options):
    return server.http.get(f"/v1{response.headers[header]}", **options)


def test_health_is_in_kokoro_fastapis_words_and_is_not_logged(server):
    response = server.http.get("/health", headers={"Authorization": "", "X-Request-ID": "polled"})
    assert (response.status_code, response.json()["status"]) == (200, "healthy")
    assert server.http.get("/v1/test", headers={"X-Request-ID": "after"}).json() == {"status": "ok"}
    server.lines_for("after")
    assert server.lines_for("polled", count=0) == []


def test_the_openai_sdk_retrieves_each_listed_model(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEY) as client:
        listed = client.models.list().data
        assert "kokoro" in [model.id for model in listed]
        assert [client.models.retrieve(model.id) for model in listed] == listed
        with pytest.raises(openai.NotFoundError, match="no model 'whisper-1'"):
            client.models.retrieve("whisper-1")


def test_legacy_voices_are_plain_names(embedded_server):
    def voices(legacy):
        return embedded_server.http.get(f"/v1/audio/voices?legacy={legacy}").json()["voices"]

    assert voices("true") == [voice["id"] for voice in voices("whatever")]


@pytest.mark.parametrize("path", ["/web", "/web/", "/web/index.html"])
def test_the_web_players_address_leads_to_the_studio(embedded_server, path):
    page = embedded_server.http.get(path, follow_redirects=True)
    assert (page.status_code, page.url.path) == (200, "/")


def test_its_own_voices_have_substitutes_of_the_same_accent_and_gender(embedded_server):
    for name, substitute in SUBSTITUTES.items():
        reply = embedded_server.http.post("/v1/text/preview", json={"input": "Hi", "voice": name})
        assert reply.json()["segments"][0]["voice"] == substitute
        assert name[:2] == substitute[:2]


@pytest.mark.parametrize(
    ("text", "language", "voice"),
    [("Hi, you. Go!", "a", "af_heart"), ("你好。", "z", "zf_xiaoxiao")],
)
def test_a_texts_phonemes_sound_as_the_text_does(server, text, language, voice):
    reply = server.http.post("/dev/phonemize", json={"text": text, "language": language}).json()
    assert reply["tokens"] == []
    body = {"phonemes": reply["phonemes"], "voice": voice}
    wav = server.http.post("/dev/generate_from_phonemes", json=body).content
    assert wav == server.speak(text, voice=voice, response_format="wav").content


def test_given_phonemes_are_not_converted_as_ipa_is(embedded_server):
    def said(phonemes):
        body = {"phonemes": phonemes, "voice": "af_heart"}
        return embedded_server.http.post("/dev/generate_from_phonemes", json=body).content

    assert said("rˈɛd") != said("ɹˈɛd")


@pytest.mark.parametrize(
    ("voices", "weights"),
    [("af_bella(3)+af_sky(1)", (0.75, 0.25)), (["af_bella", "af_v0sky"], (0.5, 0.5))],
)
def test_combined_voices_are_a_file_that_torch_loads(server, model_files, need, voices, weights):
    need("torch", "quality")
    import torch

    response = server.http.post("/v1/audio/voices/combine", json=voices)
    assert response.headers["content-disposition"] == 'attachment; filename="af_bella+af_sky.pt"'
    tensor = torch.load(io.BytesIO(response.content), weights_only=True)
    assert (tensor.shape, tensor.dtype) == ((510, 1, 256), torch.float32)
    files = [np.fromfile(model_files.voices / f"af_{name}.bin", "<f4") for name in ("bella", "sky")]
    np.testing.assert_allclose(tensor.numpy().ravel(), np.dot(weights, files), atol=1e-6)


def test_the_volume_multiplier_scales_the_audio(embedded_server):
    full, half = (from_pcm(hum(embedded_server, volume_multiplier=v).content) for v in (1, 0.5))
    assert abs(full).max() > 0.1
    np.testing.assert_allclose(half, full / 2, atol=1e-4)


def test_normalization_can_be_turned_off(embedded_server):
    def said(**fields):
        return embedded_server.speak("$5", **fields).raise_for_status().content

    off = said(normalization_options={"normalize": False, "unit_normalization": True})
    assert off == said(text_options={"normalize": False}) != said()


@pytest.mark.parametrize(
    "fields",
    [
        {"volume_multiplier": "loud", "normalization_options": [], "download_format": "m4a"},
        {"normalization_options": {"normalize": None, "more": 1}, "return_download_link": "?"},
        {"voice_aliases": {"hum": "nobody"}, "allow_voice_tags": 7, "return_timing": {}},
        {"voice_aliases": {"hum": {"rate": 99}}, "volume_multiplier": -1, "ssml": True},
    ],
)
def test_an_invalid_value_in_these_fields_counts_as_left_out(embedded_server, fields):
    assert hum(embedded_server, **fields).content == hum(embedded_server).content


def test_a_volume_multiplier_over_the_limit_is_the_limit(embedded_server):
    loudest = hum(embedded_server, volume=10).content
    assert hum(embedded_server, volume_multiplier=50).content == loudest


def test_captions_name_the_voice_of_each_tagged_word(server):
    text = "Hi. [voice:host] Yes. [voice:GUEST] No."
    body = {"input": text, "voice": "af_heart", "allow_voice_tags": True, "voice_aliases": CAST}
    reply = server.http.post("/dev/captioned_speech", json=body | {"stream": False}).json()
    words = [(text[w["text_start"] : w["text_end"]], w["voice"]) for w in reply["timestamps"]]
    assert words == [("Hi", "af_heart"), ("Yes", "bf_emma"), ("No", "am_puck")]


def test_a_dialogue_is_its_turns_in_their_voices_with_pauses(server):
    turns = [{"voice": "host", "text": "Ready?"}, {"voice_id": "guest", "text": "Yes."}]
    body = {"turns": turns, "voice_aliases": CAST, "pause_between_turns": 1}
    body |= {"response_format": "pcm", "return_download_link": True, "return_timing": True}
    response = server.http.post("/dev/dialogue", json=body).raise_for_status()
    assert response.content.startswith(server.speak("Ready?", voice="bf_emma").content)
    assert response.content.endswith(server.speak("Yes.", voice="am_puck", speed=1.5).content)
    samples = from_pcm(response.content)
    assert max(silences_s(samples)) == pytest.approx(1.1, abs=0.15)
    first, second = download(server, response, "x-timing-path").json()["chunks"]
    assert (first["voice"], first["start"], first["end"]) == ("bf_emma", 0, second["start"])
    assert (second["voice"], second["text"]) == ("am_puck", "Yes.")
    assert second["end"] == pytest.approx(len(samples) / RATE, abs=0.001)


def test_ssml_comes_back_in_a_form_that_the_speech_route_obeys(embedded_server):
    http = embedded_server.http
    strong_s = http.get("/dev/ssml").json()["break_strengths"]["x-strong"]
    document = '<speak>Eins.<break strength="x-strong"/>Zwei.</speak>'
    text = http.post("/dev/ssml", json={"text": document, "voice": "hum"}).json()["text"]
    samples = from_pcm(hum(embedded_server, text, allow_voice_tags=True).content)
    assert max(silences_s(samples)) == pytest.approx(strong_s, abs=0.1)


def test_a_download_link_gives_the_audio_again_on_any_connection(server):
    response = hum(server, response_format="mp3", return_download_link=True)
    for _ in range(4):
        again = download(server, response, headers={"Connection": "close"})
        assert (again.content, again.headers["content-type"]) == (response.content, "audio/mpeg")
    other = hum(server, response_format="mp3", return_download_link=True, cache=True)
    assert other.headers["x-download-path"] != response.headers["x-download-path"]
    assert "x-download-path" not in hum(server).headers


@pytest.mark.parametrize("stream", [True, False])
def test_a_download_may_have_another_format(embedded_server, stream):
    fields = {"return_download_link": True, "download_format": "wav", "stream": stream}
    response = hum(embedded_server, response_format="flac", **fields)
    with wave.open(io.BytesIO(download(embedded_server, response).content)) as file:
        frames, pcm = file.getnframes(), file.readframes(10**8)
    assert pcm == hum(embedded_server).content
    assert frames == len(pcm) / 2 == len(decode(response.content)[0])


def test_a_download_can_be_named_and_read_in_part(server):
    response = hum(server, return_download_link=True)
    named = download(server, response, params={"name": '../my "talk"\r\n.exe'})
    assert named.headers["content-disposition"] == 'attachment; filename="my_talk.pcm"'
    audio = response.content
    for wanted, part in [("2-9", audio[2:10]), ("100-", audio[100:]), ("-7", audio[-7:])]:
        reply = download(server, response, headers={"Range": f"bytes={wanted}"})
        assert (reply.status_code, reply.content) == (206, part)
    assert download(server, response, headers={"Range": "bytes=99999999-"}).status_code == 416


@pytest.mark.parametrize("name", ["0" * 32 + ".mp3", "%2e%2e", "a%00.mp3", "x" * 5000])
def test_an_unknown_download_is_not_found(embedded_server, name):
    response = embedded_server.http.get(f"/v1/download/{name}")
    assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found")


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/dev/phonemize", {"text": ""}, 422, "nothing to say"),
        ("/dev/phonemize", {"text": "Hi", "language": "klingon"}, 422, "not available"),
        ("/dev/phonemize", {"text": "a " * 5001}, 413, "10,000"),
        ("/dev/generate_from_phonemes", {"phonemes": "hˈI 5"}, 422, "no sound '5'"),
        ("/dev/generate_from_phonemes", {"phonemes": "hˈI", "voice": "no"}, 404, "no voice"),
        ("/dev/dialogue", {"turns": []}, 422, "turns"),
        ("/dev/dialogue", {"turns": [{"voice": "a] [b", "text": "Hi"}]}, 422, "voice"),
        ("/dev/dialogue", {"turns": [{"voice": "hum", "text": "[voice:no] Hi"}]}, 404, "'no'"),
        ("/dev/ssml", {"text": '<break time="soon"/> Hi'}, 422, "pause"),
        ("/v1/audio/voices/combine", {"voice": "af_sky"}, 422, "JSON string"),
        ("/v1/audio/voices/combine", [], 422, "1 to 8"),
        ("/v1/audio/voices/combine", "af_sky+nobody", 404, "nobody"),
        ("/v1/audio/voices/combine", "hum", 422, "cannot be saved"),
    ],
)
def test_bad_input_gets_a_clear_error(embedded_server, path, body, status, words):
    response = embedded_server.http.post(path, json=body)
    assert (response.status_code, words in response.json()["detail"]) == (status, True)


def test_the_routes_that_do_work_need_a_key(embedded_server):
    link = hum(embedded_server, return_download_link=True).headers["x-download-path"]
    paths = ["/v1/audio/voices/combine", "/dev/generate_from_phonemes", "/dev/phonemize"]
    calls = [("GET", f"/v1{link}"), *(("POST", p) for p in (*paths, "/dev/dialogue", "/dev/ssml"))]
    replies = [embedded_server.http.request(*call, headers={"Authorization": ""}) for call in calls]
    assert [reply.status_code for reply in replies] == [401] * 6


def test_the_log_has_the_key_but_not_the_name_of_a_download(embedded_server):
    server, headers = embedded_server, {"X-Request-ID": "files"}
    download(server, hum(server, return_download_link=True), headers=headers)
    server.http.post("/v1/audio/voices/combine", json="af_sky", headers=headers)
    assert {line["route"]: line["key"] for line in server.lines_for("files", 2)} == {
        "/v1/download/{filename}": "api_keys.0",
        "/v1/audio/voices/combine": "api_keys.0",
    }
