# SPDX-License-Identifier: GPL-3.0-or-later
"""Works out arithmetic on a flowgraph's variables. It walks the syntax tree, and runs nothing.

Each step takes bounded time and memory, and each text is worked out once. Whatever is not listed
here has no value.
"""

from __future__ import annotations

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from .saved import Block

_MAX_CHARACTERS = 20_000
# A longer text has a value only if it is taps that were pasted in.
_FLAT = re.compile(r"[\[(][-+.,\deEj\s]*[\])]")
_LARGEST = 1e100
_SUFFIXES = {"G": 1e9, "M": 1e6, "k": 1e3, "m": 1e-3, "u": 1e-6, "n": 1e-9}
_SUFFIXED = re.compile(rf"(\d+(?:\.\d*)?)([{''.join(_SUFFIXES)}])")

Lookup = Callable[[str], Any]


class _NoValueError(Exception):
    pass


# What arithmetic on the wrong values raises, and the parser on the wrong text.
_FAILURES = (_NoValueError, ArithmeticError, LookupError, TypeError, ValueError)
_REFUSALS = (SyntaxError, RecursionError, MemoryError)


@dataclass(frozen=True)
class _Series:
    """Taps, a window or a list, of which only the length is known."""

    length: int
    is_array: bool = False

    def __len__(self) -> int:
        return self.length


def _length(value: Any) -> int:
    """Where Companion wants a vector, it makes one of a number."""
    return len(value) if isinstance(value, (tuple, _Series)) else len([_scalar(value)])


def _scalar(value: Any) -> Any:
    if not isinstance(value, (int, float, complex)) or not abs(value) <= _LARGEST:
        raise _NoValueError
    return value


def _power(base: Any, exponent: Any) -> Any:
    # In floats, what is too large overflows at once.
    _scalar((base * 1.0) ** exponent)
    return base**exponent


def _taps(rate: float, width: float, attenuation_db: float) -> _Series:
    """By harris's rule, as firdes counts them."""
    return _Series(int(_scalar(attenuation_db) * _scalar(rate) / (22 * width)) | 1)


def _by_window(edges: int) -> Callable[..., _Series]:
    def design(_gain: float, rate: float, *rest: Any) -> _Series:
        defaults: list[Any] = ["WIN_HAMMING", 6.76]
        width, window, beta = [*rest[edges:], *defaults[len(rest) - edges - 1 :]]
        return _taps(rate, width, beta / 0.1102 + 8.7 if window == "WIN_KAISER" else _DB[window])

    return design


def _by_attenuation(edges: int) -> Callable[..., _Series]:
    return lambda _gain, rate, *rest: _taps(rate, rest[edges], rest[edges + 1])


_DB = {"WIN_HAMMING": 53, "WIN_HANN": 44, "WIN_BLACKMAN": 74, "WIN_RECTANGULAR": 21,
       "WIN_BLACKMAN_hARRIS": 92, "WIN_BLACKMAN_HARRIS": 92}  # fmt: skip
_EDGES = {"low_pass": 1, "high_pass": 1, "band_pass": 2, "band_reject": 2, "complex_band_pass": 2,
          "complex_band_reject": 2}  # fmt: skip
_WINDOWS = ("hann", "hanning", "hamming", "blackman", "blackmanharris", "blackman_harris", "kaiser",
            "rectangular", "flattop", "bartlett", "nuttall")  # fmt: skip
_MATHS = ("sqrt", "exp", "log", "log2", "log10", "ceil", "floor", "trunc", "fabs", "sin", "cos",
          "tan", "gcd")  # fmt: skip

_ARITHMETIC: dict[str, Any] = {
    **{name: getattr(math, name) for name in _MATHS},
    **{"pi": math.pi, "e": math.e, "abs": abs, "min": min, "max": max, "float": float, "int": int},
    "pow": lambda base, exponent: _power(_scalar(base), _scalar(exponent)),
    "round": lambda value, digits=None: round(value, digits and max(-100, min(digits, 100))),
}
# What each module offers, by the last word of its name.
_MODULES: dict[str, dict[str, Any]] = {
    "": _ARITHMETIC
    | {
        "len": _length,
        "range": lambda *limits: _Series(len(range(*limits))),
        **dict.fromkeys(("list", "tuple"), lambda series: _Series(len(series))),
    },
    "math": _ARITHMETIC,
    "numpy": _ARITHMETIC
    | dict.fromkeys(("ones", "zeros", *_WINDOWS), lambda n, *_: _Series(int(n), is_array=True))
    | {"array": lambda series: _Series(len(series), is_array=True)},
    "window": dict.fromkeys(_WINDOWS, lambda n, *_: _Series(int(n))),
    "firdes": {
        **{name: _by_window(edges) for name, edges in _EDGES.items()},
        **{f"{name}_2": _by_attenuation(edges) for name, edges in _EDGES.items()},
        "root_raised_cosine": lambda *given: _Series(int(given[4]) | 1),
    },
}
_MODULES["np"] = _MODULES["numpy"]

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.LShift: lambda value, places: value * _power(2, places),
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}

# The variables that are not their parameter `value`.
_DESIGNS = {
    f"variable_{kind}_filter_taps": "firdes.low_pass(1, samp_rate, 0, width, win, beta)"
    for kind in ("low_pass", "high_pass", "band_pass", "band_reject")
} | {"variable_rrc_filter_taps": "range(int(ntaps) | 1)"}


