/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "internal/translation.h"

#include <math.h>

uint64_t gpufft_to_turns(double hz, double rate_hz)
{
    const double within = remainder(hz, rate_hz), high = within / rate_hz;
    const double low = fma(-high, rate_hz, within) / rate_hz;
    const double whole = trunc(ldexp(high, 62));
    return 4 * (uint64_t)(int64_t)whole +
           (uint64_t)llround(ldexp(high, 64) - 4 * whole + ldexp(low, 64));
}

void gpufft_shift_taps(float *shifted, const float *taps, size_t count, bool complex_taps,
                       uint64_t step)
{
    for (size_t n = 0; n < count; n++) {
        const double radians = (double)(int64_t)(n * step) * 0x1p-63 * M_PI;
        const double re = complex_taps ? taps[2 * n] : taps[n];
        const double im = complex_taps ? taps[2 * n + 1] : 0;
        const double cosine = cos(radians), sine = sin(radians);
        shifted[2 * n] = (float)(re * cosine - im * sine);
        shifted[2 * n + 1] = (float)(re * sine + im * cosine);
    }
}
