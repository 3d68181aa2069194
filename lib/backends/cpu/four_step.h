/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CPU_FOUR_STEP_H
#define GPUFFT_BACKENDS_CPU_FOUR_STEP_H

/*
 * A long complex transform in single precision, as the rows and then the columns of a matrix. Each
 * of those fits in cache and is quick to plan, where FFTW would measure the whole for seconds.
 */

#include <stdbool.h>
#include <stddef.h>

typedef struct gpufft_four_step gpufft_four_step;

/** Whether the size is long enough to gain, and has a factor that suits. */
bool gpufft_four_step_suits(size_t size);

/** NULL if memory runs out. The caller holds FFTW's planner, for destroy too. */
gpufft_four_step *gpufft_four_step_create(size_t size, bool inverse);
void gpufft_four_step_destroy(gpufft_four_step *plan);

/** A multiple of a cache line. */
size_t gpufft_four_step_work_bytes(const gpufft_four_step *plan);

/** One frame, out of place. */
void gpufft_four_step_run(const gpufft_four_step *plan, const float *input, float *output,
                          float *work);

#endif
