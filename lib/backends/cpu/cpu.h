/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CPU_CPU_H
#define GPUFFT_BACKENDS_CPU_CPU_H

/* The CPU back end's entries, as its files share them. */

#include "backends/backend.h"

const char *gpufft_fftw_version(void);
bool gpufft_cpu_takes(int ordinal, const gpufft_descriptor *descriptor);
gpufft_status gpufft_cpu_plan_create(int ordinal, const gpufft_descriptor *descriptor, void **plan,
                                     size_t *work_bytes);
void gpufft_cpu_plan_destroy(int ordinal, void *plan);
void gpufft_cpu_execute(const void *plan, const void *input, void *output, void *work,
                        bool output_is_cached);
gpufft_status gpufft_cpu_transform(gpufft_queue queue, void *plan, const void *input, void *output,
                                   size_t frames, void *work);

/** Runs a faster form, or gives false if there is none for this launch. */
bool gpufft_cpu_run_form(const gpufft_launch *launch);

/** The same, for sums along frames of a few floats. */
bool gpufft_cpu_scalars(const gpufft_launch *launch);

/** The same, for a filter bank's folds. */
bool gpufft_cpu_fold(const gpufft_launch *launch);

/** The same, for the direct form of a filter. */
bool gpufft_cpu_resample(const gpufft_launch *launch);
void gpufft_cpu_resample_by_avx2(const gpufft_launch *launch);

/** The same, for the kernels of these names. */
bool gpufft_cpu_contest(const gpufft_launch *launch);
bool gpufft_cpu_map(const gpufft_launch *launch);
bool gpufft_cpu_mix(const gpufft_launch *launch);
bool gpufft_cpu_pool(const gpufft_launch *launch);

/** VOLK picks each routine on its first call, without a lock. This makes those calls. */
void gpufft_cpu_choose_routines(void);

#endif
