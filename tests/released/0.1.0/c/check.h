/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef CHECK_H
#define CHECK_H

#include <gpufft/gpufft.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition,                    \
                    gpufft_last_error());                                                          \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define OK(call) CHECK((call) == GPUFFT_OK)
#define NEAR(value, wanted, tolerance)                                                             \
    CHECK(cabs((value) - (double complex)(wanted)) <= (tolerance))
#define SAME(text, wanted) CHECK(strcmp((text), (wanted)) == 0)

#define TAU 6.283185307179586

static inline double complex turn(double cycles)
{
    return cexp(I * TAU * cycles);
}

/** Uniform in [-0.5, 0.5), and the same on every machine. */
static inline double uniform(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) / 0x1p53 - 0.5;
}

static inline void fill(float complex *samples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const double real = uniform();
        samples[i] = (float complex)(real + I * uniform());
    }
}

/** Bin k of the forward transform of n samples. */
static inline double complex dft(const float complex *x, size_t n, double k)
{
    double complex sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] * turn(-k * (double)i / (double)n);
    return sum;
}

#endif
