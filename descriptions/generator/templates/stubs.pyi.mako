## SPDX-License-Identifier: GPL-3.0-or-later
<%!
    DEVICE = ['device: str = "auto"', "ring_bytes: int = 0", "max_wait_s: float = ..."]

    def parameter(argument):
        annotation, default = argument.crossing.annotation, argument.default
        if default is None:
            return f"{argument.keyword}: {annotation}"
        default = {"true": "True", "false": "False", "": argument.crossing.empty}.get(default, default)
        if default == "None" and not annotation.endswith("None"):
            annotation += " | None"
        return f"{argument.keyword}: {annotation} = {default.replace('{', '[').replace('}', ']')}"

    def parameters(face, block):
        listed = [*map(parameter, block.arguments + block.keywords)]
        listed.insert(block.positional, "*")
        return listed + DEVICE * face.on_device
%>
# The rest is generated from descriptions/.
from os import PathLike
from typing import overload
% for face in faces:
  % for block in face.blocks():

class ${block.name}(_${face.base}):
    def __init__(
        ${", ".join(["self", *parameters(face, block)])}
    ) -> None: ...
    % for method in block.methods:
      % if [each.name for each in block.methods].count(method.name) > 1:
    @overload
      % endif
    def ${method.name}(${", ".join(["self", *map(parameter, method.arguments)])}) -> ${method.annotation}: ...
    % endfor
    % if face.ratio:
    def ${face.ratio}(self) -> int: ...
    def set_${face.ratio}(self, ${face.ratio}: int) -> None: ...
    % endif
  % endfor
  % for alias, name in face.aliases.items():

${alias}: type[${name}]
  % endfor
% endfor
