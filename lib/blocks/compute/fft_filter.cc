/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/fft_filter.h>

#include "blocks/compute/decimated_tags.h"
#include "blocks/scheduler/device_base.h"
#include "blocks/setter_mutex.h"

#include <gpufft/filter.h>

namespace gr::gpufft
{
namespace
{

template <class Sample, class Tap>
class fft_filter_impl final : public fft_filter<Sample, Tap>, public device_base
{
public:
    fft_filter_impl(const char *name, int decimation, const std::vector<Tap> &taps, int nthreads,
                    const device_options &options)
        : gr::block(name, any_item(), any_item()), device_base(options, std::max(nthreads, 1)),
          d_decimation(at_least(1, decimation, "decimation"))
    {
        gpufft_filter_config config{};
        config.kind = std::is_same_v<Sample, float> ? GPUFFT_FILTER_FFF
                      : std::is_same_v<Tap, float>  ? GPUFFT_FILTER_CCF
                                                    : GPUFFT_FILTER_CCC;
        config.taps = reinterpret_cast<const float *>(taps.data());
        config.tap_count = taps.size();
        config.decimation = d_decimation;
        config.threads = d_threads;
        d_filter = create<decltype(d_filter)>(gpufft_filter_create, c_device(), &config);
        d_taps = taps;
        d_hop = gpufft_filter_hop(d_filter.get());
        if (d_decimation > 1)
            set_tag_propagation_policy(TPP_CUSTOM);
        set_item_bytes(sizeof(Sample), sizeof(Sample));
    }

    void set_taps(const std::vector<Tap> &taps) override
    {
        const std::lock_guard guard(d_taps_mutex);
        try_to_set("taps", [&] {
            check(gpufft_filter_set_taps(
                d_filter.get(), reinterpret_cast<const float *>(taps.data()), taps.size()));
            d_taps = taps;
            d_hop = gpufft_filter_hop(d_filter.get());
        });
    }

    std::vector<Tap> taps() const override
    {
        const std::lock_guard guard(d_taps_mutex);
        return d_taps;
    }

    unsigned decimation() const override { return static_cast<unsigned>(d_decimation); }

    void set_nthreads(int n) override
    {
        try_to_set("nthreads", [&] {
            check(gpufft_filter_set_threads(d_filter.get(), at_least(1, n, "nthreads")));
            d_threads = n;
        });
    }

    int nthreads() const override { return static_cast<int>(d_threads); }

private:
    /* An output comes with the first of its `decimation` samples, but their tags may go on it. */
    cadence current_cadence() const override { return {d_decimation, d_hop, d_decimation, true}; }

    void begin_stream(bool fresh) override
    {
        d_tags.begin(*this);
        if (fresh)
            check(gpufft_filter_reset(d_filter.get()));
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        gpufft_progress done{};
        check(gpufft_filter_process(d_filter.get(), inputs[0], count, outputs[0], room, &done));
        forward_tags(done.consumed, [this](std::vector<tag_t> &tags) { d_tags.restate(tags); });
        return done;
    }

    size_t d_decimation;
    decimated_tags d_tags{d_decimation, true};
    std::atomic<size_t> d_hop{};
    mutable setter_mutex d_taps_mutex;
    std::vector<Tap> d_taps;
    handle<gpufft_filter, gpufft_filter_destroy> d_filter;
};

} // namespace
} // namespace gr::gpufft

#include "twins/fft_filter.inc"
