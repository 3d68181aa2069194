/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/spectrum_monitor.h>

#include "blocks/compute/breaks.h"
#include "blocks/row_tags.h"
#include "blocks/scheduler/device_base.h"

#include <gnuradio/block_detail.h>

#include <algorithm>
#include <cmath>

namespace gr::gpufft
{
namespace
{

constexpr size_t most_rows_a_call = 16384;
constexpr double ring_seconds = 0.25;
constexpr double smallest_gpu_ring_bytes = 8 << 20, largest_gpu_ring_bytes = 256 << 20;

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
    if (!(options.persistence_rate_hz >= 0.0 && std::isfinite(options.persistence_rate_hz)))
        throw std::invalid_argument("persistence_rate_hz must be finite and 0 or more");
    if (options.persistence_rate_hz == 0.0)
        return {};
    return {at_least(1, options.persistence_levels, "persistence_levels"),
            at_least(1, options.persistence_bins, "persistence_bins"), options.persistence_min_db,
            options.persistence_max_db, options.persistence_decay_s};
}

class spectrum_monitor_impl final : public spectrum_monitor, public device_base
{
public:
    spectrum_monitor_impl(int fft_size, double sample_rate, const spectrum_monitor_options &options)
        : gr::block("gpufft_spectrum_monitor", any_item(), any_item(GPUFFT_MAX_TRACES)),
          device_base(options, options.nthreads), d_traces(to_traces(options.traces)),
          d_persistence(to_persistence(options)), d_persistence_rate_hz(options.persistence_rate_hz)
    {
        gpufft_monitor_config config{};
        config.fft_size = at_least(1, fft_size, "fft_size");
        config.sample_rate_hz = sample_rate;
        config.format = d_format = to_format(options.format);
        config.center_freq_hz = options.center_freq;
        config.window = to_window(options.window);
        config.overlap = options.overlap;
        config.average = at_least(1, options.average, "average");
        config.traces = d_traces.data();
        config.trace_count = d_traces.size();
        check(gpufft_unit_parse(options.unit.c_str(), &d_unit));
        config.unit = d_unit;
        config.calibration_db = {options.calibration_db.data(), options.calibration_db.size()};
        config.threshold = {options.threshold.data(), options.threshold.size()};
        config.settle_samples = at_least(0, options.settle, "settle");
        config.display_bins = at_least(0, options.display_bins, "display_bins");
        config.persistence = d_persistence;
        config.threads = d_threads;
        d_monitor = create<decltype(d_monitor)>(gpufft_monitor_create, c_device(), &config);

        d_sample_bytes = gpufft_format_bytes(config.format);
        d_bins = info().bins;
        d_rows.resize(most_rows_a_call);
        d_counts.resize(d_persistence.levels * info().persistence_bins);
        set_item_bytes(d_sample_bytes, d_bins * sizeof(float), static_cast<int>(d_traces.size()));
        set_tag_propagation_policy(TPP_DONT);
        message_port_register_out(pmt::intern("persistence"));
        message_port_register_in(pmt::intern("cmd"));
        set_msg_handler(pmt::intern("cmd"),
                        [this](const pmt::pmt_t &message) { command(message); });
        warn_of_bluestein("fft_size", config.fft_size);
    }

    size_t bins() const override { return d_bins; }
    double rbw_hz() const override { return tuned().rbw_hz; }
    double min_burst_s() const override { return tuned().min_burst_s; }
    double center_freq() const override { return tuned().center_freq_hz; }
    double sample_rate() const override { return tuned().sample_rate_hz; }
    int64_t average() const override { return static_cast<int64_t>(info().average); }
    uint64_t frames() const override { return info().frames; }
    uint64_t spoiled_frames() const override { return info().spoiled_frames; }
    uint64_t rows() const override { return info().rows; }
    uint64_t breaks() const override { return info().breaks; }

    std::vector<double> frequencies() const override
    {
        const gpufft_monitor_info axis = tuned();
        std::vector<double> hz(d_bins);
        for (size_t bin = 0; bin < d_bins; bin++)
            hz[bin] = axis.first_bin_hz + static_cast<double>(bin) * axis.bin_hz;
        return hz;
    }

    void set_center_freq(double hz) override
    {
        if (hz != center_freq())
            request({0, hz, {}, {}});
    }

    void set_sample_rate(double hz) override
    {
        if (hz != sample_rate())
            request({0, {}, hz, {}});
    }

    void set_time(double time_s) override
    {
        request({0, {}, {}, to_time(pmt::from_double(time_s))});
    }

    void set_average(int64_t frames) override
    {
        check(gpufft_monitor_set_average(d_monitor.get(), at_least(1, frames, "average")));
    }