def _combined(operation: ast.operator, left: Any, right: Any) -> Any:
    series = [each for each in (left, right) if isinstance(each, (tuple, _Series))]
    if not series:
        return _scalar(_OPERATORS[type(operation)](_scalar(left), _scalar(right)))
    if any(isinstance(each, _Series) and each.is_array for each in series):
        return _Series(max(map(len, series)), is_array=True)
    if isinstance(operation, (ast.Add, ast.Mult)[len(series) == 1]):
        sizes = (len(each) if each in series else operator.index(each) for each in (left, right))
        return _Series(_OPERATORS[type(operation)](*sizes))
    raise _NoValueError


def _plain(value: Any) -> Any:
    return value if isinstance(value, str) else _scalar(value)


def _compared(operation: ast.cmpop, left: Any, right: Any) -> bool:
    if isinstance(operation, (ast.In, ast.NotIn)):
        among = right if isinstance(right, str) else map(_plain, right)
        return (_plain(left) in among) == isinstance(operation, ast.In)
    return bool(_OPERATORS[type(operation)](_plain(left), _plain(right)))


def _member(node: ast.expr) -> Any:
    """A function or a constant of a module."""
    if isinstance(node, ast.Name):
        return _MODULES[""][node.id]
    if not isinstance(node, ast.Attribute):
        raise _NoValueError
    if node.attr.startswith("WIN_"):
        return node.attr
    module = node.value.attr if isinstance(node.value, ast.Attribute) else vars(node.value)["id"]
    return _MODULES[module][node.attr]


def _argument(value: Any) -> Any:
    """Functions look one level into a list, and never further."""
    if isinstance(value, tuple) and not all(isinstance(x, (int, float, complex)) for x in value):
        return _Series(len(value))
    return value


def _value(node: ast.expr, lookup: Lookup) -> Any:
    def of(child: ast.expr) -> Any:
        return _value(child, lookup)

    if isinstance(node, ast.Constant):
        return _plain(node.value)
    if isinstance(node, ast.Name):
        return lookup(node.id)
    if isinstance(node, ast.Attribute):
        try:
            return _plain(_member(node))
        except KeyError:
            return of(node.value)[node.attr]  # A field of a Struct Variable.
    if isinstance(node, ast.Call) and not node.keywords:
        return _member(node.func)(*(_argument(of(each)) for each in node.args))
    if isinstance(node, ast.BinOp):
        return _combined(node.op, of(node.left), of(node.right))
    if isinstance(node, ast.UnaryOp):
        value = of(node.operand)
        return not value if isinstance(node.op, ast.Not) else _OPERATORS[type(node.op)](value)
    if isinstance(node, ast.BoolOp):
        for each in node.values:
            if bool(value := of(each)) == isinstance(node.op, ast.Or):
                break
        return value
    if isinstance(node, ast.Compare):
        values = [of(each) for each in (node.left, *node.comparators)]
        return all(map(_compared, node.ops, values, values[1:]))
    if isinstance(node, ast.IfExp):
        return of(node.body if of(node.test) else node.orelse)
    if isinstance(node, (ast.List, ast.Tuple)):
        return tuple(map(of, node.elts))
    if isinstance(node, ast.Dict) and all(node.keys):
        return {_plain(of(key)): of(value) for key, value in zip(node.keys, node.values) if key}
    if isinstance(node, ast.Subscript) and isinstance(part := node.slice, ast.Slice):
        whole = of(node.value)
        cut = slice(*(each and of(each) for each in (part.lower, part.upper, part.step)))
        return _Series(len(range(len(whole))[cut]), isinstance(whole, _Series) and whole.is_array)
    if isinstance(node, ast.Subscript):
        return of(node.value)[_plain(of(node.slice))]
    raise _NoValueError


def _worked_out(text: str, lookup: Lookup) -> Any:
    """None if it has no value."""
    text = text.strip()
    if not text:
        return ()
    if len(text) > _MAX_CHARACTERS:
        return _Series(text[:-1].rstrip(", ").count(",") + 1) if _FLAT.fullmatch(text) else None
    if suffixed := _SUFFIXED.fullmatch(text):
        return float(suffixed[1]) * _SUFFIXES[suffixed[2]]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text, mode="eval")
        return _value(tree.body, lookup)
    except _FAILURES + _REFUSALS:
        return None


def _needed(value: Any) -> Any:
    if value is None:
        raise _NoValueError
    return value


class Variables:
    """A flowgraph's variables, with its sliders and parameters at their defaults."""

    def __init__(self, blocks: Mapping[str, Block]) -> None:
        self._blocks = blocks
        self._values: dict[str, Any] = {}

    def value(self, text: str) -> Any:
        """Of a parameter as the user typed it, or None."""
        if text not in self._values:
            # A variable that depends on itself finds this.
            self._values[text] = None
            self._values[text] = _worked_out(text, self._variable)
        return self._values[text]

    def over(self, parameters: Mapping[str, str], text: str, enums: Collection[str] = ()) -> Any:
        """The value of an expression of ours, whose names are a block's parameters, or None."""

        def parameter(key: str) -> Any:
            return parameters[key] if key in enums else _needed(self.value(parameters[key]))

        return _worked_out(text, parameter)

    def _variable(self, name: str) -> Any:
        block = self._blocks.get(name)
        if not block:
            return _scalar(_MODULES[""][name])
        if block.id in _DESIGNS:
            return _needed(self.over(block.parameters, _DESIGNS[block.id]))
        if block.id == "variable_struct":
            given = block.parameters
            fields = {given[key]: key.replace("field", "value") for key in given if "field" in key}
            values = {field: self.value(given.get(key, "")) for field, key in fields.items()}
            return {field: value for field, value in values.items() if value is not None}
        if block.id == "parameter" or block.id.startswith("variable"):
            return _needed(self.value(block.parameters["value"]))
        raise _NoValueError


def positive(value: Any) -> float | None:
    """The value, if it can be a rate or a count."""
    return float(value) if isinstance(value, (int, float)) and 0 < value <= _LARGEST else None
