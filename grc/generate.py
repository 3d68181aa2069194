# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes Companion's definitions of the twins and of array_block: generate.py FOLDER.

A twin keeps the stock block's parameter ids, defaults, ports and imports, so that a saved flowgraph
needs only `gpufft_` before the block's id.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Fields = dict[str, Any]


def number(key: str, label: str, default: str = "", dtype: str = "int", **more: Any) -> Fields:
    return {"id": key, "label": label, "dtype": dtype, "default": default, **more}


def choice(key: str, label: str, options: Sequence[str], **attributes: Sequence[object]) -> Fields:
    """Each attribute has a value for each option, which a template reads as `key.attribute`."""
    more = {"option_attributes": attributes} if attributes else {}
    return number(key, label, options[0], "enum", options=options, **more)


def port(dtype: str = "${type}", vlen: str = "${vlen}", **more: Any) -> Fields:
    return {"domain": "stream", "dtype": dtype, "vlen": vlen, **more}


def advanced(key: str, label: str, default: str, dtype: str, **more: Any) -> Fields:
    return number(key, label, default, dtype, category="Advanced", hide="part", **more)


DEVICES = {
    "options": ['"auto"', '"cpu"', '"cuda"'],
    "option_labels": ["Automatic", "CPU", "GPU"],
}
ADVANCED = [
    advanced("device", "Device", '"auto"', "string", **DEVICES),
    advanced("ring_bytes", "Ring Bytes", "0", "int"),
    advanced("max_wait_s", "Max Wait (s)", "0.005", "real"),
]
ADVANCED_HELP = (
    "Advanced: the defaults need no touching. Device is the first GPU, else the CPU; type "
    '"cuda:1" for another. Ring Bytes sizes the buffers (0 chooses). Max Wait is the longest that '
    "input gathers into a batch."
)

TYPES = ["complex", "float", "int", "short", "byte"]
SIZES = [f"gr.sizeof_{name}" for name in ("gr_complex", "float", "int", "short", "char")]
ANY_TYPE = choice("type", "Type", TYPES, size=SIZES)
FLOAT_TYPE = choice(
    "type", "Type", TYPES[:2], suffix=["cc", "ff"], vector=["complex_vector", "real_vector"]
)
VLEN = number("vlen", "Vector Length", "1", hide="${'part' if vlen == 1 else 'none'}")
ITEM_BYTES = "${type.size} * ${vlen}"
FILTER_IMPORTS = "from gnuradio import filter\nfrom gnuradio.filter import firdes"


def definition(
    key: str,
    label: str,
    category: str,
    documentation: str,
    call: str,
    parameters: Sequence[Fields],
    inputs: Sequence[Fields] = (port(),),
    outputs: Sequence[Fields] = (port(),),
    *,
    callbacks: Sequence[str] = (),
    rules: Sequence[str] = (),
    imports: str = "",
) -> Fields:
    """`call` is the constructor's call, less the module and the advanced options."""
    keywords = ", ".join(f"{each['id']}=${{{each['id']}}}" for each in ADVANCED)
    opening = call[:-1] if call.endswith("()") else f"{call[:-1]}, "
    positive = ["vlen > 0"] if VLEN in parameters else []
    return {
        "id": f"gpufft_{key}",
        "label": f"GPU {label}",
        "category": f"[GPU FFT]/{category}",
        "flags": ["python"],
        "parameters": [*parameters, *ADVANCED],
        "inputs": inputs,
        "outputs": outputs,
        "asserts": [f"${{{rule}}}" for rule in [*positive, *rules]],
        "templates": {
            "imports": f"{imports}\nfrom gnuradio import gpufft".strip(),
            "make": f"gpufft.{opening}{keywords})",
            "callbacks": callbacks,
        },
        "documentation": f"{documentation}\n\n{ADVANCED_HELP}",
        "file_format": 1,
    }


def twin(key: str, label: str, category: str, summary: str, *rest: Any, **more: Any) -> Fields:
    documentation = (
        f"{summary}\n\nIt replaces the stock block of this name, with the same parameters and the "
        "same numbers. It pays next to other GPU blocks, where the samples stay on the GPU."
    )
    more.setdefault("imports", "from gnuradio import blocks")
    return definition(key, label, category, documentation, *rest, **more)


