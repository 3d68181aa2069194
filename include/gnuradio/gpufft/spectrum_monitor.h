/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_SPECTRUM_MONITOR_H
#define GNURADIO_GPUFFT_SPECTRUM_MONITOR_H

#include <gnuradio/gpufft/block.h>
#include <gpufft/unpacker.h>

namespace gr::gpufft
{

/** Lists of levels hold one value, or one for each bin before display reduction. */
struct spectrum_monitor_options : device_options {
    std::string format = "cf32";
    double center_freq = 0.0;
    window_spec window = "hann";
    double overlap = 0.5;
    int64_t average = 64;
    std::vector<std::string> traces = {"mean"}; /**< One output port each. */
    std::string unit = "dBFS";
    std::vector<float> calibration_db;
    std::vector<float> threshold; /**< In `unit`, after calibration. Occupancy needs it. */
    int64_t settle = 0;           /**< Samples left out after each break. */
    int display_bins = 0;         /**< Reduces rows to this many bins. 0 means all. */
    /** Histograms published for each second of stream time. 0 means none. */
    double persistence_rate_hz = 0.0;
    double persistence_decay_s = 1.0; /**< 0 means no decay. */
    double persistence_min_db = -140.0;
    double persistence_max_db = 0.0;
    int persistence_levels = 128;
    int persistence_bins = 1024; /**< At most. */
    int nthreads = 1;
    /** Any of "rx_freq", "rx_rate" and "rx_time": input tags to pass over. */
    std::vector<std::string> ignore_tags;
    /** Above 1, a polyphase filter bank, whose frames span this many times fft_size. */
    int taps_per_bin = 1;
    /** Unless it is 0, a row's length in place of `average`: the nearest number of frames. */
    double average_s = 0.0;
    /** Unless its bits are 0, this takes the place of `format`, as in gpufft_monitor_config. */
    gpufft_encoding encoding{};
};

/**
 * A gap-free, calibrated power spectrum: each `average` frames make one row on every port.
 *
 * Rows carry the tags rx_freq, rx_rate, rx_time (when known), sample_start, frames and gpufft_row
 * whenever they do not simply follow the row before. gpufft_row is a dictionary of the C API's
 * gpufft_row under its field names, with `unit` and `trace` as symbols. Of the times it has only
 * host_time, on a stream that nobody has dated. It and rx_time come again four times a second.
 *
 * The message port "cmd" takes what UHD and SoapySDR sources take, and the keys average and
 * threshold. The port "persistence" gives pairs of a dictionary (bins, levels, min_db, max_db,
 * unit, first_bin_hz, bin_hz, frames, samples) and floats, counts[level * bins + column].
 */
class GR_GPUFFT_API spectrum_monitor : virtual public device_block
{
public:
    using sptr = std::shared_ptr<spectrum_monitor>;

    static sptr make(int fft_size, double sample_rate,
                     const spectrum_monitor_options &options = {});

    /** The outputs' vector length. */
    virtual size_t bins() const = 0;
    /** Each bin's centre in Hz, with the centre frequency added. */
    virtual std::vector<double> frequencies() const = 0;
    /** The window's noise bandwidth. */
    virtual double rbw_hz() const = 0;
    /** The shortest burst that is always measured at full level. */
    virtual double min_burst_s() const = 0;

    virtual double center_freq() const = 0;
    virtual double sample_rate() const = 0;
    virtual int64_t average() const = 0;

    /** For sources that tag nothing. A new value is a break, after the samples now queued. */
    virtual void set_center_freq(double center_freq) = 0;
    /** As set_center_freq(), for the rate. */
    virtual void set_sample_rate(double sample_rate) = 0;
    /**
     * The time of the next sample to arrive, in seconds since 1970. It is a break too. Later
     * rx_time tags count from there, unless they are dates themselves.
     */
    virtual void set_time(double time_s) = 0;

    /** The open row ends when it has this many frames, or at once if it has more. */
    virtual void set_average(int64_t average) = 0;
    /** The same in seconds, which then hold through a change of the sample rate. */
    virtual void set_average_s(double average_s) = 0;
    /** Applies from the next frame. */
    virtual void set_threshold(const std::vector<float> &threshold) = 0;

    /** Frames transformed since the flowgraph started, spoiled ones too. */
    virtual uint64_t frames() const = 0;
    /** Frames left out of rows since then, for holding NaN or Inf. */
    virtual uint64_t spoiled_frames() const = 0;
    /** Rows made since then. */
    virtual uint64_t rows() const = 0;
    /** Breaks since then. */
    virtual uint64_t breaks() const = 0;
};

} // namespace gr::gpufft

#endif
