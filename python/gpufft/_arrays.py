# SPDX-License-Identifier: GPL-3.0-or-later
"""Host and device arrays, whichever library they are of."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._sizes import whole_number


def as_shape(shape: int | Sequence[int], least: int) -> tuple[int, ...]:
    lengths = np.asarray(shape, object).reshape(-1)
    return tuple(whole_number("each length in shape", length, least) for length in lengths)


def pinned_empty(
    shape: int | Sequence[int], dtype: DTypeLike, *, device: str = "auto"
) -> NDArray[Any]:
    """Like numpy.empty, in memory that the GPU reaches without staging."""
    lengths, item = as_shape(shape, 0), np.dtype(dtype)
    if item.hasobject:
        raise ValueError("dtype must not hold Python objects")
    size_bytes = whole_number("the size of shape", math.prod(lengths) * item.itemsize, 0)
    memory: Any = _core.PinnedMemory(size_bytes, device)
    return np.ndarray(lengths, item, memory)


@dataclass
class View:
    """An array of any library. `stream` is None for one in host memory."""

    array: Any
    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    contiguous: bool
    writable: bool
    stream: int | None


def _torch_of(array: Any) -> Any:
    """PyTorch, if the array is one of its tensors. It is never imported here."""
    torch = sys.modules.get("torch")
    return torch if torch and isinstance(array, torch.Tensor) else None


def _is_row_major(shape: tuple[int, ...], strides: Sequence[int] | None, item_bytes: int) -> bool:
    return (
        strides is None
        or 0 in shape
        or all(
            length == 1 or stride == item_bytes * math.prod(shape[axis + 1 :])
            for axis, (length, stride) in enumerate(zip(shape, strides))
        )
    )


def view(argument: str, array: Any) -> View:
    torch = _torch_of(array)
    # These flags change a tensor's values, but not the memory that it shows.
    if torch and (array.is_conj() or array.is_neg()):
        raise ValueError(f"{argument} is a lazy view: call resolve_conj() or resolve_neg() on it")
    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is None:
        host = np.asarray(array)
        contiguous = host.flags.c_contiguous and host.flags.aligned
        return View(
            host, host.ctypes.data, host.shape, host.dtype, contiguous, host.flags.writeable, None
        )

    if interface.get("mask") is not None:
        raise ValueError(f"{argument} must not be a masked array")
    # PyTorch does not say which stream its work is on.
    stream = (
        torch.cuda.current_stream(array.device).cuda_stream if torch else interface.get("stream")
    )
    shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
    contiguous = _is_row_major(shape, interface.get("strides"), dtype.itemsize)
    address, read_only = interface["data"]
    return View(array, address, shape, dtype, contiguous, not read_only, stream or 0)


def dtype_of(array: Any) -> np.dtype[Any]:
    return array.dtype if isinstance(array, np.ndarray) else view("x", array).dtype


def library_of(array: Any) -> Any:
    """PyTorch or CuPy, if the array is theirs, and otherwise NumPy."""
    if isinstance(array, np.ndarray):
        return np
    cupy = sys.modules.get("cupy")
    return cupy if cupy and isinstance(array, cupy.ndarray) else _torch_of(array) or np


def takes_gpu_arrays(device: str) -> bool:
    """Whether arrays like CuPy's can lie on a device that is open."""
    return not device.startswith(("cpu", "opencl"))


def gpu_of(array: Any) -> str | None:
    """The name of the device that holds an array of those libraries, or None for the host."""
    if _torch_of(array):
        return f"cuda:{array.device.index}" if array.is_cuda else None
    return None if library_of(array) is np else f"cuda:{array.device.id}"


def on_device_of(array: Any) -> AbstractContextManager[Any]:
    """CuPy works only on the arrays of its current device."""
    return nullcontext() if library_of(array) is np or _torch_of(array) else array.device


def finish_work(array: Any) -> None:
    """Waits for what is queued on the current stream of the array's library and device."""
    if not gpu_of(array):
        return
    if torch := _torch_of(array):
        torch.cuda.current_stream(array.device).synchronize()
        return
    with array.device:
        library_of(array).cuda.get_current_stream().synchronize()


def new_array(beside: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """An empty array of the same library, and on the same device, as `beside`."""
    if torch := _torch_of(beside):
        return beside.new_empty(shape, dtype=getattr(torch, dtype.name))
    with on_device_of(beside):
        return library_of(beside).empty(shape, dtype)


def copy_beside(beside: Any, values: NDArray[Any]) -> Any:
    """`values`, in the same library and on the same device as `beside`."""
    if torch := _torch_of(beside):
        return torch.as_tensor(values, device=beside.device)
    with on_device_of(beside):
        return library_of(beside).asarray(values)


def to_numpy(array: Any) -> NDArray[Any]:
    if gpu_of(array):
        array = array.cpu() if _torch_of(array) else array.get()
    return np.asarray(array)


def empty_beside(source: View, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """A new array on the same device as `source`. On the host it is always NumPy's."""
    if source.stream is not None and library_of(source.array) is np:
        raise ValueError("out must be given for a device array that is not CuPy's or PyTorch's")
    return new_array(source.array, shape, dtype)