# fmt: off
def shapes() -> Iterator[Fields]:
    grouped = [ANY_TYPE, number("num_items", "Num Items", "2"), VLEN]
    group = port(vlen="${vlen * num_items}")
    yield twin("blocks_stream_to_vector", "Stream to Vector", "Shape",
               "Gives each Num Items items as one vector.",
               f"stream_to_vector({ITEM_BYTES}, ${{num_items}})", grouped, outputs=[group],
               rules=["num_items > 0"])
    yield twin("blocks_vector_to_stream", "Vector to Stream", "Shape",
               "Gives each vector as Num Items items.",
               f"vector_to_stream({ITEM_BYTES}, ${{num_items}})", grouped, inputs=[group],
               rules=["num_items > 0"])
    yield twin("blocks_head", "Head", "Shape", "Passes Num Items items, and ends.",
               f"head({ITEM_BYTES}, ${{num_items}})",
               [ANY_TYPE, number("num_items", "Num Items", "1024"), VLEN],
               outputs=[port(optional=True)], callbacks=["set_length(${num_items})"])
    streams = port(multiplicity="${num_ports}")
    yield twin("blocks_delay", "Delay", "Shape",
               "Puts Delay items of zeros before each of up to 32 streams. A message on dly also "
               "sets their number.",
               f"delay({ITEM_BYTES}, ${{delay}})",
               [ANY_TYPE, number("delay", "Delay", "0"),
                number("num_ports", "Num Ports", "1", hide="part"), VLEN],
               [streams, {"domain": "message", "id": "dly", "optional": True}], [streams],
               callbacks=["set_dly(int(${delay}))"], rules=["1 <= num_ports <= 32"])
    yield twin("blocks_keep_one_in_n", "Keep 1 in N", "Shape", "Passes the last of each N items.",
               f"keep_one_in_n({ITEM_BYTES}, ${{n}})", [ANY_TYPE, number("n", "N", "1"), VLEN],
               callbacks=["set_n(${n})"], rules=["n > 0"])


def types() -> Iterator[Fields]:
    no_yes = {"option_labels": ["No", "Yes"]}
    scale = number("scale_factor", "Scale Factor", "1.0", "float")
    paired = choice("vector_input", "Vector Input", ["False", "True"], vlen=[1, 2]) | no_yes
    swap = choice("swap", "Swap", ["False", "True"]) | no_yes | {"hide": "part"}
    summary = ("Makes a complex sample of each pair of {}-bit integers, divided by Scale Factor. "
               "With Vector Input, an item is a pair.")
    rescale, sample = "set_scale_factor(${scale_factor})", [port("complex", "1")]
    yield twin("blocks_interleaved_short_to_complex", "IShort to Complex", "Type",
               f"{summary.format(16)} Swap takes Q before I.",
               "interleaved_short_to_complex(${vector_input}, ${swap}, ${scale_factor})",
               [scale, paired, swap], [port("short", "${vector_input.vlen}")], sample,
               callbacks=["set_swap(${swap})", rescale])
    yield twin("blocks_interleaved_char_to_complex", "IChar to Complex", "Type", summary.format(8),
               "interleaved_char_to_complex(${vector_input}, ${scale_factor})",
               [scale, paired], [port("byte", "${vector_input.vlen}")], sample, callbacks=[rescale])
    for name, label, result in (("mag", "Mag", "magnitude"),
                                ("mag_squared", "Mag^2", "squared magnitude"),
                                ("real", "Real", "real part")):
        yield twin(f"blocks_complex_to_{name}", f"Complex to {label}", "Type",
                   f"Gives the {result} of each value.", f"complex_to_{name}(${{vlen}})", [VLEN],
                   [port("complex")], [port("float")])
    yield twin("blocks_conjugate_cc", "Complex Conjugate", "Type",
               "Gives the conjugate of each sample.", "conjugate_cc()", [], sample, sample)


