# SPDX-License-Identifier: GPL-3.0-or-later
"""Every block as Companion sees it, compiled by grcc and run."""

import os
from pathlib import Path

import numpy as np
import pytest
import yaml
from companion import SAMPLES, Canvas, load_platform
from graphs import run
from gui_support import application, grcc
from packets import context, send, stream_of
from radios import simulated

BLOCKS = sorted(
    path.name.split(".")[0]
    for path in Path(os.environ["GRC_BLOCKS_PATH"].split(":")[0]).glob("gpufft_*.block.yml")
)
GPUS = ["cuda", "opencl"]

# What a user must type before a block is valid.
REQUIRED = {
    "gpufft_spectrum_stitcher": {"low_hz": "-1e5", "high_hz": "1e5"},
    "gpufft_recording_source": {"file": __file__, "sample_rate": "samp_rate"},
    "gpufft_packet_source": {"port": "0"},
    "gpufft_blocks_file_source": {"file": __file__},
    "gpufft_fft_filter_xxx": {"taps": "firdes.low_pass(1, 1, 0.2, 0.1)"},
    "gpufft_spectrum_monitor": {"threshold": "-50", "average": "8"},
    "gpufft_blocks_integrate_xx": {"decim": "4"},
    "gpufft_blocks_repeat": {"interp": "2"},
    "gpufft_blocks_stream_to_tagged_stream": {"packet_len": "100"},
    "gpufft_analog_quadrature_demod_cf": {"gain": "2"},
    "gpufft_logpwrfft_x": {"frame_rate": "samp_rate / 2048"},
    "gpufft_blocks_stream_to_vector_decimator": {"vec_rate": "samp_rate / 2048"},
    "gpufft_filter_fft_low_pass_filter": {"cutoff_freq": "1e5", "width": "5e4"},
    "gpufft_filter_fft_rrc_filter": {"sym_rate": "25e4", "ntaps": "45"},
    "gpufft_fir_filter_xxx": {"taps": "[1, 2]"},
    "gpufft_interp_fir_filter_xxx": {"taps": "[1, 2]"},
    "gpufft_low_pass_filter": {"cutoff_freq": "1e5", "width": "5e4"},
    "gpufft_high_pass_filter": {"cutoff_freq": "1e5", "width": "5e4"},
    **{
        f"gpufft_band_{kind}_filter": {
            "low_cutoff_freq": "1e5",
            "high_cutoff_freq": "2e5",
            "width": "5e4",
        }
        for kind in ("pass", "reject")
    },
    "gpufft_root_raised_cosine_filter": {"sym_rate": "25e4", "ntaps": "45"},
    "gpufft_pfb_arb_resampler_xxx": {"rrate": "0.75"},
    "gpufft_mmse_resampler_xx": {"phase_shift": "0", "resamp_ratio": "1.5"},
    "gpufft_freq_xlating_fir_filter_xxx": {"taps": "firdes.low_pass(1, 1, 0.2, 0.1)"},
    "gpufft_freq_xlating_fft_filter_ccc": {"taps": "firdes.low_pass(1, 1, 0.2, 0.1)"},
    "gpufft_pfb_channelizer_ccf": {"nchans": "3", "taps": "firdes.low_pass(1, 3, 0.4, 0.2)"},
    "gpufft_pfb_decimator_ccf": {"decim": "3", "taps": "firdes.low_pass(1, 3, 0.4, 0.2)"},
    "gpufft_pfb_interpolator_ccf": {"interp": "3", "taps": "firdes.low_pass(1, 3, 0.4, 0.2)"},
    "gpufft_analog_fm_deemph": {"samp_rate": "48e3"},
    "gpufft_analog_wfm_rcv": {"quad_rate": "96e3", "audio_decimation": "2"},
    "gpufft_analog_nbfm_rx": {"quad_rate": "32000", "audio_rate": "16000"},
    "gpufft_analog_fm_demod_cf": {"chan_rate": "48e3", "audio_decim": "1"},
    "gpufft_analog_am_demod_cf": {"chan_rate": "24e3", "audio_decim": "2"},
    "gpufft_array_block": {"function": "lambda inputs, outputs: None"},
}
# What users type, beyond the options that a block lists.
TYPED = {
    "gpufft_radio_source": [{"mode": "sweep", "high_hz": "90e6", "sweeps": "1", "gain": "2.5"}],
    "gpufft_recording_source": [
        {"format": "ci16_be", "center_freq": '"1.2G"', "channel": "0"},
        {"time": "2025-11-15T17:34:32Z", "center_freq": "", "channel": ""},
    ],
    "gpufft_packet_source": [
        {"stream_ids": "0, 0x10", "bits": "12", "sample_rate": "samp_rate", "center_freq": "1e9"},
        {"stream_ids": "0", "buffer_bytes": "1 << 24"},
    ],
    "gpufft_blocks_file_source": [{"begin_tag": 'pmt.intern("a")', "offset": "1", "length": "2"}],
    "gpufft_fft_vxx": [{"window": ""}, {"fft_size": "gpufft.optimal_size(1009)", "window": "[]"}],
    "gpufft_fft_filter_xxx": [{"decim": "3", "samp_delay": "12"}, {"taps": "0.5"}],
    "gpufft_stream_fft": [
        {"window": ""},
        {"window": "window.kaiser(1024, 7)", "overlap": "3/4"},
        {"format": "s16", "fft_size": "35", "output": "db"},
    ],
    "gpufft_spectrum_monitor": [
        {"window": "", "threshold": "", "settle": "100", "center_freq": "433.92e6"},
        {"traces": '"max", "min"', "calibration_db": "-13.5", "ignore_tags": '"rx_rate"'},
        {"calibration_db": "[0.5] * 1024", "threshold": "[-50] * 1024", "display_bins": "100"},
        {"format": "f32", "display_bins": "1000", "ignore_tags": ""},
        {"persistence_rate_hz": "100", "persistence_levels": "64", "persistence_bins": "256"},
    ],
    "gpufft_fft_nd": [{"shape": "8, 6, 5"}, {"shape": "[4, gpufft.optimal_size(11)]"}],
    "gpufft_channelizer": [
        {"channel_map": "3"},
        {"channel_map": "7, 2", "oversample_rate": "2"},
        {"channels": "2 + 3", "taps": "firdes.low_pass(1, 5, 0.4, 0.1)"},
    ],
    "gpufft_pfb_channelizer_ccf": [{"taps": "", "ch_map": ""}, {"taps": "1, 2", "ch_map": "2"}],
    "gpufft_pfb_decimator_ccf": [{"taps": ""}],
    "gpufft_downconverter": [
        {"frequencies": "1e5", "taps": "firdes.low_pass(1, 16, 0.4, 0.1)"},
        {"frequencies": "99.9e6, 100.2e6", "center_freq": "100e6", "decimation": "2 * 5"},
        {"frequencies": "[k * 1e5 for k in range(3)]", "split": "True"},
    ],
    "gpufft_array_block": [{"num_outputs": "0"}, {"num_inputs": "2", "out_vlen": "2 + 1"}],
    "gpufft_burst_detector": [
        {"mask": "-40", "bins": "1024"},
        {"channels": "[(0, 25e3), (100e3, 50e3)]"},
    ],
    "gpufft_signal_finder": [
        {"channels": "[(0, 25e3)]", "ignore_tags": '"rx_rate"', "rbw_hz": "1e3"}
    ],
    "gpufft_annotation_sink": [{"description": 'The "north" mast'}],
    "gpufft_burst_extractor": [{"history_s": "1/4", "pad_s": "0", "min_width_hz": "50e3"}],
    "gpufft_burst_sigmf_sink": [{"max_bytes": "2**40", "description": 'The "north" mast'}],
    "gpufft_store_sink": [
        {"step_s": "1/4", "max_bytes": "2e9", "name": "Roof's", "settings": '{"gain": 3}'},
        {"settings": "", "bins": "1024"},
    ],
    "gpufft_spectrum_display": [
        {"title": "Roof's <b>antenna", "min_db": "-100", "max_db": "0", "gui_hint": "0,0,1,2"}
    ],
}


