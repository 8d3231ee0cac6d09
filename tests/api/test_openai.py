import asyncio
import base64
import io
import json
import wave

import httpx
import numpy as np
import openai
import pytest

from serve_app.audio.formats import SAMPLE_RATES
from tests.support.server import KEY
from tests.support.sound import RATE, decode, from_pcm, is_speech, silences_s


def client_of(server, key=KEY):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0)


def test_the_openai_client_gets_mp3_speech_with_its_defaults(server):
    response = client_of(server).audio.speech.create(model="tts-1", voice="alloy", input="Hello!")
    assert response.response.headers["content-type"] == "audio/mpeg"
    assert is_speech(*decode(response.content))


def test_the_async_client_streams(embedded_server):
    async def run():
        client = openai.AsyncOpenAI(base_url=f"{embedded_server.url}/v1", api_key=KEY)
        speech = client.audio.speech.with_streaming_response
        call = speech.create(model="tts-1", voice="hum", input="Hi.", response_format="pcm")
        async with client, call as response:
            return b"".join([chunk async for chunk in response.iter_bytes()])

    assert asyncio.run(run()) == embedded_server.speak("Hi.", voice="hum").content


def test_open_webuis_calls(embedded_server):
    with httpx.Client(base_url=f"{embedded_server.url}/v1", trust_env=False) as keyless:
        model = keyless.get("/audio/models").json()["models"][0]["id"]
        voices = {v["id"]: v["name"] for v in keyless.get("/audio/voices").json()["voices"]}
    body = {"input": "Hi.", "voice": next(iter(voices)), "model": model}
    response = embedded_server.http.post("/v1/audio/speech", json=body)
    assert response.headers["content-type"] == "audio/mpeg" and is_speech(*decode(response.content))


def test_one_sentence_arrives_in_pieces_and_begins_with_sound(server):
    with client_of(server).audio.speech.with_streaming_response.create(
        model="any name",
        voice={"id": "AF_Heart"},
        input="The ferry leaves the northern quay at dawn",
        response_format="pcm",
        instructions="Cheerful",
        extra_body={"cache": False, "volume_multiplier": 1, "normalization_options": {}},
    ) as response:
        assert response.headers["x-accel-buffering"] == "no"
        chunks = list(response.iter_bytes())
    samples = from_pcm(b"".join(chunks))
    assert len(chunks[0]) < len(samples) / 2
    assert np.argmax(abs(samples) > 0.01) < 0.12 * RATE
    assert is_speech(samples)


def test_the_openai_client_understands_errors_and_the_model_list(server):
    with pytest.raises(openai.NotFoundError) as caught:
        client_of(server).audio.speech.create(model="tts-1", voice="af_hart", input="Hi.")
    assert (caught.value.code, caught.value.param) == ("voice_not_found", "voice")
    assert "af_heart" in caught.value.message and caught.value.request_id
    with pytest.raises(openai.AuthenticationError):
        client_of(server, "wrong").audio.speech.create(model="tts-1", voice="alloy", input="Hi.")
    assert {"kokoro", "tts-1"} <= {model.id for model in client_of(server).models.list()}


@pytest.mark.parametrize("format", ["mp3", "opus", "aac", "flac", "wav", "mulaw", "alaw"])
def test_every_format_is_one_stream_as_long_as_the_pcm(server, format):
    text = "One. Two."
    expected_s = len(server.speak(text, speed=1.5).content) / 2 / RATE
    response = server.speak(text, speed=1.5, response_format=format)
    raw = {"format": format, "options": {"sample_rate": "8000"}} if "law" in format else {}
    samples, rate = decode(response.content, **raw)
    assert is_speech(samples, rate)
    assert -0.002 <= len(samples) / rate - expected_s < (0.1 if format in ("mp3", "aac") else 0.03)
    assert response.content.count(b"RIFF") == (format == "wav")


@pytest.mark.parametrize("rate", SAMPLE_RATES)
def test_every_sample_rate_gives_the_same_length(server, rate):
    response = server.speak("a", voice="hum", response_format="WAV", sample_rate=rate)
    samples, stated = decode(response.content)
    assert stated == rate == int(response.headers["x-sample-rate"])
    assert len(samples) / rate == pytest.approx(0.7, abs=0.001)


def test_a_wav_that_is_not_streamed_states_its_length(server):
    response = server.speak("a", voice="hum", response_format="wav", stream=False)
    with wave.open(io.BytesIO(response.content)) as file:
        assert file.getnframes() == (len(response.content) - 44) / 2 == 0.7 * RATE


def test_server_sent_events_carry_the_same_audio(server):
    response = server.speak("Yes.", stream_format="sse")
    assert response.headers["content-type"].startswith("text/event-stream")
    lines = [line for line in response.text.splitlines() if line.startswith("data: ")]
    *deltas, done = [json.loads(line[6:]) for line in lines]
    assert {delta["type"] for delta in deltas} == {"speech.audio.delta"}
    assert done["type"] == "speech.audio.done" and done["usage"]["input_tokens"] == 4
    audio = from_pcm(b"".join(base64.b64decode(delta["audio"]) for delta in deltas))
    np.testing.assert_allclose(audio, from_pcm(server.speak("Yes.").content), atol=0.03)


def test_pauses_follow_the_text_and_the_speed(server):
    samples = from_pcm(server.speak("Stop. Go.\n\nWait.", speed=2).content)
    assert silences_s(samples) == pytest.approx([0.2, 0.35, 0.1], abs=0.01)


def test_an_openai_voice_follows_the_language_of_the_text(server):
    aliased = from_pcm(server.speak("你好。", voice="alloy").content)
    named = from_pcm(server.speak("你好。", voice="zf_xiaoxiao", language="ZH_cn").content)
    np.testing.assert_allclose(aliased, named, atol=0.03)
    assert is_speech(aliased)


def test_a_blend_is_neither_of_its_voices(server):
    blend, *plain = (
        server.speak("Yes.", voice=voice).content
        for voice in ("af_bella(2) + zm_yunxi(1)", "af_bella", "am_michael")
    )
    assert is_speech(from_pcm(blend)) and blend not in plain
