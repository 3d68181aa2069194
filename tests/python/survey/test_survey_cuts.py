# SPDX-License-Identifier: GPL-3.0-or-later
"""A recording that is cut into parts gives what it gives whole, and what was put into it."""

import gzip
import io
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from command_runner import gpufft, spectrum
from gnuradio.gpufft import analyze, open_recording, open_store
from gnuradio.gpufft._blocks import _KINDS
from gnuradio.gpufft._engine import Options, Resolution, make_plan
from gnuradio.gpufft._survey import cutting, tasks
from gnuradio.gpufft._survey.seams import Seams
from gnuradio.gpufft.io import find_recording
from surveys import DATE_S, RATE, bursts_by_name, dask_cluster, report, scene, write_take

SECONDS, SIZE, AVERAGE = 93, 256, 4
ROW, BIN_HZ = SIZE // 2 * AVERAGE, RATE / SIZE
FLAGS = ("--fft-size", SIZE, "--average", AVERAGE, "--floor-time", 2, "--device", "cpu")
CUTS_S = (31, 62)


@pytest.fixture(scope="module")
def scheduler():
    with dask_cluster() as address:
        yield address


@pytest.fixture
def survey(scheduler, tmp_path, monkeypatch):
    """Gives the store of a recording, which must have come in this many parts."""
    written, add = [], Seams.add
    monkeypatch.setattr(Seams, "add", lambda self, events: written.append(1) or add(self, events))

    def run(path, *flags, parts=3):
        monkeypatch.setattr(cutting, "PART_SAMPLES", 1 if parts else 1 << 40)
        store = tmp_path / f"{parts}.db"
        written.clear()
        outcome = gpufft("survey", path, "--store", store, "--scheduler", scheduler, *FLAGS, *flags)
        assert (outcome.status, outcome.err, len(written)) == (0, "", parts or 1)
        return store

    return run


def assert_alike(store, expected, rows=1):
    (found,) = bursts_by_name(store).values()

    def columns(bursts):
        keys = ("peak_freq_hz", "sample_start", "sample_count", "level", "power")
        table = np.array([[each[key] for key in keys] for each in bursts])
        return table[np.lexsort([table[:, 1], np.round(table[:, 0] / 2e3)])].T

    assert len(found) == len(expected)
    for ours, theirs, most in zip(
        columns(found), columns(expected), (400, *[rows * ROW] * 2, 1, 1)
    ):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=most)
    return found


def test_bursts_and_carriers_across_cuts_come_out_once(survey, tmp_path):
    # On a bin, a carrier has no skirt that could pass for a faint signal of its own.
    tones = [(0, SECONDS, 44e3, 0.02), (5, 45, 97 * BIN_HZ, 0.02), (61.7, 40, 82 * BIN_HZ, 0.02)]
    for cut_s in CUTS_S:
        around = ((-0.1, 0.2), (-0.004, 0.05), (0.002, 0.05), (-0.05, 0.05), (-2, 2.1), (-0.1, 1.5))
        tones += [(cut_s + a, b, 8e3 * at - 40e3, 0.02) for at, (a, b) in enumerate(around)]
    tones += [(0.05 + 0.11 * each, 0.04, 14e3, 0.1) for each in range(820)]
    path = write_take(tmp_path, "long", scene(SECONDS, tones))
    found = assert_alike(survey(path), spectrum(path, *FLAGS)["bursts"])
    assert len(found) == len(tones)
    for start_s, length_s, offset_hz, _ in tones:
        (burst,) = (
            each
            for each in found
            if abs(each["peak_freq_hz"] - 1e8 - offset_hz) < 400
            and abs(each["sample_start"] - start_s * RATE) < 2 * ROW
        )
        assert burst["duration_s"] == pytest.approx(min(length_s, SECONDS - start_s), abs=0.015)


def test_the_finders_parts_join_too(tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "_PART_MARGINS", 1)
    tones = [
        (0, 21, 44e3, 0.02),
        (3, 12, 30e3, 0.02),
        (10.4, 0.2, -2e4, 0.02),
        (10.45, 3, 1e4, 0.1),
    ]
    path = write_take(tmp_path, "long", scene(21, [*tones, (10.501, 0.05, -4e4, 0.02)]))
    request = tasks.Request({}, Options(min_snr=10, device="cpu"), str)
    with open_recording(path) as recording:
        plan = make_plan(recording, request.options, Resolution(SIZE, AVERAGE, by_rows=False))
    whole = cutting.cut(plan, RATE, 1)
    parts = (replace(whole, parts=[each]) for each in whole.parts)
    batches = [tasks.analyse(request, find_recording(path), each).batch for each in parts]
    seams = Seams(whole)
    found = np.sort(np.concatenate([seams.add(each.events) for each in batches]), order="center_hz")
    expected = np.sort(analyze(path, min_snr=10, device="cpu").bursts, order="center_hz")
    assert (len(batches), len(found), len(expected)) == (2, 5, 5)
    for name, most in (("sample_start", ROW), ("sample_count", ROW), ("center_hz", 20)):
        assert found[name] == pytest.approx(expected[name], abs=most)
    assert np.take(_KINDS, found["kind"]).tolist() == expected["kind"].tolist()