@pytest.fixture
def platform():
    return load_platform()


def variants(platform, key, folder):
    parameters = platform.blocks[key].parameters_data
    listed = [{p["id"]: option} for p in parameters for option in p.get("options", [])[1:]]
    for index, values in enumerate([{}, *listed, *TYPED.get(key, [])]):
        path = {
            p["id"]: folder / f"{key}{index}" for p in parameters if p["id"] in ("path", "folder")
        }
        if key == "gpufft_blocks_file_sink":
            values["file"] = folder / f"{key}{index}"
        if key == "gpufft_recording_source":
            values.setdefault("format", values.get("output_format", "cs8"))
        if key == "gpufft_packet_source" and values.get("format") in ("cu8", "f32", "s16"):
            values["protocol"] = "raw"
        if key == "gpufft_radio_source":
            values["args"] = f"driver=gpufft_sim,block=4096,one_of_many={index}"
        yield {**REQUIRED.get(key, {}), **path, **values}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """For each block a flowgraph of its options, and for each GPU one of all that ask for it."""
    platform, folder = load_platform(), tmp_path_factory.mktemp("grc")
    canvases = {name: Canvas(platform, f"on_{name}") for name in GPUS}
    for key in BLOCKS:
        canvases[key] = Canvas(platform, key, qt=key == "gpufft_spectrum_display")
        for values in variants(platform, key, folder):
            device = values.get("device", "").strip('"')
            canvases[device if device in GPUS else key].add_wired(key, **values)
    for canvas in canvases.values():
        canvas.generate(folder)
    return canvases, folder


