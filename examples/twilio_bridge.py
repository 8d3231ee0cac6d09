"""Answers phone calls through Twilio Media Streams, and speaks with Onset.

TWILIO_AUTH_TOKEN=... ONSET_API_KEY=... python examples/twilio_bridge.py https://PUBLIC_HOST

Replace `reply` with your LLM. docs/telephony.md has the set-up and the limits.
"""

import argparse
import asyncio
import base64
import hmac
import itertools
import json
import logging
import math
import os
import re
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import quoteattr

import uvicorn
from fastapi import FastAPI, Request, Response, WebSocket, WebSocketDisconnect

from onset_client import Audio, Client, Timeline

SAMPLE_RATE, FRAME_MS, FRAME_BYTES = 8000, 20, 160
SPEECH_RMS, SPEECH_START_MS, SPEECH_END_MS = 1000, 100, 600
"""The caller is speaking after 100 ms above about -30 dBFS, and has finished after 600 ms below."""
MAX_CALLS, MAX_TURNS, MAX_MESSAGE_BYTES = 20, 500, 64 * 1024
MAX_UNPLAYED_FRAMES = 250
TIMEOUT_S = 10
"""The longest wait for a message or a mark from Twilio, or for Onset to come back."""

Transcript = list[dict[str, str]]
"""Each turn's `role` and `content`, as chat APIs take them."""

log = logging.getLogger("twilio_bridge")


async def reply(transcript: Transcript) -> AsyncIterator[str]:
    """Yields the tokens of the next answer. The transcript is empty for the greeting."""
    answer = "Hello! Your order came to $4.75, and it ships on Tuesday. Interrupt me at any time."
    if transcript:
        answer = "I heard you. Speak or press a key, and I will stop talking at once."
    for token in re.findall(r"\s*\S+", answer):
        await asyncio.sleep(0.03)
        yield token


@dataclass(frozen=True)
class Settings:
    public_url: str
    """The https address at which Twilio reaches this program."""
    auth_token: str | None = field(default=None, repr=False)
    onset_url: str = "http://127.0.0.1:8000"
    onset_key: str | None = field(default=None, repr=False)
    voice: str = "af_heart"
    word_timestamps: bool = True


class SpeechDetector:
    """Detects speech by its loudness alone, so loud noise or echo also counts."""

    def __init__(self) -> None:
        self.is_speaking = False
        self._contrary_ms = 0.0
        """For how long the audio has disagreed with `is_speaking`."""

    def changes(self, mulaw: bytes) -> bool:
        """Takes the caller's next audio, and returns whether `is_speaking` has changed."""
        if not mulaw:
            return False
        rms = math.sqrt(sum(magnitude(byte) ** 2 for byte in mulaw) / len(mulaw))
        is_contrary = (rms > SPEECH_RMS) != self.is_speaking
        self._contrary_ms = (
            self._contrary_ms + 1000 * len(mulaw) / SAMPLE_RATE if is_contrary else 0
        )
        if self._contrary_ms < (SPEECH_END_MS if self.is_speaking else SPEECH_START_MS):
            return False
        self.is_speaking, self._contrary_ms = not self.is_speaking, 0
        return True


def magnitude(mulaw_byte: int) -> int:
    """Decodes a G.711 mu-law sample to 16 bits, without its sign."""
    exponent, mantissa = divmod(~mulaw_byte & 0x7F, 16)
    return ((8 * mantissa + 132) << exponent) - 132


