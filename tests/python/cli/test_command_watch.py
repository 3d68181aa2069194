# SPDX-License-Identifier: GPL-3.0-or-later
import configparser
import json
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from bursts import LENGTH, RATE, tone
from command_runner import COMMAND, gpufft, refusal, spectrum, strict_json
from gnuradio.gpufft import open_store
from gnuradio.gpufft._watch import alarm, sensor
from graphs import PATIENCE_S, until
from packets import context, gr_difi, send, sent_once_it_listens, stream_of
from radios import simulated
from signals import noise

ROOT = Path(__file__).parents[3]
NOON = "2026-03-01T12:00:00Z"
SCENE = noise(LENGTH) + tone(100e3, 30, 100_000, 200_000) + tone(-250e3, 30, 300_000, 400_000)
DESCRIBED = ("--format", "cf32", "--rate", RATE, "--center", "100M", "--time", NOON)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUFFT_DEVICE", "cpu")
    SCENE.astype(np.complex64).tofile("scene.bin")


def watch(*arguments):
    outcome = gpufft("watch", *arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def report(*arguments):
    return strict_json(gpufft("report", "s.db", "--json", *arguments).out)


def stored(ask):
    if not Path("s.db").exists():
        return None
    with open_store("s.db") as store:
        return ask(store)


@contextmanager
def running(*arguments, **options):
    command = [*COMMAND, "watch", "--store", "s.db", *map(str, arguments)]
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def assert_same_bursts(found, expected):
    assert len(found) == len(expected) > 0
    for ours, theirs in zip(found, expected):
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs, rel=1e-4)


@pytest.mark.parametrize("part", [(), ("--start", "50ms", "--duration", 0.4)])
def test_a_recording_gives_the_bursts_and_channels_of_spectrum(device, part):
    flags = (*DESCRIBED, "--channels", "100.1M:20k", "--device", device, *part)
    watch("scene.bin", "--store", "s.db", *flags)
    found, expected = report(), spectrum("scene.bin", *flags)
    assert_same_bursts(found["bursts"], expected["bursts"])
    for key in ("power", "occupancy"):
        assert found["channels"][0][key] == pytest.approx(expected["channels"][0][key], abs=0.01)
    (run,) = found["runs"]
    assert (run["name"], run["settings"]["fft_size"]) == ("scene.bin", expected["fft_size"])


@pytest.mark.parametrize("name", ["V16-beacon-NB-IoT-uplink.sigmf-meta", "homematic.complex32s"])
def test_so_does_a_real_recording(recordings, name):
    flags = ("--time", NOON, *["--rate", "1M"] * name.startswith("home"), "--max-duration", 5)
    watch(recordings / name, "--store", "s.db", *flags)
    assert_same_bursts(report()["bursts"], spectrum(recordings / name, *flags)["bursts"])


def test_each_burst_is_recorded_and_linked():
    watch("scene.bin", "--store", "s.db", *DESCRIBED, "--out", "iq", "--duration", 0.25)
    (event,) = stored(lambda store: store.events())
    path = stored(lambda store: store.recording(event.id))
    assert spectrum(path)["peaks"][0]["freq_hz"] == pytest.approx(100.1e6, abs=1e3)


def test_a_killed_sensor_keeps_what_it_heard_and_the_next_one_goes_on():
    for index, stop in enumerate((signal.SIGKILL, signal.SIGTERM, signal.SIGINT)):
        flags = (*DESCRIBED[:-1], f"2026-03-01T12:0{index}:00Z")
        with running("-", *flags, stdin=subprocess.PIPE) as process:
            process.stdin.write(
                Path("scene.bin").read_bytes() * 3 + noise(LENGTH, seed=1).tobytes()
            )
            process.stdin.flush()
            expected = 6 * (index + 1)
            until(lambda expected=expected: stored(lambda store: store.count_events()) == expected)
            until(lambda count=index + 1: report()["observed_s"] > 2.02 * count)
            process.send_signal(stop)
            assert process.wait(PATIENCE_S) == (0 if index else -stop)
    found = report()
    assert [run["ended"] is None for run in found["runs"]] == [True, False, False]
    assert len(found["gaps"]) == 2


