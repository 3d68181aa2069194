# SPDX-License-Identifier: GPL-3.0-or-later
"""What `gpufft spectrum` finds in made and in real recordings."""

import json

import numpy as np
import pytest
from command_runner import gpufft, refusal, spectrum
from gnuradio.gpufft._engine import batching
from recording_files import metadata, noise, random_samples, tone, write_sigmf
from scipy import signal


def overlapping(bursts, start, end):
    return [b for b in bursts if start - b["sample_count"] < b["sample_start"] < end]


@pytest.mark.parametrize(
    ("datatype", "unit", "size", "overlap", "window"),
    [
        ("cf32_le", "dBFS", 1024, 0.5, "hann"),
        ("ci16_le", "dBFS/Hz", 1000, 0.75, "blackmanharris"),
        ("ci8", "power", 255, 0.0, "boxcar"),
        ("cu8", "power/Hz", 256, 0.3, "flattop"),
        ("ri16_be", "dBFS", 512, 0.5, "hamming"),
        ("rf64_le", "power", 101, 0.5, "hann"),
    ],
)
def test_the_arrays_match_scipy_across_many_buffers(
    tmp_path, monkeypatch, device, datatype, unit, size, overlap, window
):
    monkeypatch.setattr(batching, "_RING_BYTES", (32768, 32768))
    data, values = random_samples(datatype, 50001)
    path = write_sigmf(tmp_path, data, metadata(datatype))
    flags = ["--unit", unit, "--fft-size", size, "--overlap", overlap, "--window", window]
    spectrum(path, *flags, "--average", 7, "--device", device, "--npz", tmp_path / "out.npz")

    real = datatype[0] == "r"
    scaling = "density" if unit.endswith("/Hz") else "spectrum"
    freq_hz, _, frames = signal.spectrogram(
        values, 1e6, window, size, int(overlap * size), None, False, real, scaling
    )
    order = np.argsort(freq_hz)
    got = np.load(tmp_path / "out.npz")
    np.testing.assert_allclose(got["freq_hz"], 1e8 + freq_hz[order], rtol=1e-12)
    for name in ("mean", "max", "min"):
        expected = getattr(frames, name)(axis=1)[order]
        linear = 10 ** (got[name] / 10) if unit.startswith("dB") else got[name]
        assert np.linalg.norm(linear - expected) < 1e-4 * np.linalg.norm(expected), name


def test_a_scene_gives_its_floor_peaks_and_burst(tmp_path, device):
    samples = noise(500000) + tone(500000, 1 / 8, 0.1) + tone(500000, -1 / 4, 0.01)
    samples[300000:310000] += tone(10000, 3 / 8, 0.02)
    found = spectrum(write_sigmf(tmp_path, samples), "--device", device)

    assert found["device"].startswith(device)
    assert (found["samples"], found["sample_rate"], found["center_freq"]) == (500000, 1e6, 1e8)
    assert found["rbw_hz"] == pytest.approx(1.5e6 / 1024)
    assert found["noise_floor"] == pytest.approx(-40 + 10 * np.log10(1.5 / 1024), abs=0.2)
    assert [p["freq_hz"] for p in found["peaks"]] == [100.125e6, 99.75e6, 100.375e6]
    assert [p["level"] for p in found["peaks"][:2]] == pytest.approx([-20, -40], abs=0.1)
    (burst,) = (b for b in found["bursts"] if b["freq_lower_hz"] > 100.3e6)
    assert burst["sample_start"] == pytest.approx(300000, abs=3000)
    assert burst["sample_count"] == pytest.approx(10000, abs=6000)
    assert burst["freq_lower_hz"] < 100.375e6 < burst["freq_upper_hz"]
    assert burst["level"] == pytest.approx(-34, abs=0.5)


def test_start_and_duration_keep_the_recordings_numbering(tmp_path):
    samples = noise(400000)
    samples[:50000] += tone(50000, -1 / 4)
    samples[250000:260000] += tone(10000, 1 / 4)
    found = spectrum(write_sigmf(tmp_path, samples), "--start", "200ms", "--duration", 0.1)
    assert (found["sample_start"], found["samples"]) == (200000, 100000)
    assert found["peaks"][0]["freq_hz"] == 100.25e6
    assert min(b["sample_start"] for b in found["bursts"]) == pytest.approx(250000, abs=2000)


def test_tunings_stay_apart(tmp_path, device):
    samples = noise(90000)
    samples[:30001] += tone(30001, 1 / 4)
    samples[60000:] += tone(30000, 1 / 4)
    captures = [(0, 2e8), (30001, 1e8), (60000, 2e8)]
    meta = metadata(captures=[{"sample_start": s, "frequency": f} for s, f in captures])
    flags = ["--fft-size", 256, "--device", device, "--npz", tmp_path / "out.npz"]
    found = spectrum(write_sigmf(tmp_path, samples, meta), *flags)

    assert [p["freq_hz"] for p in found["peaks"]] == [200.25e6]
    assert [b["sample_start"] for b in found["bursts"]] == [0, 60000]
    arrays = np.load(tmp_path / "out.npz")
    assert arrays["center_freq"].tolist() == [1e8, 2e8]
    assert np.all(np.diff(arrays["freq_hz"]) > 0)
    assert arrays["max"][:256].max() < -45
    assert arrays["min"][256:].max() == pytest.approx(-6.02, abs=0.1)


