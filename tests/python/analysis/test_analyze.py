# SPDX-License-Identifier: GPL-3.0-or-later
"""analyze(), as a script uses it."""

import argparse
import inspect
import json
import pickle
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from command_runner import refusal, spectrum
from gnuradio import gpufft
from gnuradio.gpufft._cli.arguments import add_spectrum_arguments
from recording_files import metadata, noise, random_samples, tone, write_sigmf
from scipy import signal

SCENE = noise(100000)
SCENE[60000:70000] += tone(10000, 1 / 4, 0.02)
DATED = metadata(captures=[{"sample_start": 0, "frequency": 1e8, "datetime": "2025-01-01T00:00Z"}])


def test_every_flag_is_a_keyword():
    parser = argparse.ArgumentParser(add_help=False)
    add_spectrum_arguments(parser)
    flags = {flag[2:].replace("-", "_") for each in parser._actions for flag in each.option_strings}
    assert flags - inspect.signature(gpufft.analyze).parameters.keys() == {"json"}


def test_the_result_holds_what_the_command_prints_and_writes(tmp_path, device):
    path = write_sigmf(tmp_path, SCENE, DATED)
    flags = ["--start", "10ms", "--unit", "dBFS/Hz", "--device", device]
    printed = spectrum(path, *flags, "--npz", tmp_path / "a.npz")
    found = gpufft.analyze(path, start=0.01, unit="dBFS/Hz", device=device)

    for key in printed.keys() - {"elapsed_s", "time", "peaks", "bursts", "channels"}:
        assert getattr(found, key) == printed[key], key
    for name in ("peaks", "bursts"):
        (record,), (fields,) = getattr(found, name), printed[name]
        fields.pop("time", None)
        assert {key: record[key] for key in fields} == fields
    assert found.time == 1735689600.01
    assert found.bursts[0].time - 1735689600 == pytest.approx(
        fields["sample_start"] / 1e6, abs=1e-6
    )
    for name, array in np.load(tmp_path / "a.npz").items():
        assert np.array_equal(getattr(found, name.replace("center_freq", "center_freqs")), array)
    assert pickle.loads(pickle.dumps(found)).bursts.tolist() == found.bursts.tolist()


def test_a_path_a_recording_and_an_array_give_one_answer(tmp_path):
    path = write_sigmf(tmp_path, SCENE)
    with gpufft.open_recording(path) as recording:
        results = [gpufft.analyze(source) for source in (recording, recording, str(path))]
        results.append(gpufft.analyze(recording.read(), sample_rate=1e6, center_freq=1e8))
        with pytest.raises(ValueError, match="`sample_rate` to open_recording"):
            gpufft.analyze(recording, sample_rate=1)
    results.append(gpufft.analyze(SCENE, rate="1M", center="100M"))
    for each in results:
        assert each.peaks.freq_hz.tolist() == [100.25e6]
        assert np.array_equal(each.mean, results[0].mean)


def arrays():
    data, values = random_samples("ci16_le", 5000)
    parts, wide = np.frombuffer(data, "<i2"), np.repeat(values, 2)
    yield values, None, values
    yield wide.astype(">c8")[::2], None, values
    yield values.real, None, values.real
    yield values.real.tolist(), None, values.real
    yield parts, "cs16", values
    yield np.asfortranarray(parts.reshape(-1, 2)), "cs16", values
    yield parts, "s16", values.view(float)
    yield values.view(float).reshape(-1, 2), "cf64", values


@pytest.mark.parametrize(("array", "format", "values"), arrays())
def test_any_array_matches_scipy(array, format, values):
    found = gpufft.analyze(array, sample_rate=8000, format=format, fft_size=100, unit="power/Hz")
    real = not np.iscomplexobj(values)
    freq_hz, expected = signal.welch(values, 8000, "hann", 100, detrend=False, return_onesided=real)
    assert found.one_sided == real and not found.center_known
    np.testing.assert_allclose(found.freq_hz, np.sort(freq_hz))
    np.testing.assert_allclose(found.mean, expected[np.argsort(freq_hz)], rtol=1e-4)


