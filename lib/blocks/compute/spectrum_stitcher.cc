/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/spectrum_stitcher.h>

#include "blocks/row_tags.h"
#include "blocks/scheduler/device_base.h"
#include "blocks/scheduler/row_sink.h"

#include <gpufft/stitcher.h>

namespace gr::gpufft
{
namespace
{

class spectrum_stitcher_impl final : public spectrum_stitcher, public device_base
{
public:
    spectrum_stitcher_impl(int bins, double low_hz, double high_hz,
                           const spectrum_stitcher_options &options)
        : gr::block("gpufft_spectrum_stitcher", any_item(), any_item()),
          device_base({"cpu"}, 1), d_config{at_least(1, bins, "bins"),
                                            low_hz,
                                            high_hz,
                                            keep_zero(options.usable),
                                            at_least(0, options.output_bins, "output_bins"),
                                            GPUFFT_TRACE_MEAN}
    {
        renew();
        d_axis = gpufft_stitcher_read_info(d_stitcher.get());
        set_item_bytes(d_config.bins * sizeof(float), d_axis.bins * sizeof(float));
        set_tag_propagation_policy(TPP_DONT);
    }

    size_t bins() const override { return d_axis.bins; }
    uint64_t sweeps() const override { return d_sweeps; }
    uint64_t dropped_sweeps() const override { return d_dropped_sweeps; }
    std::vector<double> frequencies() const override { return frequencies_of(d_axis); }

private:
    void renew()
    {
        d_stitcher = create<decltype(d_stitcher)>(gpufft_stitcher_create, &d_config);
        d_sweeps = d_dropped_sweeps = 0;
    }

    /* Few rows come out, so the input's ring is not sized by the output's. */
    cadence current_cadence() const override
    {
        cadence stream{std::max<size_t>(d_axis.bins / d_config.bins, 1)};
        stream.returns_early = stream.writes_mirror = false;
        return stream;
    }

    void begin_stream(bool fresh) override
    {
        d_rows = {};
        d_tagger = {};
        if (fresh)
            renew();
    }

    /** Returns `produced`. */
    size_t publish(size_t produced, const gpufft_row &row, uint64_t offset)
    {
        const gpufft_stitcher_info state = gpufft_stitcher_read_info(d_stitcher.get());
        d_sweeps = state.sweeps;
        d_dropped_sweeps = state.dropped_sweeps;
        if (produced == 0)
            return 0;
        d_tagger.describe(&row, 1, offset, {d_config.trace},
                          [this](unsigned port, const tag_t &tag) { add_item_tag(port, tag); });
        add_item_tag(0, offset, pmt::intern("sweep_s"),
                     pmt::from_double(static_cast<double>(row.sample_step) / row.sample_rate_hz));
        if (state.unseen_bins > 0 && !std::exchange(d_told_of_unseen, true))
            d_logger->warn("a sweep did not reach {:d} of the {:d} bins. Unless it was cut short, "
                           "give the source the "
                           "same range and usable, and a dwell that holds a frame",
                           state.unseen_bins, state.bins);
        return produced;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        const uint64_t first = input_offset();
        get_tags_in_range(d_tags, 0, first, first + count);
        d_rows.take(d_tags);
        d_open = true;
        gpufft_progress done{};
        for (; done.consumed < count && done.produced < room; done.consumed++) {
            const std::optional<gpufft_row> row = d_rows.at(first + done.consumed);
            if (!row)
                continue;
            /* Only the rows say which trace they are. */
            if (std::exchange(d_config.trace, d_rows.trace()) != d_rows.trace())
                renew();
            gpufft_row sweep{};
            size_t produced = 0;
            check(gpufft_stitcher_process(
                d_stitcher.get(),
                static_cast<const float *>(inputs[0]) + done.consumed * d_config.bins, &*row,
                static_cast<float *>(outputs[0]) + done.produced * d_axis.bins, &sweep, &produced));
            done.produced += publish(produced, sweep, output_offset() + done.produced);
        }
        return done;
    }

    bool holds_output() const override { return d_open; }

    size_t flush(gr_vector_void_star &outputs, size_t /*room*/) override
    {
        d_open = false;
        d_rows.finish();
        gpufft_row sweep{};
        size_t produced = 0;
        check(gpufft_stitcher_flush(d_stitcher.get(), static_cast<float *>(outputs[0]), &sweep,
                                    &produced));
        return publish(produced, sweep, output_offset());
    }

    gpufft_stitcher_config d_config;
    gpufft_stitcher_info d_axis{};
    handle<gpufft_stitcher, gpufft_stitcher_destroy> d_stitcher;
    std::atomic<uint64_t> d_sweeps = 0, d_dropped_sweeps = 0;
    std::vector<tag_t> d_tags;
    row_reader d_rows;
    row_tagger d_tagger;
    bool d_open = false, d_told_of_unseen = false;
};

} // namespace

spectrum_stitcher::sptr spectrum_stitcher::make(int bins, double low_hz, double high_hz,
                                                const spectrum_stitcher_options &options)
{
    return gnuradio::make_block_sptr<spectrum_stitcher_impl>(bins, low_hz, high_hz, options);
}

} // namespace gr::gpufft
