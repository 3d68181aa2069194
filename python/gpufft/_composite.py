# SPDX-License-Identifier: GPL-3.0-or-later
"""The base of the twins of hierarchical blocks, which only connect other twins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gnuradio import gr


class Composite(gr.hier_block2):
    """Answers for its parts as one block would. Its ports are those of the first and the last."""

    def __init__(self, name: str, parts: Sequence[Any], outputs: int = 1) -> None:
        super().__init__(
            f"gpufft_{name}",
            gr.io_signature(1, 1, parts[0].input_signature().sizeof_stream_item(0)),
            gr.io_signature(outputs, outputs, parts[-1].output_signature().sizeof_stream_item(0)),
        )
        self._parts = parts
        self.connect(self, *parts)
        for port in range(outputs):
            self.connect((parts[-1], port), (self, port))

    def device(self) -> str:
        """The device in use: "cpu", "cuda:N" or "opencl:N"."""
        return str(self._parts[-1].device())

    def error(self) -> str:
        """The fault that ended one of its parts, or ""."""
        return next(filter(None, (part.error() for part in self._parts)), "")

    def bytes_uploaded(self) -> int:
        """Bytes that its parts have sent across the bus."""
        return sum(part.bytes_uploaded() for part in self._parts)

    def bytes_downloaded(self) -> int:
        """Bytes that its parts have brought back."""
        return sum(part.bytes_downloaded() for part in self._parts)

    def _refuse(self, what: str, reason: object) -> None:
        """For a setter: sliders drive those, where an exception ends the program."""
        gr.logger(self.name()).warn(f"the change of {what} was refused: {reason}")
