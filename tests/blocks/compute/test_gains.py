# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of Mute and Phase Shift, beside stock's."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gpufft, gr
from graphs import stop, tag, until
from signals import noise
from twins import C, F, assert_same, outcome


@pytest.mark.parametrize(
    ("name", "arguments", "dtype"),
    [
        ("mute_cc", (), C),
        ("mute_ff", (True,), F),
        ("phase_shift", (-2, True), C),
        ("phase_shift", (30, False), C),
    ],
)
def test_the_samples_and_the_tags_are_stocks(device, name, arguments, dtype):
    both = getattr(gpufft, name)(*arguments, device=device), getattr(blocks, name)(*arguments)
    (ours, our_tags), (theirs, their_tags) = (
        outcome(each, [noise(5003, dtype)], dtype, [tag(100, "mark", 1)])[0] for each in both
    )
    assert_same(ours, theirs)
    assert our_tags == their_tags


@pytest.mark.parametrize(
    ("name", "arguments", "port", "message", "gain"),
    [
        ("mute_cc", (), "set_mute", pmt.PMT_T, 0),
        ("mute_cc", (True,), "set_mute", pmt.cons(pmt.intern("pressed"), pmt.PMT_F), 1),
        ("phase_shift", (0, False), "shift", pmt.from_long(90), 1j),
    ],
)
def test_a_message_sets_the_gain_and_a_bad_one_does_not(
    capfd, name, arguments, port, message, gain
):
    graph, block = gr.top_block(), getattr(gpufft, name)(*arguments, device="cpu")
    probe, sender = blocks.probe_signal_c(), blocks.message_strobe(pmt.intern("word"), 10)
    graph.connect(blocks.vector_source_c([1], True), block, probe)
    graph.msg_connect(sender, "strobe", block, port)
    graph.start()
    try:
        until(lambda: "refused" in "".join(capfd.readouterr()))
        sender.set_msg(message)
        until(lambda: probe.nitems_read(0) and abs(probe.level() - gain) < 1e-6)
    finally:
        stop(graph)


def test_a_shift_that_is_not_finite_is_refused(capfd):
    with pytest.raises(ValueError, match="shift"):
        gpufft.phase_shift(np.nan, True, device="cpu")
    block = gpufft.phase_shift(90, False, device="cpu")
    block.set_shift(np.inf)
    assert "the change of shift was refused" in "".join(capfd.readouterr())
    assert block.get_shift() == pytest.approx(blocks.phase_shift(90, False).get_shift())
