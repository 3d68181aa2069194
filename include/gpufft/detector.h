/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_H
#define GPUFFT_DETECTOR_H

#include <gpufft/monitor.h>
#include <gpufft/row.h>

#define GPUFFT_MAX_DETECTOR_CHANNELS ((size_t)1 << 20)

/** Finds bursts, peaks and the noise floor in a monitor's rows. It runs on the host. */
typedef struct gpufft_detector gpufft_detector;

/** A stretch of the stream. It never spans a break. */
typedef struct {
    uint64_t sample_start;
    uint64_t sample_count;
    double center_freq_hz;
    double sample_rate_hz;
    /** Of sample_start. Unless time_known: counted from the host's clock at the stream's start. */
    gpufft_time time;
    gpufft_unit unit; /**< Of the levels that come with it. */
    bool time_known;
} gpufft_span;

/** Cells that touch in time and frequency. Frequencies are absolute. */
typedef struct {
    gpufft_span span;
    double freq_lower_hz;
    double freq_upper_hz;
    double peak_freq_hz;
    double level;    /**< Of its highest cell. */
    double snr_db;   /**< That level over the noise floor there. */
    bool unfinished; /**< Cut by max_duration_s: another event carries it on. */
} gpufft_event;

typedef struct {
    double freq_hz; /**< Its bin's centre. */
    double level;
    double snr_db;
} gpufft_peak;

typedef struct {
    double center_hz; /**< Absolute. */
    double width_hz;
} gpufft_channel;

typedef struct {
    size_t index; /**< In the config's channels. */
    /** Summed over its width: dBFS if the unit is in dB, else linear. Never a density. */
    double power;
    double occupancy; /**< The share of time in which one of its cells was over the threshold. */
} gpufft_channel_reading;

/** What the rows of a span show together. The arrays last until the callback returns. */
typedef struct {
    gpufft_span span;
    double noise_floor;       /**< The median of `floor`. */
    const float *floor;       /**< The mean level of noise in each bin. */
    const gpufft_peak *peaks; /**< Of the rows' mean, strongest first. */
    size_t peak_count;
    const gpufft_channel_reading *channels; /**< Those that lie wholly inside the rows. */
    size_t channel_count;
} gpufft_report;

typedef struct {
    size_t bins;             /**< Values in a row. */
    gpufft_trace trace;      /**< What the rows are: the mean or the max. */
    double false_alarm_rate; /**< The chance that a cell of noise starts an event. 0 means 1e-12. */
    double min_snr_db;       /**< The least threshold over the floor. 0 means 1. */
    /** Replaces the threshold: in the rows' unit, one level or one for each of `bins`. */
    gpufft_levels mask;
    /** An event goes on this far under the threshold, but not down into noise. 0 means 6. */
    double hysteresis_db;
    double max_gap_s;      /**< Joins bursts across a pause up to this long. */
    double max_gap_hz;     /**< Joins cells across a gap up to this wide. */
    double min_duration_s; /**< Drops shorter events. */
    double max_duration_s; /**< Reports a longer signal in pieces. 0 means 5; may be INFINITY. */
    double floor_time_s;   /**< How long the floor remembers. 0 means 10. */
    /** A steady signal wider than this share of the band is taken for the floor. 0 means 1/3. */
    double floor_width;
    double report_interval_s;       /**< 0 means 1. INFINITY reports only at breaks and flushes. */
    size_t max_peaks;               /**< 0 means 10. */
    const gpufft_channel *channels; /**< Copied. */
    size_t channel_count;
    /** Called from within process and flush, which they must not call. Either may be NULL. */
    void (*on_event)(void *context, const gpufft_event *event);
    void (*on_report)(void *context, const gpufft_report *report);
    void *context;
} gpufft_detector_config;

/** Makes the object. On failure `*detector` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_detector_create(gpufft_detector **detector,
                                                const gpufft_detector_config *config);

/** Reports nothing more: flush first. Accepts NULL. */
GPUFFT_API void gpufft_detector_destroy(gpufft_detector *detector);

/**
 * Takes one row of `bins` levels. Events come in the order of their ends.
 * The first rows at each tuning, about a second of them, are held until they have given a floor.
 */
GPUFFT_API gpufft_status gpufft_detector_process(gpufft_detector *detector, const float *levels,
                                                 const gpufft_row *row);

/** Judges held rows, ends open events and reports. One row is enough. More rows may follow. */
GPUFFT_API void gpufft_detector_flush(gpufft_detector *detector);

#endif
