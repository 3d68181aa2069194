/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/conversions.h>

#include "blocks/compute/elementwise_block.h"
#include "blocks/setter_mutex.h"

#include <array>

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

class float_to_uchar_impl final : public float_to_uchar, public elementwise_block
{
public:
    float_to_uchar_impl(const char *name, size_t vector_length, float scale, float bias,
                        const device_options &options)
        : gr::block(name, any_item(), any_item()),
          elementwise_block(
              describe<float>(GPUFFT_OPERATION_TO_UINT8, vector_length, {scale, bias}), options),
          d_constants{scale, bias}
    {
    }

    float scale() const override { return d_constants[0]; }
    float bias() const override { return d_constants[1]; }
    void set_scale(float scale) override { set("scale", 0, scale); }
    void set_bias(float bias) override { set("bias", 1, bias); }

private:
    void set(const char *name, size_t index, float value)
    {
        const std::lock_guard guard(d_mutex);
        std::array<float, 2> constants{scale(), bias()};
        constants.at(index) = value;
        if (try_to_set(name, [&] { set_constants(constants.data(), 2); }))
            d_constants.at(index) = value;
    }

    setter_mutex d_mutex;
    std::array<std::atomic<float>, 2> d_constants;
};

} // namespace
} // namespace gr::gpufft

#include "twins/conversions.inc"
