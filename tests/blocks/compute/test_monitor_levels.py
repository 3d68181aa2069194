# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from gnuradio import blocks, gpufft, gr
from graphs import Capture, run, source, tag
from monitoring import Monitored, frame_powers, linear, rows_of
from scipy.signal import get_window, welch
from signals import FORMATS, error, noise, samples

WINDOWS = ["boxcar", "hann", "hamming", "blackman", "blackmanharris", "flattop"]
TRACES = ("max", "mean", "occupancy", "min")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("size", "overlap", "average", "call_items"),
    [
        (256, 0.5, 64, None),
        (35, 0.0, 1, 1001),
        (1000, 0.75, 7, 4999),
        (64, 0.9, 10**9, None),
        (2, 0.5, 999, None),
    ],
)
def test_every_trace_matches_scipy_however_cut(device, format, size, overlap, average, call_items):
    raw, values = samples(format, 100003)
    powers = frame_powers(values, size, overlap)
    threshold = np.median(powers, axis=0)
    monitor = Monitored(
        size,
        1.0,
        format=format,
        overlap=overlap,
        average=average,
        traces=TRACES,
        unit="power",
        threshold=threshold,
        nthreads=2,
        device=device,
        max_wait_s=0,
    ).run(raw, call_items=call_items)
    for trace, reduce in [("mean", np.mean), ("max", np.max), ("min", np.min)]:
        expected = rows_of(powers, average, reduce)
        assert np.allclose(monitor[trace], expected, rtol=1e-4, atol=1e-6 * powers.mean()), trace
    assert (monitor["occupancy"] >= rows_of(powers > threshold * 1.0001, average) - 1e-6).all()
    assert (monitor["occupancy"] <= rows_of(powers > threshold * 0.9999, average) + 1e-6).all()
    assert (monitor.block.frames(), monitor.block.rows()) == (len(powers), len(monitor["mean"]))


@pytest.mark.parametrize("size", [128, 256, 512, 1024, 2048, 4096, 8192])
@pytest.mark.parametrize("format", ["cf32", "cs8"])
def test_many_chunks_at_each_power_of_two(device, format, size):
    raw, values = samples(format, 300007 if device == "lazy" else 5000011)
    monitor = Monitored(
        size, 1e9, format=format, average=333, traces=("mean", "max"), unit="power", device=device
    ).run(raw)
    powers = frame_powers(values, size)
    assert np.allclose(monitor["mean"], rows_of(powers, 333), rtol=1e-4, atol=0)
    assert error(monitor["max"], rows_of(powers, 333, np.max)) < 2e-6


@pytest.mark.parametrize("window", [*WINDOWS, np.kaiser(250, 7)], ids=[*WINDOWS, "taps"])
@pytest.mark.parametrize("format", ["cs16", "f32"])
def test_every_window_and_unit_matches_scipy(device, window, format):
    raw, values = samples(format, 20000)
    for unit in ("dBFS", "dBFS/Hz", "power", "power/Hz"):
        monitor = Monitored(
            250, 48e3, format=format, window=window, average=50, unit=unit, device=device
        ).run(raw)
        expected = frame_powers(
            values, 250, 0.5, window, 48e3, "density" if "Hz" in unit else "spectrum"
        )
        assert (
            error(
                linear(monitor["mean"]) if "dB" in unit else monitor["mean"], rows_of(expected, 50)
            )
            < 1e-5
        ), unit


def test_unit_noise_reads_zero_db_per_hz(device):
    monitor = Monitored(256, 1.0, average=10**6, unit="dBFS/Hz", device=device).run(noise(10**6))
    assert monitor["mean"].mean() == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("size", [16, 1009, 65536])
def test_a_full_scale_tone_reads_zero_db(device, size):
    tone = np.exp(2j * np.pi * 3 * np.arange(2 * size) / size).astype(np.complex64)
    for window in WINDOWS:
        monitor = Monitored(size, float(size), center_freq=100.0, window=window, device=device).run(
            tone
        )
        assert monitor["mean"].max() == pytest.approx(0, abs=1e-4)
        assert monitor.block.frequencies()[monitor["mean"].argmax()] == pytest.approx(103)


def test_zeros_read_the_floor(device):
    monitor = Monitored(64, 1.0, traces=("mean", "max", "min"), device=device).run(
        np.zeros(9999, np.complex64)
    )
    assert all(np.unique(monitor[trace]).tolist() == [-300] for trace in ("mean", "max", "min"))


