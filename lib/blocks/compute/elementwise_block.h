/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_ELEMENTWISE_BLOCK_H
#define GPUFFT_BLOCKS_COMPUTE_ELEMENTWISE_BLOCK_H

/* The mechanism of every twin that is one gpufft_operation. */

#include "blocks/scheduler/device_base.h"

#include <gpufft/elementwise.h>

namespace gr::gpufft
{

/** T is the type of the values, for an operation that has a choice. */
template <class T = gr_complex, class Constant = float>
gpufft_elementwise_config describe(gpufft_operation operation, size_t vector_length,
                                   const std::vector<Constant> &constants = {})
{
    gpufft_elementwise_config config{};
    config.operation = operation;
    config.real = std::is_same_v<T, float>;
    config.vector_length = at_least(1, static_cast<int64_t>(vector_length), "vlen");
    config.constants = reinterpret_cast<const float *>(constants.data());
    config.constant_count = constants.size();
    return config;
}

class elementwise_block : public device_base
{
public:
    bool check_topology(int ninputs, int noutputs) override;

protected:
    /** One item of the C object's is `taken` items of the block's input, and `given` of its output.
     */
    elementwise_block(const gpufft_elementwise_config &config, const device_options &options,
                      size_t taken = 1, size_t given = 1);

    void set_constants(const void *constants, size_t count);

    const size_t d_taken, d_given;
    handle<gpufft_elementwise, gpufft_elementwise_destroy> d_step;

private:
    cadence current_cadence() const final;
    void begin_stream(bool fresh) final;
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) final;

    const gpufft_operation d_operation; /**< With all of its ports connected. */
    gpufft_elementwise_config d_config;
};

/** A twin with no methods of its own. */
template <class Face>
struct plain final : Face, elementwise_block {
    plain(const char *name, const gpufft_elementwise_config &config, const device_options &options)
        : gr::block(name, any_item(), any_item(2)), elementwise_block(config, options)
    {
    }
};

/** For an operation whose constant is one float, to which each twin gives a name of its own. */
class scaling_block : public elementwise_block
{
protected:
    scaling_block(const gpufft_elementwise_config &config, const device_options &options,
                  size_t taken = 1, size_t given = 1)
        : elementwise_block(config, options, taken, given), d_factor(*config.constants)
    {
    }

    void set_factor(const char *name, float factor)
    {
        if (try_to_set(name, [&] { set_constants(&factor, 1); }))
            d_factor = factor;
    }

    std::atomic<float> d_factor;
};

} // namespace gr::gpufft

#endif
