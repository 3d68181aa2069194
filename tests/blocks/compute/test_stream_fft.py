# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio import gpufft, gr
from graphs import Capture, feed, run, tag, through
from scipy.signal import get_window
from signals import FORMATS, error, frames_of, samples


def reference(values, size, overlap, window, shift=True):
    frames = frames_of(values, size, overlap) * get_window(window, size)
    if not np.iscomplexobj(values):
        return np.fft.rfft(frames)
    return np.fft.fftshift(np.fft.fft(frames), -1) if shift else np.fft.fft(frames)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("size", "overlap", "call_items"),
    [(256, 0.0, None), (35, 0.5, 101), (1000, 0.75, 777), (64, 0.99, None), (1, 0.5, None)],
)
def test_every_format_and_overlap_however_cut(device, format, size, overlap, call_items):
    raw, values = samples(format, 20011)
    block = gpufft.stream_fft(
        size,
        format=format,
        overlap=overlap,
        window="hamming",
        device=device,
        ring_bytes=1 << 18,
        max_wait_s=0,
    )
    assert (
        error(
            through(block, raw, call_items=call_items), reference(values, size, overlap, "hamming")
        )
        < 2e-6
    )


@pytest.mark.parametrize("format", ["cf32", "f32"])
@pytest.mark.parametrize("size", [128, 125])
@pytest.mark.parametrize("shift", [False, True])
def test_every_output_without_a_window(device, format, size, shift):
    raw, values = samples(format, 9000)
    expected = reference(values, size, 0.0, "boxcar", shift)

    def result(output, dtype):
        return through(
            gpufft.stream_fft(
                size, format=format, shift=shift, output=output, device=device, ring_bytes=1 << 18
            ),
            raw,
            dtype,
        )

    assert error(result("complex", np.complex64), expected) < 2e-6
    assert error(result("power", np.float32), abs(expected) ** 2) < 2e-6
    assert error(10 ** (result("db", np.float32).astype(float) / 10), abs(expected) ** 2) < 2e-6


def test_db_stops_at_the_floor_and_keeps_nan_in_its_frame(device):
    x = np.zeros(64, np.complex64)
    x[20] = np.nan
    result = through(gpufft.stream_fft(16, output="db", device=device), x, np.float32)
    assert np.isnan(result[1]).all()
    assert (np.delete(result, 1, 0) == -300).all()


def test_a_stream_shorter_than_a_frame_gives_nothing(device):
    assert len(through(gpufft.stream_fft(64, device=device), samples("cf32", 63)[0])) == 0


def test_tags_go_to_the_nearest_frame_start(device):
    graph, block = gr.top_block(), gpufft.stream_fft(64, overlap=0.5, device=device)
    block.set_window("hann")
    raw, values = samples("cf32", 6400)
    feed(graph, raw, block, [tag(n, "mark", n) for n in (0, 33, 3200)], call_items=10)
    capture = Capture(graph, block, tags=True)
    run(graph)
    assert capture.tags("mark") == {0: 0, 1: 33, 100: 3200}
    assert error(capture.items(), reference(values, 64, 0.5, "hann")) < 2e-6
