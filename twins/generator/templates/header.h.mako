<%!
    import textwrap

    def comment(text, indent=""):
        lines = textwrap.wrap(text, 89)
        if len(lines) == 1:
            return f"/** {text} */"
        return f"\n{indent} *".join(["/**", *(f" {line}" for line in lines), "/"])
%>\
/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Generated from twins/${header.name}.yml. */
#ifndef GNURADIO_GPUFFT_${header.name.upper()}_H
#define GNURADIO_GPUFFT_${header.name.upper()}_H

/**
 * @file
 * ${header.help}
 */

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{
% for twin in header.twins:

% if twin.keywords:
struct ${twin.options} : device_options {
  % for field, help in twin.keywords.items():
    ${field}; /**< ${help} */
  % endfor
};

% endif
${comment(twin.help)}
% if twin.template:
template <class ${", class ".join(twin.template)}>
% endif
class GR_GPUFFT_API ${twin.name} : virtual public device_block
{
public:
    using sptr = std::shared_ptr<${twin.name}>;

    static sptr make(
% for argument in twin.make:
        ${argument},
% endfor
        const ${twin.options} &options = {});
% for method, help in twin.methods.items():

  % if help:
    ${comment(help, "    ")}
  % endif
    virtual ${method} = 0;
% endfor
% if twin.ratio:

    virtual unsigned ${twin.ratio}() const = 0;
% endif
};
% for name, types in twin.variants.items():
using ${name} = ${twin.name}<${", ".join(types)}>;
% endfor
% endfor

} // namespace gr::gpufft

#endif
