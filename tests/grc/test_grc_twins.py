# SPDX-License-Identifier: GPL-3.0-or-later
"""In Companion, `gpufft_` before a stock block's id is enough. Stock's definition is the oracle."""

import numpy as np
import pytest
from companion import Canvas, load_platform
from gnuradio import analog, gr
from graphs import run
from twins import STOCK_IDS, assert_same, outcome, without_ragged_end

FLOATS = [{"vlen": "1 + 2"}, {"type": "float", "vlen": "2"}]
GROUPS = [{"num_items": "2 + 1", "vlen": "1 + 1"}, {"type": "short"}]
SCALED = [{"scale_factor": "k"}, {"vector_input": "True", "scale_factor": "1 / 4"}]
KINDS = ["ccf", "fff", "ccc", "fcc"]
BAND = {"low_cutoff_freq": "k * 2e4", "high_cutoff_freq": "2e5", "width": "9e4"}


def designed(kinds, **values):
    return [
        {"type": f"{form}_{kind}", "decim": "3", "interp": "2", **values}
        for kind in KINDS[:kinds]
        for form in ("fir_filter", "interp_fir_filter")
    ]


# The variable k is 2 when the flowgraph is built, and 3 when it runs.
SETTINGS = {
    "fft_vxx": [{"fft_size": "8", "window": "window.hann(8)", "forward": "False"}],
    "fft_filter_xxx": [{"taps": "[1, k]", "decim": "2"}],
    "filter_fft_low_pass_filter": [
        {"gain": "k", "cutoff_freq": "1e5", "width": "9e4", "win": "window.WIN_KAISER", "beta": "4"}
    ],
    "filter_fft_rrc_filter": [{"type": "fff", "decim": "2", "sym_rate": "k * 1e5", "ntaps": "15"}],
    "fir_filter_xxx": [{"type": kind, "decim": "3", "taps": "[1, k, 4]"} for kind in KINDS],
    "interp_fir_filter_xxx": [{"type": kind, "interp": "2", "taps": "[1, k, 4]"} for kind in KINDS],
    "rational_resampler_xxx": [
        *({"type": kind, "interp": "2", "decim": "3", "taps": "[1, k, 4]"} for kind in KINDS),
        {"interp": "4", "decim": "6", "fbw": "0.3"},
        {"type": "fff", "decim": "2", "taps": ""},
    ],
    "pfb_arb_resampler_xxx": [
        {"rrate": "k / 4", "taps": "[1, k, 4] * 9", "nfilts": "8", "type": "ccc"},
        {"rrate": "0.7", "atten": "50"},
        {"rrate": "1.3", "type": "fff"},
    ],
    "mmse_resampler_xx": [
        {"type": kind, "phase_shift": "0.5", "resamp_ratio": "k / 2"}
        for kind in ("complex", "float")
    ],
    "hilbert_fc": [{}, {"num_taps": "8", "win": "window.WIN_KAISER", "beta": "3"}],
    "low_pass_filter": designed(2, cutoff_freq="k * 4e4", width="9e4"),
    "high_pass_filter": designed(2, cutoff_freq="k * 4e4", width="9e4"),
    "band_pass_filter": designed(4, **BAND),
    "band_reject_filter": designed(4, **BAND),
    "root_raised_cosine_filter": designed(2, sym_rate="k * 1e5", ntaps="15"),
    "freq_xlating_fir_filter_xxx": [
        {"type": kind, "decim": "3", "taps": "[1, k, 4, 1]", "center_freq": "k * 1e4"}
        for kind in ("ccc", "ccf", "fcc", "fcf")
    ],
    "logpwrfft_x": [
        {
            "sample_rate": "k * 160",
            "fft_size": "8",
            "frame_rate": "20",
            "avg_alpha": "1 / k",
            **each,
        }
        for each in ({"shift": "True"}, {"type": "float", "average": "True", "ref_scale": "7"})
    ],
    "analog_wfm_rcv": [{"quad_rate": "96e3", "audio_decimation": "2"}],
    "analog_fm_deemph": [{"samp_rate": "48e3"}, {"samp_rate": "16e3", "tau": "5e-5"}],
    "analog_nbfm_rx": [{"quad_rate": "32000", "audio_rate": "16000", "max_dev": "k * 1e3"}],
    "analog_fm_demod_cf": [{"chan_rate": "48e3", "audio_decim": "1", "gain": "3", "tau": "5e-5"}],
    "analog_am_demod_cf": [{"chan_rate": "24e3", "audio_decim": "2"}],
    "channels_channel_model": [
        {"noise_voltage": "k", "seed": "7", "taps": "[1, k * 1j, 4]", "epsilon": "k / 2"},
        {"freq_offset": "1 / 2**k", "taps": "2", "block_tags": "True"},
    ],
    "blocks_stream_to_vector_decimator": [{"sample_rate": "k * 160", "vlen": "4", "type": "short"}],
    "freq_xlating_fft_filter_ccc": [{"decim": "3", "taps": "[1, k, 4j]", "center_freq": "k * 1e4"}],
    "pfb_channelizer_ccf": [
        {"nchans": "2 + 2", "taps": "[1, k, 4, 1, 5]", "ch_map": "[k, 0, 1, 1]"},
        {"nchans": "3", "taps": "[]", "atten": "40", "osr": "3 / 2"},
    ],
    "pfb_channelizer_hier_ccf": [
        {"atten": "40"},
        {"taps": "[1, 2, 3, 7]", "outchans": "[2, 0, 0]"},
    ],
    "pfb_interpolator_ccf": [{"interp": "3", "taps": "[1, k] * 4"}, {"interp": "2", "taps": "[]"}],
    "pfb_decimator_ccf": [
        {"decim": "5", "taps": "[1, 2] * 4", "channel": "k", "fft_filts": "False"}
    ],
    "blocks_stream_to_vector": GROUPS,
    "blocks_vector_to_stream": GROUPS,
    "blocks_mute_xx": [{"mute": "k == 2"}, {"type": "float", "mute": "k - 2"}],
    "blocks_phase_shift": [{"shift": "k"}, {"shift": "-20 * k", "is_radians": "False"}],
    "blocks_head": [{"num_items": "k", "vlen": "2"}],
    # Stock's delay is one change too long if it is set before the start.
    "blocks_delay": [{"delay": "2 + 1", "num_ports": "2", "vlen": "2"}],
    "blocks_skiphead": [{"num_items": "2 + 3", "vlen": "2"}],
    "blocks_keep_m_in_n": [{"m": "k", "n": "k + 2", "offset": "k + 1", "type": "short"}],
    # Stock's changes by a message, which its first call may not wait for.
    "blocks_repeat": [{"interp": "2 + 1", "vlen": "2"}],
    "blocks_stream_to_tagged_stream": [{"packet_len": "k", "vlen": "2"}],
    "blocks_float_to_uchar": [{}],  # Only later releases of stock have parameters.
    "blocks_throttle2": [{"limit": each, "maximum": "k"} for each in ("auto", "time", "items")],
    "blocks_keep_one_in_n": [{"n": "k", "type": "byte", "vlen": "2"}],
    "blocks_interleaved_short_to_complex": [*SCALED, {"swap": "True"}],
    "blocks_interleaved_char_to_complex": SCALED,
    "blocks_multiply_xx": [*FLOATS, {"num_inputs": "3"}],
    "blocks_add_xx": [*FLOATS, {"num_inputs": "3"}],
    "blocks_multiply_const_vxx": [{"const": "k * 1j"}, {"const": "[1, k]", **FLOATS[1]}],
    "blocks_multiply_const_xx": [{"const": "k", **each} for each in FLOATS],
    "blocks_add_const_vxx": [{"const": "k * 1j"}, {"const": "[1, k]", **FLOATS[1]}],
    "blocks_max_xx": [{"vlen": "3", "vlen_out": "3", "num_inputs": "2"}, {"vlen": "1 + 3"}],
    "blocks_complex_to_interleaved_short": [{"scale_factor": "k"}, {"vector_output": "True"}],
    "blocks_float_to_short": [{"scale": "1 / k", "vlen": "2"}],
    "blocks_short_to_float": [{"scale": "k"}],
    "blocks_rotator_cc": [{"phase_inc": "k / 1000", "tag_inc_update": "True"}],
    "blocks_freqshift_cc": [{"sample_rate": "1e6", "freq": "-100 * k"}],
    "analog_quadrature_demod_cf": [{"gain": "k * math.pi"}],
    "blocks_nlog10_ff": [{"n": "10", "k": "-7", "vlen": "2"}],
    "blocks_integrate_xx": [{"decim": "5", **each} for each in FLOATS],
    "single_pole_iir_filter_xx": [{"alpha": "1 / k", **each} for each in FLOATS],
    "blocks_moving_average_xx": [
        {"length": "4 * k", "scale": "k * 1j", **FLOATS[0]},
        {"length": "20 - k", "scale": "1 / k", **FLOATS[1]},
    ],
    "blocks_rms_xx": [{"alpha": "1 / k"}, {"type": "float"}],
    "dc_blocker_xx": [{}, {"type": "ff", "length": "7", "long_form": "False"}],
}