def test_the_floor_is_learned_before_a_cut(survey, tmp_path):
    """A part that began at the cut would take a burst of the whole band for its floor."""
    samples = scene(SECONDS, [])
    for cut_s in CUTS_S:
        samples[round((cut_s - 0.02) * RATE) : round((cut_s + 0.4) * RATE)] *= 10
    (found,) = bursts_by_name(survey(write_take(tmp_path, "long", samples))).values()
    assert [each["duration_s"] for each in found] == pytest.approx([0.42] * 2, abs=0.015)


@pytest.mark.parametrize("longest_s", [0.1, 0.7, 3])
def test_the_pieces_of_a_long_signal_meet(survey, tmp_path, longest_s):
    path = write_take(tmp_path, "long", scene(SECONDS, [(1, 90, 50 * BIN_HZ, 0.02)]))
    (found,) = bursts_by_name(survey(path, "--max-duration", longest_s)).values()
    ends = [each["sample_start"] + each["sample_count"] for each in found]
    assert ends[:-1] == [each["sample_start"] for each in found[1:]]
    assert [each["unfinished"] for each in found] == [True] * (len(found) - 1) + [False]
    assert (found[0]["sample_start"], ends[-1]) == pytest.approx((RATE, 91 * RATE), abs=2 * ROW)
    assert max(each["duration_s"] for each in found) < longest_s + 0.015


def test_a_gap_across_a_cut_is_joined_and_a_start_is_kept(survey, tmp_path):
    flags = ("--max-gap", 0.2, "--start", 1, "--duration", 80)
    pulses = [(at_s + 0.15 * each, 0.04, 2e4, 0.1) for at_s in (3, 40) for each in range(14)]
    path = write_take(tmp_path, "long", scene(SECONDS, pulses))
    found = assert_alike(survey(path, *flags, parts=2), spectrum(path, *FLAGS, *flags)["bursts"])
    assert len(found) == 2


def test_spectra_and_channels_count_each_moment_once_through_retunes(survey, tmp_path):
    later = [
        {"sample_start": at, "frequency": hz} for at, hz in ((3_012_345, 2e8), (7_000_001, 1e8))
    ]
    tones = [(0.3 + each, 0.25, 2e4, 0.1) for each in range(SECONDS)]
    path = write_take(tmp_path, "long", scene(SECONDS, tones), *later)
    channels = ("--channels", "100.02M:4k,200.02M:4k")
    stores = survey(path, *channels), survey(path, *channels, parts=0)
    whole = spectrum(path, *FLAGS, *channels)
    assert_alike(stores[0], whole["bursts"])
    measured = report(stores[0])["channels"]
    assert len(measured) == len(whole["channels"]) == 2
    for ours, theirs in zip(measured, whole["channels"]):
        assert ours["observed_s"] == pytest.approx(theirs["sample_count"] / RATE, rel=0.01)
        assert ours["occupancy"] == pytest.approx(theirs["occupancy"], abs=0.02)
        assert ours["power"] == pytest.approx(theirs["power"], abs=0.3)
    with open_store(stores[0]) as cut, open_store(stores[1]) as uncut:
        assert cut.coverage() - DATE_S == pytest.approx(np.array([[0, SECONDS]]), abs=0.01)
        ours, theirs = (each.spectra(range=(99.9e6, 100.1e6)) for each in (cut, uncut))
    np.testing.assert_allclose(ours.observed_s, theirs.observed_s, atol=1e-4)
    np.testing.assert_allclose(ours.max, theirs.max, atol=0.011)
    np.testing.assert_allclose(ours.mean, theirs.mean, atol=0.021)


def test_a_compressed_archive_stays_whole(survey, tmp_path):
    meta = write_take(tmp_path, "long", scene(62, [(8, 1, 2e4, 0.1)]))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path in (meta, meta.with_suffix(".sigmf-data")):
            archive.add(path, f"long/{path.name}")
    path = tmp_path / "long.sigmf.gz"
    path.write_bytes(gzip.compress(packed.getvalue(), 0))
    assert_alike(survey(path, parts=1), spectrum(meta, *FLAGS)["bursts"], rows=0)


@pytest.mark.parametrize(
    ("rate", "fft_size"), [(48e3, 4096), (2e6, 4096), (1e8, 4096), (2e7, 1 << 20)]
)
def test_the_spectra_of_a_part_stay_small_however_long_the_recording(tmp_path, rate, fft_size):
    path = tmp_path / "huge.cs8"
    with path.open("wb") as file:
        file.truncate(1 << 38)
    with open_recording(path, sample_rate=rate) as recording:
        plan = make_plan(recording, Options(fft_size=fft_size, average=8))
    made = cutting.cut(plan, rate, cutting.PART_SAMPLES)
    assert [each.first for each in made.parts] + [1 << 37] == [0] + [
        each.end for each in made.parts
    ]
    longest_s = max(each.end - each.first for each in made.parts) / rate
    assert longest_s / made.step_s * 12 * fft_size <= 256 << 20
