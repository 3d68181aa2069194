# SPDX-License-Identifier: GPL-3.0-or-later
"""The Python module outside a flowgraph."""

import ctypes.util
import struct
import tarfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import scene
from gnuradio import blocks, gpufft, gr
from pytest import approx
from scene import BURSTS, CENTER, DATE_S, RATE, SAMPLES, TONE_BIN, N, assert_close, samples
from scipy import signal


def test_open_recording():
    with gpufft.open_recording("scene") as recording:
        assert isinstance(recording, gpufft.io.Recording) and recording.dtype == np.complex64
        assert recording.path and recording.name and recording.encoding
        (capture,) = recording.captures
        assert isinstance(capture, gpufft.io.Capture)
        assert (capture.sample_start, capture.time, capture.lost_samples) == (0, DATE_S, 0)
        assert_close(recording.read(start=SAMPLES - 10, count=100), samples()[-10:])

    scene.counts().tofile("dump.bin")
    with pytest.raises(ValueError, match="format|sample_rate"):
        gpufft.open_recording("dump.bin")
    given = {"format": "cs8", "sample_rate": "2.4M", "center_freq": 5e6, "channel": 0}
    recording = gpufft.open_recording(Path("dump.bin"), time="2023-11-14T22:13:20Z", **given)
    assert (recording.sample_rate, recording.center_freq) == (2.4e6, 5e6)
    assert recording.captures[0].time == DATE_S
    recording.close()


def shorts():
    return (scene.counts().astype("<i2") * 256).tobytes()


def archive():
    with tarfile.open("packed.sigmf.gz", "w:gz", compresslevel=1) as file:
        for extension in ("meta", "data"):
            file.add(f"scene.sigmf-{extension}", f"scene/scene.sigmf-{extension}")
    return "packed.sigmf.gz"


def satdump():
    name = f"2023-11-14_22-13-20_{RATE}SPS_{CENTER:.0f}Hz.cs16"
    Path(name).write_bytes(shorts())
    return name


def portapack():
    Path("BBD_0001.TXT").write_text(f"sample_rate={RATE}\r\ncenter_frequency={CENTER:.0f}\r\n")
    Path("BBD_0001.C16").write_bytes(shorts())
    return "BBD_0001.C16"


def sdrangel():
    head = struct.pack("<IQQII", RATE, int(CENTER), DATE_S * 1000, 16, 0)
    Path("a.sdriq").write_bytes(head + struct.pack("<I", zlib.crc32(head)) + shorts())
    return "a.sdriq"


def blue():
    head, keywords = bytearray(512), f"RF_FREQ={CENTER}\0".encode()
    struct.pack_into("<12s20xddi2s", head, 0, b"BLUEEEEIEEEI", 512, 4 * SAMPLES, 1000, b"CI")
    struct.pack_into("<i92sddi", head, 160, len(keywords), keywords, 0, 1 / RATE, 1)
    Path("a.blue").write_bytes(head + shorts())
    return "a.blue"


def file_meta():
    import pmt

    extra = pmt.to_pmt({"rx_freq": CENTER})
    sink = blocks.file_meta_sink(8, "a.dat", RATE, 1, blocks.GR_FILE_FLOAT, True, 50000, extra)
    graph = gr.top_block()
    graph.connect(blocks.vector_source_c(samples()), sink)
    graph.run()
    sink.close()
    return "a.dat"


