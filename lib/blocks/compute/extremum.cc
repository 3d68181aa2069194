/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/extremum.h>

#include "blocks/compute/elementwise_block.h"

#include <gpufft/extremum.h>

namespace gr::gpufft
{
namespace
{

/** Compares within vectors or, if `length_out` is their length, only the inputs with each other. */
template <class Face>
class extreme final : public Face, public device_base
{
public:
    extreme(const char *name, size_t length, size_t length_out, bool lowest, bool locates,
            const device_options &options)
        : gr::block(name, any_item(), any_item(2)),
          device_base(options, 1), d_config{at_least(1, static_cast<int64_t>(length), "vlen"), 0,
                                            lowest, locates},
          d_by_place(length_out == length && !locates)
    {
        if (length_out != 1 && length_out != length)
            throw std::invalid_argument("vlen_out must be 1 or vlen, not " +
                                        std::to_string(length_out));
        take_inputs(1);
        set_ports({1, GPUFFT_MAX_INPUTS, {length * sizeof(float)}},
                  {1, locates ? 2 : 1, {locates ? sizeof(int16_t) : length_out * sizeof(float)}});
    }

    bool check_topology(int ninputs, int noutputs) override
    {
        take_inputs(ninputs);
        return device_base::check_topology(ninputs, noutputs);
    }

private:
    void take_inputs(size_t inputs)
    {
        if (inputs == d_config.inputs)
            return;
        gpufft_extremum_config within = d_config;
        gpufft_elementwise_config across =
            describe(within.lowest ? GPUFFT_OPERATION_MINIMUM : GPUFFT_OPERATION_MAXIMUM,
                     within.vector_length);
        within.inputs = across.inputs = inputs;
        if (d_by_place)
            d_across = create<decltype(d_across)>(gpufft_elementwise_create, c_device(), &across);
        else
            d_within = create<decltype(d_within)>(gpufft_extremum_create, c_device(), &within);
        d_config = within;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        const size_t items = std::min(count, room);
        check(d_by_place
                  ? gpufft_elementwise_process(d_across.get(), inputs.data(), outputs[0], items)
                  : gpufft_extremum_process(d_within.get(), inputs.data(), outputs[0],
                                            outputs.size() > 1 ? outputs[1] : nullptr, items));
        return {items, items};
    }

    gpufft_extremum_config d_config;
    const bool d_by_place;
    handle<gpufft_elementwise, gpufft_elementwise_destroy> d_across;
    handle<gpufft_extremum, gpufft_extremum_destroy> d_within;
};

} // namespace
} // namespace gr::gpufft

#include "twins/extremum.inc"
