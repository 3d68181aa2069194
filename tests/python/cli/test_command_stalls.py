# SPDX-License-Identifier: GPL-3.0-or-later
"""A live pipe that falls silent for a while."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from command_runner import spectrum
from graphs import play_with_a_stall
from signals import noise


def test_the_log_allows_for_the_time_that_a_stall_lost(tmp_path):
    fifo, log = tmp_path / "radio", tmp_path / "log.csv"
    os.mkfifo(fifo)
    flags = ["--format=cf32", "--rate=1k", "--fft-size=64", "--time=2025-01-01T00:00:00Z"]

    def radio():
        with open(fifo, "r+b", buffering=0) as pipe:
            return play_with_a_stall(noise(1 << 18), 1e3, lambda x: pipe.write(x.tobytes()))

    began_s = time.time()
    with ThreadPoolExecutor(1) as thread:
        played = thread.submit(radio)
        found = spectrum(fifo, *flags, "--csv", log)
    written, _ = played.result()
    assert found["samples"] == written
    last_line = log.read_text().splitlines()[-1]
    assert last_line.startswith("2025-01-01, 00:00:")
    assert written / 1e3 < int(last_line[18:20]) <= time.time() - began_s + 1
