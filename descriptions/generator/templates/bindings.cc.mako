/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Generated from descriptions/. */
<%!
    import json

    EMPTY = {"None": "py::none()", "[]": "py::list()", "()": "py::list()", '""': '""', "...": "py::dict()"}

    def parameters(arguments):
        return [f"const {each.crossing.taken_as} &{each.name}" for each in arguments]

    def converted(argument):
        return argument.crossing.conversion.format(argument.name)

    def keyword(argument, value=""):
        # pybind11 would take None for a pointer to nothing.
        text = f'py::arg("{argument.keyword}")' + (".none(false)" if argument.type == "pmt::pmt_t" else "")
        if argument.default is None:
            return text
        return f"{text} = {(value or argument.default) if argument.default else EMPTY[argument.crossing.empty]}"

    def keywords(face, block):
        listed = [*map(keyword, block.arguments)]
        listed.insert(block.positional, "py::kw_only()")
        listed += [keyword(each, f"Options().{each.name}") for each in block.keywords]
        return listed + ["DEVICE_KEYWORDS"] * face.on_device

    def call(face, name, *arguments):
        return f"{'std::invoke' if name in face.keeps_gil else 'released'}({', '.join(arguments)})"
%>
#include "bindings/blocks/described.h"

% for header in headers:
#include <gnuradio/gpufft/${header.name}.h>
% endfor

% for other in others:
void bind_${other}(py::module_ &module);
% endfor

void bind_${part}(py::module_ &module)
{
% for other in others:
    bind_${other}(module);
% endfor
% for face in (each for header in headers for each in header.interfaces):
  % for block in face.blocks():
    {
        using Block = gr::gpufft::${block.name};
        using Options = gr::gpufft::${face.struct};
        auto type = block_class<Block, gr::gpufft::${face.base}>(module, "${block.name}", ${json.dumps(face.help)});
        type.def(
            py::init([](${", ".join(parameters(block.arguments + block.keywords) + ["DEVICE_PARAMETERS"] * face.on_device)}) {
                auto options = ${"to_options<Options>(device, ring_bytes, max_wait_s)" if face.on_device else "Options()"};
    % for each in block.keywords:
                options.${each.name} = ${converted(each)};
    % endfor
                return ${call(face, "make", "Block::make", *map(converted, block.arguments), "options")};
            }),
            ${", ".join(keywords(face, block))});
    % for method in block.methods:
<%
    # Overloads are told apart by their arguments, so the call is written out.
    member = f"[&](const auto &...given) {{ return block.{method.name}(given...); }}"
%>\
        type.def(
            "${method.name}",
            [](${", ".join(["Block &block", *parameters(method.arguments)])}) {
                return ${method.conversion}(${call(face, method.name, member, *map(converted, method.arguments))});
            },
            ${", ".join([*map(keyword, method.arguments), json.dumps(method.help)])});
    % endfor
    % if face.ratio:
        bind_fixed_ratio(type, "${face.ratio}", &Block::${face.ratio});
    % endif
    }
  % endfor
  % for alias, name in face.aliases.items():
    module.attr("${alias}") = module.attr("${name}");
  % endfor
% endfor
}
