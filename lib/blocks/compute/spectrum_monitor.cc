/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/spectrum_monitor.h>

#include "blocks/compute/monitor_block.h"
#include "blocks/row_tags.h"
#include "blocks/scheduler/device_base.h"

#include <algorithm>
#include <utility>

namespace gr::gpufft
{
namespace
{

constexpr size_t most_rows_a_call = 16384;
constexpr uint64_t most_fruitless_breaks = 16;

std::vector<gpufft_trace> to_traces(const std::vector<std::string> &names)
{
    at_least(1, static_cast<int64_t>(names.size()), "the number of traces");
    std::vector<gpufft_trace> traces(names.size());
    for (size_t i = 0; i < names.size(); i++)
        check(gpufft_trace_parse(names[i].c_str(), &traces[i]));
    return traces;
}

gpufft_persistence_config to_persistence(const spectrum_monitor_options &options)
{
    if (options.persistence_rate_hz == 0.0)
        return {};
    return {at_least(1, options.persistence_levels, "persistence_levels"),
            at_least(1, options.persistence_bins, "persistence_bins"), options.persistence_min_db,
            options.persistence_max_db, options.persistence_decay_s};
}

class spectrum_monitor_impl final : public monitor_block<spectrum_monitor, device_base>
{
public:
    spectrum_monitor_impl(int fft_size, double sample_rate, const spectrum_monitor_options &options)
        : gr::block("gpufft_spectrum_monitor", any_item(), any_item(GPUFFT_MAX_TRACES)),
          monitor_block(options), d_traces(to_traces(options.traces)),
          d_persistence(to_persistence(options))
    {
        gpufft_monitor_config config{};
        config.fft_size = at_least(1, fft_size, "fft_size");
        config.sample_rate_hz = sample_rate;
        config.window = to_window(options.window);
        config.overlap = options.overlap;
        config.average = at_least(1, options.average, "average");
        config.average_s = options.average_s;
        config.traces = d_traces.data();
        config.trace_count = d_traces.size();
        check(gpufft_unit_parse(options.unit.c_str(), &d_unit));
        config.unit = d_unit;
        config.calibration_db = {options.calibration_db.data(), options.calibration_db.size()};
        config.threshold = {options.threshold.data(), options.threshold.size()};
        config.display_bins = at_least(0, options.display_bins, "display_bins");
        config.persistence = d_persistence;
        config.persistence_rate_hz = options.persistence_rate_hz;
        config.threads = d_threads;
        config.taps_per_bin = at_least(1, options.taps_per_bin, "taps_per_bin");
        make_monitor(config, options);

        const bool is_encoded = config.encoding.bits > 0;
        d_takes_floats =
            is_encoded ? config.encoding.number == GPUFFT_NUMBER_FLOAT
                       : config.format == GPUFFT_FORMAT_CF32 || config.format == GPUFFT_FORMAT_F32;
        d_bins = info().bins;
        d_counts.resize(d_persistence.levels * info().persistence_bins);
        set_item_bytes(d_sample_bytes, d_bins * sizeof(float), static_cast<int>(d_traces.size()));
        set_tag_propagation_policy(TPP_DONT);
        message_port_register_out(pmt::intern("persistence"));
        warn_of_bluestein(*d_logger, "fft_size", config.fft_size);
    }

    size_t bins() const override { return d_bins; }
    double rbw_hz() const override { return info().rbw_hz; }
    double min_burst_s() const override { return info().min_burst_s; }
    int64_t average() const override { return static_cast<int64_t>(info().average); }
    uint64_t frames() const override { return info().frames; }
    uint64_t spoiled_frames() const override { return info().spoiled_frames; }
    uint64_t rows() const override { return info().rows; }
    uint64_t breaks() const override { return info().breaks; }

    std::vector<double> frequencies() const override { return frequencies_of(info()); }

    void set_average(int64_t frames) override
    {
        try_to_set("average", [&] {
            check(gpufft_monitor_set_average(d_monitor.get(), at_least(1, frames, "average")));
        });
    }

    void set_average_s(double seconds) override
    {
        try_to_set("average_s",
                   [&] { check(gpufft_monitor_set_average_s(d_monitor.get(), seconds)); });
    }

    void set_threshold(const std::vector<float> &threshold) override
    {
        const gpufft_levels levels{threshold.data(), threshold.size()};
        try_to_set("threshold",
                   [&] { check(gpufft_monitor_set_threshold(d_monitor.get(), &levels)); });
    }

private:
    void obey_more(const command &order) override
    {
        if (order.average)
            set_average(*order.average);
        if (order.threshold)
            set_threshold(*order.threshold);
    }

