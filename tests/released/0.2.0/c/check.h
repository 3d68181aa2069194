/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef CHECK_H
#define CHECK_H

#define _POSIX_C_SOURCE 200809L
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

/* As in scene.py. */
enum { RATE = 16384, SAMPLES = 6 * RATE, DATE_S = 1700000000, N = 128 };
#define CENTER 433.92e6

#endif
