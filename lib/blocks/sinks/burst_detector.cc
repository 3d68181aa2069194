/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/burst_detector.h>

#include "blocks/scheduler/row_sink.h"
#include "blocks/sinks/event_ports.h"

#include <gpufft/detector.h>

namespace gr::gpufft
{
namespace
{

class detector_base : public burst_detector, public row_sink
{
};

class burst_detector_impl final : public event_ports<detector_base>
{
public:
    burst_detector_impl(int bins, const burst_detector_options &given)
        : gr::block("gpufft_burst_detector", input_signature(bins), io_signature::make(0, 0, 0)),
          event_ports(given), d_bins(static_cast<size_t>(bins))
    {
        reads_on_device = true;
        make_detector();
    }

    void set_hysteresis_db(double db) override { set(&options::hysteresis_db, db); }
    void set_mask(const std::vector<float> &mask) override { set(&options::mask, mask); }
    void set_mask_points(const pairs &points) override { set(&options::mask_points, points); }

private:
    void complete(gpufft_detector_config &config) override
    {
        config.bins = d_bins;
        config.min_snr_db = keep_zero(config.min_snr_db);
        config.trace = d_trace;
        config.device = d_device.get();
    }

    void configure(const gpufft_detector_config &config) override
    {
        check(gpufft_detector_configure(d_detector.get(), &config));
    }

    void make_detector()
    {
        const event_settings own = settings_for(d_options);
        d_detector = create<decltype(d_detector)>(gpufft_detector_create, &own.config);
    }

    void use_device(const std::string &name) override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        if (name == (d_device ? gpufft_device_name(d_device.get()) : "cpu"))
            return;
        d_device = create<decltype(d_device)>(gpufft_device_open, name.c_str());
        make_detector();
    }

    void take(const float *levels, const std::vector<gpufft_row> &rows, gpufft_trace trace) override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        if (trace != d_trace) {
            gpufft_detector_flush(d_detector.get());
            d_trace = trace;
            make_detector();
        }
        prepare_for(rows[0], d_bins, 0);
        check(gpufft_detector_process_rows(d_detector.get(), levels, rows.data(), rows.size()));
    }

    void flush() override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        gpufft_detector_flush(d_detector.get());
        tell_of_channels();
    }

    void pause(bool is_long) override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        gpufft_detector_pause(d_detector.get(), ends_bursts(is_long));
    }

    const size_t d_bins;
    handle<gpufft_device, gpufft_device_close> d_device; /**< NULL for the CPU. */
    gpufft_trace d_trace = GPUFFT_TRACE_MEAN;
    handle<gpufft_detector, gpufft_detector_destroy> d_detector;
};

} // namespace

burst_detector::sptr burst_detector::make(int bins, const burst_detector_options &options)
{
    return std::make_shared<burst_detector_impl>(bins, options);
}

} // namespace gr::gpufft
