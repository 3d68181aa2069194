# SPDX-License-Identifier: GPL-3.0-or-later
"""How each C++ type crosses from Python, and how a result goes back.

A row's key is a type, or a word that a declaration chooses by ending in `as WORD`. The conversions
are hand-written, in python/gpufft/bindings/blocks/.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

# A count or a list is taken as any object, so that a refusal names it.
OBJECT = "py::object"


@dataclass(frozen=True)
class Crossing:
    annotation: str
    taken_as: str
    conversion: str = "{0}"
    """In it, {0} is the value's name."""
    empty: str = "None"
    """Python's default where that of C++ is empty, as a stub writes it."""
    keyword: str = "{0}"


def whole(kind: str, function: str = "whole") -> Crossing:
    return Crossing("int", OBJECT, f'{function}<{kind}>({{0}}, "{{0}}")')


def numbers(kind: str, annotation: str = "ArrayLike") -> Crossing:
    return Crossing(annotation, OBJECT, f'numbers<{kind}>({{0}}, "{{0}}")')


def pairs(parts: str) -> Crossing:
    return Crossing("ArrayLike | None", OBJECT, f'to_pairs({{0}}, "{{0}}", "{parts}")')


WHOLES = ("int", "unsigned", "size_t", "int64_t", "uint64_t")
PATH = "str | PathLike[str]", "std::filesystem::path"
CROSSINGS = {
    "bool": Crossing("bool", "bool"),
    "float": Crossing("float", "float"),
    "double": Crossing("float", "double"),
    "std::optional<double>": Crossing("float | None", "std::optional<double>"),
    "gr_complex": Crossing("complex", "gr_complex"),
    **{kind: whole(kind) for kind in WHOLES},
    "std::vector<float>": numbers("float"),
    "std::vector<double>": numbers("double"),
    "std::vector<gr_complex>": numbers("gr_complex"),
    "std::vector<int>": Crossing("Sequence[int]", OBJECT, 'wholes({0}, "{0}")', "[]"),
    "std::vector<std::string>": Crossing("Sequence[str]", "std::vector<std::string>", empty="()"),
    "std::string": Crossing("str", "std::string", empty='""'),
    "const char *": Crossing(*PATH, "{0}.c_str()"),
    "pmt::pmt_t": Crossing("object", "pmt::pmt_t"),
    "window_spec": Crossing("str | ArrayLike", OBJECT, "to_window({0})", "[]"),
    "gain_elements": Crossing("dict[str, float]", "gain_elements", empty="..."),
    "gpufft_encoding": Crossing(
        "_Encoding",
        "std::optional<encoding_fields>",
        "{0} ? to_encoding(*{0}) : gpufft_encoding()",
        keyword="_{0}",
    ),
    # The words.
    "path": Crossing(*PATH, "{0}.string()"),
    "text": Crossing("str", "py::str", "std::string({0})", '""'),
    "names": Crossing("Sequence[str]", "names", "to_list({0})", "[]"),
    "index": Crossing("int", "int"),
    "size": replace(whole("uint64_t"), annotation="float"),
    "levels": numbers("float", "ArrayLike | None"),
    "ids": Crossing("Sequence[int] | int", OBJECT, 'to_ids({0}, "{0}")'),
    "range": Crossing("Sequence[float]", OBJECT, 'to_range({0}, "{0}")'),
    "ranges": pairs("lower_hz, upper_hz"),
    "channels": pairs("center_hz, width_hz"),
    "points": pairs("freq_hz, level"),
    "optional_text": Crossing("str", "std::optional<std::string>", '{0}.value_or("")'),
    "optional_gains": Crossing(
        "dict[str, float]", "std::optional<gain_elements>", "{0}.value_or(gain_elements())"
    ),
}
# Stock takes all 64 bits of a count, so a twin does.
STOCK_CROSSINGS = CROSSINGS | {kind: whole(kind, "item_count") for kind in ("int64_t", "uint64_t")}

# Each has its annotation, and the function that converts it if pybind11's way will not do.
RESULTS = {
    **{name: (crossing.annotation, "") for name, crossing in CROSSINGS.items()},
    "void": ("None", ""),
    "std::vector<int>": ("list[int]", ""),
    "std::vector<float>": ("list[float]", ""),
    "std::vector<double>": ("list[float]", ""),
    "std::vector<gr_complex>": ("list[complex]", ""),
    "std::vector<std::vector<float>>": ("list[list[float]]", ""),
    "std::vector<std::vector<gr_complex>>": ("list[list[complex]]", ""),
    "array": ("NDArray[np.float64]", "to_numpy"),
    "any_text": ("str", "decoded"),
}
