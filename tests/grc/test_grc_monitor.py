# SPDX-License-Identifier: GPL-3.0-or-later
"""The monitor's outputs and its average, as Companion shows and saves them."""

from companion import Canvas, load_platform


def outputs(block):
    return [(port.key, port.name) for port in block.active_sources]


def test_the_outputs_are_named_by_their_traces_and_keep_their_numbers():
    canvas = Canvas(load_platform())
    monitor = canvas.add_wired("gpufft_spectrum_monitor", traces='["max", "min", "mean"]')
    assert canvas.errors() == []
    assert outputs(monitor) == [("0", "max"), ("1", "min"), ("2", "mean")]
    monitor.params["traces"].set_value('"min",')
    canvas.graph.rewrite()
    assert outputs(monitor) == [("0", "min")]


def test_an_average_in_seconds_follows_its_variable(tmp_path):
    canvas = Canvas(load_platform())
    canvas.add("variable", id="row_s", value=0.5)
    values = {"average_in": "seconds", "average_s": "row_s", "average": 0}
    canvas.add_wired(
        "gpufft_spectrum_monitor", id="monitor", fft_size=200, sample_rate=1e4, **values
    )
    canvas.generate(tmp_path)
    flowgraph = canvas.build(tmp_path)
    assert flowgraph.monitor.average() == 50
    flowgraph.set_row_s(2)
    assert flowgraph.monitor.average() == 200
