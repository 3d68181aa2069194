/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/averaging.h>

#include "blocks/scheduler/device_base.h"
#include "blocks/scheduler/ring_size.h"
#include "blocks/setter_mutex.h"

#include <gpufft/averaging.h>

#include <complex>
#include <optional>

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

class smoothing_block : public device_base
{
protected:
    smoothing_block(const gpufft_smoother_config &config, const device_options &options)
        : device_base(options, 1),
          d_smoother(create<decltype(d_smoother)>(gpufft_smoother_create, c_device(), &config))
    {
        set_item_bytes(config.floats * sizeof(float),
                       (config.rms ? 1 : config.floats) * sizeof(float));
    }

    const handle<gpufft_smoother, gpufft_smoother_destroy> d_smoother;

private:
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) final
    {
        const size_t items = std::min(count, room);
        check(gpufft_smoother_process(d_smoother.get(), inputs[0], outputs[0], items));
        return {items, items};
    }
};

template <class T>
struct single_pole_impl final : single_pole_iir_filter<T>, smoothing_block {
    single_pole_impl(const char *name, double alpha, unsigned vector_length,
                     const device_options &options)
        : gr::block(name, any_item(), any_item()),
          smoothing_block({floats_of<T>(vector_length), alpha, false}, options)
    {
    }

    void set_taps(double alpha) override
    {
        try_to_set("alpha", [&] { check(gpufft_smoother_set_alpha(d_smoother.get(), alpha)); });
    }
};

template <class T>
struct rms_impl final : rms<T>, smoothing_block {
    rms_impl(const char *name, double alpha, const device_options &options)
        : gr::block(name, any_item(), any_item()),
          smoothing_block({floats_of<T>(1), alpha, true}, options)
    {
    }

    void set_alpha(double alpha) override
    {
        try_to_set("alpha", [&] {
            check(gpufft_smoother_set_alpha(d_smoother.get(), alpha));
            check(gpufft_smoother_reset(d_smoother.get()));
        });
    }
};

class sliding_block : public device_base
{
protected:
    sliding_block(const gpufft_moving_sum_config &config, const device_options &options)
        : device_base(options, 1),
          d_sum(create<decltype(d_sum)>(gpufft_moving_sum_create, c_device(), &config))
    {
        set_item_bytes(config.floats * sizeof(float), config.floats * sizeof(float));
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        gpufft_progress done{};
        check(gpufft_moving_sum_process(d_sum.get(), inputs[0], count, outputs[0], room, &done));
        return done;
    }

    const handle<gpufft_moving_sum, gpufft_moving_sum_destroy> d_sum;

private:
    bool holds_output() const final { return gpufft_moving_sum_pending(d_sum.get()) > 0; }

    size_t flush(gr_vector_void_star &outputs, size_t room) final
    {
        return process({nullptr}, 0, outputs, room).produced;
    }
};

template <class T>
class moving_average_impl final : public moving_average<T>, public sliding_block
{
public:
    moving_average_impl(const char *name, int length, T scale, int /*max_iter*/,
                        unsigned vector_length, const device_options &options)
        : gr::block(name, any_item(), any_item()),
          sliding_block({floats_of<T>(vector_length), at_least(1, length, "length"), 0}, options),
          d_length(length)
    {
        set_scale(scale);
    }

    int length() const override { return d_length; }

    T scale() const override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        return d_scale;
    }

    void set_length_and_scale(int length, T scale) override { change(length, scale); }
    void set_length(int length) override { change(length, {}); }
    void set_scale(T scale) override { change({}, scale); }

private:
    void change(std::optional<int> new_length, std::optional<T> new_scale)
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        const int length = raised_to(1, new_length.value_or(d_length), "length");
        const T scale = new_scale.value_or(d_scale);
        try_to_set(new_length ? "length" : "scale", [&] {
            check(gpufft_moving_sum_set(d_sum.get(), length, std::real(scale), std::imag(scale)));
            d_length = length;
            d_scale = scale;
        });
    }

    /* A longer window leaves the output behind, for which a branch beside it needs room. */
    cadence current_cadence() const override
    {
        cadence stream;
        stream.held_items =
            std::min<size_t>(d_length, mebibyte / input_signature()->sizeof_stream_item(0));
        return stream;
    }

    /* A length that was set before the first stream moves its windows, as one that is set later. */
    void begin_stream(bool fresh) override
    {
        if (std::exchange(d_has_run, true) && fresh)
            check(gpufft_moving_sum_reset(d_sum.get()));
    }

    mutable setter_mutex d_mutex;
    std::atomic<int> d_length;
    T d_scale{};
    bool d_has_run = false;
};

template <class T>
class dc_blocker_impl final : public dc_blocker<T>, public sliding_block
{
public:
    dc_blocker_impl(const char *name, int length, bool long_form, const device_options &options)
        : gr::block(name, any_item(), any_item()),
          sliding_block({floats_of<T>(1), at_least(1, length, "D"), long_form ? 4U : 2U}, options),
          d_delay((length - 1) * (long_form ? 2 : 1))
    {
    }

    int group_delay() override { return d_delay; }

private:
    const int d_delay;
};

} // namespace
} // namespace gr::gpufft

#include "twins/averaging.inc"
