# SPDX-License-Identifier: GPL-3.0-or-later
"""Packet captures as recordings."""

import json
import struct

import numpy as np
import packets
import pytest
from command_runner import gpufft as command
from command_runner import refusal, spectrum
from gnuradio import gpufft, gr
from graphs import Capture, run
from packets import RATE, SAMPLES, START_S, context, data, ethernet, pcap, scaled, stream_of, values


@pytest.fixture
def write(tmp_path):
    def write(contents):
        (tmp_path / "capture.pcap").write_bytes(contents)
        return tmp_path / "capture.pcap"

    return write


@pytest.mark.parametrize(
    ("name", "rate", "center", "samples", "first", "dbfs"),
    [
        ("Example1_1Msps_8bits", 1e6, 1950e6, 72000, np.r_[-13 + 28j, -14 + 25j] / 128, -14.29),
        ("Example2_100Msps_12bits", 1e8, 13e8, 297600, np.r_[924 + 49j, 566 - 194j] / 2048, -9.9),
    ],
)
def test_the_difi_consortiums_captures(
    recordings, name, rate, center, samples, first, dbfs, caplog
):
    with gpufft.open_recording(recordings / f"{name}.pcapng") as recording:
        x = recording.read()
    assert (recording.sample_rate, recording.center_freq, len(x)) == (rate, center, samples)
    np.testing.assert_array_equal(x[:2], first)
    assert 10 * np.log10(np.mean(np.abs(x) ** 2)) == pytest.approx(dbfs, abs=0.005)
    assert (len(recording.captures), caplog.messages) == (1, [])
    result = spectrum(recordings / f"{name}.pcapng")
    assert (result["samples"], result["lost_samples"]) == (samples, 0)


def test_a_played_capture_has_its_stamp_to_the_nanosecond(recordings):
    source = gpufft.recording_source(recordings / "Example1_1Msps_8bits.pcapng", device="cpu")
    graph = gr.top_block()
    output = Capture(graph, source, np.int8, tags=True)
    run(graph)
    assert (source.format(), output.count(), list(output.items()[0])) == ("cs8", 72000, [-13, 28])
    assert output.tags("rx_time") == {0: (1740688471, pytest.approx(0.106369572, abs=1e-12))}


LINKS = {
    "vlan": (1, lambda kind: bytes(12) + b"\x88\xa8\0\1\x81\0\0\2" + kind),
    "any": (113, lambda kind: bytes(14) + kind),
    "any2": (276, lambda kind: kind + bytes(18)),
    "loopback": (0, lambda kind: struct.pack("<I", 2)),
    "bare": (101, lambda kind: b""),
}
FILES = {
    "pcap": pcap,
    "big-nano": lambda frames, link: pcap(frames, link, order=">", magic=0xA1B23C4D),
    "pcapng": packets.pcapng,
}


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize(
    ("link", "file"), [*((link, "pcap") for link in LINKS), ("vlan", "pcapng"), ("any", "big-nano")]
)
def test_fragments_among_other_traffic_on_every_link(write, link, file, version, caplog):
    sent = values(4, 12, samples=1000)
    link_type, header = LINKS[link]
    frames = []
    for ident, packet in enumerate([*stream_of(sent, 12), context(12)]):
        for ip in packets.ip_packets(packet, version=version, mtu=1480, ident=ident):
            (other,) = packets.ip_packets(b"a question", 53, version=version)
            kind = b"\x08\x00" if version == 4 else b"\x86\xdd"
            frames += [header(kind) + ip + bytes(4), header(kind) + other, b"\xff" * 30]
    with gpufft.open_recording(write(FILES[file](frames, link_type))) as recording:
        np.testing.assert_array_equal(recording.read(), scaled(sent, 12))
        np.testing.assert_array_equal(recording.read(999, 2), scaled(sent, 12)[999:1001])
    assert (recording.captures[0].time, caplog.messages) == (START_S, [])