@pytest.mark.parametrize("rate, length_s, last_s", [(250e3, 1.6, 0.2), (1e6, 0.7, 0.02)])
def test_bursts_before_a_stall_outlast_a_kill(rate, length_s, last_s):
    """At the first stall they wait for others. At the second there is no floor, and one is open."""
    samples, starts_s = noise(round(rate * length_s)), length_s - last_s - np.array([0.4, 0.2, 0])
    for start in (starts_s * rate).astype(int):
        burst = samples[start : start + round(0.02 * rate)]
        burst += 10 * np.exp(0.5j * np.arange(len(burst)))
    with running("-", "--format", "cf32", "--rate", rate, stdin=subprocess.PIPE) as process:
        process.stdin.write(samples.tobytes())
        process.stdin.flush()
        until(lambda: stored(lambda store: store.count_events()) == 3)
    starts = stored(lambda store: store.events().sample_start)
    assert starts / rate == pytest.approx(starts_s, abs=0.07)


def test_a_sensor_whose_store_is_renamed_goes_on_under_the_name():
    with running("-", *DESCRIBED, stdin=subprocess.PIPE) as process:
        process.stdin.write(Path("scene.bin").read_bytes())
        process.stdin.flush()
        until(lambda: stored(lambda store: store.count_events()) == 2)
        Path("s.db").rename("old.db")
        process.communicate(Path("scene.bin").read_bytes(), PATIENCE_S)
    found, before = report(), strict_json(gpufft("report", "old.db", "--json").out)
    assert (process.returncode, len(before["bursts"]), len(found["bursts"])) == (0, 2, 2)
    assert before["observed_s"] + found["observed_s"] == pytest.approx(2 * LENGTH / RATE, abs=0.01)


@pytest.mark.parametrize("date", ["1970-01-01T00:00:00", "1979-12-31T23:59:59"])
def test_a_recording_keeps_an_early_date(date):
    watch("scene.bin", "--store", "s.db", *DESCRIBED[:-1], f"{date}Z", "--channels", "100.1M:20k")
    found = report()
    assert found["since"] == f"{date}.000000Z" and len(found["channels"]) == 1
    assert [each["time"][:19] for each in found["bursts"]] == [date] * 2


def test_a_recording_counts_once_however_often_it_is_watched():
    def runs_after(name, *flags):
        watch(name, "--store", "s.db", *flags)
        return stored(lambda store: store.events().run.tolist())

    assert runs_after("scene.bin", *DESCRIBED[:4], "--out", "iq") == [1, 1]
    assert runs_after("scene.bin", *DESCRIBED[:4], "--out", "iq") == [1, 1]
    # It gets a date, and is at first read only in part.
    assert runs_after("scene.bin", *DESCRIBED, "--duration", 0.25) == [2]
    assert runs_after("scene.bin", *DESCRIBED) == [3, 3]
    assert runs_after(shutil.copy("scene.bin", "copy.bin"), *DESCRIBED, "--duration", 0.1) == [3, 3]
    assert runs_after("scene.bin", *DESCRIBED, "--min-snr", 3) == [4, 4]
    np.tile(SCENE, 2).astype(np.complex64).tofile("scene.bin")
    assert runs_after("scene.bin", *DESCRIBED) == [5] * 4
    assert len(report()["runs"]) == 1
    # Other samples under its name, and its samples at another time, are other recordings.
    SCENE[::-1].astype(np.complex64).tofile("scene.bin")
    assert sorted(runs_after("scene.bin", *DESCRIBED)) == [5] * 4 + [6] * 2
    assert len(runs_after("scene.bin", *DESCRIBED[:-1], "2026-03-02T12:00Z")) == 8


