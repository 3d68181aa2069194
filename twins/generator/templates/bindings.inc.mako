/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Generated from the descriptions in twins/. bindings/blocks/twins.cc ends by including this. */
<%!
    import json

    def parameters(arguments):
        return [f"{each.crossing.taken_as} {each.name}" for each in arguments]

    def converted(argument):
        return argument.crossing.conversion.format(argument.name)

    def keyword(argument):
        # pybind11 would take None for a pointer to nothing.
        none = ".none(false)" if argument.type == "pmt::pmt_t" else ""
        return f'py::arg("{argument.name}"){none}' + (argument.default and f" = {argument.default}")
%>
% for header in headers:
#include <gnuradio/gpufft/${header.name}.h>
% endfor

void bind_twins(py::module_ &module)
{
% for twin in twins:
  % for block in twin.blocks():
    {
        using Block = gr::gpufft::${block.name};
        auto type = block_class<Block>(module, "${block.name}", ${json.dumps(twin.help)});
        type.def(
            py::init([](${", ".join([*parameters(block.arguments + block.keywords), "DEVICE_PARAMETERS"])}) {
                auto options = device_options<gr::gpufft::${twin.options}>(device, ring_bytes, max_wait_s);
    % for each in block.keywords:
                options.${each.name} = ${converted(each)};
    % endfor
                return released(${", ".join(["Block::make", *map(converted, block.arguments), "options"])});
            }),
            ${", ".join([*map(keyword, block.arguments), "py::kw_only()", *map(keyword, block.keywords)])},
            DEVICE_KEYWORDS);
    % for method in block.methods:
        type.def(
            "${method.name}",
            [](${", ".join(["Block &block", *parameters(method.arguments)])}) {
                return released(&Block::${", ".join([method.name, "block", *map(converted, method.arguments)])});
            },
            ${", ".join([*map(keyword, method.arguments), json.dumps(method.help)])});
    % endfor
    % if twin.ratio:
        bind_fixed_ratio(type, "${twin.ratio}", &Block::${twin.ratio});
    % endif
    }
  % endfor
  % for alias, name in twin.aliases.items():
    module.attr("${alias}") = module.attr("${name}");
  % endfor
% endfor
}
