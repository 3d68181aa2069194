/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_SUMMARY_H
#define GPUFFT_SUMMARY_H

#include <gpufft/finder.h>
#include <gpufft/row.h>

/**
 * Reduces a monitor's rows to one spectrum for each step of time, on the host. Steps begin at
 * multiples of their length since 1970, and a row belongs to the step in which it starts. A new
 * tuning, or a gap in time, also begins a spectrum. One thread may use it at a time.
 */
typedef struct gpufft_summary gpufft_summary;

/** Rows that are further apart than this many seconds have a gap between them. */
#define GPUFFT_SUMMARY_GAP_S 0.05

/** The rows of one step. Levels are in dBFS, whatever the rows' unit. */
typedef struct {
    gpufft_time time;  /**< The start of its first row. */
    double duration_s; /**< From there to where the row after its last would start. */
    double observed_s; /**< How much of that its rows stand for. */
    double first_bin_hz;
    double bin_hz;
    double rbw_hz;
    const float *mean; /**< Of linear power. The arrays last until the callback returns. */
    const float *max;
    const float *occupancy; /**< A share of `observed_s`, from 0 to 1. */
    double clipped_samples; /**< As a finder has counted them, or else NaN. */
} gpufft_spectrum;

typedef struct {
    size_t bins;
    double step_s; /**< 0 means 1. */
    /** Called from within the functions below, which it must not call. */
    void (*on_spectrum)(void *context, const gpufft_spectrum *spectrum);
    void *context;
    uint64_t first_sample; /**< Rows that start before it only teach the noise floor. */
    uint64_t end_sample;   /**< Rows that start here or later are passed over. 0 means none. */
} gpufft_summary_config;

/** Makes the object. On failure `*summary` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_summary_create(gpufft_summary **summary,
                                               const gpufft_summary_config *config);

/** Gives nothing more: flush first. Accepts NULL. */
GPUFFT_API void gpufft_summary_destroy(gpufft_summary *summary);

/**
 * Takes one row's traces, of `bins` values each. If `max` is NULL, `mean` stands in for it. If
 * `occupancy` is NULL, a bin is occupied while its mean is 3 dB over the detector's noise floor,
 * and over the level that noise passes once in a million rows.
 */
GPUFFT_API gpufft_status gpufft_summary_process(gpufft_summary *summary, const float *mean,
                                                const float *max, const float *occupancy,
                                                const gpufft_row *row);

/**
 * Says whether a finder reads the rows' samples, and numbers them alike. If so, and if a row has no
 * `occupancy`, a bin is occupied while a presence covers it, and each spectrum waits until the
 * finder's activity has reached its end. Each call first gives all spectra, those that wait too.
 */
GPUFFT_API gpufft_status gpufft_summary_expect_activity(gpufft_summary *summary, bool expected);

/** Takes what the finder gives, in order. It may be ahead of the rows, or behind them. */
GPUFFT_API gpufft_status gpufft_summary_add_activity(gpufft_summary *summary,
                                                     const gpufft_activity *activity);

/** How many spectra it has ended, with those that wait. */
GPUFFT_API uint64_t gpufft_summary_count(const gpufft_summary *summary);

/** Ends the spectrum that is under way, if there is one. More rows may follow. */
GPUFFT_API void gpufft_summary_flush(gpufft_summary *summary);

#endif
