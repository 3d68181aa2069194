# SPDX-License-Identifier: GPL-3.0-or-later
"""The simulated radio, which is the only one that the tests can see."""

import functools

import pytest
from gnuradio import gpufft

NOISE_RMS = 0.02 * 2**0.5
STEP_HZ = 3333


@functools.cache
def why_there_is_none():
    try:
        gpufft.radio_source("driver=gpufft_sim", 0, center_freq=1e8, device="cpu")
    except RuntimeError as error:
        if "install libsoapysdr" not in str(error):
            raise
        return str(error)
    return None


def simulated(carriers=None, **habits):
    """Its arguments. `carriers` maps frequencies to dBFS."""
    if reason := why_there_is_none():
        pytest.skip(reason)
    if carriers is not None:
        habits["carriers"] = "/".join(f"{hz}:{dbfs}" for hz, dbfs in carriers.items())
    # A queue of many seconds, so that a busy machine causes no overflow.
    usual = {} if "like" in habits else {"block": 16384, "queue": 4096}
    habits = {"driver": "gpufft_sim", **usual, **habits}
    return ",".join(f"{key}={value}" for key, value in habits.items())