def test_a_loss_and_a_retune_start_captures_and_the_command_counts_it(write):
    sent, taken = values(60), [*range(10), *range(26, 60)]
    stream = stream_of(sent, order=taken)
    path = write(
        pcap(ethernet([context(), *stream[:30], stream[29], context(center=2e9), *stream[30:]]))
    )
    with gpufft.open_recording(path) as recording:
        np.testing.assert_array_equal(recording.read(), scaled(sent[taken]))
    assert [(c.sample_start, c.lost_samples, c.center_freq) for c in recording.captures] == [
        (0, 0, 1950e6),
        (10 * SAMPLES, 16 * SAMPLES, 1950e6),
        (30 * SAMPLES, 0, 2e9),
    ]
    assert recording.captures[1].time == pytest.approx(START_S + 26 * SAMPLES / RATE, abs=1e-6)
    outcome = command("spectrum", path, "--json")
    assert json.loads(outcome.out)["lost_samples"] == 16 * SAMPLES
    assert "16 lost, 0 late, 1 repeated, 0 malformed" in outcome.err
    assert spectrum(path, "--start", "1ms")["lost_samples"] == 0


def test_streams_are_channels(write):
    sent = values(3)
    frames = ethernet([context(stream=9), data(0, sent[2], stream=9)])
    for port in (5001, 5000):
        frames += ethernet([context(center=port), data(0, sent[port - 5000])], port)
    path = write(pcap(frames))
    assert "1 is stream 0 to 127.0.0.1, port 5001; 2 is stream 9" in refusal(2, "spectrum", path)
    for channel, center in enumerate([5000, 5001, 1950e6]):
        with gpufft.open_recording(path, channel=channel) as recording:
            np.testing.assert_array_equal(recording.read(), scaled(sent[channel]))
        assert recording.center_freq == center


def test_a_capture_with_no_context_needs_a_format_and_a_rate(write):
    sent = values(3, 8)
    path = write(pcap(ethernet(stream_of(sent, 8, seconds=12))))
    assert "--format" in refusal(2, "spectrum", path)
    assert "--rate" in refusal(2, "spectrum", path, "--format", "cs8")
    with gpufft.open_recording(path, format="cs8", sample_rate=RATE) as recording:
        np.testing.assert_array_equal(recording.read(), scaled(sent, 8))
    # Its stamps are no dates, so the time is that of the capture.
    assert [each.time for each in recording.captures] == [START_S + 9]


def test_a_cut_capture_is_read_up_to_the_cut(write, caplog):
    sent = values(3)
    with gpufft.open_recording(write(pcap(ethernet([context(), *stream_of(sent)]))[:-9])) as cut:
        np.testing.assert_array_equal(cut.read(), scaled(sent[:2]))
    assert "cut or damaged" in caplog.text


GOOD = [context(), *stream_of(values(3))]


@pytest.mark.parametrize(
    ("contents", "named"),
    [
        (pcap([]), "no VITA 49 packets"),
        (pcap([])[:10], "libpcap cannot read"),
        (pcap(ethernet(GOOD), snap=96), "only the start of 4 packet(s)"),
        (pcap(ethernet(GOOD), link_type=127), "link type, 127"),
        (pcap(ethernet([context(kind=0x80000000), *GOOD[1:]])), "real or polar"),
        (pcap(ethernet([*GOOD[:3], context(rate=2e6), GOOD[3]])), "2 MS/s at sample 192"),
        (pcap(ethernet(data(0, [[0, 0]], stream=n) for n in range(65))), "more than 64 streams"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_capture_that_cannot_be_read_says_why(write, contents, named):
    assert named in refusal(1, "spectrum", write(contents))


def test_annotations_do_not_point_at_a_capture(write, tmp_path):
    notes = tmp_path / "notes.sigmf-meta"
    outcome = command("spectrum", write(pcap(ethernet(GOOD))), "--annotations", notes)
    assert (outcome.status, "the samples lie in packets" in outcome.err) == (0, True)
    assert json.loads(notes.read_text())["global"]["core:metadata_only"]