def test_a_radios_run_keeps_the_gain_that_it_took():
    for flags in ((), ("--gain", 35)):
        watch(
            "soapy:" + simulated(), "--store", "s.db", "--center", "1G", "--duration", 0.1, *flags
        )
    (typed, default), notes = stored(lambda store: (store.runs(), store.notes()))
    assert typed.gain_db == 35 and default.gain_db not in (None, 35)
    assert f"the gain is now 35 dB, and was {default.gain_db:g} dB" in [each.text for each in notes]


def test_a_radio_is_dated_anew_when_the_clock_is_set(monkeypatch):
    def clock_s():
        runs = stored(lambda store: len(store.runs()))
        if runs == 2:
            signal.raise_signal(signal.SIGTERM)
        return -7200.0 * (runs > 0)

    monkeypatch.setattr(sensor, "_clock_s", clock_s)
    watch("soapy:" + simulated(), "--store", "s.db", "--center", "100M")
    runs, notes = stored(lambda store: (store.runs(), [each.text for each in store.notes()]))
    assert len(runs) == 2 and notes.count("the clock went back by 2 h") == 1


def test_a_sweep_is_stored_on_one_axis(capfd):
    radio = "soapy:" + simulated({91e6: -20, 95.5e6: -30})
    watch(radio, "--store", "s.db", "--range", "90M:96M", "--sweeps", 3)
    found = report()
    assert (found["low_hz"], found["high_hz"]) == pytest.approx((90e6, 96e6))
    assert [each["peak_freq_hz"] for each in found["signals"]] == pytest.approx(
        [91e6, 95.5e6], 1e-4
    )
    spectra = stored(lambda store: store.spectra(lines=1))
    for each, dbfs in zip(found["signals"], (-20, -30)):
        peak = np.argmin(abs(spectra.freq_hz - each["peak_freq_hz"]))
        assert spectra.mean[0, peak] == pytest.approx(dbfs, abs=0.3)
        # The level is that of the highest frame, to which the noise adds about 1 dB at -30 dBFS.
        assert dbfs < each["level"] < dbfs + 2
    assert "warning" not in "".join(capfd.readouterr())


def test_a_radio_that_went_away_is_opened_again():
    radio = "soapy:" + simulated({100.5e6: -20}, unplug_s=0.5, unplug_code=-2)
    with running(radio, "--center", "100M") as process:
        until(lambda: stored(lambda store: len(store.coverage()) >= 2 and len(store.notes()) >= 3))
        process.terminate()
        assert process.wait(PATIENCE_S) == 0
    notes = [each["text"] for each in report()["notes"] if each["text"].startswith("the radio")]
    assert notes[0].startswith("the radio went away") and notes[1] == "the radio is back"


def test_a_radio_that_stays_away_is_noted_once(monkeypatch):
    radio, tries = "soapy:" + simulated(unplug_s=0.1, unplug_code=-2), []
    really_open = sensor._open

    def open_source(settings):
        tries.append(settings)
        if len(tries) == 5:
            signal.raise_signal(signal.SIGTERM)
        if len(tries) > 1:
            raise RuntimeError("no such radio")
        return really_open(settings)

    monkeypatch.setattr(sensor, "_open", open_source)
    monkeypatch.setattr(sensor, "_RETRY_S", (0.01, 0.02))
    watch(radio, "--store", "s.db", "--center", "100M")
    notes = [each.text for each in stored(lambda store: store.notes())]
    assert notes.count("the radio does not open: no such radio") == 1


@pytest.mark.parametrize("flags", [(), ("--rate", "1M")])
def test_packets_are_stored_at_the_senders_centre_and_losses_are_noted(flags):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    samples = np.random.default_rng(0).normal(0, 10, (40, 1000, 2)).round().astype(int)
    done = threading.Event()

    def keep_sending():
        for second in range(1_740_000_000, 1_750_000_000):
            order = [each for each in range(40) if each != 30]
            send(port, [context(), *stream_of(samples, order=order, seconds=second)])
            if done.wait(0.02):
                return

    thread = threading.Thread(target=keep_sending)
    thread.start()
    try:
        outcome = watch(f"udp://127.0.0.1:{port}", "--store", "s.db", "--duration", 0.2, *flags)
    finally:
        done.set()
        thread.join()
    found = report()
    assert (found["low_hz"], found["high_hz"]) == pytest.approx((1949.5e6, 1950.5e6), abs=200)
    assert found["since"].startswith("2025-02-19") and "lost packet(s)" in outcome.err