    cadence current_cadence() const override
    {
        const gpufft_monitor_info state = info();
        cadence stream{state.hop * state.average, state.hop};
        stream.gpu_ring_bytes = gpu_ring_bytes();
        /* The host must see which rows are spoiled, which only floats can be. */
        stream.returns_early = !d_takes_floats;
        return stream;
    }

    void begin_stream(bool fresh) override
    {
        d_tagger = {};
        monitor_block::begin_stream(fresh);
    }

    gpufft_monitor_output room_after(size_t produced, gr_vector_void_star &outputs, size_t room)
    {
        const size_t count = std::min(room - produced, most_rows_a_call);
        d_rows.resize(std::max(d_rows.size(), count));
        gpufft_monitor_output output{{}, d_rows.data(), count};
        for (size_t port = 0; port < outputs.size(); port++)
            output.traces[port] = static_cast<float *>(outputs[port]) + produced * d_bins;
        return output;
    }

    void tag_rows(size_t first, size_t count)
    {
        for (size_t i = 0; i < count; i++)
            d_rows[i].sample_start += origin;
        d_tagger.describe(d_rows.data(), count, output_offset() + first, d_traces,
                          [this](unsigned port, const tag_t &tag) { add_item_tag(port, tag); });
    }

    void publish_persistence()
    {
        double frames = 0;
        check(gpufft_monitor_read_persistence(d_monitor.get(), d_counts.data(), &frames));
        const gpufft_monitor_info state = info();
        dictionary description;
        description.add("bins", pmt::from_uint64(state.persistence_bins));
        description.add("levels", pmt::from_uint64(d_persistence.levels));
        description.add("min_db", d_persistence.min_db);
        description.add("max_db", d_persistence.max_db);
        description.add("unit", pmt::intern(gpufft_unit_name(d_unit)));
        description.add("first_bin_hz", state.persistence_first_bin_hz);
        description.add("bin_hz", state.persistence_bin_hz);
        description.add("frames", frames);
        description.add("samples", pmt::from_uint64(state.samples));
        message_port_pub(
            pmt::intern("persistence"),
            pmt::cons(description.entries, pmt::init_f32vector(d_counts.size(), d_counts)));
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        const std::vector<gpufft_tag> &tags = tags_on(input_offset(), count);
        gpufft_monitor_info state = info();
        gpufft_progress total{};
        while (total.consumed < count && total.produced < room) {
            const gpufft_monitor_output output = room_after(total.produced, outputs, room);
            gpufft_progress done{};
            check(gpufft_monitor_process_tagged(
                d_monitor.get(),
                static_cast<const char *>(inputs[0]) + total.consumed * d_sample_bytes,
                count - total.consumed, tags.data(), tags.size(), &output, &done));
            tag_rows(total.produced, done.produced);
            total.consumed += done.consumed;
            total.produced += done.produced;
            state = info();
            if (state.persistence_due)
                publish_persistence();
        }
        if (state.fruitless_breaks >= most_fruitless_breaks &&
            !std::exchange(d_told_of_breaks, true))
            d_logger->warn("no rows: {:d} breaks have each come before a frame was whole. Lower "
                           "fft_size or settle or, if the source's tags are false, name them in "
                           "ignore_tags",
                           state.fruitless_breaks);
        return total;
    }

    bool holds_output() const override { return info().row_open || info().persistence_unread; }

    size_t flush(gr_vector_void_star &outputs, size_t /*room*/) override
    {
        const gpufft_monitor_output output = room_after(0, outputs, 1);
        size_t produced = 0;
        check(gpufft_monitor_flush(d_monitor.get(), &output, &produced));
        tag_rows(0, produced);
        if (info().persistence_unread && !info().row_open)
            publish_persistence();
        return produced;
    }

    std::vector<gpufft_trace> d_traces;
    gpufft_persistence_config d_persistence;
    bool d_takes_floats = false;
    gpufft_unit d_unit{};
    size_t d_bins = 0;
    bool d_told_of_breaks = false;
    std::vector<gpufft_row> d_rows;
    row_tagger d_tagger;
    std::vector<float> d_counts;
};

} // namespace

spectrum_monitor::sptr spectrum_monitor::make(int fft_size, double sample_rate,
                                              const spectrum_monitor_options &options)
{
    return gnuradio::make_block_sptr<spectrum_monitor_impl>(fft_size, sample_rate, options);
}

} // namespace gr::gpufft