class Call:
    """One call's media stream. It listens throughout, and speaks one answer at a time."""

    def __init__(
        self, twilio: WebSocket, onset: Client, reply: Callable[[Transcript], AsyncIterator[str]]
    ) -> None:
        self.transcript: Transcript = []
        self._twilio, self._onset, self._reply = twilio, onset, reply
        self._stream_sid = ""
        self._detector = SpeechDetector()
        self._tasks = asyncio.TaskGroup()
        self._speaking: asyncio.Task[None] | None = None
        self._mark_names = map(str, itertools.count())
        self._pending_marks: dict[str, int] = {}
        """For each frame in Twilio's buffer, its mark's name and where it ends in the answer."""
        self._mark_came = asyncio.Event()
        self._played_ms = 0

    async def run(self) -> None:
        """Returns when the call ends. Raises an exception group if either task fails."""
        async with self._tasks:
            await self._listen()
            if self._speaking:
                self._speaking.cancel()

    async def _listen(self) -> None:
        while len(self.transcript) < MAX_TURNS:
            async with asyncio.timeout(TIMEOUT_S):
                message = await self._twilio.receive()
            if message["type"] == "websocket.disconnect":
                return
            match parse(message.get("text")):
                case {"event": "stop"}:
                    return
                case {"event": "start", "streamSid": str(sid)} if not self._stream_sid:
                    self._stream_sid = sid
                    self._speaking = self._tasks.create_task(self._speak())
                case _ if not self._stream_sid:
                    pass  # Only `connected` comes before `start`, and it needs no answer.
                case {"event": "media", "media": {"payload": str(payload)}}:
                    await self._on_audio(decode(payload))
                case {"event": "dtmf", "dtmf": {"digit": str(digit)}} if len(digit) == 1:
                    self._detector = SpeechDetector()  # The key's tone is not speech.
                    await self._interrupt()
                    self._answer(f"[pressed {digit}]")
                case {"event": "mark", "mark": {"name": str(name)}} if name in self._pending_marks:
                    self._played_ms = self._pending_marks.pop(name)
                    self._mark_came.set()

    async def _on_audio(self, mulaw: bytes) -> None:
        # Send `mulaw` to your speech recogniser here, and pass its text to `_answer`.
        if self._detector.changes(mulaw):
            if self._detector.is_speaking:
                await self._interrupt()
            else:
                self._answer("[speech]")

    def _answer(self, caller_said: str) -> None:
        self._add_turn("user", caller_said)
        self._speaking = self._tasks.create_task(self._speak())

    async def _interrupt(self) -> None:
        if self._speaking and self._speaking.cancel():
            # `clear` returns every pending mark, although its audio was never played.
            self._pending_marks.clear()
            await self._send("clear")
            await asyncio.wait([self._speaking])

    async def _speak(self) -> None:
        timeline, sent_ms, self._played_ms = Timeline(), 0, 0
        tokens = self._reply(list(self.transcript))
        try:
            async with aclosing(self._onset.speak(tokens, timeline)) as events:
                # A `Discard` is ignored, since Twilio cannot drop one sentence and keep the earlier
                # ones. The caller hears the part that arrived, and then the sentence again.
                async for event in events:
                    if isinstance(event, Audio):
                        for start in range(0, len(event.data), FRAME_BYTES):
                            sent_ms += FRAME_MS
                            await self._play(event.data[start : start + FRAME_BYTES], sent_ms)
            await self._until_unplayed(0)
        finally:
            if heard := timeline.heard(played_ms=self._played_ms).text:
                self._add_turn("assistant", heard)

    async def _play(self, frame: bytes, end_ms: int) -> None:
        await self._until_unplayed(MAX_UNPLAYED_FRAMES - 1)
        self._pending_marks[name := next(self._mark_names)] = end_ms
        await self._send("media", media={"payload": base64.b64encode(frame).decode()})
        await self._send("mark", mark={"name": name})

    async def _until_unplayed(self, most_frames: int) -> None:
        while len(self._pending_marks) > most_frames:
            self._mark_came.clear()
            async with asyncio.timeout(TIMEOUT_S):
                await self._mark_came.wait()

    async def _send(self, event: str, **fields: Any) -> None:
        await self._twilio.send_json({"event": event, "streamSid": self._stream_sid, **fields})

    def _add_turn(self, role: str, content: str) -> None:
        self.transcript.append({"role": role, "content": content})
        log.info("%.40r %s: %r", self._stream_sid, role, content)


def parse(text: str | None) -> object:
    """Returns None for a malformed message, so that it is ignored."""
    with suppress(ValueError, RecursionError):
        return json.loads(text or "")
    return None


def decode(payload: str) -> bytes:
    with suppress(ValueError):
        return base64.b64decode(payload, validate=True)
    return b""


