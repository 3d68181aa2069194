/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Generated from descriptions/twins/${header.name}.yml. The file of its mechanisms ends by including this. */

namespace gr::gpufft
{
% for twin in header.twins:
<%
    *others, last = twin.blocks()
    face = f"{twin.name}<{', '.join(twin.template)}>" if twin.template else twin.name
    parameters = [each.partition(" = ")[0] for each in twin.make]
    given = [twin.given] if twin.given else [each.name for each in last.arguments]
%>
% if twin.template:
template <class ${", class ".join(twin.template)}>
% endif
auto ${face}::make(${", ".join([*parameters, f"const {twin.struct} &options"])}) -> sptr
{
    const char *const name =
% for block in others:
        std::is_same_v<${twin.name}, ${block.name}> ? "gpufft_${block.name}" :
% endfor
        "gpufft_${last.name}";
    return gnuradio::make_block_sptr<${twin.mechanism}>(${", ".join(["name", *given, "options"])});
}
% for types in twin.variants.values():
template class ${twin.name}<${", ".join(types)}>;
% endfor
% endfor

} // namespace gr::gpufft