@pytest.mark.parametrize(
    ("array", "keywords", "cause"),
    [
        (SCENE, {"sample_rate": None}, "give `sample_rate`"),
        (SCENE, {"rate": 1}, "only one"),
        (SCENE, {"sample_rate": float("nan")}, "`sample_rate`: must be"),
        (SCENE, {"center_freq": [1]}, "`center_freq`"),
        (SCENE, {"fft_size": 1.5}, "`fft_size`: 1.5 is not a whole"),
        (SCENE, {"overlap": 50}, "`overlap`"),
        (SCENE, {"window": "han"}, "window"),
        (SCENE, {"start": 1e6}, "`start` is past the end"),
        (SCENE, {"append": True}, "`append` needs `csv`"),
        (SCENE, {"format": "f32"}, "does not fit"),
        (SCENE[:10], {}, "smaller `fft_size`"),
        (SCENE[:0], {}, "empty"),
        (SCENE.reshape(-1, 4), {}, "one row"),
        (np.zeros(1000, np.int8), {}, "needs `format`"),
        (np.zeros(1001, np.int8), {"format": "cs8"}, "does not fit"),
        (np.zeros(1000, np.int8), {"format": "cu8"}, "does not fit"),
        (None, {}, "one row"),
    ],
)
def test_a_wrong_call_names_its_keyword_and_no_flag(array, keywords, cause):
    with pytest.raises(ValueError, match=cause) as failure:
        gpufft.analyze(array, **{"sample_rate": 1} | keywords)
    assert "--" not in str(failure.value)


def test_the_command_names_flags_and_leaves_the_keywords_as_they_were(tmp_path):
    (path := tmp_path / "a.bin").write_bytes(bytes(80))
    assert refusal(2, "spectrum", path).endswith("(GNU Radio), and --rate")
    with pytest.raises(ValueError, match="and `sample_rate`$"):
        gpufft.analyze(path)


def test_the_waterfall_places_the_burst_and_can_be_drawn():
    found = gpufft.analyze(SCENE, sample_rate=1e6)
    (waterfall,) = found.waterfalls
    line, column = np.unravel_index(np.nanargmax(waterfall.levels), waterfall.levels.shape)
    edges_hz = waterfall.freq_lower_hz, waterfall.freq_upper_hz
    assert 59000 <= line * waterfall.line_samples < 70000
    assert np.interp(column + 0.5, (0, waterfall.levels.shape[1]), edges_hz) == 250e3
    assert np.nanmax(waterfall.levels) == found.max.max()

    with pytest.raises(ValueError, match="waterfall"):
        gpufft.analysis.draw(gpufft.analyze(SCENE, sample_rate=1e6, waterfall=False))
    pytest.importorskip("matplotlib")
    freq, level = max(gpufft.analysis.draw(found).axes[0].lines[0].get_xydata(), key=lambda p: p[1])
    assert (freq, level) == pytest.approx((250, found.max.max()), rel=1e-7)


def test_progress_is_told_the_end_and_can_stop_the_reading():
    samples, calls = np.zeros(1 << 27, np.float32), []
    analyze = partial(gpufft.analyze, samples, sample_rate=1e6)
    whole = analyze(average=128, progress=lambda *call: calls.append(call))
    assert calls == sorted(calls) and calls[-1] == (len(samples), len(samples))
    part = analyze(progress=lambda done, _: done == 0)
    assert (whole.interrupted, part.interrupted) == (False, True)
    assert 0 < part.samples < len(samples)


def test_an_output_that_fails_loses_neither_the_others_nor_the_result(tmp_path):
    with pytest.raises(OSError, match="No space left") as failure:
        gpufft.analyze(SCENE, sample_rate=1e6, npz="/dev/full", annotations=tmp_path / "a")
    assert len(failure.value.analysis.bursts) == 1
    assert len(json.loads((tmp_path / "a").read_text())["annotations"]) == 1


def test_the_import_loads_no_optional_package():
    program = "import sys; from gnuradio import gpufft; gpufft.analyze; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"matplotlib", "soundfile", "tqdm", "scipy", "PyQt5"} & set(loaded)


def test_the_example_finds_its_bursts(capsys):
    runpy.run_path(Path(__file__).parents[3] / "examples/list_bursts.py")["main"]([])
    _, first, second, closer = capsys.readouterr().out.splitlines()
    assert (first, second) == ("0.20 s: 433.880 MHz, -26 dBFS", "0.60 s: 433.983 MHz, -14 dBFS")
    assert float(closer.split()[3]) == pytest.approx(62500, abs=10)
