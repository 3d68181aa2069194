# SPDX-License-Identifier: GPL-3.0-or-later
"""Adds every public Python name to the Python API's overview.

The text is each name's docstring. A compiled name's signature comes from its stub, since the
bindings take most arguments as any object.
"""

from __future__ import annotations
import __future__

import inspect
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from docutils import nodes
from gnuradio import gpufft
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.inspect import stringify_signature

PAGE = "docs/reference/python-api"
# What all blocks inherit is described once, with the blocks.
BASES = "_device_block, _block, hier_block2, sync_block, OSError"


def public(module: ModuleType) -> dict[str, Any]:
    values = {name: getattr(module, name) for name in getattr(module, "__all__", dir(module))}
    return {
        name: value
        for name, value in values.items()
        if not name.startswith("_") and home(value).startswith(gpufft.__name__)
    }


def home(value: Any) -> str:
    return value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")


def modules() -> list[ModuleType]:
    return [gpufft, *filter(inspect.ismodule, public(gpufft).values())]


@cache
def stub(module: str) -> dict[str, Any]:
    """The names in a module's stub, which runs as Python. A module in Python has none."""
    path = Path(gpufft.__file__).with_name(f"{module.rpartition('.')[2]}.pyi")
    if not path.exists():
        return {}
    # One stub imports only aliases of types from another, which no public name uses.
    lines = [line for line in path.read_text().splitlines() if not line.startswith("from .")]
    names: dict[str, Any] = {}
    exec(compile("\n".join(lines), path, "exec", __future__.annotations.compiler_flag), names)
    return names


def stubbed(full_name: str, what: str) -> Any:
    """The stub's function for a compiled function, method or constructor, or else None."""
    path = full_name.removeprefix(f"{gpufft.__name__}.").split(".")
    value = getattr(gpufft, path[0])
    for each in getattr(value, "__mro__", [value]):
        if found := stub(home(each)).get(each.__name__):
            if what == "method":
                return getattr(found, path[-1], None)
            return (found.__init__ if what == "class" else found) if each is value else None
    return None


def signature(_app: Sphinx, what: str, name: str, *_rest: Any) -> tuple[str, str | None] | None:
    if what == "class" and name.rpartition(".")[0] != gpufft.__name__:
        return "", None  # The inner modules' classes are results, which no user constructs.
    function = None if what == "module" else stubbed(name, what)
    if not inspect.isfunction(function):
        return None
    whole = inspect.signature(function)
    arguments = [each for each in whole.parameters.values() if each.name != "self"]
    text = stringify_signature(whole.replace(parameters=arguments), show_return_annotation=False)
    return text.replace("Ellipsis", "..."), None if what == "class" else whole.return_annotation


def entries(module: ModuleType, names: dict[int, str]) -> Iterator[str]:
    yield f".. automodule:: {module.__name__}"
    for name, value in public(module).items():
        if inspect.ismodule(value):
            continue
        kind = "class" if inspect.isclass(value) else "function"
        if (first := names[id(value)]) != f"{module.__name__}.{name}":
            yield f".. py:{kind}:: {name}\n\n   Another name for :py:obj:`{first}`."
        elif kind == "function":
            yield f".. autofunction:: {name}"
        else:
            compiled = "\n   :undoc-members:" if stub(home(value)) else ""
            yield (
                f".. autoclass:: {name}\n   :members:\n   :special-members: __call__\n"
                f"   :inherited-members: {BASES}{compiled}"
            )


def extend(_app: Sphinx, page: str, source: list[str]) -> None:
    if page != PAGE:
        return
    # What two modules offer is described in the inner one, under the name that it has for itself.
    names = {
        id(value): f"{module.__name__}.{value.__name__}"
        for module in modules()
        for value in public(module).values()
    }
    for module in modules():
        text = "\n\n".join(entries(module, names))
        source[0] += f"\n## {module.__name__}\n\n```{{eval-rst}}\n{text}\n```\n"


def look_in_the_package(_app: Sphinx, tree: nodes.document) -> None:
    """A docstring names a function of another module as a user does, without that module."""
    for reference in tree.findall(addnodes.pending_xref):
        if reference["reftype"] == "func" and reference["reftarget"] in public(gpufft):
            reference["py:module"] = gpufft.__name__


def setup(app: Sphinx) -> None:
    app.connect("source-read", extend)
    app.connect("autodoc-process-signature", signature)
    app.connect("doctree-read", look_in_the_package)
