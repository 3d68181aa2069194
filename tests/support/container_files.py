# SPDX-License-Identifier: GPL-3.0-or-later
"""The contents of files as NumPy, Rohde & Schwarz and SatDump write them."""

import io
import struct
import tarfile

import numpy as np


def saved(save, *arguments, **keywords):
    file = io.BytesIO()
    save(file, *arguments, **keywords)
    return file.getvalue()


def npy(array):
    return saved(np.save, array)


def wv(data):
    tags = b"{TYPE: SMU-WV,0}{COMMENT: a:b}\n{CLOCK: 2.5e6}{EMPTYTAG-10:#}{CLOCK:1}"
    return tags + b"{WAVEFORM-%d: #%s}" % (len(data) + 1, data)


def ziq(data, bits=16, compressed=False):
    return struct.pack("<4s?BQQ", b"ZIQ_", compressed, bits, 2_500_000, 2) + b"{}" + data


def tar(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue().rstrip(b"\0") + bytes(3 * tarfile.BLOCKSIZE)


def iq_tar(data, kind="int16", form="complex", channels=1):
    xml = f"""<?xml version="1.0" encoding="UTF-8"?>
<RS_IQ_TAR_FileFormat fileFormatVersion="1">
  <Clock unit="Hz">2.5e+006</Clock><Format>{form}</Format><DataType>{kind}</DataType>
  <NumberOfChannels>{channels}</NumberOfChannels><DataFilename>a.data</DataFilename>
  <UserData><RohdeSchwarz><SpectrumAnalyzer>
    <CenterFrequency unit="Hz">9e8</CenterFrequency>
  </SpectrumAnalyzer></RohdeSchwarz></UserData>
</RS_IQ_TAR_FileFormat>"""
    return tar({"a.data": data, "a.xml": xml.encode()})
