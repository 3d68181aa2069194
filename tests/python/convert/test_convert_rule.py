# SPDX-License-Identifier: GPL-3.0-or-later
"""Which blocks `gpufft convert` swaps, and what it says of the rest."""

import pytest
import yaml
from saved_flowgraphs import SPECTROMETER, convert, flowgraph

CORE = "frames dft power total"
WHOLE = f"file {CORE}"


def variable(value):
    return {"id": "variable", "value": value}


# Each case: the chains, changes to their blocks, and then the swapped, the limits and the slow.
CASES = {
    "the commonest graph": (SPECTROMETER, {}, WHOLE, "", "log"),
    "no averaging": ("radio frames dft power log out", {}, "frames dft power log", "radio out", ""),
    "a stock block ends the run": (
        f"file gain throttle {CORE} out", {}, CORE, "file gain throttle", ""),
    "a twin between stock blocks": (
        f"radio keep blocker {CORE} out", {}, CORE, "radio keep blocker", ""),
    "twins that lower the rate pay by themselves": (
        "radio frames dft blocker power total out", {}, CORE, "radio blocker", ""),
    "a plot's side branch": (f"{WHOLE} out; file real plot", {}, WHOLE, "real plot", ""),
    "a side branch that averages": (
        f"radio {CORE} out; radio power2 total2 log out2", {}, f"{CORE} power2 total2", "radio",
        "log"),
    "behind keep one in n": (
        "file frames dft power smooth keep log out", {}, "file frames dft power smooth keep", "",
        "log"),
    "keeping all is no cut": (
        "radio dft keep log out", {"keep": {"n": "every"}, "every": variable("1")},
        "dft keep log", "radio out", ""),
    "an expression is a cut": (
        "radio dft keep log out", {"keep": {"n": "2 - 1"}}, "dft keep", "radio", "log"),
    "behind a decimating filter": (
        "file fir gain out", {"fir": {"decim": "2"}}, "file fir", "", "gain"),
    "behind a stock decimator": ("file fir lowpass gain out", {}, "file fir", "lowpass", "gain"),
    "a resampler that raises the rate": (
        "file fir lowpass out", {"lowpass": {"interp": "30"}}, "file fir", "lowpass out", ""),
    "the only FFT is never slow": (f"radio lowpass {CORE} out", {}, CORE, "radio lowpass", ""),
    "an FFT far behind another": (
        f"file fir {CORE} out", {"fir": {"decim": "16"}}, "file fir", "", CORE),
    "an FFT close behind another": (
        f"file fir {CORE} out", {"fir": {"decim": "d"}, "d": variable("15")}, f"fir {WHOLE}", "",
        ""),
    "a slow FFT that the user swapped": (
        f"file fir {CORE} out", {"fir": {"decim": "16"}, "dft": {"id": "gpufft_fft_vxx"}},
        "file fir frames power total", "", ""),
    "the other input of a twin": (
        "file fir add out; tone gain add:1", {}, "file fir add gain", "tone out", ""),
    "the other input of a plot": (
        "file fir plot; tone gain plot:1", {}, "file fir", "plot", ""),
    "a chain with no FFT": (f"{WHOLE} out; file2 gain keep out2", {}, WHOLE, "", ""),
    "our own blocks count as FFTs": ("file gain monitor out", {}, "file gain", "", ""),
    "virtual wires": (
        f"file send; receive send2; receive2 {CORE} out",
        {"send2": {"stream_id": "b"}, "receive2": {"stream_id": "b"}}, WHOLE, "", ""),
    "a disabled virtual sink": (
        f"file send; radio send2; receive {CORE} out", {"send2": {"state": "disabled"}}, WHOLE, "",
        ""),
    "a loop of virtual wires": (f"receive send; receive {CORE} out", {}, CORE, "", ""),
    "bypassed blocks": (
        f"file throttle gain {CORE} out",
        {"throttle": {"state": "bypassed"}, "gain": {"state": "bypassed"}}, WHOLE, "", ""),
    "a bypassed cut": (
        "radio dft keep log out", {"keep": {"state": "bypassed"}}, "dft log", "radio out", ""),
    "disabled blocks": (
        "file frames; radio frames dft power total out; frames dft2 power",
        {"radio": {"state": "disabled"}, "dft2": {"state": "disabled"}}, WHOLE, "", ""),
    "the state as 3.8 saves it": (SPECTROMETER, {"dft": {"state": True}}, WHOLE, "", "log"),
    "a hier block's pads": ("inlet frames dft power outlet", {}, "frames dft power", "", ""),
    "a message is no stream": (
        "file delay fir out; strobe delay:dly", {}, "file delay fir", "out", ""),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_rule(tmp_path, case):
    chains, changes, *expected = CASES[case]
    text = flowgraph(chains, **changes)
    result = convert(tmp_path, text)
    found = (result.swapped, result.limits, result.slow)
    assert list(map(set, found)) == [set(names.split()) for names in expected]
    data = yaml.safe_load(text)
    for block in data["blocks"]:
        block["id"] = "gpufft_" * (block["name"] in result.swapped) + block["id"]
    assert yaml.safe_load(result.content) == data


MANY = "; ".join(f"tone add:{port}" for port in range(33))


@pytest.mark.parametrize(
    ("chains", "changes", "name", "words"),
    [
        ("file add fir", {"add": {"type": "short"}}, "add", "its type is short"),
        ("fir smooth", {"smooth": {"type": "complex"}}, "smooth", "takes only float"),
        ("fir single_pole_iir_filter_xx", {}, "single_pole_iir_filter_xx", "type is complex"),
        ("file add fir", {"add": {"num_inputs": "33"}}, "add", "at most 32 inputs"),
        (f"{MANY}; add fir", {"add": {"num_inputs": "3 * 11"}}, "add", "at most 32 inputs"),
        ("file fir", {"gpufft": variable("1")}, "fir", "rename it"),
        ("throttle fir", {}, "throttle", "bypass it"),
        ("radio fir", {}, "radio", "sets the pace"),
        ("soapy_rtlsdr_source fir", {}, "soapy_rtlsdr_source", "sets the pace"),
        ("fir plot", {}, "plot", "draws on the CPU"),
        ("fir epy_block", {}, "epy_block", "Array Block"),
        ("fir mine", {"mine": {"id": "oot_median"}}, "mine", "has no twin (oot_median)"),
        ("fir my_hier", {}, "my_hier", "convert my_hier.grc too"),
        ("file logpwrfft_x out", {}, "logpwrfft_x", "Spectrum Monitor"),
        ("file fir pfb_channelizer_ccf", {}, "pfb_channelizer_ccf", "GPU Channelizer"),
    ],
)
def test_a_block_that_stays_has_its_reason(tmp_path, chains, changes, name, words):
    (tmp_path / "my_hier.grc").touch()
    assert words in convert(tmp_path, flowgraph(chains, **changes)).limits[name]


def test_a_flowgraph_that_generates_cpp_stays_as_it_is(tmp_path):
    text = flowgraph(SPECTROMETER, {"output_language": "cpp"})
    result = convert(tmp_path, text)
    assert result.content.decode() == text
    assert "C++" in result.limits["dft"]


def test_a_flowgraph_with_no_fft_stays_as_it_is(tmp_path):
    text = flowgraph("file gain keep out")
    result = convert(tmp_path, text)
    assert result.content.decode() == text
    assert "no FFT" in result.report


def test_a_small_output_buffer_is_pointed_out(tmp_path):
    changes = {"dft": {"maxoutbuf": "8"}, "power": {"maxoutbuf": "0"}}
    swapped = convert(tmp_path, flowgraph(SPECTROMETER, **changes)).swapped
    assert [name for name in swapped if "Max Output Buffer" in swapped[name]] == ["dft"]