def arithmetic() -> Iterator[Fields]:
    yield twin("blocks_multiply_conjugate_cc", "Multiply Conjugate", "Arithmetic",
               "Multiplies the first input by the conjugate of the second.",
               "multiply_conjugate_cc(${vlen})", [VLEN],
               [port("complex", label="in0"), port("complex", label="in1")], [port("complex")])
    for name, result in (("multiply", "product"), ("add", "sum")):
        yield twin(f"blocks_{name}_xx", name.title(), "Arithmetic",
                   f"Gives the {result} of up to 32 inputs.", name + "_${type.suffix}(${vlen})",
                   [FLOAT_TYPE, number("num_inputs", "Num Inputs", "2", hide="part"), VLEN],
                   [port(multiplicity="${num_inputs}")], rules=["2 <= num_inputs <= 32"])
    yield twin("blocks_multiply_const_vxx", "Multiply Const", "Arithmetic",
               "Multiplies by Constant, which has one value for each place in the vector.",
               "multiply_const_${'v' * (vlen() > 1)}${type.suffix}(${const})",
               [FLOAT_TYPE,
                number("const", "Constant", "1", "${type.vector if vlen > 1 else type}"), VLEN],
               callbacks=["set_k(${const})"], rules=["vlen == 1 or len(const) == vlen"])
    yield twin("blocks_multiply_const_xx", "Fast Multiply Const", "Arithmetic",
               "Multiplies every value by the one Constant.",
               "multiply_const_${type.suffix}(${const}, ${vlen})",
               [FLOAT_TYPE, number("const", "Constant", "0", "${type}"), VLEN],
               callbacks=["set_k(${const})"])
    yield twin("blocks_nlog10_ff", "Log10", "Arithmetic", "Gives n log10(x) + k for each value x.",
               "nlog10_ff(${n}, ${vlen}, ${k})",
               [number("n", "n", "1", "real"), number("k", "k", "0", "real"), VLEN],
               [port("float")], [port("float")])


def averages() -> Iterator[Fields]:
    yield twin("blocks_integrate_xx", "Integrate", "Averaging",
               "Gives the sum of each Decimation items.",
               "integrate_${type.suffix}(${decim}, ${vlen})",
               [FLOAT_TYPE, number("decim", "Decimation"), VLEN])
    yield twin("single_pole_iir_filter_xx", "Single Pole IIR Filter", "Averaging",
               "Gives y = Alpha x + (1 - Alpha) y, for each place in the vector.",
               "single_pole_iir_filter_ff(${alpha}, ${vlen})",
               [choice("type", "Type", ["float"]), number("alpha", "Alpha", "1.0", "real"), VLEN],
               callbacks=["set_taps(${alpha})"], imports="from gnuradio import filter")


def designed_filter(key: str, label: str, shape: str, *design: Fields) -> Fields:
    """An FFT filter whose taps come from the function `shape` of firdes."""
    kind = choice("type", "Type", ["ccc", "ccf", "fff"], port=["complex", "complex", "float"])
    kind["option_labels"] = ["Complex (complex taps)", "Complex (real taps)", "Float (real taps)"]
    design = (number("gain", "Gain", "1", "real"),
              number("samp_rate", "Sample Rate", "samp_rate", "real"), *design)
    taps = f"firdes.{shape}({', '.join('${' + each['id'] + '}' for each in design)})"
    sample = [port("${type.port}", "1")]
    return twin(key, label, "Filters", f"GPU FFT Filter, with taps from firdes.{shape}.",
                f"fft_filter_${{type}}(${{decim}}, {taps}, ${{nthreads}})",
                [kind, number("decim", "Decimation", "1"), *design,
                 number("nthreads", "CPU Threads", "1", hide="part")], sample, sample,
                callbacks=[f"set_taps({taps})", "set_nthreads(${nthreads})"],
                imports=f"{FILTER_IMPORTS}\nfrom gnuradio.fft import window")


