/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_FILTER_BASE_H
#define GPUFFT_BLOCKS_COMPUTE_FILTER_BASE_H

#include "blocks/compute/decimated_tags.h"
#include "blocks/scheduler/device_base.h"
#include "blocks/setter_mutex.h"

#include <gpufft/filter.h>

#include <mutex>

namespace gr::gpufft
{

/** A block that is one gpufft_filter: every FIR filter and resampler. */
class filter_base : public device_base
{
public:
    bool start() override;

protected:
    /** What an input that ends within a step of the decimation gives for that step. */
    enum class ragged_end { an_output, nothing };

    filter_base(const device_options &options, int nthreads) : device_base(options, nthreads) {}

    /** `config` lacks only its kind, taps and threads. */
    template <class Sample, class Tap>
    void open(gpufft_filter_config config, const std::vector<Tap> &taps, rate_ratio ratio,
              ragged_end end = ragged_end::an_output)
    {
        constexpr bool real_taps = std::is_same_v<Tap, float>;
        config.kind = std::is_same_v<Sample, float>
                          ? (real_taps ? GPUFFT_FILTER_FFF : GPUFFT_FILTER_FCC)
                          : (real_taps ? GPUFFT_FILTER_CCF : GPUFFT_FILTER_CCC);
        config.taps = reinterpret_cast<const float *>(taps.data());
        config.tap_count = taps.size();
        d_end = end;
        open_filter(config, ratio, sizeof(Sample), sizeof(Sample() * Tap()));
    }

    /** For a setter, which keeps its own copy of the taps in `kept`. */
    template <class Tap>
    void replace_taps(std::vector<Tap> &kept, const std::vector<Tap> &taps)
    {
        const std::lock_guard guard(d_taps_mutex);
        try_to_set("taps", [&] {
            check(gpufft_filter_set_taps(filter(), reinterpret_cast<const float *>(taps.data()),
                                         taps.size()));
            kept = taps;
            d_hop = gpufft_filter_hop(filter());
        });
    }

    /** For a filter with a stride. They throw what it refuses. */
    void change_stride(double stride, rate_ratio ratio);
    void change_phase(double phase);

    gpufft_filter *filter() const { return d_filter.get(); }

    mutable setter_mutex d_taps_mutex;
    bool d_stock_holds_frames = false;

private:
    void open_filter(gpufft_filter_config config, rate_ratio ratio, size_t sample_bytes,
                     size_t output_bytes);
    void state_ratio(rate_ratio ratio);
    cadence current_cadence() const override;
    void begin_stream(bool fresh) override;
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override;

    cadence d_cadence;
    ragged_end d_end = ragged_end::an_output;
    std::atomic<size_t> d_hop{};
    decimated_tags d_tags{1, true};
    size_t d_tagged_ahead = 0; /**< Samples not yet consumed whose tags have been passed on. */

    /** Lets a new stride and the ratio of the tags begin with the same call. */
    setter_mutex d_stride_mutex;
    rate_ratio d_ratio;
    bool d_ratio_is_new = false;
    std::optional<double> d_new_phase; /**< It outlasts the reset for a new stream. */

    handle<gpufft_filter, gpufft_filter_destroy> d_filter;
};

} // namespace gr::gpufft

#endif
