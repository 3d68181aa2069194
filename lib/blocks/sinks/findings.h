/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_FINDINGS_H
#define GPUFFT_BLOCKS_SINKS_FINDINGS_H

/* What a detector finds, in the form in which Python takes it. This is for the bindings alone. */

#include "internal/records.h"

#include <gnuradio/gpufft/burst_detector.h>

#include <cmath>
#include <mutex>

namespace gr::gpufft::internal
{

struct records {
    const gpufft_table *table;
    std::vector<gpufft_cell> cells{};

    /** Gives the new record. */
    gpufft_cell *add(const gpufft_span &span, const void *item)
    {
        const size_t first = cells.size();
        cells.resize(first + gpufft_record_head.count + table->count);
        gpufft_record_pack(&cells[first], table, &span, item);
        return &cells[first];
    }

    template <class Item>
    void add_each(const gpufft_span &span, const Item *items, size_t count)
    {
        for (size_t i = 0; i < count; i++)
            add(span, &items[i]);
    }
};

struct findings {
    std::mutex mutex; /**< Guards the rest. */
    records events{&gpufft_event_fields}, readings{&gpufft_reading_fields};
    records peaks{&gpufft_peak_fields}; /**< Of the latest report. */
    gpufft_mean_floor floor{NAN, 0, 0};
};

/** From now on, the detector also adds what it finds to these. */
GR_GPUFFT_API std::shared_ptr<findings> keep_findings(burst_detector &detector);

/** What a new detector with this one's settings would report for one row. */
GR_GPUFFT_API records peaks_in(burst_detector &detector, const std::vector<float> &mean,
                               const gpufft_row &row);

} // namespace gr::gpufft::internal

#endif
