# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes recordings in each format, and reads them back."""

import json
import struct

import numpy as np
from gnuradio import gpufft

SIGMF_TYPES = [
    side + kind + order
    for side in "cr"
    for kind in ("f32", "f64", "i32", "i16", "u32", "u16", "i8", "u8")
    for order in (("",) if kind.endswith("8") else ("_le", "_be"))
]


def noise(count, seed=0, level=0.01):
    parts = np.random.default_rng(seed).standard_normal(2 * count, dtype=np.float32)
    return parts.view(np.complex64) * np.float32(level / np.sqrt(2))


def tone(count, cycles_per_sample, level=0.5):
    return (level * np.exp(2j * np.pi * cycles_per_sample * np.arange(count))).astype(np.complex64)


def random_samples(datatype, count, seed=0):
    """The bytes of `count` samples of a SigMF type, and the values that they stand for."""
    name, _, order = datatype[1:].partition("_")
    bits = int(name[1:])
    dtype = np.dtype(f"{'>' if order == 'be' else '<'}{name[0]}{bits // 8}")
    rng = np.random.default_rng(seed)
    size = count * (2 if datatype[0] == "c" else 1)
    if name[0] == "f":
        stored = rng.uniform(-1, 1, size).astype(dtype)
        values = stored.astype(float)
    else:
        stored = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, size).astype(dtype)
        values = (stored.astype(float) - (name[0] == "u") * (2**bits - 1) / 2) / 2 ** (bits - 1)
    return stored.tobytes(), values.view(complex) if datatype[0] == "c" else values


def metadata(datatype="cf32_le", captures=({"sample_start": 0, "frequency": 1e8},), **top):
    def core(fields):
        return {f"core:{key}": value for key, value in fields.items()}

    return {
        "global": core({"datatype": datatype, "sample_rate": 1e6, "version": "1.2.0", **top}),
        "captures": [core(each) for each in captures],
        "annotations": [],
    }


def write_sigmf(folder, data, meta=None, stem="take"):
    (folder / f"{stem}.sigmf-data").write_bytes(bytes(data))
    path = folder / f"{stem}.sigmf-meta"
    path.write_text(json.dumps(meta or metadata()))
    return path


def chunk(name, body, size=None):
    return struct.pack("<4sI", name, len(body) if size is None else size) + body


def format_chunk(bits=16, channels=2, floats=False, extensible=False):
    tag, stride = 3 if floats else 1, channels * bits // 8
    body = struct.pack(
        "<HHIIHH", 0xFFFE if extensible else tag, channels, 48000, 48000 * stride, stride, bits
    )
    if extensible:
        body += struct.pack("<HHIH", 22, bits, 3, tag) + bytes.fromhex(
            "000000001000800000aa00389b71"
        )
    return chunk(b"fmt ", body)


def riff(*chunks, size=None):
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks), size)


def read(path, first=0, **keywords):
    """The recording, and its samples from `first` on."""
    with gpufft.open_recording(path, **keywords) as recording:
        return recording, recording.read(first)
