/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_H
#define GPUFFT_DETECTOR_H

#include <gpufft/monitor.h>
#include <gpufft/row.h>

/** Also the most points of a mask, and the most excluded ranges. */
#define GPUFFT_MAX_DETECTOR_CHANNELS ((size_t)1 << 20)

/** Finds bursts, peaks and the noise floor in a monitor's rows. One thread may use it at a time. */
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

typedef enum {
    GPUFFT_EVENT_BURST = 0,
    GPUFFT_EVENT_STEADY, /**< It was there from the start to the end, or has lasted for seconds. */
    GPUFFT_EVENT_NOISE,  /**< A rise across the whole band, as from a jammer or a step of gain. */
    GPUFFT_EVENT_SPUR    /**< The receiver's own spike, image or by-product. */
} gpufft_event_kind;

/** One signal, or a piece of a long one. Frequencies are absolute. */
typedef struct {
    gpufft_span span;
    double freq_lower_hz;
    double freq_upper_hz;
    double peak_freq_hz;
    double level;    /**< Of its highest cell. */
    double snr_db;   /**< That level over the noise floor there. */
    bool unfinished; /**< Cut by max_duration_s: another event carries it on. */
    /** The width that holds 99% of its power. 0 means that this and `power` are not known. */
    double occupied_bandwidth_hz;
    /** Over its width, without the noise, and averaged over its span. As a channel's power. */
    double power;
    double center_hz; /**< The middle of its occupied bandwidth. */
    gpufft_event_kind kind;
    bool overloaded; /**< Samples were clipped while it lasted. */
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

/** Whether a row of `bins` levels holds all of a channel, so that a detector measures it. */
GPUFFT_API bool gpufft_channel_is_within(const gpufft_channel *channel, const gpufft_row *row,
                                         size_t bins);

/** Absolute frequencies, from the lower through the upper. */
typedef struct {
    double lower_hz;
    double upper_hz;
} gpufft_range;

/** A corner of a mask. */
typedef struct {
    double freq_hz; /**< Absolute. */
    double level;   /**< In the rows' unit. */
} gpufft_mask_point;

typedef struct {
    size_t index; /**< In the config's channels. */
    /** Summed over its width: dBFS if the unit is in dB, else linear. Never a density. */
    double power;
    double occupancy; /**< The share of time in which one of its cells was over the threshold. */
    double center_hz; /**< This and the next are the channel's own. */
    double width_hz;
} gpufft_channel_reading;

/** What the rows of a span show together. The arrays last until the callback returns. */
typedef struct {
    gpufft_span span;
    double noise_floor;       /**< The median of `floor`. */
    const float *floor;       /**< The mean level of noise in each bin. */
    const gpufft_peak *peaks; /**< Of the rows' mean, strongest first. */
    size_t peak_count;
    const gpufft_channel_reading *channels; /**< Those wholly inside the rows, each once. */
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
    /** A steady signal wider than this share of the band is taken for the floor. 0 means 3/4. */
    double floor_width;
    double report_interval_s;       /**< 0 means 1. INFINITY reports only at breaks and flushes. */
    size_t max_peaks;               /**< 0 means 10. */
    const gpufft_channel *channels; /**< Copied. */
    size_t channel_count;
    /** Called from within process and flush, which they must not call. Either may be NULL. */
    void (*on_event)(void *context, const gpufft_event *event);
    void (*on_report)(void *context, const gpufft_report *report);
    void *context;
    /** As on_event, once for each signal, a few rows after its start. The event is unfinished. */
    void (*on_onset)(void *context, const gpufft_event *event);
    /**
     * In place of `mask`, one that holds at any tuning. It runs straight in dB between these
     * points, which ascend in frequency, and is level beyond them. Copied.
     */
    const gpufft_mask_point *mask_points;
    size_t mask_point_count;
    const gpufft_range *exclude; /**< No event starts in these, and no peak is found. Copied. */
    size_t exclude_count;
    double exclude_dc_hz;   /**< The same, this far to each side of the centre. */
    double exclude_edge_hz; /**< The same, this far in from each end of the rows. */
    /** Where rows are compared with their thresholds, and so where they may lie. NULL: the CPU. */
    gpufft_device *device;
} gpufft_detector_config;

/** Makes the object. On failure `*detector` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_detector_create(gpufft_detector **detector,
                                                const gpufft_detector_config *config);

/** Reports nothing more: flush first. Accepts NULL. */
GPUFFT_API void gpufft_detector_destroy(gpufft_detector *detector);

/**
 * Takes one row of `bins` levels. Events come soon after their ends.
 * The first rows at each tuning, about a second of them, are held until they have given a floor.
 */
GPUFFT_API gpufft_status gpufft_detector_process(gpufft_detector *detector, const float *levels,
                                                 const gpufft_row *row);

/** The same for `count` rows, whose levels follow each other. A GPU needs many for its speed. */
GPUFFT_API gpufft_status gpufft_detector_process_rows(gpufft_detector *detector,
                                                      const float *levels, const gpufft_row *rows,
                                                      size_t count);

/**
 * Replaces the settings, but not `bins`, `trace` or `device`. The floor and the open events stay.
 * New channels end the report under way. On failure nothing changes.
 */
GPUFFT_API gpufft_status gpufft_detector_configure(gpufft_detector *detector,
                                                   const gpufft_detector_config *config);

/** Judges held rows, ends open events and reports. One row is enough. More rows may follow. */
GPUFFT_API void gpufft_detector_flush(gpufft_detector *detector);

/**
 * For a stream that has paused, and may not go on. Judges held rows, and gives the events that have
 * ended, without waiting for the rows that could join others to them. With `end_bursts` it also
 * ends the bursts that are open, and reports. Steady signals go on.
 */
GPUFFT_API void gpufft_detector_pause(gpufft_detector *detector, bool end_bursts);

#endif
