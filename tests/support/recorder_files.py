# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes the files of other recorders, and archives."""

import io
import json
import struct
import tarfile
import zipfile
import zlib

import numpy as np
import pmt
from gnuradio import blocks, gr

NOON = 1_700_049_600
NOON_FROM_1950 = NOON + 631152000


def sdriq(data, bits=16, rate=48000, center=435_000_000, stamp=NOON * 1000 + 250):
    header = struct.pack("<IQQII", rate, center, stamp, bits, 0)
    return header + struct.pack("<I", zlib.crc32(header)) + bytes(data)


def blue_keyword(name, letter, value, order="<"):
    padding = -(8 + len(value) + len(name)) % 8
    other = 8 + len(name) + padding
    lead = struct.pack(order + "ihbc", other + len(value), other, len(name), letter)
    return lead + value + name + bytes(padding)


# Each field's offset and type, and its usual value.
BLUE_FIELDS = {
    "detached": (12, "i", 0),
    "data_start": (32, "d", 512),
    "type": (48, "i", 1000),
    "format": (52, "2s", b"CF"),
    "timecode": (56, "d", NOON_FROM_1950),
    "xstart": (256, "d", 0),
    "xdelta": (264, "d", 1 / 2.4e6),
    "xunits": (272, "i", 1),
    "subsize": (276, "i", 0),
    "ystart": (280, "d", 0),
    "ydelta": (288, "d", 0),
}


def blue(data, keywords=b"", main=b"VER=1.1\0", reps=b"EEEIEEEI", size=None, **fields):
    data, order = bytes(data), "<" if reps[:4] == b"EEEI" else ">"
    header, padding = bytearray(b"BLUE" + reps).ljust(512, b"\0"), bytes(-len(data) % 512)
    struct.pack_into(order + "ii", header, 24, 1 + len(data + padding) // 512, len(keywords))
    struct.pack_into(order + "d", header, 40, len(data) if size is None else size)
    struct.pack_into(order + "i92s", header, 160, len(main), main)
    for name, (offset, code, usual) in BLUE_FIELDS.items():
        struct.pack_into(order + code, header, offset, fields.get(name, usual))
    return bytes(header) + data + (padding + keywords if keywords else b"")


def stamp(whole_s, fraction_s=0.0):
    return pmt.make_tuple(pmt.from_uint64(whole_s), pmt.from_double(fraction_s))


META_TYPES = {"b": "BYTE", "h": "SHORT", "i": "INT", "f": "FLOAT", "d": "DOUBLE"}


def record_meta(path, items, tags=(), *, detached=False, segment=1000, rate=1e6, **more):
    """Runs File Meta Sink. An item is a row, and a tag is an offset, a key and a value."""
    items = np.ascontiguousarray(items)
    item_bytes = items[0].nbytes
    tags = [
        gr.tag_utils.python_to_tag(
            (offset, pmt.intern(key), value if hasattr(value, "is_null") else pmt.to_pmt(value))
        )
        for offset, key, value in tags
    ]
    graph = gr.top_block()
    sink = blocks.file_meta_sink(
        item_bytes,
        str(path),
        rate,
        more.get("relative_rate", 1),
        getattr(blocks, f"GR_FILE_{META_TYPES[items.real.dtype.char]}"),
        more.get("is_complex", items.dtype.kind == "c"),
        segment,
        pmt.to_pmt(more.get("extra", {})),
        detached,
    )
    source = blocks.vector_source_b(items.view(np.uint8).ravel().tolist(), False, item_bytes, tags)
    graph.connect(source, sink)
    graph.run()
    sink.close()
    return path


def archive(path, members, **options):
    """A tar or a zip file, by its extension. A member is bytes, or a dictionary for JSON."""
    members = {
        name: json.dumps(each).encode() if isinstance(each, dict) else bytes(each)
        for name, each in members.items()
    }
    kind = path.suffix[1:].lower()
    if kind == "zip":
        with zipfile.ZipFile(path, "w", options.get("method", zipfile.ZIP_DEFLATED)) as packed:
            for name, content in members.items():
                packed.writestr(zipfile.ZipInfo(name), content, packed.compression, 1)
        return path
    quick = {"gz": {"compresslevel": 1}, "xz": {"preset": 0}}.get(kind, {})
    with tarfile.open(path, f"w:{kind}" if quick else "w", **quick, **options) as packed:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            packed.addfile(member, io.BytesIO(content))
    return path


def sigmf_archive(path, data, meta, **options):
    members = {"take/take.sigmf-data": data, "take/take.sigmf-meta": meta}
    return archive(path, members, **options)
