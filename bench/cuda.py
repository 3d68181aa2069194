# SPDX-License-Identifier: GPL-3.0-or-later
"""The bus, device memory and bare cuFFT, through native/cuda_peer.c."""

import ctypes
import math
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_bool, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from .jobs import Array
from .timing import clocked, time_runs

BUS_COPY_BYTES = 64 << 20
FILE_PIECE_BYTES = 4 << 20


class Cuda:
    """One GPU, current in the calling thread."""

    def __init__(self, ordinal: int) -> None:
        self._library = ctypes.CDLL(str(Path(__file__).with_name("libcuda_peer.so")))
        self._library.peer_describe.restype = ctypes.c_char_p
        self._ordinal = ordinal
        self.call("open", c_int(ordinal))

    def call(self, name: str, *arguments: object) -> None:
        status = getattr(self._library, f"peer_{name}")(*arguments)
        if status:
            reason = self._library.peer_describe(status).decode()
            raise RuntimeError(f"the CUDA peer's {name}: {reason} ({abs(status)})")

    def free_bytes(self) -> int:
        free = c_size_t()
        self.call("free_bytes", byref(free))
        return free.value

    def bus_rates(self, *, up: bool, down: bool) -> list[float]:
        """Bytes a second each way, in ten runs of long pinned copies."""
        host = Memory(self, 2 * BUS_COPY_BYTES, pinned=True)
        device = Memory(self, 2 * BUS_COPY_BYTES)
        copy = (host.address, device.address, c_size_t(BUS_COPY_BYTES), c_bool(up), c_bool(down))
        run = clocked(lambda repeats: self.call("bus", *copy, c_size_t(repeats)))
        return [BUS_COPY_BYTES / run_s for run_s in time_runs(run, 0.15)]

    def file_rate(self, path: Path, threads: int) -> float:
        """Bytes a second that so many threads read from a file and upload, and do nothing else."""
        buffers = [
            [Memory(self, 2 * FILE_PIECE_BYTES, pinned=pinned) for pinned in (True, False)]
            for _ in range(threads)
        ]
        end = path.stat().st_size // FILE_PIECE_BYTES * FILE_PIECE_BYTES

        def copy(lane: int) -> None:
            sizes = (lane * FILE_PIECE_BYTES, threads * FILE_PIECE_BYTES, end, FILE_PIECE_BYTES)
            addresses = (memory.address for memory in buffers[lane])
            self.call("read_up", self._ordinal, file.fileno(), *map(c_size_t, sizes), *addresses)

        with path.open("rb") as file, ThreadPoolExecutor(threads) as pool:
            began = time.perf_counter()
            list(pool.map(copy, range(threads)))
            return end / (time.perf_counter() - began)


class Memory:
    """Device or pinned memory, freed with the object."""

    def __init__(self, cuda: Cuda, size_bytes: int, *, pinned: bool = False) -> None:
        self.cuda = cuda
        self.address = c_void_p()
        cuda.call("alloc", byref(self.address), c_size_t(size_bytes), c_bool(pinned))
        weakref.finalize(self, cuda.call, "free", self.address, c_bool(pinned))


class DeviceArray(Memory):
    """Frames of complex64 on the device."""

    def __init__(self, cuda: Cuda, shape: tuple[int, ...]) -> None:
        super().__init__(cuda, 8 * math.prod(shape))
        self.shape = shape
        self.__cuda_array_interface__: dict[str, Any] = {
            "shape": shape,
            "typestr": "<c8",
            "data": (self.address.value, False),
            "strides": None,
            "version": 3,
        }

    def _frame_address(self, frame: int) -> c_void_p:
        return c_void_p((self.address.value or 0) + 8 * frame * math.prod(self.shape[1:]))

    def write(self, frames: Array, first: int = 0) -> None:
        self.cuda.call("copy", self._frame_address(first), _host(frames), c_size_t(frames.nbytes))

    def read(self, frame: int) -> Array:
        values = np.empty(self.shape[1:], np.complex64)
        self.cuda.call("copy", _host(values), self._frame_address(frame), c_size_t(values.nbytes))
        return values


class Plan:
    """Bare cuFFT's forward transform of one batch; its first axis counts the frames."""

    def __init__(self, cuda: Cuda, batch: tuple[int, ...]) -> None:
        self._cuda = cuda
        self._handle = c_int()
        self._bytes = 8 * math.prod(batch)
        frames, *shape = batch
        axes = (c_int * len(shape))(*shape)
        cuda.call("plan", byref(self._handle), c_int(len(shape)), axes, c_int(frames))
        weakref.finalize(self, cuda.call, "destroy", self._handle)

    def transform(self, x: DeviceArray, out: DeviceArray, repeats: int) -> None:
        self._cuda.call("transform", self._handle, x.address, out.address, c_size_t(repeats))

    def round_trips(self, x: Array, scratch: DeviceArray, out: Array, repeats: int) -> None:
        """Takes all of `x` there and back, a batch at a time."""
        counts = map(c_size_t, (self._bytes, x.nbytes // self._bytes, repeats))
        self._cuda.call("round_trips", self._handle, _host(x), scratch.address, _host(out), *counts)


def _host(array: Array) -> c_void_p:
    return c_void_p(array.ctypes.data)
