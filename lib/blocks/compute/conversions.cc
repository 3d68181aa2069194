/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/conversions.h>

#include "blocks/compute/elementwise_block.h"

namespace gr::gpufft
{
namespace
{

template <class Face>
struct from_pairs final : Face, scaling_block {
    from_pairs(const char *name, gpufft_operation operation, bool vector_input, bool swap,
               float divisor, const device_options &options)
        : gr::block(name, any_item(), any_item()),
          scaling_block(describe(operation, 1, {divisor}), options, vector_input ? 1 : 2)
    {
        check(gpufft_elementwise_set_swap(d_step.get(), swap));
    }

    /* NOLINTNEXTLINE(*-override): only one of the two faces has it. */
    void set_swap(bool swap)
    {
        try_to_set("swap", [&] { check(gpufft_elementwise_set_swap(d_step.get(), swap)); });
    }
    void set_scale_factor(float divisor) override { set_factor("scale_factor", divisor); }
    unsigned decimation() const override { return static_cast<unsigned>(d_taken); }
};

template <class Face>
struct to_pairs_of final : Face, scaling_block {
    to_pairs_of(const char *name, gpufft_operation operation, bool vector_output, float factor,
                const device_options &options)
        : gr::block(name, any_item(), any_item()),
          scaling_block(describe(operation, 1, {factor}), options, 1, vector_output ? 1 : 2)
    {
    }

    void set_scale_factor(float factor) override { set_factor("scale_factor", factor); }
    unsigned interpolation() const override { return static_cast<unsigned>(d_given); }
};

template <class Face>
struct with_scale final : Face, scaling_block {
    with_scale(const char *name, gpufft_operation operation, size_t vector_length, float scale,
               const device_options &options)
        : gr::block(name, any_item(), any_item()),
          scaling_block(describe<float>(operation, vector_length, {scale}), options)
    {
    }

    float scale() const override { return d_factor; }
    void set_scale(float scale) override { set_factor("scale", scale); }
};

} // namespace
} // namespace gr::gpufft

#include "twins/conversions.inc"
