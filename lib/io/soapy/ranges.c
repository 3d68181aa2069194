/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The lists of ranges in which a driver says what it takes. */

#include "io/soapy/soapy.h"

#include <math.h>

double gpufft_soapy_nearest(double value, const SoapySDRRange *ranges, size_t count)
{
    double nearest = value;
    for (size_t i = 0; i < count; i++) {
        const double each = fmin(fmax(value, ranges[i].minimum), ranges[i].maximum);
        if (i == 0 || fabs(each - value) < fabs(nearest - value))
            nearest = each;
    }
    return nearest;
}

double gpufft_soapy_at_most(double value, const SoapySDRRange *ranges, size_t count)
{
    double highest = count ? NAN : value;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].minimum <= value)
            highest = fmax(highest, fmin(value, ranges[i].maximum));
    return highest;
}

double gpufft_soapy_at_least(double value, const SoapySDRRange *ranges, size_t count)
{
    double lowest = count ? NAN : value;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].maximum >= value)
            lowest = fmin(lowest, fmax(value, ranges[i].minimum));
    return lowest;
}

bool gpufft_soapy_is_within(double value, const SoapySDRRange *ranges, size_t count)
{
    return fabs(gpufft_soapy_nearest(value, ranges, count) - value) <= 1e-4 * fabs(value);
}

gpufft_status gpufft_soapy_require_within(const gpufft_tuner *tuner, const char *what, double value,
                                          const SoapySDRRange *ranges, size_t count)
{
    REQUIRE(isfinite(value), "a %s must be finite, not %g", what, value);
    if (gpufft_soapy_is_within(value, ranges, count))
        return GPUFFT_OK;
    char list[GPUFFT_ERROR_BYTES] = "";
    for (size_t i = 0; i < count; i++) {
        APPEND(list, "%s%.12g", i ? ", " : "", ranges[i].minimum);
        if (ranges[i].maximum != ranges[i].minimum)
            APPEND(list, " to %.12g", ranges[i].maximum);
    }
    return FAIL(GPUFFT_ERROR_ARGUMENT, "%s has no %s of %.12g: it takes %s", tuner->name, what,
                value, list);
}
