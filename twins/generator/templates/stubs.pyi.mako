## SPDX-License-Identifier: GPL-3.0-or-later
<%!
    DEVICE = ['device: str = "auto"', "ring_bytes: int = 0", "max_wait_s: float = ..."]

    def parameter(argument):
        default = {"true": "True", "false": "False"}.get(argument.default, argument.default)
        return f"{argument.name}: {argument.crossing.annotation}" + (default and f" = {default}")
%>
# The rest is generated from the descriptions in twins/.
% for twin in twins:
  % for block in twin.blocks():

class ${block.name}(_device_block):
    def __init__(
        ${", ".join(["self", *map(parameter, block.arguments), "*", *map(parameter, block.keywords), *DEVICE])}
    ) -> None: ...
    % for method in block.methods:
    def ${method.name}(${", ".join(["self", *map(parameter, method.arguments)])}) -> ${method.result}: ...
    % endfor
    % if twin.ratio:
    def ${twin.ratio}(self) -> int: ...
    def set_${twin.ratio}(self, ${twin.ratio}: int) -> None: ...
    % endif
  % endfor
  % for alias, name in twin.aliases.items():

${alias}: type[${name}]
  % endfor
% endfor
