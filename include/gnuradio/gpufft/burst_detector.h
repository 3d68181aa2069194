/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_BURST_DETECTOR_H
#define GNURADIO_GPUFFT_BURST_DETECTOR_H

#include <gnuradio/gpufft/block.h>

#include <utility>

namespace gr::gpufft
{

/** The fields mean what they do in gpufft_detector_config, except that 0 means 0. */
struct burst_detector_options {
    double false_alarm_rate = 1e-12;
    double min_snr_db = 1.0;
    std::vector<float> mask; /**< None, one level, or one for each bin. */
    double hysteresis_db = 6.0;
    double max_gap_s = 0.0;
    double max_gap_hz = 0.0;
    double min_duration_s = 0.0;
    double max_duration_s = 5.0;
    double floor_time_s = 10.0;
    double floor_width = 1.0 / 3;
    double report_interval_s = 1.0;
    int max_peaks = 10;
    std::vector<std::pair<double, double>>
        channels; /**< Each an absolute centre and a width, in Hz. */
};

/**
 * Finds what transmitted, when and where, in a spectrum_monitor's mean or max trace.
 *
 * Every message is a dictionary with sample_start, sample_count, duration_s, time, time_known,
 * center_freq_hz, sample_rate_hz and unit. The ports add:
 * - "events": freq_lower_hz, freq_upper_hz, peak_freq_hz, level, snr_db and unfinished.
 * - "peaks": noise_floor, and the vectors freq_hz, level and snr_db, strongest first.
 * - "channels": the vectors index, center_hz, width_hz, power and occupancy.
 */
class GR_GPUFFT_API burst_detector : virtual public block
{
public:
    using sptr = std::shared_ptr<burst_detector>;

    static sptr make(int bins, const burst_detector_options &options = {});
};

} // namespace gr::gpufft

#endif
