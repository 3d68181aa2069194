# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks' definitions for Companion, and what the converter learns from a twin's."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]

from .description import Companion, Composite, Fields, Twin

COMMON: dict[str, Fields] = yaml.safe_load(Path(__file__).with_name("parameters.yml").read_text())

REPLACES = (
    "It replaces the stock block of this name, with the same parameters and the same numbers."
)
PAYS = " It pays next to other GPU blocks, where the samples stay on the GPU."
ADVANCED = (
    "Advanced: the defaults need no touching. Device is the first GPU, else the CPU; for another, "
    'type a name that gpufft info lists, such as "opencl:1". Ring Bytes sizes the buffers '
    "(0 chooses). Max Wait is the longest that input gathers into a batch."
)
ADVANCED_OF_SOURCE = (
    "Device: that of the blocks which it feeds. For a GPU it asks for a larger buffer."
)


def _in_full(parameters: Iterable[str | Fields]) -> list[Fields]:
    return [COMMON[each] if isinstance(each, str) else each for each in parameters]


def _parameters(block: Companion) -> dict[str, Fields]:
    return {each["id"]: each for each in _in_full(block.parameters)}


def _help(twin: Twin | Composite, block: Companion) -> str:
    """Where the twin's help names an argument that is a parameter too, it gives the label."""
    text = block.help or twin.help
    for key, parameter in _parameters(block).items():
        text = text.replace(f"`{key}`", parameter["label"])
    paragraphs = [text, REPLACES + ("" if block.is_fft else PAYS)]
    return "\n\n".join([*paragraphs, ADVANCED if block.inputs else ADVANCED_OF_SOURCE])


def definition(twin: Twin | Composite, block: Companion) -> Fields:
    parameters = _parameters(block)
    has_vlen = "vlen" in parameters
    stream = {"domain": "stream", "dtype": "${type}", "vlen": "${vlen}" if has_vlen else 1}
    inputs, outputs = (
        [port if "domain" in port else {**stream, **port} for port in ports]
        for ports in (block.inputs, block.outputs)
    )
    advanced = ["device", "ring_bytes", "max_wait_s"] if inputs else ["device"]
    keywords = ", ".join(f"{key}=${{{key}}}" for key in advanced)
    call = f"gpufft.{block.call.removesuffix(')')}, {keywords})".replace("(, ", "(")
    return {
        "id": block.id,
        "label": f"GPU {block.label}",
        "category": f"[GPU FFT]/{twin.kind}",
        "flags": [*block.flags, "python"],
        "parameters": _in_full([*parameters.values(), *advanced]),
        "inputs": inputs,
        "outputs": outputs,
        "asserts": [f"${{{rule}}}" for rule in ["vlen > 0"] * has_vlen + list(block.asserts)],
        "templates": {
            "imports": "\n".join([*block.imports, "from gnuradio import gpufft"]),
            "make": "\nself.${id}.".join([call, *block.then]),
            "callbacks": list(block.callbacks),
        },
        "documentation": _help(twin, block),
        "file_format": 1,
    }


def completed(path: Path) -> Fields:
    """A file of grc/, with the parameters that it only names, and their help."""
    fields: dict[str, Any] = yaml.safe_load(path.read_text())
    if "ring_bytes" in fields.get("parameters", ()):
        fields["documentation"] += f"\n\n{ADVANCED}"
    if "parameters" in fields:
        fields["parameters"] = _in_full(fields["parameters"])
    return fields


def swap(twin: Twin | Composite, block: Companion) -> Fields:
    """The fields of the converter's Swap."""
    parameters = _parameters(block)
    options = {
        key: [str(option) for option in each["options"]]
        for key, each in parameters.items()
        if each["dtype"] == "enum"
    }
    defaults = {key: each[0] for key, each in options.items()}
    defaults |= {key: str(each["default"]) for key, each in parameters.items() if "default" in each}
    streams = [port for port in block.inputs if port.get("domain") != "message"]
    return {
        "inputs": None if any("multiplicity" in port for port in streams) else len(streams),
        "options": options,
        "defaults": defaults | ({"type": block.stock_type} if block.stock_type else {}),
        "rate": block.rate,
        "work": block.work,
        "lacks": block.lacks,
        "asserts": block.asserts,
        "kind": twin.kind,
    }
