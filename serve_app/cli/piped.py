"""Text that is still arriving on standard input."""

import asyncio
import codecs
import io
import sys
import threading
from collections.abc import AsyncGenerator

from serve_app.cli.common import CommandError
from serve_app.settings import SettingsError
from serve_app.settings.documents import check_format

_BLOCK_BYTES = 1 << 16
_POLL_S = 0.02
"""Text is passed on this often, which keeps within a server's limit on messages a second."""
_NOT_UTF8 = "Standard input is not UTF-8 text. Send it as UTF-8."


class PipedText:
    """Reads UTF-8 with any line endings, on a thread that the process does not wait for."""

    def __init__(self, limit_chars: int) -> None:
        self.text = ""
        """All that has arrived."""
        self._limit_chars = limit_chars
        self._error: Exception | None = None
        self._ended = threading.Event()
        # Unbuffered, because Python aborts at exit if a thread still holds the buffer's lock.
        source = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        threading.Thread(target=self._read, args=(source,), daemon=True).start()

    def has_ended(self, within_s: float = 0) -> bool:
        """Raises the error that ended the input, if there was one."""
        has_ended = self._ended.wait(within_s)
        if self._error:
            raise self._error
        return has_ended

    async def pieces(self) -> AsyncGenerator[str]:
        sent_chars, has_ended = 0, False
        while not has_ended:
            await asyncio.sleep(_POLL_S)
            has_ended = self.has_ended()
            if piece := self.text[sent_chars:]:
                sent_chars += len(piece)
                yield piece

    def _read(self, source: io.RawIOBase) -> None:
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), True)
        try:
            while block := source.read(_BLOCK_BYTES):
                self._add(decoder.decode(block))
            self._add(decoder.decode(b"", final=True))
            if not self.text:
                raise CommandError("Standard input is empty. Give either the text or --file.")
        except UnicodeDecodeError:
            self._error = CommandError(_NOT_UTF8)
        except OSError as error:
            self._error = CommandError(f"Cannot read standard input: {error.strerror}.")
        except (CommandError, SettingsError) as error:
            self._error = error
        finally:
            self._ended.set()

    def _add(self, piece: str) -> None:
        # UTF-16 with no byte order mark decodes without error, but is full of zeros.
        if "\0" in piece:
            raise CommandError(_NOT_UTF8)
        if len(text := self.text + piece) > self._limit_chars:
            limit = f"{self._limit_chars:,} characters"
            raise CommandError(f"Standard input is over the limit of {limit}.")
        check_format("Standard input", text)
        self.text = text
