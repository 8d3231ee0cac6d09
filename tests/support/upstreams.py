"""Upstreams that hum, each in its own protocol, and misbehave on request."""

import base64
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import grpc
import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from serve_app.audio.wav import wav_header
from tests.support.makers import qwen_refusal, riva, vllm_omni
from tests.support.server import free_port

TIMEOUT_S = 1.5
"""For a shard before a fake. It outlasts a garbage collection in their common process."""
LETTER_S = 0.05


def hum(text, rate):
    index = np.arange(round(len(text) * LETTER_S * rate))
    return (9000 * np.cos(index * 2 * np.pi * 200 / rate)).astype("<i2").tobytes()


class BreakOff(Exception):
    pass


class Fake:
    """Each request takes the next of `faults`, or else `always`. Onset's probes take `always`."""

    rate = 24_000

    def __init__(self):
        self.port, self.faults, self.always = free_port(), [], None
        self.asked, self.headers, self.abandoned = [], [], []
        self.active = self.most_active = 0
        self.is_running = False

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        self._start()
        self.is_running = True
        return self

    def stop(self):
        if self.is_running:
            self.is_running = False
            self._stop()

    def _take(self, text, fields, headers):
        if "x-request-id" not in headers:
            return self.always
        self.asked.append(fields | {"text": text})
        self.headers.append(headers)
        return self.faults.pop(0) if self.faults else self.always

    def _pieces(self, text, fault, rate=None):
        """Of an odd length, so that most end in the middle of a sample."""
        pcm = hum(text, rate or self.rate)
        pcm = {"odd": pcm[:-1], "short": pcm[:400], "mute": bytes(len(pcm))}.get(fault, pcm)
        pcm *= 1000 if fault == "runaway" else 1
        self.active += 1
        self.most_active = max(self.active, self.most_active)
        try:
            for start in range(0, len(pcm), size := 4801):
                if fault == "slow" or (fault == "stall" and start > len(pcm) / 2):
                    time.sleep(2 * TIMEOUT_S)
                if fault in ("cut", "error") and start > len(pcm) / 2:
                    time.sleep(0.05)
                    raise BreakOff
                time.sleep(0.05 * (fault == "paced"))
                yield pcm[start : start + size]
        except GeneratorExit:
            self.abandoned.append(text)
            raise
        finally:
            self.active -= 1


class FakeVllmOmni(Fake):
    engine = "vllm-omni"
    checkpoint, uploaded = None, ()
    """With a `checkpoint`, such as `Base`, it refuses whatever vLLM-Omni would."""

    def _start(self):
        fake, schema = self, vllm_omni("OpenAICreateSpeechRequest")
        self.connections = []

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def setup(self):
                super().setup()
                fake.connections.append(self.request)

            def do_POST(self):
                sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
                assert self.path == "/v1/audio/speech" and sent.keys() <= schema.model_fields.keys()
                body = schema.model_validate(sent)
                headers = {name.lower(): value for name, value in self.headers.items()}
                fault = fake._take(body.input, sent, headers)
                if why := fake.checkpoint and qwen_refusal(body, fake.checkpoint, fake.uploaded):
                    return self.send_error(400, explain=why)
                if status := {"busy": 429, "refuse": 400, "fail": 500, "moved": 307}.get(fault):
                    return self.send_error(status, explain="No such speaker")
                self.send_response(200)
                self.send_header("Transfer-Encoding", "chunked")
                sse = body.is_sse_stream()
                self.send_header("Content-Type", "text/event-stream" if sse else "audio/wav")
                self.end_headers()
                try:
                    for part in fake._body(body.input, fault, sse):
                        self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
                    self.wfile.write(b"0\r\n\r\n")
                except (BreakOff, OSError):
                    self.close_connection = True

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def _stop(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(2)

    def _body(self, text, fault, sse):
        def event(kind, **fields):
            data = json.dumps({"type": f"speech.audio.{kind}", **fields})
            return f"event: speech.audio.{kind}\ndata: {data}\n\n".encode()

        def audio(data):
            return event("delta", audio=base64.b64encode(data).decode()) if sse else data

        rate = 16_000 if fault == "other rate" else self.rate
        yield audio(wav_header(rate))
        try:
            yield from map(audio, self._pieces(text, "cut" if fault == "no end" else fault, rate))
        except BreakOff:
            if fault == "cut":
                raise
            if fault == "error":
                yield event("error", error={"message": "Out of memory"})
            return
        if fault == "new rate":
            yield audio(wav_header(16_000) + hum(text, 16_000))
        if sse:
            yield event("done")


class FakeVibeVoice(Fake):
    engine = "vibevoice"

    def _start(self):
        self._server = serve(self._answer, "127.0.0.1", self.port, close_timeout=0.1)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _stop(self):
        self._server.shutdown()

    def _answer(self, socket):
        def log(event):
            socket.send(json.dumps({"type": "log", "event": event, "data": {}}))

        query = dict(parse_qsl(urlsplit(socket.request.path).query))
        fault = self._take(query["text"], query, dict(socket.request.headers))
        with suppress(ConnectionClosed):
            if fault == "busy":
                log("backend_busy")
                socket.close(1013)
                return
            try:
                if fault == "fail":
                    raise BreakOff
                for piece in self._pieces(query["text"], fault):
                    socket.send(piece)
            except BreakOff:
                if fault == "cut":
                    return
                log("generation_error")
            log("backend_stream_complete")


class FakeNim(Fake):
    engine = "magpie"
    rate = 22_050

    @property
    def url(self):
        return f"grpc://127.0.0.1:{self.port}"

    def _start(self):
        fake, stubs, codes = self, riva("riva_tts_pb2_grpc"), grpc.StatusCode
        refusals = {"busy": codes.RESOURCE_EXHAUSTED, "refuse": codes.INVALID_ARGUMENT}

        class Service(stubs.RivaSpeechSynthesisServicer):
            def SynthesizeOnline(self, requests, context):
                for request in requests:
                    assert request.encoding == riva("riva_audio_pb2").LINEAR_PCM
                    fields = {field.name: value for field, value in request.ListFields()}
                    fault = fake._take(request.text, fields, dict(context.invocation_metadata()))
                    if fault in (*refusals, "fail"):
                        context.abort(refusals.get(fault, codes.INTERNAL), "No such speaker")
                    try:
                        for piece in fake._pieces(request.text, fault, request.sample_rate_hz):
                            yield riva("riva_tts_pb2").SynthesizeSpeechResponse(audio=piece)
                    except BreakOff:
                        context.abort(codes.UNKNOWN, "Out of memory")

        self._server = grpc.server(ThreadPoolExecutor(16))
        stubs.add_RivaSpeechSynthesisServicer_to_server(Service(), self._server)
        self._server.add_insecure_port(f"127.0.0.1:{self.port}")
        self._server.start()

    def _stop(self):
        self._server.stop(0).wait()


FAKES = (FakeVllmOmni, FakeVibeVoice, FakeNim)
