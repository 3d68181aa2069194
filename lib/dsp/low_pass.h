/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_LOW_PASS_H
#define GPUFFT_DSP_LOW_PASS_H

#include <stddef.h>

/**
 * An odd `count` of taps that sum to 1: a sinc under Kaiser's window. `cutoff` is a share of the
 * rate. Taps that fall on the sinc's zeros are exactly 0.
 */
void gpufft_low_pass(float *taps, size_t count, double cutoff, double beta);

#endif