    void set_threshold(const std::vector<float> &threshold) override
    {
        const gpufft_levels levels{threshold.data(), threshold.size()};
        check(gpufft_monitor_set_threshold(d_monitor.get(), &levels));
    }

private:
    gpufft_monitor_info info() const { return gpufft_monitor_read_info(d_monitor.get()); }

    /** As it will be once the stream has reached the breaks that were asked for. */
    gpufft_monitor_info tuned() const
    {
        const stream_break waiting = d_requested.latest();
        gpufft_monitor_info state = info();
        const double center = waiting.center_freq_hz.value_or(state.center_freq_hz);
        const double rate = waiting.sample_rate_hz.value_or(state.sample_rate_hz);
        const double stretch = rate / state.sample_rate_hz;
        state.first_bin_hz = center + (state.first_bin_hz - state.center_freq_hz) * stretch;
        state.center_freq_hz = center;
        state.sample_rate_hz = rate;
        state.bin_hz *= stretch;
        state.rbw_hz *= stretch;
        state.min_burst_s /= stretch;
        return state;
    }

    void request(const stream_break &change)
    {
        const gpufft_retune retune = change.retune();
        check(gpufft_retune_check(&retune));
        d_requested.add(change);
    }

    /** Keys that are not ours are passed over, so that one message can also tune the radio. */
    bool obey(const std::string &key, const pmt::pmt_t &value)
    {
        if (key == "freq")
            set_center_freq(to_number(value));
        else if (key == "rate")
            set_sample_rate(to_number(value));
        else if (key == "time")
            request({0, {}, {}, to_time(value)});
        else if (key == "average")
            set_average(std::llround(to_number(value)));
        else if (key == "threshold")
            set_threshold(to_floats(value));
        else
            return false;
        return true;
    }

    void command(const pmt::pmt_t &message)
    {
        try {
            const bool single = pmt::is_pair(message) && pmt::is_symbol(pmt::car(message));
            bool known = false;
            for (pmt::pmt_t rest = single ? pmt::list1(message) : message; !pmt::is_null(rest);
                 rest = pmt::cdr(rest))
                known |= obey(pmt::symbol_to_string(pmt::caar(rest)), pmt::cdar(rest));
            if (!known)
                throw std::invalid_argument(
                    "it has none of freq, rate, time, average and threshold");
        } catch (const std::exception &refusal) {
            d_logger->warn("a cmd message was refused: {:s}", refusal.what());
        }
    }

    cadence current_cadence() const override
    {
        const gpufft_monitor_info state = info();
        const double ring_bytes =
            state.sample_rate_hz * ring_seconds * static_cast<double>(d_sample_bytes);
        cadence stream{state.hop * state.average, state.hop};
        stream.gpu_ring_bytes = static_cast<size_t>(
            std::clamp(ring_bytes, smallest_gpu_ring_bytes, largest_gpu_ring_bytes));
        /* Spoiled rows, which only floats can give, are taken out on the host. */
        stream.writes_mirror = false;
        stream.lingers = d_format != GPUFFT_FORMAT_CF32 && d_format != GPUFFT_FORMAT_F32;
        return stream;
    }

    void begin_stream(bool fresh) override
    {
        d_requested.follow(detail()->input(0)->buffer());
        d_previous.reset();
        /* unlock() drops the samples that were queued. */
        if (!fresh)
            return apply({});
        check(gpufft_monitor_reset(d_monitor.get()));
        d_unpublished = 0;
    }

    void apply(const stream_break &change)
    {
        const gpufft_retune retune = change.retune();
        check(gpufft_monitor_retune(d_monitor.get(), &retune));
    }

    /** A tag whose value cannot be used is still a break. */
    void apply_tag(const tag_t &tag)
    {
        try {
            apply(to_break(tag));
        } catch (const std::logic_error &refusal) {
            d_logger->warn("the value of the tag {:s} on sample {:d} was refused: {:s}",
                           pmt::symbol_to_string(tag.key), tag.offset, refusal.what());
            apply({});
        }
    }

    gpufft_monitor_output room_after(size_t produced, gr_vector_void_star &outputs, size_t room)
    {
        gpufft_monitor_output output{{}, d_rows.data(), std::min(room - produced, d_rows.size())};
        for (size_t port = 0; port < outputs.size(); port++)
            output.traces[port] = static_cast<float *>(outputs[port]) + produced * d_bins;
        return output;
    }

    void tag_rows(size_t first, size_t count)
    {
        for (size_t i = 0; i < count; i++) {
            if (!d_previous || !follows(d_rows[i], *d_previous))
                for (unsigned port = 0; port < d_traces.size(); port++)
                    for (const tag_t &tag :
                         row_tags(d_rows[i], d_traces[port], output_offset() + first + i))
                        add_item_tag(port, tag);
            d_previous = d_rows[i];
        }
    }

