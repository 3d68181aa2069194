# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells the templates in grc/ what a block's inputs are connected to, while Companion generates.

A template is given only parameters, so these functions lead from one of those to the ports.

While the user edits, a port's `vlen` needs the same answer, and sees only the block's parameters
and imports. So each `imports` template adds the inputs to those names. It does not call this
module, because a flowgraph must open even where the package does not import. A port with a blank
type would inherit its length with no help, but accepts any type, and lags one edit behind if its
block's id sorts before the monitor's.
"""

from __future__ import annotations

import ast
from typing import Any

# Companion's own objects, which have no types.
Argument = Any
Block = Any
Port = Any


class _Substitution(ast.NodeTransformer):
    """Puts what the user typed in place of a block's parameters, in an expression of the block."""

    def __init__(self, block: Block) -> None:
        self._block = block

    def visit_Name(self, node: ast.Name) -> ast.AST:
        parameter = self._block.params.get(node.id)
        if parameter is None:
            return node
        code = repr(parameter.get_value()) if parameter.is_enum() else parameter.to_code()
        return ast.parse(code.strip() or "None", mode="eval").body

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        parameter = self._block.params.get(ast.unparse(node.value))
        if parameter is not None and parameter.is_enum():
            return ast.Constant(parameter.get_opt(node.attr))
        return self.generic_visit(node)


def _inputs(argument: Argument) -> list[Port]:
    return [port for port in argument._param.parent_block.active_sinks if port.domain == "stream"]


def _feeder(port: Port) -> Port:
    """The output that an input will be connected to, or the input itself if there is none."""
    for source in port.resolve_virtual_source():
        block = source.parent_block
        return _feeder(block.sinks[0]) if block.get_bypassed() else source
    return port


def input_bins(argument: Argument) -> str:
    """Code for the vector length that reaches the first input of the argument's block.

    It is an expression, because a Parameter may set the length when the flowgraph starts. It does
    not ask the other block, because Companion may make that one later.
    """
    port = _feeder(_inputs(argument)[0])
    length = port.get_raw("vlen")
    if port.is_sink or not isinstance(length, str):
        return str(port.vlen)
    return ast.unparse(_Substitution(port.parent_block).visit(ast.parse(length, mode="eval")))


def input_count(argument: Argument) -> int:
    """How many inputs the argument's block needs, to have the last one that is connected."""
    used = [int(port.key) for port in _inputs(argument) if any(port.connections(enabled=True))]
    return max(used, default=0) + 1