def signature(auth_token: str, url: str, form: Iterable[tuple[str, str]] = ()) -> bytes:
    """Twilio's X-Twilio-Signature: an HMAC of the URL and the sorted fields of the form."""
    signed = url + "".join(name + value for name, value in sorted(set(form)))
    return base64.b64encode(hmac.digest(auth_token.encode(), signed.encode(), "sha1"))


def make_app(
    settings: Settings, reply: Callable[[Transcript], AsyncIterator[str]] = reply
) -> FastAPI:
    app, calls = FastAPI(openapi_url=None), set[Call]()
    # Twilio signs the public URL. A request's own Host header is the proxy's, or may be forged.
    base_url = settings.public_url.rstrip("/")
    stream_url = base_url.replace("https", "wss", 1) + "/stream"

    def is_signed(request: Request | WebSocket, url: str, form: str = "") -> bool:
        if not settings.auth_token:
            return True
        expected = signature(settings.auth_token, url, parse_qsl(form, keep_blank_values=True))
        return hmac.compare_digest(request.headers.get("X-Twilio-Signature", "").encode(), expected)

    @app.post("/call")
    async def incoming_call(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_MESSAGE_BYTES:
                return Response(status_code=413)
        url = f"{base_url}/call?{request.url.query}".removesuffix("?")
        if not is_signed(request, url, body.decode(errors="replace")):
            return Response(status_code=403)
        connect = f"<Connect><Stream url={quoteattr(stream_url)}/></Connect>"
        verb = connect if len(calls) < MAX_CALLS else '<Reject reason="busy"/>'
        return Response(f"<Response>{verb}</Response>", media_type="text/xml")

    @app.websocket("/stream")
    async def media_stream(twilio: WebSocket) -> None:
        # Twilio may sign a WebSocket's URL with a slash at its end.
        is_twilio = is_signed(twilio, stream_url) or is_signed(twilio, stream_url + "/")
        if not is_twilio or len(calls) >= MAX_CALLS:
            await twilio.close()  # Before `accept`, this answers 403.
            return
        onset = Client(
            settings.onset_url,
            settings.onset_key,
            patience_s=TIMEOUT_S,
            voice=settings.voice,
            word_timestamps=settings.word_timestamps,
            response_format="mulaw",
            sample_rate=SAMPLE_RATE,
            frame_ms=FRAME_MS,
            final_pause_ms=0,
        )
        calls.add(call := Call(twilio, onset, reply))
        try:
            await twilio.accept()
            await call.run()
        except* WebSocketDisconnect:
            pass  # The caller hung up while a frame was being sent.
        except* Exception:
            log.exception("A call failed, and is being hung up.")
        finally:
            calls.remove(call)
            await onset.close()
        # Twilio ends the call when the socket closes, since no TwiML follows <Connect>.
        with suppress(WebSocketDisconnect, RuntimeError):
            await twilio.close()

    return app


def main() -> None:
    parser = argparse.ArgumentParser(description="Answers Twilio's calls, and speaks with Onset.")
    parser.add_argument("public_url", help="the https address at which Twilio reaches this program")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--onset-url", default=Settings.onset_url)
    parser.add_argument("--voice", default=Settings.voice)
    parser.add_argument("--no-word-timestamps", action="store_true", help="trim to whole sentences")
    options = parser.parse_args()
    url = urlsplit(options.public_url)
    if not options.public_url.startswith("https://") or not url.hostname or url.query:
        parser.error("public_url must start with https:// and have no query.")
    settings = Settings(
        options.public_url,
        os.environ.get("TWILIO_AUTH_TOKEN"),
        options.onset_url,
        os.environ.get("ONSET_API_KEY"),
        options.voice,
        not options.no_word_timestamps,
    )
    logging.basicConfig(level=logging.INFO)
    if not settings.auth_token:
        log.warning("TWILIO_AUTH_TOKEN is not set, so anyone who reaches this port can call.")
    uvicorn.run(
        make_app(settings), host=options.host, port=options.port, ws_max_size=MAX_MESSAGE_BYTES
    )


if __name__ == "__main__":
    main()
