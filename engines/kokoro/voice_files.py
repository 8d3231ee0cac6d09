"""Reads a voice's style vectors from a raw, NumPy or PyTorch file. The content shows which it is.

A PyTorch file's pickle is never loaded. Its instructions are only listed, and compared with those
that describe one tensor.
"""

import io
import pickletools
import re
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.kokoro.layout import MAX_PHONEMES, STYLE_SIZE

RAW_BYTES = 4 * MAX_PHONEMES * STYLE_SIZE
_ROW_COUNTS = (MAX_PHONEMES, 511, 512)
"""Kokoro's releases and their conversions differ in rows at the end, which are never used."""
_LARGEST_VALUE = 20
"""Several times the largest in any published voice."""
_PICKLE_BYTES = 4096
_OLD_TORCH_MAGIC = b"\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"
_STORAGE_TYPES = {"Float": "f4", "Double": "f8", "Half": "f2", "BFloat16": "u2"}
_ONE_TENSOR = re.compile(
    r"torch\._utils (?:_rebuild_parameter (?:torch\._utils )?)?_rebuild_tensor_v2 storage "
    rf"torch (?P<type>{'|'.join(_STORAGE_TYPES)})Storage (?P<key>\w+) \S+ collections OrderedDict"
)
"""The names and strings in the pickle of a tensor, in order."""


class VoiceFileError(Exception):
    """The message says why the file is not a voice, as a clause that begins with "it"."""


def read_voice_file(content: bytes, limit_bytes: int) -> bytes:
    """Return the voice in the form of a published `.bin` file."""
    if len(content) > limit_bytes:
        raise VoiceFileError(f"it is over the limit of {limit_bytes:,} bytes")
    if _OLD_TORCH_MAGIC in content[:32]:
        raise VoiceFileError(
            "it has the format of PyTorch before 1.6. Load it, and save it again with torch.save"
        )
    try:
        if content.startswith(b"PK\x03\x04"):
            array = _from_torch(zipfile.ZipFile(io.BytesIO(content)), limit_bytes)
        elif content.startswith(b"\x93NUMPY"):
            array = np.load(io.BytesIO(content), allow_pickle=False)
        else:
            array = _from_raw(content)
    except VoiceFileError:
        raise
    except Exception as error:  # These libraries raise many kinds of error for a damaged file.
        raise VoiceFileError(
            "it is cut short or damaged, or holds something other than an array of numbers"
        ) from error
    return _checked_table(array).tobytes()


def npy_file(raw: bytes) -> bytes:
    """Return a voice that `read_voice_file` gave as a file that states its own shape and length."""
    np.save(file := io.BytesIO(), np.frombuffer(raw, "<f4").reshape(MAX_PHONEMES, 1, STYLE_SIZE))
    return file.getvalue()


def _from_raw(content: bytes) -> NDArray[Any]:
    if len(content) not in [4 * rows * STYLE_SIZE for rows in _ROW_COUNTS]:
        raise VoiceFileError(
            f"it is not a NumPy or PyTorch file, and has {len(content):,} bytes where a raw voice "
            f"has {RAW_BYTES:,}"
        )
    return np.frombuffer(content, "<f4").reshape(-1, STYLE_SIZE)


def _from_torch(archive: zipfile.ZipFile, limit_bytes: int) -> NDArray[Any]:
    members = {member.filename.partition("/")[2]: member for member in archive.infolist()}
    if "data.pkl" not in members:
        raise VoiceFileError(
            "it is an archive that torch.save did not write. Give one voice a file"
        )

    def read(name: str, most_bytes: int) -> bytes:
        # Python unpacks the other methods without a limit.
        if members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise VoiceFileError("it is compressed in a way that PyTorch does not use")
        with archive.open(members[name]) as file:
            if len(content := file.read(most_bytes + 1)) > most_bytes:
                raise VoiceFileError("it unpacks to more than a voice may hold")
        return content

    steps = [
        (op.name, value) for op, value, _ in pickletools.genops(read("data.pkl", _PICKLE_BYTES))
    ]
    words = " ".join(value for _, value in steps if isinstance(value, str))
    if not (tensor := _ONE_TENSOR.fullmatch(words)):
        raise VoiceFileError(
            "it holds something other than one tensor of floats. Pickled code is never run"
        )
    _, offset, *layout = (int(value or 0) for name, value in steps if name.startswith("BININT"))
    is_big_endian = "byteorder" in members and read("byteorder", 16) == b"big"
    kind = (">" if is_big_endian else "<") + _STORAGE_TYPES[tensor["type"]]
    values = np.frombuffer(read(f"data/{tensor['key']}", limit_bytes), kind)
    if tensor["type"] == "BFloat16":
        values = (values.astype(np.uint32) << 16).view(np.float32)
    shape, strides = layout[: len(layout) // 2], layout[len(layout) // 2 :]
    size = values.itemsize
    # NumPy refuses a view that would reach outside the values.
    return np.ndarray(shape, values.dtype, values, offset * size, [n * size for n in strides])


def _checked_table(array: NDArray[Any]) -> NDArray[Any]:
    """A single style vector serves for every length of text."""
    if array.dtype.kind != "f":
        raise VoiceFileError(f"it holds values of the type {array.dtype.name}, and not floats")
    shapes = [shape for n in _ROW_COUNTS for shape in ((n, STYLE_SIZE), (n * STYLE_SIZE,))]
    if array.squeeze().shape not in (*shapes, (STYLE_SIZE,)):
        raise VoiceFileError(
            f"it has the shape {array.shape}, and a voice has ({MAX_PHONEMES}, 1, {STYLE_SIZE})"
        )
    rows = array.reshape(-1, STYLE_SIZE)[:MAX_PHONEMES]
    if not np.isfinite(rows).all():
        raise VoiceFileError("it has values that are NaN or infinite")
    if abs(rows).max() > _LARGEST_VALUE:
        raise VoiceFileError(f"it has values beyond ±{_LARGEST_VALUE}, which no voice has")
    if not rows.any(axis=1).all():
        raise VoiceFileError("it has rows that are all zero")
    return np.broadcast_to(rows.astype("<f4"), (MAX_PHONEMES, STYLE_SIZE))