def filters() -> Iterator[Fields]:
    names = ["Hamming", "Hann", "Blackman", "Rectangular", "Kaiser"]
    windows = [f"window.WIN_{name.upper()}" for name in names]
    yield designed_filter("filter_fft_low_pass_filter", "FFT Low Pass Filter", "low_pass",
                          number("cutoff_freq", "Cutoff (Hz)", "", "real"),
                          number("width", "Transition (Hz)", "", "real"),
                          number("win", "Window", windows[0], "raw", options=windows,
                                 option_labels=names),
                          number("beta", "Kaiser's Beta", "6.76", "real"))
    yield designed_filter("filter_fft_rrc_filter", "FFT Root Raised Cosine Filter",
                          "root_raised_cosine", number("sym_rate", "Symbol Rate", "1.0", "real"),
                          number("alpha", "Alpha", "0.35", "real"),
                          number("ntaps", "Num Taps", "11*samp_rate"))

    kinds = ["ccc", "ccf", "fcc", "fcf"]
    words = {"c": "complex", "f": "real"}
    kind = choice("type", "Type", kinds, input=["complex", "complex", "float", "float"],
                  taps=[f"{words[each[2]]}_vector" for each in kinds])
    kind["option_labels"] = [f"{words[a].title()} ({words[c]} taps)" for a, _, c in kinds]
    yield twin("freq_xlating_fir_filter_xxx", "Frequency Xlating FIR Filter", "Filters",
               "Moves Center Frequency to 0 Hz, filters and decimates. A message on freq also "
               "retunes it. For several channels of one stream, GPU Down-Converter is far faster.",
               "freq_xlating_fir_filter_${type}(${decim}, ${taps}, ${center_freq}, ${samp_rate})",
               [kind, number("decim", "Decimation", "1"),
                number("taps", "Taps", "", "${type.taps}"),
                number("center_freq", "Center Frequency", "0", "real"),
                number("samp_rate", "Sample Rate", "samp_rate", "real")],
               [port("${type.input}", "1"), {"domain": "message", "id": "freq", "optional": True}],
               [port("complex", "1")], imports=FILTER_IMPORTS,
               callbacks=["set_taps(${taps})", "set_center_freq(${center_freq})"])


def array_block() -> Fields:
    numpy_types = ["complex64", "float32", "int32", "int16", "uint8"]
    parameters, ports, signatures = [number("function", "Function", "", "raw")], [], []
    for side, word in (("in", "Input"), ("out", "Output")):
        kind, vlen, count = f"{side}_type", f"{side}_vlen", f"num_{side}puts"
        parameters += [choice(kind, f"{word} Type", TYPES, numpy=numpy_types),
                       number(vlen, f"{word} Vector Length", "1"),
                       number(count, f"Num {word}s", "1", hide="part")]
        ports.append([port(f"${{{kind}}}", f"${{{vlen}}}", multiplicity=f"${{max(1, {count})}}",
                           hide=f"${{{count} == 0}}")])
        shape = f"${{{vlen} + ',' if {vlen}() > 1 else ''}}"
        signatures.append(f'[("${{{kind}.numpy}}", ({shape}))] * ${{{count}}}')
    return definition(
        "array_block", "Array Block", "Arithmetic",
        "Runs your own function on many items at once, where they lie. Between two GPU blocks, "
        "nothing crosses the bus.\n\n"
        "Function: called as function(inputs, outputs), with a list of arrays for each side. Write "
        "it in a Python Module block, and name it here, as in steps.notch. It must fill every "
        "output in place, leave the inputs as they are, and keep none of the arrays.\n\n"
        "An array's first axis counts the items. On the CPU the arrays are NumPy's. On a GPU, "
        "cupy.asarray and torch.as_tensor wrap them with no copy.",
        f"array_block(${{function}}, {', '.join(signatures)})", parameters, *ports,
        rules=["callable(function)", "in_vlen > 0 and out_vlen > 0", "1 <= num_inputs <= 32",
               "0 <= num_outputs <= 8"])
# fmt: on


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*.block.yml"):
        stale.unlink()
    for block in [*shapes(), *types(), *arithmetic(), *averages(), *filters(), array_block()]:
        # JSON is YAML, and needs no package at build time.
        text = f"# SPDX-License-Identifier: GPL-3.0-or-later\n{json.dumps(block, indent=2)}\n"
        (folder / f"{block['id']}.block.yml").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
