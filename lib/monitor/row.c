/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/row.h>

#include "base/error.h"

#include <float.h>
#include <math.h>
#include <time.h>

#define START_OF_1980_S UINT64_C(315532800)
#define START_OF_5000_S UINT64_C(95617584000)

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
    /* Just below a whole second, the difference rounds up to 1. */
    const double fraction = fmin(sum - whole, 1.0 - DBL_EPSILON / 2);
    const uint64_t distance = (uint64_t)fmin(fabs(whole), 0x1p62);
    if (whole >= 0)
        return (gpufft_time){time.seconds + distance, fraction};
    return distance <= time.seconds ? (gpufft_time){time.seconds - distance, fraction}
                                    : (gpufft_time){0};
}

double gpufft_time_between(gpufft_time from, gpufft_time to)
{
    return (double)(int64_t)(to.seconds - from.seconds) + (to.fraction - from.fraction);
}

bool gpufft_time_is_date(gpufft_time time)
{
    return time.seconds >= START_OF_1980_S && time.seconds < START_OF_5000_S;
}

gpufft_time gpufft_time_now(void)
{
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    return (gpufft_time){(uint64_t)now.tv_sec, 1e-9 * (double)now.tv_nsec};
}
