"""Bindings to espeak-ng. The library's state is global, so one lock guards every call."""

import atexit
import ctypes
import functools
import os
import re
import shutil
import tempfile
import threading
from pathlib import Path

import espeakng_loader

from engines.contract import EngineError

TIE = "^"
"""Joins the letters of one phoneme, as in `t^ʃ`."""

SEPARATOR = "·"
NAMES_APART = ord(SEPARATOR) << 8
IPA_APART = 0x02 | NAMES_APART
"""Modes that put `SEPARATOR` between phonemes, written in espeak-ng's own names or in IPA."""

_UTF8 = 1
_SYNCHRONOUS = 1
_IPA_WITH_TIES = 0x02 | 0x80 | ord(TIE) << 8
# The library keeps its data path in 160 bytes, appends file names to it, and truncates silently.
_MAX_PATH_BYTES = 120
_REQUIRED_FILES = ("phontab", "phonindex", "phondata", "intonations", "en_dict")
_LANGUAGE_SWITCH = re.compile(r"\([^)]*\)")


class Espeak:
    _lock = threading.Lock()
    _loaded_dir: Path | None = None
    _loaded_voice: str | None = None

    def __init__(self) -> None:
        self._data_dir = _find_data()
        self.require("en-us")

    def require(self, voice: str) -> None:
        """Raise `EngineError` if the voice is unusable, so that no request fails on it later."""
        dictionary = self._data_dir / f"{voice.partition('-')[0]}_dict"
        if not dictionary.is_file() or not self.ipa("1", voice):
            raise _bad_data(self._data_dir, f"it gives no phonemes for {voice}")

    def ipa(self, text: str, voice: str) -> str:
        return " ".join(sounds for sounds, _ in self.clauses(text, voice)).strip()

    def clauses(self, text: str, voice: str, mode: int = _IPA_WITH_TIES) -> list[tuple[str, str]]:
        """Return each clause's phonemes, with the text that espeak-ng read to find its end."""
        source = ctypes.c_char_p(text.replace("\0", " ").encode(errors="ignore"))
        cursor = ctypes.pointer(source)
        clauses = []
        with self._lock:
            library = self._load(voice)
            # Each call reads one clause and moves the cursor past it.
            while unread := source.value:
                clause = library.espeak_TextToPhonemes(cursor, _UTF8, mode)
                if clause is None:
                    break
                read = unread.removesuffix(source.value or b"").decode(errors="ignore")
                clauses.append((_LANGUAGE_SWITCH.sub("", clause.decode(errors="ignore")), read))
        return clauses

    def _load(self, voice: str) -> ctypes.CDLL:
        library = _library()
        if Espeak._loaded_dir != self._data_dir:
            Espeak._loaded_dir = Espeak._loaded_voice = None
            # Not espeak_Initialize, which ends the process when it cannot read the data.
            library.espeak_ng_InitializePath(os.fsencode(_short_path(self._data_dir)))
            status = library.espeak_ng_Initialize(None)
            status = status or library.espeak_ng_InitializeOutput(_SYNCHRONOUS, 0, None)
            if status:
                message = ctypes.create_string_buffer(256)
                library.espeak_ng_GetStatusCodeMessage(status, message, ctypes.c_size_t(256))
                raise _bad_data(self._data_dir, message.value.decode(errors="replace"))
            Espeak._loaded_dir = self._data_dir
        # Choosing a voice reads its dictionary again, which takes longer than most phrases.
        if Espeak._loaded_voice != voice:
            Espeak._loaded_voice = None
            if library.espeak_ng_SetVoiceByName(voice.encode()):
                raise _bad_data(self._data_dir, f"it has no voice {voice}")
            Espeak._loaded_voice = voice
        return library


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(espeakng_loader.get_library_path())
    except OSError as error:
        raise EngineError(f"Cannot load espeak-ng: {error}") from error
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    return library


def _find_data() -> Path:
    # As in espeak-ng itself, the variable names the data folder or the one that holds it.
    root = Path(os.environ.get("ESPEAK_DATA_PATH") or Path(espeakng_loader.__file__).parent)
    data_dir = root / "espeak-ng-data" if (root / "espeak-ng-data").is_dir() else root
    for name in _REQUIRED_FILES:
        file = data_dir / name
        if not file.is_file() or not file.stat().st_size:
            raise _bad_data(data_dir, f"{name} is missing or empty")
    return data_dir.resolve()


def _bad_data(data_dir: Path, reason: str) -> EngineError:
    return EngineError(
        f"Cannot use the espeak-ng data in {data_dir}: {reason}. "
        "Correct or unset ESPEAK_DATA_PATH, or reinstall espeakng-loader."
    )


@functools.cache
def _short_path(data_dir: Path) -> Path:
    """Return a path to the folder that fits the library's buffer and lasts until exit."""
    if len(os.fsencode(data_dir)) <= _MAX_PATH_BYTES:
        return data_dir
    descriptors = Path("/proc/self/fd")
    try:
        if descriptors.is_dir():
            return descriptors / str(os.open(data_dir, os.O_RDONLY))
        link = Path(tempfile.mkdtemp(prefix="onset-")) / "espeak"
        atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
        link.symlink_to(data_dir, target_is_directory=True)
    except OSError as error:
        raise _bad_data(data_dir, f"its path is over {_MAX_PATH_BYTES} bytes long") from error
    return link