def test_silence_reads_minus_300(tmp_path):
    found = spectrum(write_sigmf(tmp_path, bytes(800000)), "--csv", tmp_path / "log.csv")
    assert (found["noise_floor"], found["peaks"], found["bursts"]) == (-300, [], [])
    assert {float(each) for each in (tmp_path / "log.csv").read_text().split(",")[6:]} == {-300}


def test_nan_spoils_only_its_frames(tmp_path):
    samples = noise(50000)
    samples[20000] = np.nan
    found = spectrum(write_sigmf(tmp_path, samples))
    assert (found["spoiled_frames"], found["bursts"]) == (2, [])
    samples[:] = np.nan
    assert "NaN" in refusal(1, "spectrum", write_sigmf(tmp_path, samples))


@pytest.mark.parametrize(
    ("seconds", "rate_hz", "size"), [(0.03, 8e3, 64), (0.03, 2e6, 256), (3 * 86400, 4, 1024)]
)
def test_the_defaults_suit_the_length(tmp_path, seconds, rate_hz, size):
    count = round(seconds * rate_hz)
    found = spectrum(write_sigmf(tmp_path, noise(count) + tone(count, 1 / 4)), "--rate", rate_hz)
    assert found["fft_size"] == size
    assert found["peaks"][0]["freq_hz"] == 1e8 + rate_hz / 4


def test_a_tone_at_the_end_of_5_gib_is_found_at_its_time(tmp_path):
    samples, length = (5 << 30) // 8, 1 << 20
    with (tmp_path / "sparse.cf32").open("wb") as file:
        file.seek(8 * (samples - length))
        file.write(tone(length, 1 / 8))
    found = spectrum(tmp_path / "sparse.cf32", "--rate", "10M", "--overlap", 0, "--average", 128)
    burst = max(found["bursts"], key=lambda each: each["level"])
    assert found["samples"] == samples
    assert found["peaks"][0]["freq_hz"] == 1.25e6
    assert burst["sample_start"] == pytest.approx(samples - length, abs=4096 * found["average"])


def test_the_summary_is_short_and_whole(tmp_path):
    outcome = gpufft("spectrum", write_sigmf(tmp_path, noise(500000) + tone(500000, 1 / 8)))
    assert (outcome.status, outcome.err) == (0, "")
    assert len(outcome.out.splitlines()) <= 20
    for text in ("500 ms", "1.465 kHz", "Noise floor  -68.", "100.1250 MHz", "Bursts", "S/s, in"):
        assert text in outcome.out


V16 = "V16-beacon-NB-IoT-uplink.sigmf-meta"
REAL = {
    V16: ("", 512000, 640e3, 832344126, 58750),
    "modes1.bin": ("--format cu8 --rate 2M --center 1090M", 356868, 2e6, 1090e6, -66406),
    "dot11n_26mbps.dat": ("--format cs16 --rate 20M", 49120, 20e6, 0, None),
    "esaver.complex16s": ("--rate 1M", 299046, 1e6, 0, None),
    "is7spino.wav": ("", 39355, 100e3, 0, 17773),
    "meteor_small.wav": ("", 31430, 222222, 0, None),
    "20171127T104156Z_77500_DF0KL_iq.wav": ("", 351744, 12001, 77500, 0),
}


def real_recording(recordings, name):
    if name.endswith(".wav"):
        pytest.importorskip("soundfile")
    return recordings / name


@pytest.mark.parametrize("name", REAL)
def test_real_recordings_give_their_length_and_peak(recordings, device, name):
    flags, *facts, peak_hz = REAL[name]
    path = real_recording(recordings, name)
    found = spectrum(path, *flags.split(), "--fft-size", 1024, "--device", device)
    assert [found["samples"], found["sample_rate"], found["center_freq"]] == facts
    if peak_hz is not None:
        assert found["peaks"][0]["freq_hz"] - found["center_freq"] == pytest.approx(peak_hz, abs=1)


@pytest.mark.parametrize(
    ("name", "spans"),
    [
        ("esaver.complex16s", [(92160, 126208), (130816, 164864), (169728, 203520)]),
        ("is7spino.wav", [(8200, 30000)]),
    ],
)
def test_real_bursts_are_found_at_the_defaults(recordings, name, spans):
    bursts = spectrum(real_recording(recordings, name), *REAL[name][0].split())["bursts"]
    for start, end in spans:
        burst = max(overlapping(bursts, start + 3000, end - 3000), key=lambda each: each["level"])
        assert burst["sample_start"] == pytest.approx(start, abs=3000)
        assert burst["sample_start"] + burst["sample_count"] == pytest.approx(end, abs=3000)


def test_every_annotation_of_the_beacon_is_met(recordings):
    bursts = spectrum(recordings / V16)["bursts"]
    for known in json.loads((recordings / V16).read_text())["annotations"]:
        start = known["core:sample_start"]
        met = [
            burst
            for burst in overlapping(bursts, start, start + known["core:sample_count"])
            if burst["freq_lower_hz"] < known["core:freq_upper_edge"]
            and burst["freq_upper_hz"] > known["core:freq_lower_edge"]
        ]
        assert 1 <= len(met) <= 3


def test_a_real_header_without_samples_is_an_error(recordings):
    assert "empty" in refusal(1, "spectrum", real_recording(recordings, "empty.wav"))
