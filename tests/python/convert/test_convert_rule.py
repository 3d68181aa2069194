# SPDX-License-Identifier: GPL-3.0-or-later
"""Which blocks `gpufft convert` swaps, where they run, and what it says of the rest."""

import pytest
import yaml
from saved_flowgraphs import SPECTROMETER, convert, flowgraph, said

CORE = "frames dft power total"
WHOLE = f"file {CORE} out"
SLOW_RADIO = {"radio": {"samp_rate": "2e6"}}
MIDDLING_RADIO = {"radio": {"samp_rate": "9e6"}}


def variable(value):
    return {"id": "variable", "value": value}


def by(decimation, **others):
    return {"fir": {"decim": str(decimation)}, **others}


# Each case: the chains, changes to their blocks, and then the swapped, the obstacles and the slow.
CASES = {
    "the commonest graph": (SPECTROMETER, {}, SPECTROMETER, "", ""),
    "no FFT": ("file gain keep out", {}, "file gain keep out", "", ""),
    "a throttle and a display": ("tone throttle plot", {}, "tone throttle", "", ""),
    "nothing but ends": ("radio plot", {}, "", "", ""),
    "ends are no obstacles": (
        "socket fir real speaker; fir plot; fir network_udp_sink", {}, "fir real", "", ""),
    "so are other modules' sockets and files": (
        "radio fir oot_send_raw; fir oot_save_csv", {}, "fir", "", ""),
    "a graph with filters and no FFT": (
        "radio low_pass_filter rational_resampler_xxx plot", {},
        "low_pass_filter rational_resampler_xxx", "", ""),
    "an obstacle": (f"radio loop {CORE} out", {}, f"{CORE} out", "loop", ""),
    "an obstacle on a side branch": (f"{WHOLE}; file loop plot", {}, WHOLE, "loop", ""),
    "an obstacle that ends a stream": ("radio fir epy_block", {}, "fir", "epy_block", ""),
    "a light twin by an obstacle": ("file throttle gain loop out", {}, "", "loop", ""),
    "behind a decimation by 2": (
        "radio fir loop dft out",
        by("int(samp_rate/width)", **SLOW_RADIO, samp_rate=variable("2e6"), width=variable("9e5")),
        "fir dft out", "loop", ""),
    "stock keeps up with a paced branch": (
        "radio fir loop gain speaker", by(10, **SLOW_RADIO), "fir", "", "loop gain"),
    "but not with a fast one": ("radio fir loop plot", by(5), "fir", "loop", ""),
    "nor with a long filter": (
        "radio fir loop fir2 plot",
        by(10, **SLOW_RADIO, fir2={"id": "fir_filter_xxx", "taps": "[1] * 5000"}),
        "fir fir2", "", "loop"),
    "with no pace, a tenth is not slow": ("file fir loop plot", by(10), "file fir", "loop", ""),
    "but a twentieth is": ("file fir loop gain plot", by(20), "file fir", "", "loop gain"),
    "a slow part that can move whole": (
        "radio fir plot; tone gain speaker", {}, "fir tone gain", "", ""),
    "messages that go into a file": (
        "radio fir loop plot; pdu_pdu_to_tagged_stream out",
        by(10, **SLOW_RADIO, samp_rate=variable("1e9")), "fir", "", "loop"),
    "an unknown decimation is none": ("file fir loop plot", by("f()"), "file fir", "loop", ""),
    "twins go on down a slow branch": (
        "radio fir real gain speaker", by(1000), "fir real gain", "", ""),
    "a transmitter's slow start": (
        "tone loop up soapy_hackrf_sink",
        {"up": {"id": "interp_fir_filter_xxx", "interp": "40", "taps": "[1] * 400"},
         "soapy_hackrf_sink": {"samp_rate": "2e6"}}, "up", "", "loop"),
    "a glance joins nothing": (
        "radio fir plot; fir loop gain plot:1", {}, "fir", "loop", ""),
    "a twin that the user swapped": (
        WHOLE, {"dft": {"id": "gpufft_fft_vxx"}}, "file frames power total out", "", ""),
    "our own blocks": ("file gain monitor out", {}, "file gain out", "", ""),
    "virtual wires": (
        f"file send; receive send2; receive2 {CORE} out",
        {"send2": {"stream_id": "b"}, "receive2": {"stream_id": "b"}}, WHOLE, "", ""),
    "a disabled virtual sink": (
        f"file send; radio send2; receive {CORE} out", {"send2": {"state": "disabled"}}, WHOLE, "",
        ""),
    "a loop of virtual wires": (f"receive send; receive {CORE} out", {}, f"{CORE} out", "", ""),
    "bypassed blocks": (
        f"file loop gain {CORE} out",
        {"loop": {"state": "bypassed"}, "gain": {"state": "bypassed"}}, WHOLE, "", ""),
    "disabled blocks": (
        f"file frames; radio {CORE} out; frames dft2 power",
        {"radio": {"state": "disabled"}, "dft2": {"state": "disabled"}}, WHOLE, "", ""),
    "the state as 3.8 saves it": (WHOLE, {"dft": {"state": True}}, WHOLE, "", ""),
    "a hier block's pads": ("inlet frames dft power outlet", {}, "frames dft power", "", ""),
    "a message is no stream": (
        "file delay fir out; loop delay:dly", {}, "file delay fir out", "", ""),
    "a feedback loop": (
        "radio fir2 delay fir loop plot; loop delay:dly", {}, "fir2", "delay fir loop", ""),
    "a click on a display is no loop": (
        "radio delay fir plot; plot delay:dly", {}, "delay fir", "", ""),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_rule(tmp_path, case):
    chains, changes, *names = CASES[case]
    swapped, obstacles, slow = (set(each.split()) for each in names)
    result = convert(tmp_path, flowgraph(chains, **changes))
    report = result.report
    assert (set(result.rows("swapped")), set(result.rows("slow"))) == (swapped, slow)
    assert set(report["held_back_by"]) == obstacles
    assert report["verdict"] == ("none" if not swapped else "partial" if obstacles else "whole")

    data = yaml.safe_load(flowgraph(chains, **changes))
    for block in data["blocks"]:
        block["id"] = "gpufft_" * (block["name"] in swapped) + block["id"]
        block["parameters"] |= {"device": '"cpu"'} if block["name"] in result.on_cpu else {}
    written = yaml.safe_load(result.content)["blocks"]
    assert [each for each in written if each["name"] not in result.rows("added")] == data["blocks"]


LONG = {"id": "fir_filter_xxx", "taps": "firdes.low_pass(1, 2e6, 1e5, 1e3)"}


@pytest.mark.parametrize(
    ("chains", "changes", "on_cpu"),
    [
        (SPECTROMETER, {}, ""),
        (f"radio {CORE} out", {}, ""),
        (f"radio {CORE} out", SLOW_RADIO, f"{CORE} out"),
        (f"file throttle {CORE} out", {}, f"throttle {WHOLE}"),
        ("radio fir plot", {**SLOW_RADIO, "fir": LONG}, "fir"),
        ("radio fir plot", {**MIDDLING_RADIO, "fir": LONG}, ""),
        ("radio gain plot", MIDDLING_RADIO, "gain"),
        ("radio fir real gain speaker", by(1000, radio={"samp_rate": "48e6"}),
         "real gain"),
        ("file gain out", {}, "file gain out"),
        ("file frames keep out", {}, "file frames keep out"),
        ("radio gain monitor", {}, ""),
        ("radio gain monitor", {"monitor": {"device": '"cpu"'}}, "gain"),
        ("inlet frames dft power outlet", {}, ""),
    ],
)  # fmt: skip
def test_twins_run_on_the_cpu_where_a_gpu_would_not_pay(tmp_path, chains, changes, on_cpu):
    assert convert(tmp_path, flowgraph(chains, **changes)).on_cpu == set(on_cpu.split())


@pytest.mark.parametrize(
    ("chains", "changes", "glance"),
    [
        ("radio fir plot", {"plot": {"size": "1000", "update_time": "0.5"}},
         {"type": "complex", "num_ports": "1", "stretch_items": "32000", "period_s": "0.5"}),
        ("radio fir real plot; real gain plot:1", {"plot": {"type": "float"}},
         {"type": "float", "num_ports": "2"}),
        ("file frames dft power qtgui_vector_sink_f", {"qtgui_vector_sink_f": {"vlen": "64"}},
         {"type": "float", "vlen": "64"}),
        (f"{WHOLE}; file plot", {}, {"device": '"cpu"'}),
        ("radio fir plot", {"plot": {"tr_mode": "qtgui.TRIG_MODE_NORM"}}, None),
        ("radio fir real qtgui_number_sink", {"qtgui_number_sink": {"avg": "0.1"}}, None),
        ("radio fir real qtgui_histogram_sink_x", {"qtgui_histogram_sink_x": {"accum": True}},
         None),
        ("radio fir plot", by(100), None),
        (f"radio {CORE} out; radio plot", {}, None),
    ],
)  # fmt: skip
def test_a_display_that_only_glances_at_a_fast_stream_gets_a_glance(
    tmp_path, chains, changes, glance
):
    text = flowgraph(chains, **changes)
    before, after = yaml.safe_load(text), yaml.safe_load(convert(tmp_path, text).content)
    added = [each for each in after["blocks"] if each["id"] == "gpufft_glance"]
    expected = before["connections"]
    assert len(added) == bool(glance)
    for block in added:
        assert glance.items() <= block["parameters"].items()
        name, display = block["name"], block["name"].removesuffix("_glance")
        ports = [port for *_, sink, port in expected if sink == display]
        expected = [[name if part == display else part for part in each] for each in expected]
        expected += [[name, port, display, port] for port in ports]
    assert sorted(after["connections"]) == sorted(expected)


MANY = "; ".join(f"tone add:{port}" for port in range(33))


@pytest.mark.parametrize(
    ("chains", "changes", "name", "words"),
    [
        ("file add fir", {"add": {"type": "short"}}, "add", "its type is short"),
        ("file add fir", {"add": {"num_inputs": "3 * 11"}}, "add", "num_inputs <= 32"),
        (f"{MANY}; add fir", {"add": {"num_inputs": "f()"}}, "add", "at most 32 inputs"),
        (
            "file mmse_resampler_xx out; tone mmse_resampler_xx:1",
            {},
            "mmse_resampler_xx",
            "1 input",
        ),
        (
            "file real byte out",
            {"byte": {"id": "blocks_rms_xx", "type": "float", "alpha": "9"}},
            "byte",
            "alpha",
        ),
        (
            "file old out",
            {"old": {"id": "blks2_rational_resampler_xxx", "fractional_bw": "0.3"}},
            "old",
            "fbw",
        ),
        ("file fir out", {"gpufft": variable("1")}, "fir", "rename it"),
        ("fir epy_block", {}, "epy_block", "Array Block"),
        ("fir mine", {"mine": {"id": "oot_median"}}, "mine", "has no twin (oot_median)"),
        ("fir my_hier", {}, "my_hier", "convert my_hier.grc too"),
        ("radio gain loop plot", {}, "gain", "would gain nothing"),
    ],
)
def test_a_block_that_stays_has_its_reason(tmp_path, chains, changes, name, words):
    (tmp_path / "my_hier.grc").touch()
    assert words in convert(tmp_path, flowgraph(chains, **changes)).rows("full_rate")[name]["note"]


def test_a_flowgraph_that_generates_cpp_stays_as_it_is(tmp_path):
    text = flowgraph(SPECTROMETER, {"output_language": "cpp"})
    result = convert(tmp_path, text)
    assert result.content.decode() == text
    assert "C++" in result.rows("full_rate")["dft"]["note"]


def test_a_small_output_buffer_is_pointed_out(tmp_path):
    changes = {"dft": {"maxoutbuf": "8"}, "power": {"maxoutbuf": "0"}}
    swapped = convert(tmp_path, flowgraph(SPECTROMETER, **changes)).rows("swapped")
    assert [name for name in swapped if "Max Output Buffer" in swapped[name]["note"]] == ["dft"]


@pytest.mark.parametrize(
    ("chains", "changes", "words", "matters"),
    [
        (SPECTROMETER, {}, ["moved whole", "Nothing paces it"], True),
        ("radio fir speaker", {**SLOW_RADIO, **by(40), "speaker": {"samp_rate": "50e3"}},
         ["moved whole", "2 MS/s is too low"], False),
        ("radio fir wxgui_fftsink2", {}, ["moved whole", "no longer has wxgui_fftsink2"], True),
        ("radio fir plot", {**MIDDLING_RADIO, "fir": LONG}, ["9 MS/s is high enough"], True),
        (f"{WHOLE}; radio plot", SLOW_RADIO, ["Nothing paces one part"], True),
        ("analog_noise_source_x fir out", {}, ["no faster than analog_noise_source_x"], True),
        ("file blocks_interleaved_short_to_complex throttle plot", {"file": {"type": "short"}},
         ["2 MS/s is too low"], False),
        ("tone hermeslite2_NB fir plot", {"tone": {"samp_rate": "48e3"}},
         ["moved whole", "48 kS/s is too low"], False),
        ("radio fir loop loop2 plot", {}, ["held back by loop and loop2", "50 MS/s is high"], True),
        ("radio gain network_udp_sink", {}, ["moved whole", "too little"], True),
        ("socket loop plot", {}, ["Nothing moved", "held back by loop", "unknown"], None),
    ],
)  # fmt: skip
def test_the_report_ends_with_a_verdict(tmp_path, chains, changes, words, matters):
    text = flowgraph(chains, **changes)
    lines, report = said(tmp_path, text), convert(tmp_path, text).report
    assert lines[-1] == report["summary"]
    assert [each for each in words if each not in lines[-1]] == []
    assert report["gpu_matters"] is matters
    assert any(line.startswith("Left") for line in lines) == (report["verdict"] != "whole")