def capture():
    if not ctypes.util.find_library("pcap"):
        pytest.skip("no libpcap")
    with open("a.pcap", "wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101))
        for payload in scene.difi_packets():
            size, host = 28 + len(payload), 0x7F000001
            file.write(struct.pack("<4I", DATE_S, 0, size, size))
            file.write(struct.pack(">BxH4xBBxxII", 0x45, size, 64, 17, host, host))
            file.write(struct.pack(">4H", 4991, 4991, size - 20, 0) + payload)
    return "a.pcap"


@pytest.mark.parametrize("write", [archive, satdump, portapack, sdrangel, blue, file_meta, capture])
def test_recordings_that_describe_themselves(write):
    with gpufft.open_recording(write()) as recording:
        assert (recording.sample_rate, recording.center_freq) == (RATE, CENTER)
        assert recording.samples == SAMPLES
        assert_close(recording.read(), samples())


def test_analyze_at_its_defaults():
    found = gpufft.analyze("scene.sigmf-meta")
    assert isinstance(found, gpufft.analysis.Analysis)
    for burst in BURSTS:
        assert scene.the_event(found.bursts, burst).time == approx(DATE_S + burst.start_s, abs=0.1)
    assert found.peaks[0].freq_hz == approx(scene.TONE_HZ, abs=found.bin_hz)
    assert (found.time, found.duration_s, found.unit) == (DATE_S, scene.SECONDS, "dBFS")
    assert found.center_known and found.center_freqs.tolist() == [CENTER] and found.name
    assert not (found.one_sided or found.interrupted or found.lost_samples or found.spoiled_frames)
    (waterfall,) = found.waterfalls
    assert isinstance(waterfall, gpufft.analysis.Waterfall) and waterfall.line_samples > 0
    assert waterfall.freq_upper_hz - waterfall.freq_lower_hz == approx(RATE)
    assert np.nanmax(waterfall.levels) == approx(BURSTS[0].db, abs=2)
    assert issubclass(gpufft.analysis.OutputError, Exception)
    pytest.importorskip("matplotlib")
    assert gpufft.analysis.draw(found).axes


def test_the_keywords_of_analyze():
    calls = []
    found = gpufft.analyze(
        scene.counts().reshape(-1, 2),
        **{"format": "cs8", "rate": RATE, "center": "433.92M", "time": DATE_S, "device": "cpu"},
        **{"start": 0, "duration": "5s", "fft_size": N, "overlap": 0.5, "window": "hann"},
        **{"average": 8, "unit": "dBFS", "false_alarm_rate": 1e-10, "min_snr": 6, "mask": -30},
        **{"hysteresis": 3, "max_gap": 0.01, "max_gap_hz": 128, "min_duration": 0.1},
        **{"max_duration": 60, "floor_time": 20, "floor_width": 0.5, "max_peaks": 2},
        **{"exclude": [(CENTER - 7e3, CENTER - 6e3)], "exclude_dc": 200, "exclude_edge": 500},
        **{"channels": [(BURSTS[1].hz, 1000)], "report_interval": 10, "waterfall": False},
        **{"csv": "new.csv", "append": True, "npz": "new.npz"},
        progress=lambda done, total: calls.append((done, total)),
    )
    assert calls[-1] == (5 * RATE, 5 * RATE) and (found.sample_start, found.samples) == (
        0,
        5 * RATE,
    )
    assert (found.fft_size, found.overlap, found.window, found.average) == (N, 0.5, "hann", 8)
    assert (found.sample_rate, found.center_freq, found.rbw_hz) == approx((RATE, CENTER, 192))
    assert found.device == "cpu" and found.elapsed_s > 0 and found.noise_floor == approx(-50, abs=2)
    options = {"nperseg": N, "detrend": False, "return_onesided": False, "scaling": "spectrum"}
    wanted = np.fft.fftshift(signal.welch(samples()[: 5 * RATE], **options)[1])
    assert_close(10 ** (found.mean / 10), wanted, 1e-3)
    assert found.freq_hz[TONE_BIN] == scene.TONE_HZ and (found.min <= found.max).all()
    assert np.load("new.npz")["mean"] == approx(found.mean, abs=0.01)
    assert len(Path("new.csv").read_text().splitlines()) == 5
    scene.the_event(found.bursts, BURSTS[1])
    assert found.channels.occupancy == approx([0.05], abs=0.03)


@pytest.mark.parametrize(
    "name, inputs, options",
    [
        ("welch", 1, {"nperseg": 100, "nfft": 128, "average": "median"}),
        (
            "csd",
            2,
            {"window": "hamming", "noverlap": 10, "detrend": "linear", "scaling": "spectrum"},
        ),
        ("spectrogram", 1, {"mode": "complex", "return_onesided": False, "axis": -1}),
    ],
)
def test_scipys_calls(name, inputs, options):
    arrays = [samples().real.reshape(2, -1), samples().imag.reshape(2, -1)][:inputs]
    results = getattr(gpufft, name)(*arrays, fs=RATE, device="auto", nthreads=2, **options)
    for result, wanted in zip(results, getattr(signal, name)(*arrays, fs=RATE, **options)):
        assert result.shape == wanted.shape
        assert_close(result, wanted, 1e-3)