def feed_packets(port, protocol):
    """Enough for the Head on each output."""
    if protocol != "vita49":
        numbers = range(SAMPLES // 2000 + 1)
        send(port, [np.full(2048, number, np.uint64).tobytes() for number in numbers])
        return
    for stream in (0, 0x10):
        zeros = np.zeros((SAMPLES // 4000 + 1, 4000, 2), int)
        send(port, [context(4, stream=stream), *stream_of(zeros, 4, stream=stream)])


@pytest.mark.parametrize("name", [*BLOCKS, *GPUS])
def test_every_option_compiles_and_runs(compiled, name, request):
    canvases, folder = compiled
    if name in GPUS:
        request.getfixturevalue(name)
    if name in ("gpufft_radio_source", *GPUS):
        simulated()
    if name == "gpufft_spectrum_display":
        application()
    flowgraph = canvases[name].build(folder)
    for block in canvases[name].graph.blocks:
        if block.key == "gpufft_packet_source":
            feed_packets(getattr(flowgraph, block.name).port(), block.params["protocol"].value)
        if block.key == "gpufft_blocks_copy":
            getattr(flowgraph, block.name).set_enabled(True)
    run(flowgraph)
    assert {getattr(flowgraph, block).error() for block in canvases[name].tested} == {""}
    assert all(getattr(flowgraph, sink).data() for sink in canvases[name].sinks)


def test_variables_reach_running_blocks_and_a_blank_window_is_none(platform, tmp_path):
    canvas = Canvas(platform)
    canvas.add("variable", id="k", value=1)
    canvas.add_wired("gpufft_fft_vxx", fft_size=8, window="", shift=False)
    canvas.add_wired("gpufft_fft_vxx", fft_size=8, window="[k] * 8", shift=False)
    canvas.add_wired("gpufft_stream_fft", fft_size=8, window="[k] * 8", shift=False)
    canvas.add_wired("gpufft_fft_filter_xxx", taps="[k]")
    canvas.add_wired(
        "gpufft_spectrum_monitor",
        id="monitor",
        traces='["occupancy"]',
        center_freq="k * 1e6",
        average="k",
        threshold="50 - 30 * k",
    )
    grcc([canvas.save(tmp_path)], tmp_path)
    flowgraph = canvas.build(tmp_path)
    flowgraph.set_k(3)
    flowgraph.set_samp_rate(2e6)
    run(flowgraph)

    peaks = [np.abs(getattr(flowgraph, sink).data()).max() for sink in canvas.sinks]
    np.testing.assert_allclose(peaks, [8, 24, 24, 3, 1], rtol=1e-5)
    monitor = flowgraph.monitor
    assert (monitor.center_freq(), monitor.sample_rate(), monitor.average()) == (3e6, 2e6, 3)


def test_variables_retune_a_fixed_radio_and_leave_a_sweep_alone(platform, tmp_path):
    canvas = Canvas(platform, "radios")
    canvas.add("variable", id="k", value=1)
    for mode in ("fixed", "sweep"):
        values = {"args": simulated(mode=mode), "center_freq": "k * 1e8", "gain": "k"}
        canvas.add_wired("gpufft_radio_source", id=mode, mode=mode, **values)
    values = {"args": simulated(like="hackrf"), "gains": "{'VGA': 2 * k}", "freq_offset": "2e8"}
    canvas.add_wired(
        "gpufft_radio_source", id="named", center_freq="-1e8", sample_rate=2e6, **values
    )
    canvas.generate(tmp_path)
    flowgraph = canvas.build(tmp_path)
    flowgraph.set_k(3)
    assert flowgraph.fixed.center_freq() == pytest.approx(3e8, abs=2e3)
    assert (flowgraph.fixed.gain(), flowgraph.sweep.gain()) == (3, 3)
    assert flowgraph.sweep.tunings() > 0
    assert flowgraph.named.gains() == {"LNA": 8, "VGA": 6, "AMP": 0}
    assert flowgraph.named.center_freq() == pytest.approx(-1e8, abs=2e3)


@pytest.mark.parametrize("key", BLOCKS)
def test_every_block_is_in_the_category_with_help(platform, key):
    block = platform.blocks[key]
    assert block.category[0] == "GPU FFT"
    assert len(block.documentation[""]) > 100


@pytest.mark.parametrize("key", BLOCKS)
def test_companion_starts_with_no_complaint_about_a_definition(platform, key):
    from gnuradio.grc.core import schema_checker

    checker = schema_checker.Validator(schema_checker.BLOCK_SCHEME)
    checker.run(yaml.safe_load(Path(platform.blocks[key].loaded_from).read_text()))
    assert checker.messages == []


def test_an_array_block_calls_a_python_module_with_the_shapes_of_its_ports(platform, tmp_path):
    code = "def step(inputs, outputs): outputs[0][:] = abs(inputs[0] + inputs[1]).sum(axis=1)"
    canvas = Canvas(platform, "with_module")
    canvas.add("epy_module", id="steps", source_code=code)
    ports = {"num_inputs": 2, "in_vlen": 4, "out_type": "float"}
    canvas.add_wired("gpufft_array_block", function="steps.step", device="cpu", **ports)
    canvas.generate(tmp_path)
    flowgraph = canvas.build(tmp_path)
    run(flowgraph)
    assert set(getattr(flowgraph, canvas.sinks[0]).data()) == {8}


@pytest.mark.parametrize(
    "key", ["stream_fft", "spectrum_monitor", "channelizer", "downconverter", "burst_extractor"]
)
@pytest.mark.parametrize(
    ("sample_format", "source", "values"),
    [
        ("cs16", "uhd_usrp_source", {"type": "sc16"}),
        ("cs16", "soapy_custom_source", {"type": "sc16"}),
        ("cs8", "soapy_custom_source", {"type": "sc8"}),
        ("cs16", "blocks_file_source", {"type": "short", "vlen": 2}),
        ("cs8", "blocks_file_source", {"type": "byte", "vlen": 2}),
        ("cu8", "blocks_file_source", {"type": "byte", "vlen": 2}),
    ],
)
def test_integer_ports_connect_to_radios_and_files(platform, key, sample_format, source, values):
    if source not in platform.blocks:
        pytest.skip(f"{source} is not installed")
    canvas = Canvas(platform)
    block = canvas.add(f"gpufft_{key}", format=sample_format)
    connection = canvas.graph.connect(canvas.add(source, **values).sources[0], block.sinks[0])
    connection.validate()
    assert connection.get_error_messages() == []


@pytest.mark.parametrize(
    ("key", "values", "named"),
    [
        ("gpufft_fft_vxx", {"fft_size": 512}, "window"),
        ("gpufft_fft_filter_xxx", {}, "taps"),
        ("gpufft_stream_fft", {"overlap": 50}, "overlap"),
        ("gpufft_spectrum_monitor", {"traces": '["occupancy"]'}, "threshold"),
        ("gpufft_spectrum_monitor", {"traces": '["peak"]'}, "traces"),
        ("gpufft_channelizer", {"channel_map": "[16]"}, "channel_map"),
        ("gpufft_downconverter", {"frequencies": "[100.3e6]"}, "center_freq"),
        ("gpufft_blocks_add_xx", {"num_inputs": 33}, "32"),
        ("gpufft_blocks_multiply_const_vxx", {"vlen": 3, "const": "1, 2"}, "const"),
        ("gpufft_array_block", {}, "function"),
    ],
)
def test_companion_names_a_mistake_before_anything_runs(platform, key, values, named):
    canvas = Canvas(platform)
    canvas.add_wired(key, **values)
    (error,) = canvas.errors()
    assert named in error