def test_a_long_mean_does_not_drift(device):
    graph, block = (
        gr.top_block(),
        gpufft.spectrum_monitor(
            4, 1e9, window="boxcar", overlap=0.75, average=10**10, unit="power", device=device
        ),
    )
    frames = 2 * 10**7 if device != "lazy" else 10**6
    graph.connect(
        source(np.full(10**5, 0.3, np.complex64), block, repeat=True),
        blocks.head(8, frames + 3),
        block,
    )
    capture = Capture(graph, block, np.float32)
    run(graph)
    assert block.frames() == frames
    assert capture.items()[0, 2] == pytest.approx(0.09, rel=1e-5)


@pytest.mark.parametrize(
    ("format", "size"), [("cf32", 64), ("cf32", 512), ("f32", 255), ("f32", 64)]
)
@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_spoiled_frames_are_left_out_and_counted(device, format, size, poison):
    hop = size - size // 2
    raw, values = samples(format, hop * 101)
    powers = frame_powers(values, size)
    raw[hop * 15] = poison
    raw[hop * 41 : hop * 50] = poison
    powers[14:16] = powers[40:50] = np.nan
    monitor = Monitored(
        size, 1.0, format=format, average=10, traces=("mean", "max"), unit="power", device=device
    ).run(raw)
    kept = np.delete(powers, slice(40, 50), 0)
    assert error(monitor["mean"], rows_of(kept, 10, np.nanmean)) < 1e-5
    assert error(monitor["max"], rows_of(kept, 10, np.nanmax)) < 1e-5
    assert monitor.block.spoiled_frames() == 12
    assert monitor.tags("frames") == {0: 10, 1: 8, 2: 10, 4: 10}
    assert monitor.tags("sample_start")[4] == hop * 50


@pytest.mark.parametrize("calibration", [-17.5, np.linspace(-10, 30, 128)], ids=["one", "each"])
def test_calibration_is_added_before_the_threshold(device, calibration):
    x = noise(20000)
    levels = 10 * np.log10(frame_powers(x.astype(complex), 128)) + calibration
    monitor = Monitored(
        128,
        1.0,
        traces=("max", "occupancy"),
        calibration_db=calibration,
        threshold=-30,
        device=device,
    ).run(x)
    assert np.allclose(monitor["max"], rows_of(levels, 64, np.max), atol=1e-3)
    assert error(monitor["occupancy"], rows_of(levels > -30, 64)) < 1e-3


