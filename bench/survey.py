# SPDX-License-Identifier: GPL-3.0-or-later
"""Times `gpufft survey` with several workers against one, from the command's start to its end.

Run it as `./dev run python3 bench/survey.py`. It needs room for its recordings in TMPDIR.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from gnuradio.gpufft import open_store

RATE_HZ = 2_000_000
OFFSET_HZ = 250_000


def write_recording(path: Path, seconds: int, seed: int) -> None:
    """Noise as cs8, with a tone of 100 ms in each second."""
    parts = np.random.default_rng(seed).normal(0, 8, (RATE_HZ, 2))
    phases = 2 * np.pi * OFFSET_HZ / RATE_HZ * np.arange(RATE_HZ // 10)
    parts[RATE_HZ // 2 :][: len(phases)] += 4 * np.column_stack([np.cos(phases), np.sin(phases)])
    second = np.rint(parts).astype(np.int8).tobytes()
    with path.open("wb") as file:
        file.writelines([second] * seconds)


def survey_s(folder: Path, device: str, workers: int, seconds: int) -> float:
    """Fails unless the store has every second and every tone once."""
    store = folder / "survey.db"
    command = [sys.executable, "-m", "gnuradio.gpufft", "survey", str(folder), f"--store={store}"]
    flags = f"--rate {RATE_HZ} --center 0 --time 2026-01-01T00:00:00Z --workers {workers}"
    started_s = time.perf_counter()
    subprocess.check_call([*command, *flags.split(), "--device", device], stdout=subprocess.DEVNULL)
    elapsed_s = time.perf_counter() - started_s
    with open_store(store) as opened:
        events = opened.events()
    store.unlink()
    distinct = set(zip(events.run, events.sample_start // RATE_HZ))
    if not len(events) == len(distinct) == seconds or any(
        abs(events.peak_freq_hz - OFFSET_HZ) > 1e3
    ):
        sys.exit(f"{workers} worker(s) found {len(events)} bursts, not the {seconds} tones")
    return elapsed_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    parser.add_argument("--recordings", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=60, help="of each, at 4 MB a second")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    seconds = args.recordings * args.seconds
    times_s: dict[int, list[float]] = {1: [], args.workers: []}
    with tempfile.TemporaryDirectory(prefix="gpufft-bench-") as folder:
        for seed in range(args.recordings):
            write_recording(Path(folder, f"{seed}.cs8"), args.seconds, seed)
        # In turns, so that a change in the machine's load falls on both.
        for workers in list(times_s) * args.runs:
            times_s[workers].append(survey_s(Path(folder), args.device, workers, seconds))
    for workers, each in times_s.items():
        median_s = statistics.median(each)
        print(
            f"{workers} worker(s): {median_s:.1f} s ({min(each):.1f} to {max(each):.1f}), "
            f"{seconds * RATE_HZ / median_s / 1e6:.0f} MS/s, "
            f"{statistics.median(times_s[1]) / median_s:.2f} times one"
        )


if __name__ == "__main__":
    main()
