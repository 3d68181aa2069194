/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_PYTHON_GPUFFT_BINDINGS_CORE_ROWS_H
#define GPUFFT_PYTHON_GPUFFT_BINDINGS_CORE_ROWS_H

#include "core.h"

#include <gpufft/monitor.h>

#include <array>
#include <vector>

constexpr std::array all_traces{GPUFFT_TRACE_MEAN, GPUFFT_TRACE_MAX, GPUFFT_TRACE_MIN};

/** Room for some rows, each with its mean, max and min, that a device reaches without staging. */
struct rows {
    rows(size_t row_bins, size_t capacity, const std::string &device)
        : bins(row_bins), facts(capacity),
          levels(pinned_alloc(all_traces.size() * capacity * row_bins * sizeof(float), device))
    {
    }

    float *trace(gpufft_trace which, size_t row = 0) const
    {
        return static_cast<float *>(levels.get()) + ((which * facts.size()) + row) * bins;
    }

    void require_bins(size_t wanted) const
    {
        if (bins != wanted)
            throw py::value_error("rows must have " + std::to_string(wanted) + " bins");
    }

    /** What is left of the room. */
    gpufft_monitor_output output()
    {
        return {{trace(GPUFFT_TRACE_MEAN, count), trace(GPUFFT_TRACE_MAX, count),
                 trace(GPUFFT_TRACE_MIN, count)},
                facts.data() + count,
                facts.size() - count};
    }

    size_t bins;
    size_t count = 0;
    std::vector<gpufft_row> facts;
    std::shared_ptr<void> levels;
};

#endif
