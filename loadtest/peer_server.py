"""Serves the `kokoro-onnx` package on OpenAI's speech route, streaming by sentence or clause.

`loadtest.peer` runs this with the voice as its argument. The package keeps all of its defaults.
"""

import os
import re
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import platformdirs
import uvicorn
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from engines.contract import EngineError
from engines.kokoro.files import VOICE_IDS, locate
from loadtest.peer import BY_CLAUSE, LISTENING
from loadtest.player import SAMPLE_RATE, Samples

_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？])"
_CLAUSE_END = r"(?<=[,;:])\s+|(?<=[，；：、])"
# The package trims each piece's silence, and adds these pauses when it joins pieces itself.
_SENTENCE_PAUSE_S, _CLAUSE_PAUSE_S = 0.25, 0.1
_ESPEAK_LANGUAGES = {"b": "en-gb", "e": "es", "f": "fr-fr", "h": "hi", "i": "it", "p": "pt-br"}


class SpeechRequest(BaseModel):
    model: str
    input: str


def split(text: str, at_commas: bool) -> list[str]:
    pieces = re.split(f"{_SENTENCE_END}|{_CLAUSE_END}" if at_commas else _SENTENCE_END, text)
    return [piece.strip() for piece in pieces if any(map(str.isalnum, piece))]


def create_app(synthesise: Callable[[str], Samples]) -> FastAPI:
    app = FastAPI()

    def stream(pieces: list[str]) -> Iterator[bytes]:
        for number, piece in enumerate(pieces, 1):
            samples = synthesise(piece)
            if number < len(pieces):
                pause_s = _SENTENCE_PAUSE_S if piece[-1] in ".!?。！？" else _CLAUSE_PAUSE_S
                samples = np.pad(samples, (0, round(pause_s * SAMPLE_RATE)))
            yield (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()

    @app.post("/v1/audio/speech")
    async def speech(request: SpeechRequest) -> StreamingResponse:
        pieces = split(request.input, at_commas=request.model == BY_CLAUSE)
        return StreamingResponse(stream(pieces), media_type="audio/pcm")

    return app


def _load(voice: str) -> Callable[[str], Samples]:
    if voice not in VOICE_IDS:
        raise EngineError(f"The peer needs one of Kokoro's own voices, such as af_heart: {voice}")
    cache_dir = Path(os.environ.get("ONSET_CACHE_DIR") or platformdirs.user_cache_path("onset"))
    model_dir = os.environ.get("ONSET_MODEL_DIR")
    files = locate(cache_dir, Path(model_dir) if model_dir else None)

    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from kokoro_onnx import Kokoro

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # The package reads voices only from an .npz archive.
        archive = Path(scratch) / "voices.npz"
        rows = np.fromfile(files.voices / f"{voice}.bin", "<f4").reshape(-1, 1, 256)
        np.savez(archive, style=rows)
        kokoro = Kokoro(str(files.graph), str(archive))
        style = kokoro.get_voice_style("style")

    if voice.startswith("z"):
        from misaki.zh import ZHG2P

        phonemise = ZHG2P()
        return lambda text: kokoro.create(phonemise(text)[0], style, is_phonemes=True)[0]
    language = _ESPEAK_LANGUAGES.get(voice[0], "en-us")
    return lambda text: kokoro.create(text, style, lang=language)[0]


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def serve(load: Callable[[], Callable[[str], Samples]]) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        app = create_app(load())
    except EngineError as error:
        sys.exit(str(error))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # asyncio leaves Nagle's algorithm on for a socket made this way, which would add 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"{LISTENING}http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    serve(lambda: _load(sys.argv[1]))
