"""Turns one utterance's messages into events, and checks their order and their byte counts."""

import base64
from collections.abc import Iterator
from typing import Any

from onset_client.events import (
    Audio,
    Discard,
    Event,
    ProtocolError,
    SentenceDone,
    SentenceStarted,
    ServerError,
    Skipped,
    Word,
    Words,
)
from onset_client.formats import duration_s


class Checker:
    def __init__(self, offset: int) -> None:
        """`offset` is where this attempt's text starts. It is added to the server's offsets."""
        self.finished_chars = self._offset = offset
        self.sentence: SentenceStarted | None = None
        self.is_done = False
        self._sentences = self._bytes = 0
        self._format, self._audio_s = "", 0.0

    def read(self, message: bytes | dict[str, Any]) -> Iterator[Event]:
        if isinstance(message, bytes):
            yield self._audio(message)
            return
        kind = message["type"]
        if kind.startswith("audio."):
            is_in_order = (kind == "audio.start") == (self.sentence is None)
            _require(
                is_in_order and message["sentence_index"] == self._sentences, f"A stray {kind}."
            )
        match kind:
            case "audio.start":
                start, end = self._span(message)
                _require(start >= self.finished_chars, "A sentence came twice.")
                text, rate, self._bytes = message["sentence_text"], message["sample_rate"], 0
                self._format, self._audio_s = message.get("format", ""), 0
                self.sentence = SentenceStarted(text, start, end, rate)
                yield self.sentence
            case "audio.chunk" if message["timestamps"] is not None:
                yield Words(tuple(map(self._word, message["timestamps"])))
            case "audio.chunk":
                yield self._audio(
                    base64.b64decode(message["audio_b64"]), message.get("chunk_end_ms")
                )
            case "audio.done" if self.sentence:
                _require(message["total_bytes"] == self._bytes, "A sentence lacks some bytes.")
                is_complete = message["finish_reason"] == "complete"
                self.finished_chars = self.sentence.end if is_complete else self.finished_chars
                self.sentence, self._sentences = None, self._sentences + 1
                yield SentenceDone() if is_complete else Discard()
            case "session.done":
                is_whole = not self.sentence and message["total_sentences"] == self._sentences
                _require(is_whole, "The utterance lacks a sentence.")
                self.is_done = True
                for part in message.get("skipped", ()):
                    yield Skipped(part["text"], *self._span(part))
            case "error":
                raise ServerError(
                    message["message"], message["status"], message.get("retry_after_s")
                )

    def _audio(self, data: bytes, stated_end_ms: int | None = None) -> Audio:
        if self.sentence is None:
            raise ProtocolError("Audio came outside a sentence.")
        self._bytes += len(data)
        # The bytes are preferred, since the server's times leave out the padding of a last frame.
        end_s = duration_s(self._format, self.sentence.sample_rate, self._bytes)
        if end_s is None and stated_end_ms is not None:
            end_s = stated_end_ms / 1000
        if end_s is None:
            return Audio(data)
        start_s, self._audio_s = self._audio_s, end_s
        return Audio(data, end_s - start_s)

    def _span(self, fields: dict[str, Any]) -> tuple[int, int]:
        return self._offset + fields["text_start"], self._offset + fields["text_end"]

    def _word(self, fields: dict[str, Any]) -> Word:
        times_s = fields["start_ms"] / 1000, fields["end_ms"] / 1000
        return Word(fields["word"], *self._span(fields), *times_s)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ProtocolError(problem)