    uint64_t samples_until_persistence() const
    {
        if (d_counts.empty())
            return UINT64_MAX;
        const gpufft_monitor_info state = info();
        const double period = std::clamp(state.sample_rate_hz / d_persistence_rate_hz,
                                         static_cast<double>(state.hop), 1e18);
        return std::max<uint64_t>(std::llround(period), d_unpublished) - d_unpublished;
    }

    void publish_persistence()
    {
        double frames = 0;
        check(gpufft_monitor_read_persistence(d_monitor.get(), d_counts.data(), &frames));
        const gpufft_monitor_info state = info();
        const double column_hz = state.bin_hz * static_cast<double>(d_bins) /
                                 static_cast<double>(state.persistence_bins);
        pmt::pmt_t description = pmt::make_dict();
        const auto describe = [&](const char *key, const pmt::pmt_t &value) {
            description = pmt::dict_add(description, pmt::intern(key), value);
        };
        describe("bins", pmt::from_uint64(state.persistence_bins));
        describe("levels", pmt::from_uint64(d_persistence.levels));
        describe("min_db", pmt::from_double(d_persistence.min_db));
        describe("max_db", pmt::from_double(d_persistence.max_db));
        describe("unit", pmt::intern(gpufft_unit_name(d_unit)));
        describe("first_bin_hz",
                 pmt::from_double(state.first_bin_hz + (column_hz - state.bin_hz) / 2));
        describe("bin_hz", pmt::from_double(column_hz));
        describe("frames", pmt::from_double(frames));
        describe("samples", pmt::from_uint64(state.samples));
        message_port_pub(pmt::intern("persistence"),
                         pmt::cons(description, pmt::init_f32vector(d_counts.size(), d_counts)));
        d_unpublished = 0;
    }

    /* Applying a break twice on one sample, as happens when the output fills, changes nothing. */
    gpufft_progress process(const void *input, size_t count, gr_vector_void_star &outputs,
                            size_t room) override
    {
        const uint64_t first = input_offset();
        get_tags_in_range(d_tags, 0, first, first + count);
        auto tag = d_tags.begin();
        gpufft_progress total{};
        while (total.consumed < count && total.produced < room) {
            const uint64_t now = first + total.consumed;
            for (; const auto change = d_requested.first_before(now + 1);
                 d_requested.remove_first())
                apply(*change);
            for (; tag != d_tags.end() && (tag->offset <= now || !is_break(*tag)); ++tag)
                if (is_break(*tag))
                    apply_tag(*tag);
            uint64_t end = tag != d_tags.end() ? tag->offset : first + count;
            if (const auto change = d_requested.first_before(end))
                end = std::max(now, change->offset);

            const gpufft_monitor_output output = room_after(total.produced, outputs, room);
            gpufft_progress done{};
            check(gpufft_monitor_process(
                d_monitor.get(), static_cast<const char *>(input) + total.consumed * d_sample_bytes,
                std::min(end - now, samples_until_persistence()), &output, &done));
            tag_rows(total.produced, done.produced);
            total.consumed += done.consumed;
            total.produced += done.produced;
            d_unpublished += d_counts.empty() ? 0 : done.consumed;
            if (samples_until_persistence() == 0)
                publish_persistence();
        }
        return total;
    }

    bool holds_output() const override { return info().row_open || d_unpublished > 0; }

    size_t flush(gr_vector_void_star &outputs) override
    {
        const gpufft_monitor_output output = room_after(0, outputs, 1);
        size_t produced = 0;
        check(gpufft_monitor_flush(d_monitor.get(), &output, &produced));
        tag_rows(0, produced);
        if (d_unpublished > 0)
            publish_persistence();
        return produced;
    }

    std::vector<gpufft_trace> d_traces;
    gpufft_persistence_config d_persistence;
    double d_persistence_rate_hz;
    gpufft_format d_format{};
    gpufft_unit d_unit{};
    size_t d_sample_bytes = 0, d_bins = 0;
    handle<gpufft_monitor, gpufft_monitor_destroy> d_monitor;

    requested_breaks d_requested;
    std::vector<tag_t> d_tags;
    std::vector<gpufft_row> d_rows;
    std::optional<gpufft_row> d_previous;
    std::vector<float> d_counts;
    uint64_t d_unpublished = 0; /**< Samples since the last histogram. */
};

} // namespace

spectrum_monitor::sptr spectrum_monitor::make(int fft_size, double sample_rate,
                                              const spectrum_monitor_options &options)
{
    return gnuradio::make_block_sptr<spectrum_monitor_impl>(fft_size, sample_rate, options);
}

} // namespace gr::gpufft
