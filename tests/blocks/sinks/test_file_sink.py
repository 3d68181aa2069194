# SPDX-License-Identifier: GPL-3.0-or-later
"""The twin of file_sink, on files and pipes of the test's own."""

import os
import threading

import numpy as np
import pytest
from gnuradio import blocks, gpufft, gr
from graphs import Pipe, feed, finish, run, source, stop, until
from mishaps import files_limited_to
from signals import error, noise
from twins import F, Twins


def test_every_spectrum_is_in_the_file_when_the_flowgraph_has_ended(device, tmp_path):
    path, kit, graph, x = tmp_path / "out", Twins(device), gr.top_block(), noise((3001, 256))
    path.write_bytes(bytes(x.nbytes + 99))
    fft, sink = kit.fft_vcc(256, True, []), kit.file_sink(8 * 256, path)
    graph.connect(source(x, fft), fft, sink)
    run(graph)
    assert error(np.fromfile(path, np.complex64).reshape(-1, 256), np.fft.fft(x)) < 1e-5
    assert sink.error() == ""


@pytest.mark.parametrize("call_items", [7, 1500])
def test_it_appends_calls_of_any_size(tmp_path, call_items):
    path, graph, x = tmp_path / "out", gr.top_block(), noise(10001, F)
    path.write_bytes(b"old")
    feed(graph, x, gpufft.file_sink(4, path, True), call_items=call_items)
    run(graph)
    assert path.read_bytes() == b"old" + x.tobytes()


def test_a_stop_leaves_just_the_items_that_were_read(tmp_path):
    graph, sink = gr.top_block(), gpufft.file_sink(3, tmp_path / "out")
    graph.connect(blocks.null_source(3), gpufft.throttle(3, 1e5, True, 77), sink)
    graph.start()
    until(lambda: sink.nitems_read(0) > 2000)
    stop(graph)
    assert (tmp_path / "out").stat().st_size == 3 * sink.nitems_read(0)


def test_files_are_changed_between_items(tmp_path):
    first, second, x = tmp_path / "first", tmp_path / "second", noise((6, 10), F)
    graph, sink = gr.top_block(), gpufft.file_sink(4, first)
    pipe = Pipe(graph, sink)
    graph.start()
    pipe.write(x[0])
    assert sink.open(first)
    pipe.write(x[1])
    assert not sink.open(tmp_path / "no folder" / "out")
    pipe.write(x[2])
    sink.close()
    assert first.read_bytes() == x[1:3].tobytes()
    pipe.write(x[3])
    assert sink.open(second)
    sink.set_unbuffered(True)
    pipe.write(x[4])
    assert second.read_bytes() == x[4].tobytes()
    pipe.close()
    finish(graph)
    assert sink.error() == ""


def test_a_file_that_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(RuntimeError, match="cannot open .*nowhere"):
        gpufft.file_sink(8, tmp_path / "nowhere" / "out")


def test_a_full_disk_is_its_fault_and_ends_the_flowgraph(device):
    graph, kit = gr.top_block(), Twins(device)
    sink = kit.file_sink(8, "/dev/full")
    graph.connect(blocks.null_source(8), kit.conjugate_cc(), sink)
    run(graph)
    assert sink.error() == "cannot write /dev/full: No space left on device"


@pytest.mark.parametrize("count", [300, 3000])
def test_a_failed_write_leaves_whole_items_even_if_it_is_the_last(tmp_path, count):
    path, graph, x = tmp_path / "out", gr.top_block(), noise((count, 3), F)
    sink = gpufft.file_sink(12, path)
    pipe = Pipe(graph, sink)
    graph.start()
    # The rings are files too, so the limit comes after them.
    with files_limited_to(1000):
        pipe.send(x)
        pipe.close()
        finish(graph)
    assert "File too large" in sink.error()
    assert path.read_bytes() == x[:83].tobytes()


@pytest.fixture
def fifo(tmp_path):
    """Its path, and the end that reads it."""
    os.mkfifo(tmp_path / "fifo")
    with open(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as reading:
        os.set_blocking(reading.fileno(), True)
        yield tmp_path / "fifo", reading


def test_a_pipe_gets_every_item(fifo):
    (path, reading), graph, x, got = fifo, gr.top_block(), noise((9, 30001), F), []
    sink = gpufft.file_sink(4 * 30001, path)
    reader = threading.Thread(target=lambda: got.append(reading.read()))
    reader.start()
    feed(graph, x, sink)
    run(graph)
    sink.close()
    reader.join()
    assert got == [x.tobytes()]


@pytest.mark.parametrize("closed", [False, True])
def test_a_full_pipe_lets_it_stop_and_a_closed_one_is_its_fault(fifo, closed, capfd):
    (path, reading), graph = fifo, gr.top_block()
    sink = gpufft.file_sink(8, path)
    graph.connect(blocks.null_source(8), sink)
    graph.start()
    until(lambda: sink.nitems_read(0) > 4096)
    reading.close() if closed else graph.stop()
    finish(graph)
    assert sink.error() == (f"cannot write {path}: Broken pipe" if closed else "")
    assert sink.error() in "".join(capfd.readouterr())
