# SPDX-License-Identifier: GPL-3.0-or-later
import csv
import shutil
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from command_runner import gpufft, refusal, strict_json
from gnuradio.gpufft import store_sink
from gnuradio.gpufft._store.writer import Writer
from stores import LOW_HZ, START, made_events, made_readings, make_store, spectra_batch

MEASURED = (LOW_HZ + 10e3, 4e3)
CARRIER_HZ = LOW_HZ + 16.5e3


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    path = tmp_path_factory.mktemp("made") / "s.db"
    name = "roof $x^$ \x1b[31m"
    options = {"gaps": [(3000, 4200)], "channels": [MEASURED], "notes": ["a\nb"], "name": name}
    return path, make_store(path, 9000, bins=64, row_s=10, events=20_000, **options)


@pytest.fixture(autouse=True)
def events(made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(made[0], tmp_path)
    return np.sort(made[1], order="time")


def report(*flags):
    outcome = gpufft("report", "s.db", *flags)
    assert outcome.status == 0, outcome.err
    return outcome


def test_the_summary_says_what_was_heard_and_when(events):
    text = " ".join(report().out.split())
    for words in (
        "Span 2026-01-01 00:00:00 to 2026-01-01 02:30:00 UTC",
        "86.7% of the span; 1 gap(s), the longest 20 min from 2026-01-01 00:50:00",
        "100.016 MHz, 1 kHz wide",
        "100.00% busy",
        f"{events['level'].max():.1f} dBFS",
        "Events 20000, the strongest 5",
        "100.01 MHz, 4 kHz wide -60.0 dBFS 25.0% busy",
        "roof $x^$ \\x1b[31m",
        "a\\nb",
    ):
        assert words in text


def test_json_has_every_event_in_order(events):
    found = strict_json(report("--json").out)
    times = [datetime.fromisoformat(each["time"][:-1] + "+00:00") for each in found["bursts"]]
    assert np.abs([each.timestamp() for each in times] - events["time"]).max() < 1e-6
    assert [each["level"] for each in found["bursts"]] == events["level"].tolist()
    assert found["gaps"] == [["2026-01-01T00:50:00.000000Z", "2026-01-01T01:10:00.000000Z"]]
    assert found["observed_s"] == 7800


@pytest.mark.parametrize("since", ["2026-01-01T02:00", "2026-01-01 03:00+01", str(START + 7200)])
def test_a_span_and_a_range_choose_the_events(events, since):
    flags = ("--since", since, "--until", "2026-01-01T02:10:00Z", "--range", "100.03M:100.04M")
    found = strict_json(report("--json", *flags).out)
    inside = (abs(events["time"] - START - 7500) < 300) & (
        abs(events["peak_freq_hz"] - 100.035e6) < 7e3
    )
    assert [each["level"] for each in found["bursts"]] == events["level"][inside].tolist()
    assert (found["observed_s"], found["channels"]) == (600, [])
    assert sum(each["events"] for each in found["signals"]) == inside.sum()


def test_a_signal_is_listed_if_it_is_busy_or_however_rare_its_events_are():
    Path("s.db").unlink()
    rare = np.sort(make_store(Path("s.db"), 1000, events=2), order="peak_freq_hz")
    signals = {each["events"]: each for each in strict_json(report("--json").out)["signals"]}
    assert (signals[0]["peak_freq_hz"], signals[0]["occupancy"]) == (LOW_HZ + 64.5e3, 1)
    assert signals[0]["last_heard"] == "2026-01-01T00:16:40.000000Z"
    assert signals[1]["freq_lower_hz"] == pytest.approx(rare["freq_lower_hz"][1], abs=1e3)
    assert signals[1]["level"] == pytest.approx(rare["level"][1], abs=0.01)


def test_levels_at_two_gains_are_kept_apart():
    Path("s.db").unlink()
    for index, settings in enumerate(({"gain": "20"}, {"gain_db": 35.0}, {"gain_db": 20.0})):
        levels = np.zeros((10, 3, 64))
        levels[:, :2], level = -90, -35 if index == 1 else -50
        levels[:, :, 16] = level, level, 1
        batch = spectra_batch(START + 10 * index + np.arange(10), 1, levels)
        batch.events = made_events([START + 10 * index], CARRIER_HZ, level, width_hz=1e3)
        batch.readings = made_readings([(START + 10 * index, 10, *MEASURED, level, 0.5)])
        Writer(Path("s.db"), 1.0, 0, "", settings).write(replace(batch, stopped=True))
    both = ("--channels", f"{MEASURED[0]}:{MEASURED[1]},{CARRIER_HZ}:1k")
    found = strict_json(report("--json", "--csv", "busy.csv", *both).out)
    assert [each["gain_db"] for each in found["runs"]] == [20, 35, 20]
    assert (found["gains_db"], found["observed_s"]) == ([20, 35], 30)
    signals = [(each["gain_db"], each["level"], each["events"]) for each in found["signals"]]
    assert signals == [(20, -50, 2), (35, -35, 1)]
    expected = [(20, -50, 20)] * 2 + [(35, -35, 10)] * 2
    with open("busy.csv", newline="") as file:
        for rows, key in ((found["channels"], "power"), (csv.DictReader(file), "power_dbfs")):
            table = [
                [float(each[name]) for name in ("gain_db", key, "observed_s")] for each in rows
            ]
            assert np.array(table) == pytest.approx(np.array(expected), abs=0.01)
    assert report().out.count("at a gain of 35 dB") == 4
    assert "Gain         35 dB" in report("--since", START + 10, "--until", START + 20).out
    pytest.importorskip("matplotlib")
    report("--png", "span.png")


def test_a_time_may_be_a_date_or_some_time_ago(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: START + 9000)
    found = strict_json(report("--json", "--since", "2026-01-01", "--until", "2h").out)
    assert found["observed_s"] == 1800


def test_the_table_has_each_channel_and_observed_hour():
    channels = f"{MEASURED[0]}:{MEASURED[1]},{CARRIER_HZ}:3k,1G:1M"
    outcome = report("--csv", "busy.csv", "--channels", channels)
    assert "1 channel(s) were not observed whole there, such as 1 GHz" in outcome.err
    with open("busy.csv", newline="") as file:
        rows = [list(each.values()) for each in csv.DictReader(file)]
    assert rows == [
        [f"2026-01-01T0{hour}:00:00Z", *channel[:2], seconds, *channel[2:]]
        for hour, seconds in enumerate(("3000.000", "3000.000", "1800.000"))
        for channel in (
            ["100010000", "4000", "0.250000", "-60.00"],
            ["100016500", "3000", "1.000000", "-50.00"],
        )
    ]
    report("--csv", "busy.csv", "--report-interval", "10min")
    assert len(Path("busy.csv").read_text().splitlines()) == 1 + 13


@pytest.mark.parametrize(
    "flags, grey",
    [
        ((), 1200 / 9000),
        (("--since", "2026-01-01T02:00:01", "--until", "2026-01-01T02:00:03"), 0),
        (("--since", "2026-01-01T00:55", "--until", "2026-01-01T01:00"), 1),
    ],
)
def test_the_picture_shows_gaps_in_grey(flags, grey):
    image = pytest.importorskip("matplotlib.image")
    report("--png", "span.png", "--range", "100.03M:100.06M", *flags)
    waterfall = image.imread("span.png")[612:1412, 200:1400, :3]
    share = (abs(waterfall - 0.85) < 0.01).all(axis=2).mean()
    assert share == pytest.approx(grey, abs=0.02)


@pytest.mark.parametrize(
    "status, flags, words",
    [
        (2, ["--png", "s.db"], "would overwrite the input"),
        (2, ["--csv", "s.db-wal"], "would overwrite the input"),
        (2, ["--since", "last week"], "is not a time such as"),
        (2, ["--since", "2026"], "is not a time such as"),
        (2, ["--since", "2026-01-02", "--until", "2026-01-01"], "--since must be before --until"),
        (2, ["--csv", "a.csv", "--range", "100.03M:100.06M"], "give --channels"),
        (1, ["--since", "2026-02-01"], "it holds 2026-01-01T00:00:00"),
        (1, ["--range", "1G:2G"], "and 100 MHz to 100.064 MHz"),
    ],
)
def test_a_wrong_call_is_named_and_changes_nothing(made, status, flags, words):
    assert words in refusal(status, "report", "s.db", *flags)
    assert [each.read_bytes() for each in Path().iterdir()] == [made[0].read_bytes()]


def test_a_store_that_is_missing_or_empty_is_named():
    assert "No such file" in refusal(1, "report", "missing.db")
    store_sink(8, "empty.db")
    assert "holds no spectra yet" in refusal(1, "report", "empty.db")