@pytest.mark.parametrize(
    ("flags", "center", "rate"),
    [
        ((), 7.5e9, 1e6),
        (("--center", "100M", "--rate", "2M"), 100e6, 2e6),
        (("--center", 0), 0, 1e6),
    ],
)
def test_a_sender_that_gives_its_context_once_is_stored_whole_as_the_flags_say(flags, center, rate):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    samples = np.random.default_rng(0).normal(0, 10, (50, 1000, 2)).round()
    address = f"udp://127.0.0.1:{port}"
    with sent_once_it_listens(gr_difi(samples, 8)):
        outcome = watch(address, "--store", "s.db", "--duration", 49999 / rate, *flags)
    found = report()
    edges = (center - rate / 2, center + rate / 2)
    assert (found["low_hz"], found["high_hz"]) == pytest.approx(edges, abs=400)
    assert found["since"].startswith("2025-02-19T21:20:00.96") and "lost" not in outcome.err


def test_time_dates_a_senders_first_sample():
    samples = np.random.default_rng(0).normal(0, 10, (50, 1000, 2)).round()
    with sent_once_it_listens(gr_difi(samples, 8)):
        watch("udp://127.0.0.1:0", "--store", "s.db", "--duration", 0.04, "--time", NOON)
    assert report()["since"] == "2026-03-01T12:00:00.000000Z"


def test_port_serves_the_store_until_the_sensor_ends():
    pytest.importorskip("aiohttp")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with running("-", *DESCRIBED, "--port", 0, **pipes) as process:
        address = process.stdout.readline().decode().strip()
        assert address.startswith("http://127.0.0.1:") and b"<html" in opener.open(address).read()
        process.communicate(Path("scene.bin").read_bytes(), PATIENCE_S)
    assert (process.returncode, len(report()["bursts"])) == (0, 2)


APPEND = "import sys; open(sys.argv[1], 'a').write(sys.stdin.read())"


def test_an_alarm_gets_each_onset_as_json_and_no_shell_reads_anything():
    name, log = "$(touch a); `touch b` > c", "$HOME *.log"
    command = shlex.join([sys.executable, "-c", APPEND, log])
    watch("scene.bin", "--store", "s.db", *DESCRIBED, "--alarm", command, "--name", name)
    onsets = list(map(json.loads, Path(log).read_text().splitlines()))
    for onset, burst in zip(onsets, report()["bursts"]):
        assert (onset["sensor"], onset["time"]) == (name, burst["time"])
        assert onset["peak_freq_hz"] == burst["peak_freq_hz"]
    assert len(onsets) == 2 and len(list(Path().iterdir())) == 3
    assert "alarm" not in report()["runs"][0]["settings"]


def test_an_alarm_interval_passes_over_the_next_onsets():
    command = shlex.join([sys.executable, "-c", APPEND, "log"])
    watch("scene.bin", "--store", "s.db", *DESCRIBED, "--alarm", command, "--alarm-interval", "1h")
    assert len(Path("log").read_text().splitlines()) == 1


@pytest.mark.parametrize("command, why", [("false", "status was 1"), ("sleep 1000", "was ended")])
def test_an_alarm_that_fails_or_hangs_is_noted_and_costs_no_event(monkeypatch, command, why):
    monkeypatch.setattr(alarm, "TIMEOUT_S", 0.2 if "sleep" in command else 60)
    outcome = watch("scene.bin", "--store", "s.db", *DESCRIBED, "--alarm", command)
    found = report()
    assert outcome.err.count(why) == 1 and len(found["bursts"]) == 2
    assert sum(int(each["text"].split()[0]) for each in found["notes"]) == 2


