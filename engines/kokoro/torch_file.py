"""Writes one float32 tensor in the format of `torch.save`, without torch."""

import io
import math
import pickle
import struct
import zipfile

from engines.kokoro.layout import Floats


def torch_file(tensor: Floats) -> bytes:
    """Return a zip archive of a pickle that describes the tensor, and the tensor's values."""
    members = {
        "data.pkl": _description(tensor.shape),
        "byteorder": b"little",
        "data/0": tensor.astype("<f4").tobytes(),
        "version": b"3\n",
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            # A `ZipInfo` has a fixed date, so that the same tensor always gives the same file.
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), content)
    return file.getvalue()


def _description(shape: tuple[int, ...]) -> bytes:
    """Pickle a call of torch's own function. `pickle.dumps` would have to import it."""
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    kind, size = _global("torch", "FloatStorage"), _integer(math.prod(shape))
    storage = _tuple(_text("storage"), kind, _text("0"), _text("cpu"), size) + pickle.BINPERSID
    layout = _integer(0), _tuple(*map(_integer, shape)), _tuple(*map(_integer, strides))
    requires_grad, hooks = pickle.NEWFALSE, _call(_global("collections", "OrderedDict"))
    rebuild = _global("torch._utils", "_rebuild_tensor_v2")
    tensor = _call(rebuild, storage, *layout, requires_grad, hooks)
    return pickle.PROTO + b"\x02" + tensor + pickle.STOP


def _call(function: bytes, *arguments: bytes) -> bytes:
    return function + _tuple(*arguments) + pickle.REDUCE


def _global(module: str, name: str) -> bytes:
    return pickle.GLOBAL + f"{module}\n{name}\n".encode()


def _tuple(*items: bytes) -> bytes:
    return pickle.MARK + b"".join(items) + pickle.TUPLE


def _text(value: str) -> bytes:
    return pickle.BINUNICODE + struct.pack("<I", len(value)) + value.encode()


def _integer(value: int) -> bytes:
    return pickle.BININT + struct.pack("<i", value)
