# SPDX-License-Identifier: GPL-3.0-or-later
"""The converter works out arithmetic on variables, and from that each block's rate."""

import pytest
from gnuradio.fft import window
from gnuradio.filter import firdes
from saved_flowgraphs import convert, flowgraph

VARIABLES = {
    "samp_rate": {"id": "variable", "value": "2 * half"},
    "half": {"id": "parameter", "value": "1.2M"},
    "bandwidth": {"id": "variable_qtgui_range", "value": "1e6"},
    "choice": {"id": "variable_qtgui_chooser", "value": "1"},
    "mode": {"id": "variable_qtgui_entry", "value": "'wide'"},
    "taps": {"id": "variable_low_pass_filter_taps", "samp_rate": "samp_rate", "width": "1e4",
             "win": "firdes.WIN_BLACKMAN", "beta": "6.76"},
    "setup": {"id": "variable_struct", "field0": "rate", "value0": "half", "field1": "other",
              "value1": "f()"},
    "off": {"id": "variable", "value": "3", "state": "disabled"},
    "itself": {"id": "variable", "value": "other + 1"},
    "other": {"id": "variable", "value": "itself"},
}  # fmt: skip


def rates(folder, chains, **changes):
    result = convert(folder, flowgraph(chains, **changes))
    rows = (row for key in ("swapped", "full_rate", "slow") for row in result.report[key])
    return {row["name"]: row["sample_rate"] for row in rows}


def worked_out(folder, expression, **variables):
    return rates(folder, "radio gain out", radio={"samp_rate": expression}, **variables)["gain"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("int(samp_rate/bandwidth)", 2),
        (" samp_rate // 7 % 1000 - -1", 858),
        ("2**10 + (1 << 4)", 1040),
        ("round(max(abs(-2.26), min([1, 5])), 1)", 2.3),
        ("math.ceil(np.log2(1000)) * numpy.sqrt(4) + int(pi)", 23),
        ("[4, 8, 16][choice] + {'wide': 1, 'narrow': 2}[mode]", 9),
        ("5 if mode == 'wide' and 0 < choice <= 1 else unknown", 5),
        ("(choice not in (1, 2)) or 7", 7),
        ("250k", 250e3),
        ("setup.rate / 2", 6e5),
        ("len([0] * 5 + [1, 2]) * len((np.ones(4) * 2)[1:])", 21),
        ("len(window.hann(64))", 64),
        ("len(pasted)", 3000),
        ("len(taps)", len(firdes.low_pass(1, 2.4e6, 1e5, 1e4, window.WIN_BLACKMAN))),
        ("len(firdes.low_pass(1, 2e6, 1e3, 500))", 9637),
        (
            "len(firdes.low_pass_2(1, 2e6, 1e3, 500, 70))",
            len(firdes.low_pass_2(1, 2e6, 1e3, 500, 70)),
        ),
        (
            "len(filter.firdes.band_pass(1, 48e3, 300, 3e3, 200, window.WIN_KAISER, 5))",
            len(firdes.band_pass(1, 48e3, 300, 3e3, 200, window.WIN_KAISER, 5)),
        ),
    ],
)
def test_an_expression_has_its_value(tmp_path, expression, value):
    pasted = {
        "pasted": {"id": "variable", "value": str([-1.25e-05] * 3000 * ("pasted" in expression))}
    }
    assert worked_out(tmp_path, expression, **VARIABLES, **pasted) == pytest.approx(value)


@pytest.mark.parametrize(
    "expression",
    [
        *("", "1 +", "off", "itself", "1 / 0", "-5", "1j", "'text'", "float('nan')", "[1][2]"),
        *("my_module.rate()", "(1).real", "(lambda: 1)()", "int(*[1])", "\0"),
        *("9**9**9", "pow(9, 9**9)", "1 << 10**12", "'a' * 10**12", "len([0] * 10**30)"),
        *("round(1, -10**12)", "max(range(10**15))", "1 in range(10**15)"),
        pytest.param("(" * 5000 + "1" + ")" * 5000, id="nested"),
        pytest.param("1" + "+1" * 9000, id="long"),
    ],
)
def test_what_cannot_be_worked_out_stays_unknown(tmp_path, expression):
    usable = {key: VARIABLES[key] for key in ("off", "itself", "other")}
    assert worked_out(tmp_path, expression, **usable) is None


@pytest.mark.parametrize(
    ("step", "depth", "value"),
    [("{0} + {0}", 60, 2**60), ("{0} * {0} + 1", 60, None), ("[{0}, {0}]", 60, None),
     ("{0}", 400, None)],
)  # fmt: skip
def test_a_chain_of_variables_costs_no_more_than_its_length(tmp_path, step, depth, value):
    texts = ["1", *(step.format(f"v{index}") for index in range(depth))]
    chain = {f"v{index}": {"id": "variable", "value": text} for index, text in enumerate(texts)}
    assert worked_out(tmp_path, f"max(v{depth}, v{depth})", **chain) == value


QUARTER = {"fir": {"decim": "4"}}


@pytest.mark.parametrize(
    ("chains", "changes", "expected"),
    [
        ("radio fir frames dft power total log out", QUARTER,
         {"fir": 50e6, "dft": 12.5e6, "log": 3.125e6}),
        ("file gain fir real speaker", QUARTER, {"gain": 192e3, "real": 48e3}),
        ("file gain fir throttle out", {**QUARTER, "throttle": {"vlen": "2"}}, {"gain": 16e6}),
        ("radio throttle gain out", {}, {"gain": 2e6}),
        ("file throttle gain out", {"throttle": {"state": "bypassed"}}, {"gain": None}),
        ("file throttle blocks_interleaved_short_to_complex gain out", {}, {"gain": 1e6}),
        ("socket add gain out; tone add:1", {"tone": {"samp_rate": "3e6"}}, {"gain": 3e6}),
        ("socket gain out", {"samp_rate": {"id": "variable", "value": "1e6"}}, {"gain": 1e6}),
        ("radio gain fir real out", {"fir": {"decim": "f()"}}, {"gain": 50e6, "real": None}),
        ("radio gain mine real speaker", {}, {"gain": 50e6, "real": 48e3}),
    ],
)  # fmt: skip
def test_rates_follow_from_whatever_sets_the_pace(tmp_path, chains, changes, expected):
    found = rates(tmp_path, chains, **changes)
    assert {name: found[name] for name in expected} == expected