SETTINGS = f"""
input = "../scene.bin"
store = "../s.db"
format = "cf32"
rate = {RATE}
center = "100M"
time = {NOON}
name = "größer"
channels = [[100.1e6, 20e3], "99.75M:20k"]
exclude = "-2k:2k"
fft_size = 512
min-snr = 3
mask-points = []
alarm = ["true", "two words"]
"""


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_settings_come_from_a_file_and_a_flag_overrides_them(encoding, newline):
    Path("etc").mkdir()
    Path("etc/a.toml").write_bytes(SETTINGS.replace("\n", newline).encode(encoding))
    watch("--config", "etc/a.toml", "--fft-size", 256)
    found = report()
    (run,) = found["runs"]
    assert (run["name"], run["settings"]["fft_size"], run["settings"]["min_snr"]) == (
        "größer",
        256,
        "3",
    )
    assert [each["center_hz"] for each in found["channels"]] == [99.75e6, 100.1e6]
    assert found["since"] == "2026-03-01T12:00:00.000000Z"


@pytest.mark.parametrize(
    "text, words",
    [
        (b"centre = 1e8", "there is no setting centre: is it center?"),
        (b"rate = 2.4M", "needs quotes"),
        (b'rate = "fast"', "--rate: 'fast' is not a number"),
        (b"[radio]\nrate = 1", "leave out [radio]"),
        (b"min_snr = 1\nmin-snr = 2", "given twice"),
        (b"gain = true", "cannot be a truth value"),
        ("name = 'x'".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_file_of_settings_is_named(text, words):
    Path("a.toml").write_bytes(text)
    line = refusal(2, "watch", "--config", "a.toml")
    assert "a.toml" in line and words in line


@pytest.mark.parametrize(
    "status, flags, words",
    [
        (2, ["--range", "1M:2M"], "a sweep needs a radio"),
        (2, ["--range", "1M:2M", "--out", "iq"], "omit --out"),
        (2, ["--dwell", "1"], "--dwell needs --range"),
        (2, ["--pad", "1"], "--pad needs --out"),
        (2, ["--gain", "1"], "are for a radio"),
        (2, ["--window", "square"], "window"),
        (2, ["--step", "0.3"], "must divide a second"),
        (2, ["--store-bytes", "1k"], "--store-bytes must be at least 1 MB"),
        (2, ["--alarm", "no-such-program"], "there is no program"),
        (2, ["--alarm", "cat >> log"], "no shell runs it"),
        (1, ["--store", "scene.bin"], "no gpufft store"),
    ],
)
def test_a_wrong_call_is_named_and_changes_nothing(status, flags, words):
    assert words in refusal(status, "watch", "scene.bin", "--store", "s.db", *DESCRIBED, *flags)
    assert [each.name for each in Path().iterdir()] == ["scene.bin"]
    assert Path("scene.bin").stat().st_size == 8 * LENGTH


def test_a_radio_that_is_missing_at_the_start_is_an_error():
    simulated()
    assert "nothing" in refusal(
        1, "watch", "soapy:driver=nothing", "--center", "1G", "--store", "s"
    )


def test_an_empty_pipe_is_an_error():
    with running("-", *DESCRIBED, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert b"no samples came" in process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 1


def test_the_systemd_units_command_runs_the_example_settings():
    simulated()
    unit = configparser.RawConfigParser()
    unit.read(ROOT / "python/gpufft/gpufft-watch@.service.in")
    places = {"/etc/gpufft/%i": f"{ROOT}/examples/sensor", "%S/gpufft/%i/store": "s"}
    words = unit["Service"]["ExecStart"].split()[2:]
    for old, new in places.items():
        words = [each.replace(old, new) for each in words]
    watch(*words, "--sweeps", 2)
    assert report()["channels"][0]["occupancy"] == 1
