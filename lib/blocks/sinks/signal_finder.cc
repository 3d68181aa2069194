/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/signal_finder.h>

#include "blocks/compute/monitor_block.h"
#include "blocks/scheduler/sample_sink.h"
#include "blocks/sinks/event_ports.h"

#include <gpufft/finder.h>

namespace gr::gpufft
{
namespace
{

/* Of its monitor, which transforms nothing. They only give the edges of the band. */
constexpr size_t nominal_bins = 1024;

burst_detector_options choices_in(const signal_finder_options &given)
{
    burst_detector_options choices;
    choices.false_alarm_rate = given.false_alarm_rate;
    choices.min_snr_db = given.min_snr_db;
    choices.max_gap_s = given.max_gap_s;
    choices.max_gap_hz = given.max_gap_hz;
    choices.min_duration_s = given.min_duration_s;
    choices.max_duration_s = given.max_duration_s;
    choices.floor_width = given.floor_width;
    choices.report_interval_s = given.report_interval_s;
    choices.max_peaks = given.max_peaks;
    choices.channels = given.channels;
    choices.exclude = given.exclude;
    choices.exclude_dc_hz = given.exclude_dc_hz;
    choices.exclude_edge_hz = given.exclude_edge_hz;
    return choices;
}

class signal_finder_impl final : public event_ports<monitor_block<signal_finder, sample_sink>>
{
public:
    signal_finder_impl(double sample_rate, const signal_finder_options &given)
        : gr::block("gpufft_signal_finder", any_item(), io_signature::make(0, 0, 0)),
          event_ports(choices_in(given), given)
    {
        gpufft_monitor_config stream{};
        stream.fft_size = nominal_bins;
        stream.sample_rate_hz = sample_rate;
        check(gpufft_unit_parse(given.unit.c_str(), &stream.unit));
        make_monitor(stream, given);
        gpufft_monitor_set_tap(d_monitor.get(), {tap, this});
        d_bins = info().bins;
        set_ports({1, 1, {d_sample_bytes}}, {});

        if (!(given.rbw_hz >= 0 && given.rbw_hz <= 8 * sample_rate))
            throw std::invalid_argument("rbw_hz must be from 0 to 8 times the sample rate");
        d_config.sample_rate_hz = sample_rate;
        d_config.format = stream.format;
        d_config.encoding = stream.encoding;
        d_config.center_freq_hz = stream.center_freq_hz;
        d_config.unit = stream.unit;
        d_config.rbw_share = given.rbw_hz / sample_rate;
        d_config.threads = d_threads;
        d_config.on_activity = [](void *ports, const gpufft_activity *activity) {
            static_cast<signal_finder_impl *>(static_cast<event_ports *>(ports))->tell(*activity);
        };
        make_finder();
    }

    uint64_t clipped_samples() const override { return d_clipped; }
    uint64_t crowded_samples() const override { return d_crowded; }
    double delay_s() const override { return d_delay_s; }

private:
    gpufft_finder_info finder_info() const { return gpufft_finder_read_info(d_finder.get()); }

    void make_finder()
    {
        const event_settings own = settings_for(d_options);
        gpufft_finder_config config = d_config;
        config.events = own.config;
        d_finder = create<decltype(d_finder)>(gpufft_finder_create, c_device(), &config);
        d_rate_hz = config.sample_rate_hz;
        d_has_searched = false;
        count();
    }

    void configure(const gpufft_detector_config &config) override
    {
        check(gpufft_finder_configure(d_finder.get(), &config));
    }

    /* Getters must not wait for a search. */
    void count()
    {
        const gpufft_finder_info state = finder_info();
        d_clipped = state.clipped_samples;
        d_crowded = state.crowded_samples;
        d_delay_s = static_cast<double>(state.delay_samples) / d_rate_hz;
    }

    void tell(const gpufft_activity &activity)
    {
        for (const std::shared_ptr<row_follower> &follower : d_followers)
            follower->follow_activity(*this, activity);
    }

    cadence current_cadence() const override
    {
        cadence stream;
        stream.gpu_ring_bytes = gpu_ring_bytes();
        stream.returns_early = false;
        return stream;
    }

    void begin_stream(bool fresh) override
    {
        leader = monitor_beside();
        monitor_block::begin_stream(fresh);
        d_has_numbers = false;
        const std::lock_guard<setter_mutex> guard(d_mutex);
        if (fresh && d_has_searched)
            make_finder();
    }

    void search(const void *samples, gpufft_row run)
    {
        run.sample_start += origin;
        for (const std::shared_ptr<row_follower> &follower : d_followers)
            follower->follow(run);
        const gpufft_span next{run.sample_start,   run.sample_count, run.center_freq_hz,
                               run.sample_rate_hz, run.time,         run.unit,
                               run.time_known};
        const std::lock_guard<setter_mutex> guard(d_mutex);
        d_has_searched = true;
        d_rate_hz = run.sample_rate_hz;
        check(gpufft_finder_locate(d_finder.get(), &next, run.after_break));
        prepare_for(run, d_bins, finder_info().delay_samples);
        check(gpufft_finder_process(d_finder.get(), samples, run.sample_count));
        count();
    }

    /* The block keeps the fault itself, as no exception may pass through C. */
    static gpufft_status tap(void *context, const void *samples, const gpufft_row *run)
    {
        auto *self = static_cast<signal_finder_impl *>(context);
        self->guarded([&] { self->search(samples, *run); });
        return GPUFFT_OK;
    }

    void take(const void *items, uint64_t offset, size_t count) override
    {
        if (!std::exchange(d_has_numbers, true))
            take_leaders_numbers();
        const std::vector<gpufft_tag> &tags = tags_on(offset, count);
        check(gpufft_monitor_pass(d_monitor.get(), items, count, tags.data(), tags.size()));
    }

    void end_stream() override
    {
        check(gpufft_monitor_pass_rest(d_monitor.get()));
        const std::lock_guard<setter_mutex> guard(d_mutex);
        check(gpufft_finder_flush(d_finder.get()));
        count();
        tell_of_channels();
    }

    void pause(bool is_long) override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        check(gpufft_finder_pause(d_finder.get(), ends_bursts(is_long)));
        count();
    }

    gpufft_finder_config d_config{}; /**< Without its events. */
    handle<gpufft_finder, gpufft_finder_destroy> d_finder;
    size_t d_bins = 0;
    double d_rate_hz = 0;
    bool d_has_searched = false, d_has_numbers = false;
    std::atomic<uint64_t> d_clipped = 0, d_crowded = 0;
    std::atomic<double> d_delay_s = 0;
};

} // namespace

signal_finder::sptr signal_finder::make(double sample_rate, const signal_finder_options &options)
{
    return gnuradio::make_block_sptr<signal_finder_impl>(sample_rate, options);
}

} // namespace gr::gpufft
