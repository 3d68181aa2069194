# SPDX-License-Identifier: GPL-3.0-or-later
"""A converted flowgraph compiles, and gives what the stock one does."""

import ast
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pytest
import yaml
from companion import Canvas, load_platform
from gnuradio import gr
from gnuradio.gpufft._convert.known import SWAPS
from graphs import run
from gui_support import load
from saved_flowgraphs import SPECTROMETER, convert, flowgraph
from twins import STOCK_IDS, assert_same


def compiled(path):
    graph, script = load_platform().load_and_generate_flow_graph(str(path), str(path.parent))
    assert graph, f"{path} does not compile"
    return Path(script)


def run_both(folder):
    """Runs in.grc and out.grc on noise, compares their files, and gives the second flowgraph."""
    np.random.default_rng(0).standard_normal(1 << 15, np.float32).tofile(folder / "in.cf32")
    results = []
    for name in ("in.grc", "out.grc"):
        graph = load(compiled(folder / name)).graph()
        run(graph)
        graph.out.close()
        results.append(np.fromfile(folder / "out.f32", np.float32))
    assert results[0].size
    assert_same(results[1], results[0])
    return graph


def as_xml(text):
    """The same flowgraph, as GNU Radio 3.7 saved one."""
    data = yaml.safe_load(text)

    def element(tag, *children):
        return f"<{tag}>{''.join(children)}</{tag}>\n"

    def block(key, parameters):
        pairs = [(element("key", k), element("value", escape(v))) for k, v in parameters.items()]
        pairs = [element("param", *(each.strip() for each in pair)) for pair in pairs]
        return element("block", element("key", key), *pairs)

    parts = [block("options", data["options"]["parameters"])]
    for each in data["blocks"]:
        enabled = {"disabled": "0", "enabled": "True", "bypassed": "2"}[each["states"]["state"]]
        states = {"_enabled": enabled, "_coordinate": "(16, 24)"}
        parts.append(block(each["id"], {"id": each["name"], **states, **each["parameters"]}))
    tags = ("source_block_id", "source_key", "sink_block_id", "sink_key")
    parts += [element("connection", *map(element, tags, each)) for each in data["connections"]]
    return "<?xml version='1.0' encoding='utf-8'?>\n<?grc format='1'?>\n" + element(
        "flow_graph", *parts
    )


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_polyphase_spectrometer_built_by_hand_gives_the_same_file(folder, device, monkeypatch):
    monkeypatch.setenv("GPUFFT_DEVICE", device)
    chains, changes = ["file send", "add dft power total log out"], {}
    for tap in range(4):
        chains.append(f"receive delay{tap} frames{tap} gain{tap} add:{tap}")
        changes[f"delay{tap}"] = {"delay": f"64 * {tap}"}
        weights = f"window.hann(256)[64 * {3 - tap}:][:64]"
        changes[f"gain{tap}"] = {"id": "blocks_multiply_const_vxx", "const": weights, "vlen": "64"}
    text = flowgraph(";".join(chains), add={"num_inputs": "4", "vlen": "64"}, **changes)
    assert len(convert(folder, text).rows("swapped")) == 19
    assert run_both(folder).dft.device().startswith(device)


def test_a_receiver_gives_the_same_audio(folder):
    changes = {
        "tone": {"samp_rate": "rate", "freq": "-1e5"},
        "mixer": {"id": "blocks_multiply_xx"},
        "channel": {"id": "low_pass_filter", "decim": "int(rate / 480e3)", "samp_rate": "rate",
                    "cutoff_freq": "1e5", "width": "5e4"},
        "level": {"id": "blocks_complex_to_mag"},
        "audio": {"id": "rational_resampler_xxx", "type": "fff", "interp": "1", "decim": "10"},
        "throttle": {"samples_per_second": "rate"},
        "out": {"vlen": "1"},
        "rate": {"id": "variable", "value": "1.92e6"},
    }  # fmt: skip
    text = flowgraph("file throttle mixer channel level audio out; tone mixer:1", **changes)
    assert convert(folder, text).report["verdict"] == "whole"
    assert run_both(folder).channel.device() == "cpu"