@pytest.mark.parametrize(("size", "columns"), [(4096, 1000), (1001, 7), (2**20, 1024)])
def test_display_bins_keep_peaks(device, size, columns):
    x = noise(3 * size) + np.exp(2j * np.pi * 0.123 * np.arange(3 * size)).astype(np.complex64)
    monitor = Monitored(
        size,
        1.0,
        average=2,
        traces=("mean", "min"),
        unit="power",
        display_bins=columns,
        device=device,
    ).run(x)
    powers, starts = frame_powers(x.astype(complex), size), -(-np.arange(columns) * size // columns)
    assert error(monitor["mean"], np.maximum.reduceat(rows_of(powers, 2), starts, 1)) < 1e-5
    assert error(monitor["min"], np.minimum.reduceat(rows_of(powers, 2, np.min), starts, 1)) < 1e-2
    assert monitor.block.frequencies()[monitor["mean"][0].argmax()] == pytest.approx(
        0.123, abs=0.6 / columns
    )


@pytest.mark.parametrize("size", [100, 101])
def test_axis_and_resolution(size):
    window = get_window("blackman", size)
    complex_, real = (
        gpufft.spectrum_monitor(
            size, 2e6, format=format, center_freq=9e8, window="blackman", overlap=0.75, device="cpu"
        )
        for format in ("cu8", "s16")
    )
    assert complex_.frequencies() - 9e8 == pytest.approx(
        np.fft.fftshift(np.fft.fftfreq(size, 1 / 2e6)), abs=1e-3
    )
    assert real.frequencies() - 9e8 == pytest.approx(np.fft.rfftfreq(size, 1 / 2e6), abs=1e-3)
    assert complex_.rbw_hz() == pytest.approx(2e6 * (window**2).sum() / window.sum() ** 2)
    assert complex_.min_burst_s() * 2e6 == pytest.approx(size + (size - int(0.75 * size)) - 1)


@pytest.mark.parametrize("overlap", [0.0, 0.5, 0.99])
def test_independent_frames_give_the_variance_of_a_row(overlap):
    monitor = Monitored(128, 1.0, overlap=overlap, average=100, unit="power", device="cpu").run(
        noise(400000)
    )
    rows = monitor["mean"][:-1]
    assert monitor.tags("gpufft_row")[0]["independent_frames"] == pytest.approx(
        rows.mean() ** 2 / rows.var(), rel=0.07
    )


def test_the_max_trace_misses_no_short_burst(device):
    size, spacing, length = 1024, 8192, 200
    random = np.random.default_rng(1)
    x = noise(1000 * spacing + size // 2)
    starts, hz = (
        np.arange(1000) * spacing + random.integers(size, spacing - size, 1000),
        random.uniform(-9e6, 9e6, 1000),
    )
    for start, frequency in zip(starts, hz):
        x[start : start + length] += 10 * np.exp(2j * np.pi * frequency / 20e6 * np.arange(length))
    monitor = Monitored(
        size, 20e6, average=2 * spacing // size, traces=("max",), device=device
    ).run(x)
    assert (
        abs(monitor.block.frequencies()[monitor["max"].argmax(axis=1)] - hz).max() < 20e6 / length
    )
    assert monitor["max"].max(axis=1).min() > np.median(monitor["max"]) + 15


@pytest.mark.parametrize(
    ("name", "format", "rate", "peak_hz"),
    [
        ("V16-beacon-NB-IoT-uplink.sigmf-data", "cs16", 640e3, 58750),
        ("modes1.bin", "cu8", 2e6, -66406),
    ],
)
def test_real_recordings_have_their_peaks(device, recordings, name, format, rate, peak_hz):
    raw = np.fromfile(recordings / name, np.int16 if format == "cs16" else np.uint8)
    values = (raw / 32768 if format == "cs16" else (raw - 127.5) / 128).view(complex)
    monitor = Monitored(1024, rate, format=format, average=10**9, device=device).run(raw)
    expected = welch(
        values, rate, "hann", 1024, detrend=False, return_onesided=False, scaling="spectrum"
    )[1]
    assert np.allclose(linear(monitor["mean"][0]), np.fft.fftshift(expected), rtol=1e-4, atol=0)
    assert monitor.block.frequencies()[monitor["mean"].argmax()] == pytest.approx(peak_hz, abs=1)


def histograms(x, size, device, tags=(), **keywords):
    monitor = Monitored(
        size,
        1e4,
        persistence_min_db=-50,
        persistence_max_db=-10,
        persistence_levels=40,
        device=device,
        **keywords,
    )
    store = blocks.message_debug()
    monitor.graph.msg_connect(monitor.block, "persistence", store, "store")
    monitor.run(x, tags)
    messages = [store.get_message(i) for i in range(store.num_messages())]
    return [
        (pmt.to_python(pmt.car(m)), np.reshape(pmt.f32vector_elements(pmt.cdr(m)), (40, -1)))
        for m in messages
    ]


@pytest.mark.parametrize(("size", "columns"), [(64, 1024), (1001, 50), (8192, 3)])
def test_persistence_counts_every_frame(device, size, columns):
    x = noise(55000)
    steps = np.clip(10 * np.log10(frame_powers(x.astype(complex), size)) + 50, 0, 39).astype(int)
    x[0] = np.nan
    found = histograms(
        x, size, device, persistence_rate_hz=1, persistence_decay_s=0, persistence_bins=columns
    )
    assert [header["samples"] for header, _ in found] == [10000, 20000, 30000, 40000, 50000, 55000]
    header, counts = found[-1]
    expected = np.zeros((40, min(size, columns)))
    np.add.at(expected, (steps[1:], np.arange(size) * expected.shape[1] // size), 1)
    assert abs(counts - expected).sum() <= 1e-4 * expected.sum()
    assert header["frames"] == len(steps) - 1
    assert header["first_bin_hz"] + header["bin_hz"] * (header["bins"] - 1) / 2 == pytest.approx(
        0, abs=1e4 / size
    )


def test_persistence_decays_and_is_cleared_by_a_retune(device):
    found = histograms(
        noise(30000),
        100,
        device,
        [tag(20000, "rx_freq", 1e6)],
        overlap=0.0,
        persistence_rate_hz=1,
        persistence_decay_s=2,
    )
    assert [header["frames"] for header, _ in found] == pytest.approx(
        [100, 100 + 100 * np.exp(-0.5), 100]
    )
    assert found[2][0]["first_bin_hz"] == 1e6 - 5e3
