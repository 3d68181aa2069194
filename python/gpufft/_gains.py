# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of stock's blocks that only multiply a stream by one number."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from typing import Any

import pmt
from gnuradio import gr

from . import _blocks
from ._composite import Composite


class _Listener(gr.basic_block):
    """A hierarchical block cannot handle messages itself."""

    def __init__(self, port: str, handler: Callable[[Any], None]) -> None:
        super().__init__(f"gpufft_{port}", None, None)
        self._handler = handler
        self.message_port_register_in(pmt.intern(port))
        self.set_msg_handler(pmt.intern(port), self.handle)

    def handle(self, message: Any) -> None:
        self._handler(message)


class _Gain(Composite):
    """A message on `port` holds a value for `setter`, by itself or as the end of a pair."""

    def __init__(self, gain: Any, port: str, setter: Callable[[Any], None]) -> None:
        super().__init__(type(self).__name__, [gain])

        def obey(message: Any) -> None:
            value = pmt.cdr(message) if pmt.is_pair(message) else message
            if pmt.is_bool(value) or pmt.is_real(value) or pmt.is_integer(value):
                setter(pmt.to_python(value))
            else:
                self._refuse(port, f"{message} holds no number or bool")

        self._gain, self._listener = gain, _Listener(port, obey)
        self.message_port_register_hier_in(port)
        self.msg_connect(self, port, self._listener, port)


class _Mute(_Gain):
    _multiplier: Callable[..., Any]

    def __init__(self, mute: bool = False, **options: Any) -> None:
        super().__init__(self._multiplier(float(not mute), **options), "set_mute", self.set_mute)

    def set_mute(self, mute: bool = False) -> None:
        """Safe while running."""
        self._gain.set_k(float(not mute))

    def mute(self) -> bool:
        """Whether it is muted."""
        return not self._gain.k()


class mute_cc(_Mute):
    """Passes complex samples, or multiplies them by 0 while it is muted."""

    _multiplier = _blocks.multiply_const_cc


class mute_ff(_Mute):
    """Passes real samples, or multiplies them by 0 while it is muted."""

    _multiplier = _blocks.multiply_const_ff


class phase_shift(_Gain):
    """Turns every sample by `shift`, which is in radians or in degrees."""

    def __init__(self, shift: float, is_radians: bool, **options: Any) -> None:
        if not math.isfinite(shift):
            raise ValueError(f"shift must be finite, not {shift}")
        self._unit = 1.0 if is_radians else math.radians(1)
        super().__init__(_blocks.multiply_const_cc(1, **options), "shift", self.set_shift)
        self.set_shift(shift)

    def set_shift(self, new_value: float) -> None:
        """In the unit that the constructor was given."""
        if math.isfinite(new_value):
            self._radians = new_value * self._unit
            self._gain.set_k(cmath.rect(1, self._radians))
        else:
            self._refuse("shift", f"it must be finite, not {new_value}")

    def get_shift(self) -> float:
        """In radians, whatever its unit."""
        return self._radians
