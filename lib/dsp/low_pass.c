/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/low_pass.h"

#include "dsp/window.h"

#include <math.h>

static double bessel_i0(double x)
{
    double sum = 1.0, term = 1.0;
    for (int k = 1; term > 1e-12 * sum; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

void gpufft_low_pass(float *taps, size_t count, double cutoff, double beta)
{
    const size_t middle = count / 2;
    double sum = 0.0;
    for (size_t n = 0; n <= middle; n++) {
        const double place = (double)n / (double)middle, lobes = 2 * cutoff * (double)n;
        const double sinc = n > 0 && lobes == floor(lobes) ? 0.0 : gpufft_sinc(lobes);
        const double tap = sinc * bessel_i0(beta * sqrt(1 - place * place));
        taps[middle - n] = taps[middle + n] = (float)tap;
        sum += n ? 2 * tap : tap;
    }
    for (size_t n = 0; n < count; n++)
        taps[n] = (float)(taps[n] / sum);
}