def of_every_type(block):
    """The settings of a twin that needs none of its own."""
    parameters = {each["id"]: each for each in block.parameters_data}
    vectors = {"vlen": "3"} if "vlen" in parameters else {}
    types = parameters.get("type", {}).get("options", [])
    return [{"type": kind, **vectors} for kind in types] or [vectors]


def stock_key(canvas, key):
    """GNU Radio has had its second throttle only since 3.10.6."""
    return key if key in canvas.platform.blocks else key.removesuffix("2")


@pytest.mark.parametrize("key", STOCK_IDS)
def test_a_twin_has_the_parameters_callbacks_and_imports_of_the_stock_block(key):
    canvas = Canvas(load_platform())
    stock, ours = canvas.add(stock_key(canvas, key)), canvas.add(f"gpufft_{key}")
    # Later releases of stock can hide a message port.
    for name in set(stock.params) - {"id", "showports"}:
        theirs, mine = stock.params[name], ours.params[name]
        assert set(mine.options) <= set(theirs.options)
        assert name == "type" or set(mine.options) == set(theirs.options)
        assert mine.value == theirs.value or theirs.value not in (mine.options or [theirs.value])
    assert set(stock.templates["imports"].split("\n")) <= set(ours.templates["imports"].split("\n"))
    for callback in stock.templates["callbacks"]:
        assert " ".join(callback.split()).rstrip(")}") in "".join(ours.templates["callbacks"])


