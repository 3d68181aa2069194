/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/fft.h>

#include "blocks/compute/arguments.h"
#include "blocks/scheduler/device_base.h"

#include <gpufft/stream_fft.h>

namespace gr::gpufft
{
namespace
{

template <class T>
class fft_impl final : public fft_v<T>, public device_base
{
public:
    fft_impl(const char *name, int fft_size, bool forward, const std::vector<float> &window,
             bool shift, int nthreads, const device_options &options)
        : gr::block(name, any_item(), any_item()), device_base(options, std::max(nthreads, 1)),
          d_size(at_least(1, fft_size, "fft_size"))
    {
        gpufft_stream_fft_config config{};
        config.fft_size = d_size;
        config.format = std::is_same_v<T, float> ? GPUFFT_FORMAT_F32 : GPUFFT_FORMAT_CF32;
        config.window = {nullptr, window.data(), window.size()};
        config.inverse = !forward;
        config.shift = shift;
        config.two_sided = true;
        config.threads = d_threads;
        d_fft = create<decltype(d_fft)>(gpufft_stream_fft_create, c_device(), &config);
        set_item_bytes(d_size * sizeof(T), d_size * sizeof(gr_complex));
        warn_of_bluestein(*d_logger, "fft_size", d_size);
    }

    bool set_window(const std::vector<float> &window) override
    {
        const gpufft_window taps{nullptr, window.data(), window.size()};
        return try_to_set("window",
                          [&] { check(gpufft_stream_fft_set_window(d_fft.get(), &taps)); });
    }

    void set_nthreads(int n) override
    {
        try_to_set("nthreads", [&] {
            check(gpufft_stream_fft_set_threads(d_fft.get(), at_least(1, n, "nthreads")));
            d_threads = n;
        });
    }

    int nthreads() const override { return static_cast<int>(d_threads); }

private:
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        gpufft_progress done{};
        check(gpufft_stream_fft_process(d_fft.get(), inputs[0], std::min(count, room) * d_size,
                                        outputs[0], room, &done));
        return {done.produced, done.produced};
    }

    size_t d_size;
    handle<gpufft_stream_fft, gpufft_stream_fft_destroy> d_fft;
};

} // namespace
} // namespace gr::gpufft

#include "twins/fft.inc"
