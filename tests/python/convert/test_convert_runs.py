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
from graphs import run, stop, until
from gui_support import load
from saved_flowgraphs import SPECTROMETER, convert, flowgraph
from twins import STOCK_IDS, assert_same

SAMPLE_RATE = {"samp_rate": {"id": "variable", "value": "1e6"}}


def wait_for_more(sink):
    goal = sink.nitems_read(0) + 10_000
    until(lambda: sink.nitems_read(0) > goal)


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


def test_a_narrow_channel_of_a_paced_stream_stays_on_the_cpu(folder):
    changes = {
        "file": {"repeat": "True"},
        "channel": {"id": "freq_xlating_fir_filter_xxx", "decim": "1000", "center_freq": "1e5",
                    "samp_rate": "2e6", "taps": "firdes.low_pass(1, 2e6, 1e3, 500)"},
    }  # fmt: skip
    text = flowgraph("file throttle channel blocks_null_sink", **changes)
    assert "channel" in convert(folder, text).on_cpu


def test_blocks_that_gnu_radio_has_renamed_become_the_twins_of_their_heirs(folder):
    def text(first, second):
        return flowgraph(
            "file up down out",
            up={"id": first, "type": "ccf", "interp": "3", "decim": "2", "taps": "[1, 2, 3, 2, 1]"},
            down={"id": second, "phase_shift": "0", "resamp_ratio": "1.5"},
            out={"type": "complex", "vlen": "1"},
        )

    old = convert(folder, text("rational_resampler_base_xxx", "fractional_resampler_xx"))
    assert old.report["verdict"] == "whole"
    assert old == convert(folder, text("rational_resampler_xxx", "mmse_resampler_xx"))
    assert old == convert(folder, text("blks2_rational_resampler_xxx", "mmse_resampler_xx"))


def test_a_renamed_block_is_swapped_even_where_its_heir_would_stay(folder):
    text = flowgraph("radio loop gr_multiply_const_vxx plot")
    swapped = convert(folder, text).rows("swapped")
    assert [row["id"] for row in swapped.values()] == ["gpufft_blocks_multiply_const_vxx"]


@pytest.mark.parametrize(
    ("block", "values"),
    [
        ({"id": "blocks_delay", "delay": "slider"}, [-1, 10**5, 0]),
        ({"id": "blocks_keep_one_in_n", "n": "slider"}, [0, -1]),
        ({"id": "blocks_moving_average_xx", "length": "slider"}, [0, 1]),
        ({"id": "blocks_throttle", "samples_per_second": "slider * 1e5"}, [0, 2]),
        ({"id": "fir_filter_xxx", "taps": "[1] * slider"}, [0, 99]),
    ],
    ids=lambda each: each["id"] if isinstance(each, dict) else "",
)
def test_no_value_of_a_slider_ends_a_converted_flowgraph(folder, block, values):
    changes = {"moved": block, "slider": {"id": "variable", "value": "3"}}
    result = convert(
        folder, flowgraph("tone moved gain blocks_null_sink", **changes, **SAMPLE_RATE)
    )
    assert "moved" in result.rows("swapped")
    graph = load(compiled(folder / "out.grc")).graph()
    graph.start()
    try:
        for value in [*values, 3]:
            graph.set_slider(value)
            wait_for_more(graph.blocks_null_sink)
    finally:
        stop(graph)
    assert graph.moved.error() == ""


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
    assert graph.smooth.max_output_buffer(0) == 64
    run(graph)
    assert graph.out.nitems_read(0) == 1
    assert len(graph.modules) == 6
    assert (graph.dft.alias(), graph.dft.processor_affinity()) == ("mine", [0])
    assert graph.dft.min_output_buffer(0) >= 512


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
    ours = canvas.add(f"gpufft_{key}").params
    for name, offered in swap.options.items():
        assert list(ours[name].options) == offered
    if "type" in ours and key in canvas.platform.blocks:
        assert canvas.add(key).params["type"].value == swap.defaults["type"]
    for expression in (swap.rate, swap.work, *swap.lacks):
        tree = ast.parse(expression)
        called = {id(part) for node in ast.walk(tree) if isinstance(node, ast.Call)
                  for part in ast.walk(node.func)}  # fmt: skip
        names = {x.id for x in ast.walk(tree) if isinstance(x, ast.Name) and id(x) not in called}
        assert names <= {*ours, "fractional_bw"}  # GNU Radio 3.6 had that one.


@pytest.mark.parametrize("name", ["digital/ofdm/rx_ofdm", "digital/ofdm/tx_ofdm", "dtv/dvbt_rx_8k"])
def test_gnu_radios_examples_compile(folder, name):
    example = Path(gr.prefix(), f"share/gnuradio/examples/{name}.grc")
    if not example.exists():
        pytest.skip(f"{example} is not installed")
    result = convert(folder, example.read_bytes())
    lines = result.content.replace(b"gpufft_", b"").splitlines()
    kept = [line for line in lines if line != b"    device: '\"cpu\"'"]
    assert kept == example.read_bytes().splitlines()
    assert "gpufft.fft_" in compiled(folder / "out.grc").read_text()
