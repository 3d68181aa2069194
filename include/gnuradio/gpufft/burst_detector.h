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
    double floor_width = 0.75;
    double report_interval_s = 1.0;
    int max_peaks = 10;
    std::vector<std::pair<double, double>>
        channels; /**< Each an absolute centre and a width, in Hz. */
    /** Each an absolute frequency and a level, in place of `mask`. */
    std::vector<std::pair<double, double>> mask_points;
    std::vector<std::pair<double, double>> exclude; /**< Each a lower and an upper frequency. */
    double exclude_dc_hz = 0.0;
    double exclude_edge_hz = 0.0;
};

/**
 * Finds what transmitted, when and where, in a spectrum_monitor's mean or max trace.
 *
 * Every message is a dictionary with sample_start, sample_count, duration_s, time, time_known,
 * center_freq_hz, sample_rate_hz and unit. The ports add:
 * - "events": freq_lower_hz, freq_upper_hz, peak_freq_hz, level, snr_db, occupied_bandwidth_hz,
 *   power and unfinished.
 * - "onsets": the same, of a signal's first few rows.
 * - "peaks": noise_floor, and the vectors freq_hz, level and snr_db, strongest first.
 * - "channels": the vectors index, center_hz, width_hz, power and occupancy.
 *
 * It works where the monitor does, so rows that only it reads stay on the GPU.
 */
class GR_GPUFFT_API burst_detector : virtual public block
{
public:
    using sptr = std::shared_ptr<burst_detector>;

    static sptr make(int bins, const burst_detector_options &options = {});

    /** Each setter takes effect from the next row, and keeps the floor and the open events. */
    virtual void set_false_alarm_rate(double false_alarm_rate) = 0;
    /** Sets the least threshold over the floor. */
    virtual void set_min_snr_db(double min_snr_db) = 0;
    /** Sets how far under the threshold an event goes on. */
    virtual void set_hysteresis_db(double hysteresis_db) = 0;
    /** Sets or, if empty, removes the mask of levels. One that is not empty replaces any points. */
    virtual void set_mask(const std::vector<float> &mask) = 0;
    /** Sets or, if empty, removes the mask of points. One that is not empty replaces any levels. */
    virtual void set_mask_points(const std::vector<std::pair<double, double>> &mask_points) = 0;
    /** Sets the ranges in which nothing is sought. */
    virtual void set_exclude(const std::vector<std::pair<double, double>> &exclude) = 0;
    /** Sets how far to each side of the centre nothing is sought. */
    virtual void set_exclude_dc_hz(double exclude_dc_hz) = 0;
    /** Sets how far in from each end of the rows nothing is sought. */
    virtual void set_exclude_edge_hz(double exclude_edge_hz) = 0;
    /** Sends the report under way, and measures these channels from then on. */
    virtual void set_channels(const std::vector<std::pair<double, double>> &channels) = 0;

    /** How many of the channels it has warned of, since no row has held them whole. */
    virtual size_t unobserved_channels() const = 0;
};

} // namespace gr::gpufft

#endif
