# SPDX-License-Identifier: GPL-3.0-or-later
"""Raw files, their names, and numbers as people type them."""

import numpy as np
import pytest
from gnuradio.gpufft._base import parse_hz, parse_seconds, parse_time
from gnuradio.gpufft.io._file_names import read_name
from recording_files import random_samples, read

EXTENSIONS = {
    "cu8": "cu8 CU8 complex16u",
    "ci8": "cs8 ci8 sc8 complex16s Complex16S",
    "ci16_le": "cs16 ci16 sc16 complex32s",
    "cu16_le": "cu16 complex32u",
    "cf32_le": "cf32 fc32 cfile CFILE complex complex64",
    "cf64_le": "cf64",
    "rf32_le": "f32",
    "ri16_le": "s16",
}


@pytest.mark.parametrize(
    ("datatype", "extension"), [(t, e) for t, names in EXTENSIONS.items() for e in names.split()]
)
def test_the_extension_gives_the_format(tmp_path, datatype, extension):
    data, values = random_samples(datatype, 20)
    (tmp_path / f"take.{extension}").write_bytes(data)
    np.testing.assert_allclose(
        read(tmp_path / f"take.{extension}", sample_rate=1)[1], values, rtol=2e-7
    )


@pytest.mark.parametrize(
    ("name", "rate_hz", "center_hz", "time"),
    [
        ("gqrx_20230806_151838_428000000_200000_fc.raw", 2e5, 428e6, "2023-08-06T15:18:38Z"),
        ("SDRSharp_20190521_170204Z_137500000Hz_IQ.wav", None, 137.5e6, "2019-05-21T17:02:04Z"),
        ("SDRSharp_20160101_231914Z_12kHz_IQ.wav", None, 12e3, "2016-01-01T23:19:14Z"),
        ("SDRSharp_20231014_114318Z_145475000Hz_AF.wav", None, None, None),
        ("HDSDR_20200101_000000Z_7100kHz_RF.wav", None, 7.1e6, "2020-01-01T00:00:00Z"),
        ("20171127T104156Z_77500_station_iq.wav", None, 77500, "2017-11-27T10:41:56Z"),
        ("baseband_100000000Hz_12-30-00_01-02-2024.wav", None, 1e8, None),
        ("g001_433.92M_250k.cu8", 250e3, 433.92e6, None),
        ("g002_868M_1024k (1).CU8", 1024e3, 868e6, None),
        ("door_315MHz_2Msps.cs8", 2e6, 315e6, None),
        ("2024-01-02_12-30-00_6000000SPS_1701300000Hz.cs16", 6e6, 1701.3e6, "2024-01-02T12:30:00"),
        ("2024-01-02_12-30-00-250_1000SPS_137Hz.wav", 1e3, 137, "2024-01-02T12:30:00.25"),
        ("13-28-38_61440000SPS_700000000Hz.s8", 61.44e6, 7e8, None),
        ("HackRF-20240102_123000-433_92MHz-2MSps-1_75MHz.complex16s", 2e6, 433.92e6, None),
        ("RTL-SDR-20240102512-868_3MHz-250KSps.complex16u", 250e3, 868.3e6, None),
        ("USRP-2_405GHz-2_500MSps-2MHz.complex", 2.5e6, 2.405e9, None),
        (
            "sigdigger_20240102_123000Z_1000000_433500000_float32_iq.raw",
            1e6,
            433.5e6,
            "2024-01-02T12:30:00",
        ),
        ("sigdigger_250000_433500000_float32_iq.raw", 250e3, 433.5e6, None),
        (
            "gqrx_20240102_123000_110000000_1800000_fc.sigmf-meta",
            1.8e6,
            110e6,
            "2024-01-02T12:30:00",
        ),
        ("g002_868M_1024k - Copy (2).cu8", 1024e3, 868e6, None),
        ("gqrx_20240102_123000_110000000_1800000_fc_audio.f32", None, None, None),
        ("gqrx_20240102_123000_110000000_1800000_fc.f32", None, None, None),
        ("gqrx_20240102_123000_110000000_1800000_fc.wav", None, None, None),
        ("gqrx_20240102_123000_110000000_1800000_fc.raw.dec10.cf32", None, None, None),
        ("channel_gqrx_20240102_123000_110000000_1800000_fc.raw", None, None, None),
        ("other_20240102_123000Z_1000000_433500000_iq.raw", None, None, None),
        ("SDRSharp_20190521_170204Z_137500000Hz_IQ_shifted.wav", None, None, None),
        ("g001_433.92M_250k_decimated.cu8", None, None, None),
        ("2024-01-02_12-30-00_6000000SPS_1701300000Hz_narrow.cs16", None, None, None),
        ("HackRF-20240102_123000-433_92MHz-2MSps-2MHz-filtered.complex", None, None, None),
        ("capture_2.4M.cu8", None, None, None),
        ("tone_1kHz.wav", None, None, None),
        ("g003_433_92M_250k.cu8", None, None, None),
    ],
)
def test_only_a_whole_convention_is_read_from_a_name(name, rate_hz, center_hz, time):
    facts = read_name(name)
    assert (facts.rate_hz, facts.center_hz) == (rate_hz, center_hz)
    assert facts.time_s == (time and parse_time(time))


def test_keywords_override_the_name(tmp_path):
    path = tmp_path / "gqrx_20230806_151838_428000000_200000_fc.raw"
    path.write_bytes(bytes(80))
    recording, _ = read(path)
    assert (recording.samples, recording.sample_rate) == (10, 2e5)
    recording, _ = read(path, sample_rate=5.0, center_freq=0.0, format="cs8")
    assert (recording.samples, recording.sample_rate) == (40, 5)
    assert recording.captures[0].center_freq == 0


@pytest.mark.parametrize(
    ("name", "keyword"), [("a.bin", "`format`"), ("a.iq", "`format`"), ("a.cu8", "`sample_rate`")]
)
def test_what_cannot_be_known_names_its_keyword(tmp_path, name, keyword):
    (tmp_path / name).write_bytes(bytes(80))
    with pytest.raises(ValueError, match=keyword):
        read(tmp_path / name)


def test_a_cut_last_sample_is_a_warning(tmp_path, caplog):
    (tmp_path / "a.cs16").write_bytes(bytes(43))
    assert read(tmp_path / "a.cs16", sample_rate=1)[0].samples == 10
    assert "last sample is cut" in caplog.text


def test_an_empty_file_is_an_error(tmp_path):
    (tmp_path / "a.cs16").touch()
    with pytest.raises(ValueError, match="empty"):
        read(tmp_path / "a.cs16", sample_rate=1)


@pytest.mark.parametrize(
    "text", ["2.4M", "2400k", "2400K", "2.4e6", "2.4 MHz", "2.4Msps", ".0024G"]
)
def test_frequencies_take_prefixes(text):
    assert parse_hz(text) == 2400000


@pytest.mark.parametrize("text", ["5400", "5400s", "5.4e6ms", "90min", "1.5h", "1:30:00"])
def test_durations_take_units(text):
    assert parse_seconds(text) == 5400


@pytest.mark.parametrize("text", ["", "2,4M", "nan", "inf", "M", "1:30", "5m s"])
def test_what_is_no_number_is_refused(text):
    for parse in (parse_hz, parse_seconds):
        with pytest.raises(ValueError, match="is not a"):
            parse(text)
