/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_CSV_LOG_H
#define GPUFFT_CSV_LOG_H

#include <gpufft/row.h>

/**
 * Writes a monitor's rows as rtl_power does: date, time, hz_low, hz_high, hz_step, samples, dB...
 *
 * Stamps are UTC. Rows with no time get the host's clock at the first row, run on by samples.
 * The tunings of a sweep come out in ascending order under one stamp, and where two overlap,
 * each keeps the half that is nearer its centre. Linear units become dB.
 *
 * A file that is renamed or removed is made again, for the lines that follow.
 */
typedef struct gpufft_csv_log gpufft_csv_log;

typedef struct {
    const char *path;   /**< One such as /dev/stdout is written from where it stands. */
    size_t bins;        /**< Values in a row. */
    gpufft_trace trace; /**< What the rows are, and so how they merge: mean, max or min. */
    double interval_s;  /**< Stream time merged into a line. 0 means 1. */
    bool overwrite;     /**< With neither this nor append, a file that exists is an error. */
    bool append;        /**< Goes on after a log's last whole line. Any other file is an error. */
} gpufft_csv_log_config;

/**
 * Makes the file. One that is to be overwritten stays as it is until the first line is written.
 * On failure `*csv` is NULL and gpufft_last_error() says why.
 */
GPUFFT_API gpufft_status gpufft_csv_log_create(gpufft_csv_log **csv,
                                               const gpufft_csv_log_config *config);

/** Writes nothing more: flush first. Accepts NULL. */
GPUFFT_API void gpufft_csv_log_destroy(gpufft_csv_log *csv);

/**
 * Takes one row of `bins` levels. GPUFFT_ERROR_FILE means that the row was taken, but lines could
 * not be written. The file holds whole lines only. Up to 64 MiB wait, and are tried with each next.
 */
GPUFFT_API gpufft_status gpufft_csv_log_process(gpufft_csv_log *csv, const float *levels,
                                                const gpufft_row *row);

/**
 * Writes the lines that wait, and those of the open interval or sweep. It also fails if any line
 * has been lost, because too many were waiting. More rows may follow.
 */
GPUFFT_API gpufft_status gpufft_csv_log_flush(gpufft_csv_log *csv);

#endif
