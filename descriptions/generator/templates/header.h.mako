<%!
    import textwrap

    from generator.declarations import cpp

    def comment(text, indent=""):
        lines = text.splitlines() if "\n" in text else textwrap.wrap(text, 89)
        if len(lines) == 1:
            return f"/** {text} */"
        return f"\n{indent} *".join(["/**", *(f" {line}".rstrip() for line in lines), "/"])
%>\
<%def name="documented(help, declaration)">\
% if help:
    ${comment(help, "    ")}
% endif
    ${cpp(declaration)};\
</%def>\
/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Generated from descriptions/${"twins/" if header.twins else ""}${header.name}.yml. */
#ifndef GNURADIO_GPUFFT_${header.name.upper()}_H
#define GNURADIO_GPUFFT_${header.name.upper()}_H

% if header.help:
/**
 * @file
 * ${header.help}
 */

% endif
#include <gnuradio/gpufft/block.h>
% for name in (name for face in header.interfaces for name in face.includes):
#include <${name}>
% endfor

namespace gr::gpufft
{
% for face in header.interfaces:

% if face.preamble:
${face.preamble}
% endif
% if face.keywords:
  % if face.keywords_help:
${comment(face.keywords_help)}
  % endif
struct ${face.struct}${" : device_options" if face.on_device else ""} {
  % for field, help in face.keywords.items():
${documented(help, field)}
  % endfor
};

% endif
${comment(face.help)}
% if face.template:
template <class ${", class ".join(face.template)}>
% endif
class GR_GPUFFT_API ${face.name} : virtual public ${face.base}
{
public:
    using sptr = std::shared_ptr<${face.name}>;

% if face.make_help:
    ${comment(face.make_help, "    ")}
% endif
    static sptr make(
% for argument in (each for each in face.make if each != "*"):
        ${cpp(argument)},
% endfor
        const ${face.struct} &options${"" if face.needs_options else " = {}"});
% for method, help in face.methods.items():

${documented(help, f"virtual {method} = 0")}
% endfor
% if face.ratio:

    virtual unsigned ${face.ratio}() const = 0;
% endif
};
% for name, types in face.variants.items():
using ${name} = ${face.name}<${", ".join(types)}>;
% endfor
% endfor

} // namespace gr::gpufft

#endif
