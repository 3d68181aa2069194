/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/averaging.h>

#include "blocks/scheduler/device_base.h"

#include <gpufft/averaging.h>

namespace gr::gpufft
{
namespace
{

template <class T>
size_t floats_of(unsigned vector_length)
{
    if (at_least(1, vector_length, "vlen") > GPUFFT_MAX_FFT_SIZE)
        throw std::invalid_argument("vlen must be at most " + std::to_string(GPUFFT_MAX_FFT_SIZE) +
                                    ", not " + std::to_string(vector_length));
    return vector_length * (std::is_same_v<T, float> ? 1 : 2);
}

template <class T>
class integrate_impl final : public integrate<T>, public device_base
{
public:
    integrate_impl(const char *name, int decimation, unsigned vector_length,
                   const device_options &options)
        : gr::block(name, any_item(), any_item()), device_base(options, 1),
          d_decimation(at_least(1, decimation, "decim"))
    {
        const gpufft_integrator_config config{floats_of<T>(vector_length), d_decimation};
        d_integrator =
            create<decltype(d_integrator)>(gpufft_integrator_create, c_device(), &config);
        set_item_bytes(config.floats * sizeof(float), config.floats * sizeof(float));
    }

    unsigned decimation() const override { return static_cast<unsigned>(d_decimation); }

private:
    cadence current_cadence() const override
    {
        cadence stream{d_decimation};
        stream.held_items = d_decimation;
        return stream;
    }

    void begin_stream(bool /*fresh*/) override
    {
        check(gpufft_integrator_reset(d_integrator.get()));
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        gpufft_progress done{};
        check(gpufft_integrator_process(d_integrator.get(), inputs[0], count, outputs[0], room,
                                        &done));
        return done;
    }

    size_t d_decimation;
    handle<gpufft_integrator, gpufft_integrator_destroy> d_integrator;
};

class single_pole_impl final : public single_pole_iir_filter_ff, public device_base
{
public:
    single_pole_impl(const char *name, double alpha, unsigned vector_length,
                     const device_options &options)
        : gr::block(name, any_item(), any_item()), device_base(options, 1)
    {
        const gpufft_smoother_config config{floats_of<float>(vector_length), alpha};
        d_smoother = create<decltype(d_smoother)>(gpufft_smoother_create, c_device(), &config);
        set_item_bytes(config.floats * sizeof(float), config.floats * sizeof(float));
    }

    void set_taps(double alpha) override
    {
        try_to_set("alpha", [&] { check(gpufft_smoother_set_alpha(d_smoother.get(), alpha)); });
    }

private:
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        const size_t items = std::min(count, room);
        check(gpufft_smoother_process(d_smoother.get(), inputs[0], outputs[0], items));
        return {items, items};
    }

    handle<gpufft_smoother, gpufft_smoother_destroy> d_smoother;
};

} // namespace
} // namespace gr::gpufft

#include "twins/averaging.inc"
