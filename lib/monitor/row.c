/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/row.h>

#include "base/error.h"

#include <math.h>

static const char *const trace_names[] = {"mean", "max", "min", "occupancy"};
static const char *const unit_names[] = {"dBFS", "dBFS/Hz", "power", "power/Hz"};

gpufft_status gpufft_trace_parse(const char *name, gpufft_trace *trace)
{
    size_t index = 0;
    TRY(gpufft_choose("each of traces", name, trace_names, COUNT_OF(trace_names), &index));
    *trace = (gpufft_trace)index;
    return GPUFFT_OK;
}

const char *gpufft_trace_name(gpufft_trace trace)
{
    return (size_t)trace < COUNT_OF(trace_names) ? trace_names[trace] : "";
}

gpufft_status gpufft_unit_parse(const char *name, gpufft_unit *unit)
{
    size_t index = 0;
    TRY(gpufft_choose("unit", name, unit_names, COUNT_OF(unit_names), &index));
    *unit = (gpufft_unit)index;
    return GPUFFT_OK;
}

const char *gpufft_unit_name(gpufft_unit unit)
{
    return (size_t)unit < COUNT_OF(unit_names) ? unit_names[unit] : "";
}

bool gpufft_unit_is_db(gpufft_unit unit)
{
    return unit == GPUFFT_UNIT_DBFS || unit == GPUFFT_UNIT_DBFS_PER_HZ;
}

bool gpufft_unit_is_density(gpufft_unit unit)
{
    return unit == GPUFFT_UNIT_DBFS_PER_HZ || unit == GPUFFT_UNIT_POWER_PER_HZ;
}

gpufft_time gpufft_time_add(gpufft_time time, double seconds)
{
    const double sum = time.fraction + seconds;
    const double whole = floor(sum);
    return (gpufft_time){time.seconds + (uint64_t)fmin(whole, 0x1p62), sum - whole};
}