@pytest.mark.parametrize(
    "key", [key for key in STOCK_IDS if "blocks_file_" not in key and "_source" not in key]
)
def test_a_twin_gives_the_items_of_the_stock_block(key, tmp_path):
    canvas, pairs = Canvas(load_platform()), []
    canvas.add("variable", id="k", value=2)
    for values in SETTINGS.get(key) or of_every_type(canvas.platform.blocks[f"gpufft_{key}"]):
        ours = canvas.add(f"gpufft_{key}", **values)
        stock = canvas.add(
            stock_key(canvas, key), **(values if stock_key(canvas, key) == key else {})
        )
        ports = [
            [(port.key, port.dtype, port.vlen, port.optional) for port in block.ports()]
            for block in (ours, stock)
        ]
        if key == "mmse_resampler_xx":
            ports[1].remove(("1", "float", 1, True))  # The twin takes no stream of ratios.
        assert ports[0] == ports[1]
        for index, port in enumerate(port for port in ours.sinks if port.domain == "stream"):
            ramp = f"(i * {index + 7} % 101 + 1)" + " * 1j ** (i / 3)" * (port.dtype == "complex")
            for sink in (port, stock.sinks[index]):
                canvas.feed(sink, f"[{ramp} for i in range(720)]")
        pairs += [list(map(canvas.drain, each)) for each in zip(ours.sources, stock.sources)]
    canvas.generate(tmp_path)
    flowgraph = canvas.build(tmp_path)
    # A function probe or a snippet may call any method, but a hier block has no scheduler's.
    mine, theirs = (getattr(flowgraph, block.name) for block in (ours, stock))
    lacking = (name for name in dir(theirs) if not (name.startswith("_") or hasattr(mine, name)))
    spared = dir(gr.gr_python.sync_block) if isinstance(mine, gr.hier_block2) else []
    assert {name for name in lacking if callable(getattr(theirs, name))} <= {"work", *spared}
    flowgraph.set_k(3)
    run(flowgraph)
    for pair in pairs:
        ours, theirs = (np.array(getattr(flowgraph, sink).data()) for sink in pair)
        assert theirs.size
        if "resampler" in key or "channel_model" in key:
            ours, theirs = without_ragged_end(ours, theirs, 32)
        # Stock's FFT filters and channelizers lose their last samples, and its rotator drifts.
        ours = ours[: len(theirs) if "fft_" in key or "pfb_" in key else None]
        assert_same(ours, theirs, 1e-4 if "rotator" in key else 1e-5)


