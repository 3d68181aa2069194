# SPDX-License-Identifier: GPL-3.0-or-later
"""Our CPU plans share GNU Radio's file of FFTW wisdom, and never cost it an entry."""

import fcntl
import re
from pathlib import Path

import pytest
from processes import python

OURS = "gpufft.fft_vcc(96, True, [])"
STOCK = "fft.fft_vcc({}, True, [])"


@pytest.fixture
def run(tmp_path):
    """Runs lines in a home of their own."""
    cache = str(tmp_path / ".cache" / "gnuradio")
    return lambda *lines: python(*lines, HOME=str(tmp_path), GR_CACHE_PATH=cache)


def wisdom_file(home):
    (path,) = home.rglob("*fftw_wisdom")
    return path


def entries(path):
    return {line for line in path.read_text().splitlines() if line.startswith("  (")}


def test_ours_first_keeps_stocks_entries_and_adds_its_own(run, tmp_path):
    run(STOCK.format(80))
    path = wisdom_file(tmp_path)
    stocks = entries(path)
    run(OURS)
    both = entries(path)
    assert stocks and stocks < both
    run("gpufft.Transform(7)", STOCK.format(20))
    assert both < entries(path)


@pytest.mark.parametrize("dtype, name", [("float32", "*_wisdom"), ("float64", "*_wisdom_double")])
def test_a_second_run_measures_nothing(run, tmp_path, dtype, name):
    run(f"gpufft.Transform(96, dtype='{dtype}')")
    (path,) = tmp_path.rglob(name)
    first, written = entries(path), path.stat()
    run(f"gpufft.Transform(96, dtype='{dtype}')")
    assert first and (path.stat().st_ino, path.stat().st_mtime) == (
        written.st_ino,
        written.st_mtime,
    )


def test_stock_takes_a_file_that_we_began(run, tmp_path):
    run(OURS)
    ours = entries(wisdom_file(tmp_path))
    run(STOCK.format(80))
    assert ours < entries(wisdom_file(tmp_path))


def test_what_another_process_added_meanwhile_is_kept(run, tmp_path):
    other = f"from gnuradio import fft; {STOCK.format(80)}"
    run(
        "gpufft.Transform(7)",
        f"import subprocess; subprocess.run([sys.executable, '-c', '{other}'], check=True)",
        f"import pathlib, shutil; home = pathlib.Path('{tmp_path}')",
        "shutil.copy(next(home.rglob('*fftw_wisdom')), home / 'meanwhile')",
        OURS,
    )
    assert entries(tmp_path / "meanwhile") < entries(wisdom_file(tmp_path))


def test_a_file_that_is_locked_or_another_fftws_is_left_alone(run, tmp_path):
    run(STOCK.format(80))
    path = wisdom_file(tmp_path)
    before = path.read_text()
    with Path(f"{path}.lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        run(OURS)
    assert path.read_text() == before

    foreign = re.sub(r"#x\w+", "#x0", before, count=1)  # The signature of the solvers.
    path.write_text(foreign)
    run(OURS)
    assert path.read_text() == foreign


def test_a_link_stays_a_link_and_the_mode_stays(run, tmp_path):
    run(STOCK.format(80))
    link = wisdom_file(tmp_path)
    target = link.rename(tmp_path / "kept")
    target.chmod(0o600)
    link.symlink_to(target)
    before = entries(target)
    run(OURS)
    assert link.is_symlink() and before < entries(target)
    assert target.stat().st_mode & 0o777 == 0o600


def test_stocks_thread_count_does_not_reach_our_plans(run, tmp_path):
    run("fft.fft_vcc(2, True, [], False, 4)", "gpufft.Transform((64, 64))")
    assert not [entry for entry in entries(wisdom_file(tmp_path)) if "_thr_" in entry]
