# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes DIFI packets from the standard's layout, sends them on loopback, and writes captures."""

import logging
import re
import socket
import struct
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

RATE = 10**6
START_S = 1_740_000_000
SAMPLES = 96


def values(packets, bits=16, seed=0, samples=SAMPLES):
    """Integers over the whole range, by packet, sample and part."""
    limit = 1 << bits - 1
    return np.random.default_rng(seed).integers(-limit, limit, (packets, samples, 2))


def scaled(integers, bits=16):
    return (np.reshape(integers, (-1, 2)) @ [1, 1j]) / (1 << bits - 1)


def _prologue(flags, count, words, stream, pad_bits, picoseconds, seconds):
    whole, fraction = divmod(round(picoseconds), 10**12)
    header = flags | count % 16 << 16 | words
    class_id = pad_bits << 59 | 0x6A621E << 32 | (flags >> 28 == 4)
    return struct.pack(">IIQIQ", header, stream, class_id, seconds + whole, fraction)


def data(number, integers, bits=16, *, stream=0, rate=RATE, late=0, seconds=START_S):
    """Packet `number` of a stream of equal ones. Its stamp is `late` by so many samples."""
    digits = np.ravel(integers)[:, None] >> np.arange(bits)[::-1] & 1
    pad_bits = -digits.size % 32
    payload = np.packbits(np.append(digits, np.zeros(pad_bits, int))).tobytes()
    picoseconds = (number * len(integers) + late) * 10**12 // rate
    words = 7 + len(payload) // 4
    return _prologue(0x18E00000, number, words, stream, pad_bits, picoseconds, seconds) + payload


def context(bits=16, *, stream=0, rate=RATE, center=1950e6, kind=0xA0000000):
    packet = bytearray(_prologue(0x49E00000, 0, 27, stream, 0, 0, START_S) + bytes(80))
    struct.pack_into(">I", packet, 28, 0xFBB98000)
    for at, hz in {36: 0.8 * rate, 44: 70e6, 52: center, 76: rate}.items():
        struct.pack_into(">q", packet, at, round(hz * 2**20))
    struct.pack_into(">I", packet, 100, kind | bits - 1 << 6 | bits - 1)
    return bytes(packet)


def gr_difi(integers, bits, *, rate=RATE, first=0, interval=1000, short=False, picoseconds=None):
    """What the DIFI Consortium's sink for GNU Radio sends from packet `first` on, faults and all.

    Its field size is that of I and Q together, and its samples are little-endian. When the
    picoseconds of a stamp should wrap, it takes those of its first stamp instead.
    """
    picoseconds = 964_925_050_735 if picoseconds is None else picoseconds
    owner, packets = 0x7C386C if short else 0x6A621E, []
    for number, samples in enumerate(integers, first):
        whole, part = divmod(number * len(samples) * 10**12 // rate, 10**12)
        wraps = picoseconds + part >= 10**12
        stamp = struct.pack(">IQ", START_S + whole + wraps, picoseconds + part * (not wraps))
        if number % interval == 0:
            word = {8: 0xA00003C7, 16: 0xA00007CF}[bits] << 32
            fields = (0x49000012, 80000, owner << 32 | 1, 0x39A18000, rate << 20, word)
            long = bytearray(context(stream=80000, rate=rate, center=7.5e9))
            struct.pack_into(">Q", long, 100, word)
            packets.append(struct.pack(">IIQI32xQ4xQ", *fields) if short else bytes(long))
        payload = np.asarray(samples).astype(f"<i{bits // 8}").tobytes()
        header = 0x18E00000 | number % 16 << 16 | (28 + len(payload)) // 4
        packets.append(struct.pack(">IIQ", header, 80000, owner << 32) + stamp + payload)
    return packets


def flex(number, floats, code=0x02E4, kind=1):
    """A FlexRadio's packet, with a trailer. What should count samples counts packets."""
    payload = np.asarray(floats, "<f4").tobytes()
    header = kind << 28 | 0x0C500000 | number % 16 << 16 | 8 + len(payload) // 4
    fields = (header, 0x20000000, 0x1C2D, 0x534C, code, START_S, number)
    return struct.pack(">IIIHHIQ", *fields) + payload + bytes(4)


def plain(number, payload):
    """With no class and no stamp."""
    return struct.pack(">II", 0x10000000 | number % 16 << 16 | 2 + len(payload) // 4, 0) + payload


def stream_of(integers, bits=16, order=None, **keywords):
    """Its data packets, or those that `order` numbers."""
    order = range(len(integers)) if order is None else order
    return [data(number, integers[number], bits, **keywords) for number in order]


def send(port, packets, host="127.0.0.1"):
    """To a port that the test has bound. What goes to a group stays on the loopback interface."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM) as to:
        if ":" not in host:
            to.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton("127.0.0.1"))
            to.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, 0)
        for packet in packets:
            to.sendto(packet, (host, port))


@contextmanager
def sent_once_it_listens(packets):
    def on_record(record):
        if record.msg.startswith("listening on"):
            send(record.args[1], packets)
        return True

    logger = logging.getLogger("gnuradio.gpufft.io._udp")
    logger.setLevel(logging.INFO)
    logger.addFilter(on_record)
    try:
        yield
    finally:
        logger.removeFilter(on_record)
        logger.setLevel(logging.NOTSET)


def flood(port):
    """More than a receiver keeps for a reader that has yet to start, and then a retune."""
    packet = data(0, np.zeros((16000, 2), int))
    emptied = re.compile(rf":{port:04X} \S+ \S+ \S+:00000000 ")
    for _ in range(800):
        send(port, [packet] * 3)
        while not emptied.search(Path("/proc/net/udp").read_text()):
            time.sleep(1e-4)
    send(port, [context(center=2e9)])


def ip_packets(payload, port=4991, *, version=4, mtu=65000, ident=0):
    """A UDP datagram, in as many fragments as it needs."""
    udp = struct.pack(">HHHH", 50000, port, 8 + len(payload), 0) + payload
    for at in range(0, len(udp), mtu):
        part, more = udp[at : at + mtu], at + mtu < len(udp)
        if version == 4:
            fields = (0x45, 20 + len(part), ident, more << 13 | at // 8, 64, 17)
            yield struct.pack(">BxHHHBB2x", *fields) + 2 * bytes([127, 0, 0, 1]) + part
        else:
            part = struct.pack(">BxHI", 17, at | more, ident) + part
            head = struct.pack(">B3xHBB", 0x60, len(part), 44, 64)
            yield head + 2 * (bytes(15) + b"\1") + part


def ethernet(packets, port=4991):
    return [bytes(12) + b"\x08\x00" + ip for each in packets for ip in ip_packets(each, port)]


def pcap(frames, link_type=1, snap=1 << 18, order="<", magic=0xA1B2C3D4):
    records = (
        struct.pack(f"{order}IIII", START_S + 9, 0, len(each[:snap]), len(each)) + each[:snap]
        for each in frames
    )
    return struct.pack(f"{order}IHH8xII", magic, 2, 4, snap, link_type) + b"".join(records)


def pcapng(frames, link_type=1):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        length = struct.pack("<I", 12 + len(body))
        return struct.pack("<I", kind) + length + body + length

    head = block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))
    head += block(1, struct.pack("<H2xI", link_type, 0))
    return head + b"".join(block(6, struct.pack("<12xII", len(f), len(f)) + f) for f in frames)
