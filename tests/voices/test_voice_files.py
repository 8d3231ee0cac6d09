"""Voice files as NumPy and PyTorch write them, and files that only look like them."""

import io
import os
import pickle
import random
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from engines.kokoro.torch_file import torch_file
from engines.kokoro.voice_files import VoiceFileError, read_voice_file
from tests.support.voices import npy, table

LIMIT = 2 << 20
TABLE = table()


def read(content):
    return np.frombuffer(read_voice_file(content, LIMIT), "<f4").reshape(510, 1, 256)


def repacked(changes, compression=zipfile.ZIP_DEFLATED):
    source = zipfile.ZipFile(io.BytesIO(torch_file(TABLE)))
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name in source.namelist():
            archive.writestr(name, changes.get(name.partition("/")[2], source.read(name)))
    return file.getvalue()


def npz():
    np.savez(file := io.BytesIO(), af_one=TABLE, af_two=TABLE)
    return file.getvalue()


LONGER = np.concatenate([TABLE, 0 * TABLE[:2]])
USABLE = {
    "raw": TABLE.tobytes(),
    "raw with 512 rows": LONGER.tobytes(),
    "npy": npy(TABLE),
    "npy with 511 rows": npy(LONGER[:511]),
    "npy with two axes": npy(TABLE[:, 0]),
    "npy with one axis": npy(TABLE.ravel()),
    "npy in float64": npy(TABLE.astype("f8")),
    "npy in big-endian": npy(TABLE.astype(">f4")),
    "npy in Fortran order": npy(np.asfortranarray(TABLE)),
    "what combine returns": torch_file(TABLE),
    "pt compressed": repacked({}),
    "pt in big-endian": repacked({"byteorder": b"big", "data/0": TABLE.astype(">f4").tobytes()}),
}
UNUSABLE = {
    "empty": (b"", "has 0 bytes where a raw voice has 522,240"),
    "half a raw file": (TABLE.tobytes()[: 255 << 10], "has 261,120 bytes"),
    "half a npy": (npy(TABLE)[:300_000], "cut short"),
    "half a pt": (torch_file(TABLE)[:300_000], "cut short"),
    "allocated and unwritten": (TABLE.tobytes()[:1024].ljust(522_240, b"\0"), "all zero"),
    "too large": (bytes(LIMIT + 1), "over the limit of 2,097,152 bytes"),
    "NaN": (npy(np.where(TABLE > 0.8, np.nan, TABLE)), "NaN"),
    "huge values": (npy(TABLE.astype("f8") * 1e300), "beyond ±20"),
    "integers": (npy(TABLE.astype("i2")), "int16"),
    "transposed": (npy(TABLE[:, 0].T), r"shape \(256, 510\)"),
    "a header that claims terabytes": (
        npy(TABLE).replace(b"(510, 1, ", b"(9999999999,"),
        "damaged",
    ),
    "npz": (npz(), "torch.save did not write"),
    "a zip bomb": (repacked({"data/0": bytes(20 << 20)}), "unpacks to more"),
    "a zip bomb in the pickle": (repacked({"data.pkl": bytes(1 << 20)}), "unpacks to more"),
    "bzip2": (repacked({}, zipfile.ZIP_BZIP2), "compressed in a way"),
    "a view beyond its storage": (repacked({"data/0": bytes(4096)}), "damaged"),
}


@pytest.mark.parametrize("kind", USABLE)
def test_each_form_gives_the_same_vectors(kind):
    np.testing.assert_array_equal(read(USABLE[kind]), TABLE)


def test_one_style_vector_serves_for_every_length():
    assert (read(npy(TABLE[7])) == TABLE[7]).all()


@pytest.mark.parametrize("kind", UNUSABLE)
def test_a_file_that_is_no_voice_is_refused_with_the_reason(kind):
    content, reason = UNUSABLE[kind]
    with pytest.raises(VoiceFileError, match=reason):
        read(content)


def test_pickled_code_is_never_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    code = pickle.dumps(MakesAFolder(), 2)
    in_numpy = npy(np.array([MakesAFolder()]), allow_pickle=True)
    for content in (code, repacked({"data.pkl": code}), in_numpy):
        with pytest.raises(VoiceFileError):
            read(content)
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore:invalid escape")
def test_a_damaged_description_of_a_tensor_gives_no_other_error():
    rng, refused = random.Random(1), 0
    good = zipfile.ZipFile(io.BytesIO(torch_file(TABLE))).read("archive/data.pkl")
    for _ in range(200):
        damaged = bytearray(good)
        damaged[rng.randrange(len(good))] = rng.randrange(256)
        try:
            read(repacked({"data.pkl": bytes(damaged)}, zipfile.ZIP_STORED))
        except VoiceFileError:
            refused += 1
    assert refused > 100


@pytest.mark.slow
def test_files_that_torch_saved_give_what_torch_loads(need):
    need("torch", "gpu")
    import torch

    def saved(value, **options):
        torch.save(value, file := io.BytesIO(), **options)
        return file.getvalue()

    plain = torch.from_numpy(TABLE)
    tensors = [
        *(plain, plain.half(), plain.bfloat16(), plain.double(), plain[:, 0]),
        plain.permute(2, 1, 0).contiguous().permute(2, 1, 0),
        torch.stack([-plain, plain])[1],
        torch.cat([plain, -plain], dim=1)[:, 1:],
        plain[:1].expand(510, 1, 256),
        plain.clone().requires_grad_(),
        torch.nn.Parameter(plain),
    ]
    for tensor in tensors:
        expected = tensor.detach().float().reshape(510, 1, 256).numpy()
        for protocol in (2, 5):
            np.testing.assert_array_equal(read(saved(tensor, pickle_protocol=protocol)), expected)
    with pytest.raises(VoiceFileError, match=r"PyTorch before 1\.6"):
        read(saved(plain, _use_new_zipfile_serialization=False))
    for other in ({"voice": plain}, [plain, -plain], plain.long(), torch.nn.Linear(2, 2)):
        with pytest.raises(VoiceFileError, match="other than one tensor of floats"):
            read(saved(other))


@pytest.mark.slow
def test_torch_is_not_imported():
    program = (
        "import sys; from engines.kokoro.voice_files import read_voice_file;"
        "read_voice_file(sys.stdin.buffer.read(), 1 << 20); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], input=torch_file(TABLE), check=True)
