/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_TUNER_H
#define GPUFFT_IO_TUNER_H

/* A radio as its driver offers it. SoapySDR stays behind this table, in a plug-in. */

#include <gpufft/radio.h>

typedef struct gpufft_tuner gpufft_tuner;

/** What one look at the driver's queue gave. */
typedef struct {
    size_t samples;
    bool overflowed;
    bool stamped;
    int64_t stamp_ns; /**< Of the first sample. */
} tuner_block;

typedef struct {
    /** Fills in what is fixed of `info`, and the gain. Close `*tuner` even after a failure. */
    gpufft_status (*open)(gpufft_tuner **tuner, const gpufft_radio_config *config,
                          gpufft_radio_info *info);
    void (*close)(gpufft_tuner *tuner);
    gpufft_status (*check_center)(gpufft_tuner *tuner, double hz);
    double (*nearest_center)(gpufft_tuner *tuner, double hz);
    gpufft_status (*tune)(gpufft_tuner *tuner, double hz, double *taken_hz);
    /** Of the element `name`, or overall if that is NULL. */
    gpufft_status (*set_gain)(gpufft_tuner *tuner, const char *name, double db, double *overall_db);
    gpufft_gain_element (*read_gain)(gpufft_tuner *tuner, size_t index);
    gpufft_status (*start)(gpufft_tuner *tuner);
    void (*stop)(gpufft_tuner *tuner);
    /** Asks the driver not to wait, though some do. */
    gpufft_status (*read)(gpufft_tuner *tuner, void *samples, size_t capacity, tuner_block *block);
    /** The clock of its stamps. False if it has none. */
    bool (*read_clock)(gpufft_tuner *tuner, int64_t *now_ns);
    /** Whether the driver is known to have no queue but the one on this host. */
    bool (*queues_here)(const gpufft_tuner *tuner);
} tuner_table;

typedef void tuner_error_setter(const char *format, ...) __attribute__((format(printf, 1, 2)));
typedef const tuner_table *tuner_plugin(tuner_error_setter *set_error);

/** Loads the plug-in, or says what to install. */
gpufft_status gpufft_tuner_table(const tuner_table **table);

#endif
