/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_MONITOR_H
#define GPUFFT_INTERNAL_MONITOR_H

/* What a monitor's block needs, whose setters run ahead of its stream. */

#include <gpufft/monitor.h>

typedef struct {
    gpufft_retune retune;
    const gpufft_time *when; /**< NULL, or as gpufft_monitor_retune_at() takes it. */
    /** If `when` is a date that has passed, it may date a stream that has no clock instead. */
    bool when_may_date;
    bool forced; /**< Otherwise values that will be in force already are no break. */
} gpufft_request;

/** From any thread. It waits for `sample`, where a process call stops. The info has it at once. */
GPUFFT_API gpufft_status gpufft_monitor_request(gpufft_monitor *monitor, uint64_t sample,
                                                const gpufft_request *request);

/** A break where the queued samples were dropped, and so the requests among them are due. */
GPUFFT_API gpufft_status gpufft_monitor_resume(gpufft_monitor *monitor);

/** The centre or rate that a tag overrides, if it is too far off to be that one rounded. Or 0. */
GPUFFT_API double gpufft_tag_overrides(const gpufft_tag *tag, const gpufft_monitor_info *told);

/** What a reader assumes of the row that is `rows` after a known one. */
GPUFFT_API gpufft_row gpufft_row_infer(gpufft_row row, uint64_t rows);
GPUFFT_API bool gpufft_row_has_shape_of(const gpufft_row *row, const gpufft_row *assumed);
GPUFFT_API bool gpufft_row_has_time_of(const gpufft_row *row, const gpufft_row *assumed);

#endif