def test_parameters_that_later_releases_of_stock_have_are_obeyed(tmp_path):
    canvas = Canvas(load_platform())
    gain = canvas.add("gpufft_blocks_multiply_const_vxx", mode="scalar", const="2j", vlen="3")
    receiver = canvas.add(
        "gpufft_analog_wfm_rcv", quad_rate="96e3", audio_decimation="2", deemph_tau="50e-6"
    )
    sinks = []
    for block in (gain, receiver):
        canvas.feed(block.sinks[0], "[1j ** (i * i / 999) for i in range(720)]")
        sinks.append(canvas.drain(block.sources[0]))
    canvas.generate(tmp_path)
    flowgraph = canvas.build(tmp_path)
    run(flowgraph)
    scaled, audio = (np.array(getattr(flowgraph, sink).data()) for sink in sinks)
    chirp = (1j ** (np.arange(720) ** 2 / 999)).astype(np.complex64)
    assert_same(scaled, 2j * chirp)
    stock = analog.wfm_rcv(96e3, 2)
    stock.disconnect(stock.audio_filter, stock.deemph, stock)
    stock.connect(stock.audio_filter, analog.fm_deemph(48e3, 50e-6), stock)
    expected = outcome(stock, [chirp], np.float32)[0][0].ravel()
    assert abs(audio - expected).max() < 1e-4 * abs(expected).max()


def test_a_signal_source_gives_the_items_of_the_stock_block(tmp_path):
    canvas, sinks = Canvas(load_platform()), []
    canvas.add("variable", id="k", value=2)
    wave = {"samp_rate": "64", "freq": "k + 1", "amp": "k", "offset": "-k", "phase": "k / 4"}
    for key, values in [
        ("analog_sig_source_x", wave),
        ("analog_sig_source_x", {**wave, "type": "float", "waveform": "analog.GR_TRI_WAVE"}),
        ("analog_const_source_x", {"type": "complex", "const": "k * 1j"}),
        ("blocks_null_source", {"type": "short"}),
    ]:
        for prefix in ("gpufft_", ""):
            head = canvas.add("blocks_head", type=values.get("type", "complex"), num_items=100)
            canvas.graph.connect(canvas.add(prefix + key, **values).sources[0], head.sinks[0])
            sinks.append(canvas.drain(head.sources[0]))
    canvas.generate(tmp_path)
    flowgraph = canvas.build(tmp_path)
    flowgraph.set_k(3)
    run(flowgraph)
    for pair in zip(sinks[::2], sinks[1::2]):
        assert_same(*(np.array(getattr(flowgraph, sink).data()) for sink in pair))
