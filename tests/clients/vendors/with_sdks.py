"""The three vendors' Python SDKs. The third argument is the server's URL behind TLS."""

import base64
import io
import sys
import wave

import cartesia
import deepgram
import elevenlabs
from deepgram.speak.v1.types import SpeakV1Text
from deepgram.speak.v2.types import SpeakV2Interrupt, SpeakV2Speak
from turns import (
    CARTESIA_VOICE,
    ELEVENLABS_VOICE,
    KEY,
    LONG,
    TEXT,
    TOKENS,
    URL,
    WS_URL,
    heard,
    words_of,
)


def error_of(call):
    try:
        call()
    except Exception as error:
        return error
    raise AssertionError("It did not fail.")


def use_elevenlabs():
    client = elevenlabs.ElevenLabs(api_key=KEY, base_url=URL)
    tts, asked = client.text_to_speech, {"text": TEXT, "output_format": "pcm_24000"}
    heard("elevenlabs convert", b"".join(tts.convert(ELEVENLABS_VOICE, **asked)))
    for name, parts in {
        "with timestamps": [tts.convert_with_timestamps(ELEVENLABS_VOICE, **asked)],
        "stream with timestamps": list(tts.stream_with_timestamps(ELEVENLABS_VOICE, **asked)),
    }.items():
        aligned = [part.alignment for part in parts if part.alignment]
        characters = [one for part in aligned for one in part.characters]
        starts_s = [one for part in aligned for one in part.character_start_times_seconds]
        pcm = b"".join(base64.b64decode(part.audio_base_64) for part in parts)
        heard(f"elevenlabs {name}", pcm, words_of(characters, starts_s))

    # The SDK insists on wss, and puts a space after any token that is a full stop.
    secure = elevenlabs.ElevenLabs(api_key=KEY, base_url=sys.argv[3]).text_to_speech
    words = (f"{word} " for word in TEXT.split())
    chunks = secure.convert_realtime(ELEVENLABS_VOICE, text=words, output_format="pcm_24000")
    heard("elevenlabs realtime", b"".join(chunks))

    assert client.voices.search(search="heart").voices[0].voice_id == "af_heart"
    assert client.voices.get(ELEVENLABS_VOICE).name == client.voices.get_all().voices[0].name
    assert client.models.list()[0].can_do_text_to_speech
    blank = error_of(lambda: list(tts.stream(ELEVENLABS_VOICE, text=" ")))
    assert isinstance(blank, elevenlabs.UnprocessableEntityError)
    stranger = elevenlabs.ElevenLabs(api_key="wrong", base_url=URL)
    assert error_of(stranger.voices.search).body["detail"]["status"] == "invalid_api_key"


def cartesia_turn(name, events):
    events = list(events)
    assert events[-1].type == "done"
    stamps = [event.word_timestamps for event in events if event.type == "timestamps"]
    words = [pair for one in stamps for pair in zip(one.words, one.start, strict=True)]
    heard(name, b"".join(event.audio for event in events if event.type == "chunk"), words)


def use_cartesia():
    client = cartesia.Cartesia(api_key=KEY, base_url=URL, websocket_base_url=WS_URL, max_retries=0)
    raw = {"container": "raw", "encoding": "pcm_s16le", "sample_rate": 24_000}
    asked = {"model_id": "sonic-3", "voice": CARTESIA_VOICE, "output_format": raw}
    heard("cartesia bytes", client.tts.generate(transcript=TEXT, **asked).read())
    cartesia_turn(
        "cartesia sse", client.tts.generate_sse(transcript=TEXT, add_timestamps=True, **asked)
    )
    with client.tts.websocket_connect() as connection:
        interrupted = connection.context(**asked)
        interrupted.push(LONG)
        assert next(interrupted.receive()).audio
        interrupted.cancel()
        context = connection.context("next", add_timestamps=True, **asked)
        for token in TOKENS:
            context.push(token)
        context.no_more_inputs()
        # The SDK also yields the cancelled context's chunks that were already on their way.
        events = (event for event in context.receive() if event.context_id == "next")
        cartesia_turn("cartesia socket after a barge-in", events)

    voices = list(client.voices.list(limit=10))
    assert len({voice.id for voice in voices}) == len(voices) > 10
    assert client.voices.get(CARTESIA_VOICE).language == "en"
    blank = error_of(lambda: client.tts.generate(transcript=" ", **asked))
    assert isinstance(blank, cartesia.BadRequestError)
    stranger = client.with_options(api_key="wrong")
    assert isinstance(error_of(stranger.voices.list), cartesia.AuthenticationError)


def until(connection, kind):
    """The audio before the next message of this type, and that message."""
    pcm = b""
    for message in connection:
        if isinstance(message, bytes):
            pcm += message
        elif message.type == kind:
            return pcm, message
    raise AssertionError(f"No {kind} came.")


def use_deepgram():
    urls = {"base": URL, "production": WS_URL, "agent": WS_URL, "agent_rest": URL}
    client = deepgram.DeepgramClient(
        api_key=KEY, environment=deepgram.DeepgramClientEnvironment(**urls)
    )
    chunks = client.speak.v1.audio.generate(
        text=TEXT, model="aura-2-thalia-en", encoding="linear16"
    )
    with wave.open(io.BytesIO(b"".join(chunks))) as file:
        heard("deepgram v1 wav", file.readframes(1_000_000))
    raw = {"model": "flux-heather-en", "encoding": "linear16"}
    heard(
        "deepgram v2", b"".join(client.speak.v2.audio.generate(text=TEXT, container="none", **raw))
    )

    with client.speak.v1.connect(model="aura-2-thalia-en") as connection:
        connection.send_text(SpeakV1Text(text=LONG))
        next(message for message in connection if isinstance(message, bytes))
        connection.send_clear()
        until(connection, "Cleared")
        for token in TOKENS:
            connection.send_text(SpeakV1Text(text=token))
        connection.send_flush()
        heard("deepgram v1 socket after a barge-in", until(connection, "Flushed")[0])
    with client.speak.v2.connect(**raw) as connection:
        connection.send_speak(SpeakV2Speak(text=LONG))
        pcm = b""
        while len(pcm) < 48_000:
            pcm += message if isinstance(message := connection.recv(), bytes) else b""
        connection.send_interrupt(SpeakV2Interrupt(playback_offset={"value": 1000}))
        interrupted = until(connection, "SpeechInterrupted")[1]
        assert interrupted.text_spoken.startswith("This is a") and len(interrupted.text_spoken) < 30
        assert interrupted.text_spoken + interrupted.text_remaining == LONG
        connection.send_speak(SpeakV2Speak(text=TEXT))
        connection.send_flush()
        heard("deepgram v2 socket after a barge-in", until(connection, "SpeechMetadata")[0])

    assert client.manage.v1.models.list().tts[0].canonical_name == "af_heart"
    blank = error_of(lambda: list(client.speak.v1.audio.generate(text=" ")))
    assert blank.status_code == 400 and blank.body["err_msg"]


use_elevenlabs()
use_cartesia()
use_deepgram()
