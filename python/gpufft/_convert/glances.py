# SPDX-License-Identifier: GPL-3.0-or-later
"""Puts a GPU Glance before each display that would take all of a fast stream and draw little."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from . import known
from .costs import DISPLAY_BRAKES_RATE, GLANCE_PASSES_RATE
from .edits import ON_CPU, Insertion
from .graph import Graph
from .rates import Rate

# Qt's frequency sink takes no less at a time, and no menu offers a longer FFT.
_STRETCH = 32768
_STRETCH_VECTORS = 4


def glancing(graph: Graph) -> list[str]:
    """The displays that would show the same from stretches of their streams."""

    def is_glancing(name: str) -> bool:
        display = graph.blocks[name]
        is_triggered = not display.parameters.get("tr_mode", "FREE").endswith("FREE")
        is_averaging = graph.variables.value(display.parameters.get("avg", "0")) != 0
        is_counting = display.parameters.get("accum") == "True"
        ports = graph.inputs[name].keys()
        is_plain = ports == set(map(str, range(min(len(ports), known.MAX_INPUTS))))
        return is_plain and not (is_triggered or is_averaging or is_counting or display.has_bus)

    return [
        name for name in graph.blocks if graph.kind(name) in known.GLANCING and is_glancing(name)
    ]


def glances(
    graph: Graph, displays: list[str], rates: Mapping[str, Rate], gpu: Collection[str]
) -> Iterator[Insertion]:
    for name in displays:
        writers = graph.inputs[name].values()
        if not gpu or any(map(graph.is_glance, writers)):
            continue
        downloads = any(each in gpu and not graph.is_a(each, known.ON_HOST) for each in writers)
        if rates[name].taken > (GLANCE_PASSES_RATE if downloads else DISPLAY_BRAKES_RATE):
            parameters = _parameters(graph, name) | ({} if downloads else ON_CPU)
            new_name = f"{name}_glance"
            while new_name in graph.saved.names:
                new_name += "_"
            yield Insertion(name, new_name, known.GLANCE, parameters)


def _parameters(graph: Graph, name: str) -> dict[str, str]:
    display = graph.blocks[name]
    given, key = display.parameters, known.GLANCING[display.id]
    # The display cuts its frames by counting, so a stretch must hold whole ones.
    frame = given.get(key, "1024") if key else "1"
    if "vlen" in given:
        stretch = str(_STRETCH_VECTORS)
    elif frame.isdecimal() and (length := int(frame[:18])):
        stretch = str(max(1, _STRETCH // length) * length)
    else:
        stretch = f"max(1, {_STRETCH} // int({frame})) * int({frame})"
    has_complex = display.id not in (
        "qtgui_histogram_sink_x",
        "qtgui_vector_sink_f",
        "qtgui_number_sink",
    )
    return {
        "type": given.get("type", "complex" if has_complex else "float"),
        "vlen": given.get("vlen", "1"),
        "num_ports": str(len(graph.inputs[name])),
        "stretch_items": stretch,
        "period_s": f"1 / ({given['rate']})"
        if "rate" in given
        else given.get("update_time", "0.1"),
    }
