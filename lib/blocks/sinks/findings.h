/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_FINDINGS_H
#define GPUFFT_BLOCKS_SINKS_FINDINGS_H

/* What a detector or a finder finds, in the form in which Python takes it. For the bindings. */

#include "internal/records.h"

#include <gnuradio/gpufft/block.h>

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

/** A base of the detector and the finder. */
struct GR_GPUFFT_API finds_events {
    virtual ~finds_events() = default;

    /** From now on, it also adds what it finds to these. */
    virtual std::shared_ptr<findings> keep_findings() = 0;

    /** What a new detector with this block's settings would report for one row. */
    virtual records peaks_in(const std::vector<float> &mean, const gpufft_row &row) = 0;
};

} // namespace gr::gpufft::internal

#endif