def test_a_glance_compiles_before_each_display(folder):
    complex_ = "qtgui_sink_x qtgui_freq_sink_x qtgui_waterfall_sink_x qtgui_const_sink_x plot"
    chains = [
        *(f"fir {name}" for name in complex_.split()),
        "file fir real qtgui_histogram_sink_x; real qtgui_number_sink",
        "fir frames power qtgui_vector_sink_f",
    ]
    changes = {
        "plot": {"size": "points", "srate": "1"},
        "points": {"id": "variable", "value": "1000"},
        "samp_rate": {"id": "variable", "value": "1"},
        "qtgui_vector_sink_f": {"vlen": "64"},
    }
    convert(folder, flowgraph(";".join(chains), {"generate_options": "qt_gui"}, **changes))
    assert compiled(folder / "out.grc").read_text().count("gpufft.glance(") == 8


def test_names_settings_and_the_imports_of_stock_blocks_survive(folder):
    uses = "[blocks.head, fft.fft_vcc, filter.firdes, firdes.low_pass, window.hann, pmt.intern]"
    text = flowgraph(
        "file frames dft power smooth out",
        dft={"alias": "mine", "affinity": "0", "minoutbuf": "512"},
        smooth={"maxoutbuf": "64"},
        modules={"id": "variable", "value": uses},
    )
    assert len(convert(folder, text).rows("swapped")) == 6
    np.ones(64, np.complex64).tofile("in.cf32")
    graph = load(compiled(folder / "out.grc")).graph()
    run(graph)
    assert graph.out.nitems_read(0) == 1
    assert len(graph.modules) == 6
    assert (graph.dft.alias(), graph.dft.processor_affinity()) == ("mine", [0])
    assert graph.dft.min_output_buffer(0) >= 512
    assert graph.smooth.max_output_buffer(0) == 64


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_xml_becomes_yaml_that_gives_the_same_file(folder, start):
    comment = "Größe <b>\nblocks:\n"
    changes = {"dft": {"comment": comment}, "throttle": {"state": "bypassed"}}
    text = flowgraph(SPECTROMETER.replace("file", "file throttle"), **changes)
    result = convert(folder, start + as_xml(text).replace("\n", "\r\n"))
    assert list(result.rows("swapped")) == SPECTROMETER.split()
    block = yaml.safe_load(result.content)["blocks"][3]
    assert (block["parameters"]["comment"], block["states"]["coordinate"]) == (comment, [16, 24])
    run_both(folder)


@pytest.mark.parametrize("key", STOCK_IDS)
def test_the_table_of_swaps_is_true_to_the_blocks(key):
    canvas, swap = Canvas(load_platform()), SWAPS[key]
    stock, ours = (canvas.add(prefix + key).params for prefix in ("", "gpufft_"))
    for name, offered in swap.options.items():
        assert list(ours[name].options) == offered
    if "type" in stock:
        assert stock["type"].value == swap.defaults["type"]
    for expression in (swap.rate, swap.work, *swap.lacks):
        tree = ast.parse(expression)
        called = {id(part) for node in ast.walk(tree) if isinstance(node, ast.Call)
                  for part in ast.walk(node.func)}  # fmt: skip
        names = {x.id for x in ast.walk(tree) if isinstance(x, ast.Name) and id(x) not in called}
        assert names <= stock.keys()


@pytest.mark.parametrize(
    "name", ["digital/ofdm/rx_ofdm", "digital/ofdm/tx_ofdm", "dtv/dvbt_rx_8k", "dtv/file_atsc_tx"]
)
def test_gnu_radios_examples_compile(folder, name):
    example = Path(gr.prefix(), f"share/gnuradio/examples/{name}.grc")
    if not example.exists():
        pytest.skip(f"{example} is not installed")
    result = convert(folder, example.read_bytes())
    lines = result.content.replace(b"gpufft_", b"").splitlines()
    kept = [line for line in lines if line != b"    device: '\"cpu\"'"]
    assert kept == example.read_bytes().splitlines()
    assert "gpufft.fft_" in compiled(folder / "out.grc").read_text()
