/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CPU_CPU_H
#define GPUFFT_BACKENDS_CPU_CPU_H

/* The CPU back end's entries, as its files share them. */

#include "backends/backend.h"
#include "backends/kernel_math.h"
#include "backends/refusals.h"
#include "base/error.h"
#include "base/vectorized.h"

#include <string.h>

enum { GPUFFT_CPU_SMALLEST_WELCH = 256, GPUFFT_CPU_LARGEST_WELCH = 16384 };

#define INLINE static inline __attribute__((always_inline))

INLINE uint32_t float_bits(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE bool is_finite(float value)
{
    return (float_bits(value) & 0x7f800000U) != 0x7f800000U;
}

INLINE float power_of(const float *complex_value)
{
    return complex_value[0] * complex_value[0] + complex_value[1] * complex_value[1];
}

/** 10 log10 of a normal number, to single precision. Unlike log10f(), it vectorizes. */
INLINE float ten_log10(float power)
{
    /* power = 2^exponent * mantissa, with the mantissa within a factor of sqrt(2) of 1. */
    const uint32_t offset = float_bits(power) - 0x3f3504f3U;
    const uint32_t mantissa_bits = (offset & 0x007fffffU) + 0x3f3504f3U;
    const float exponent = (float)((int32_t)offset >> 23);
    float mantissa = 0.0F;
    memcpy(&mantissa, &mantissa_bits, sizeof mantissa);
    /* ln(m) = 2 atanh((m - 1) / (m + 1)) */
    const float z = (mantissa - 1.0F) / (mantissa + 1.0F), z2 = z * z;
    const float atanh = z * (1.0F + z2 * (1.0F / 3 + z2 * (1.0F / 5 + z2 * (1.0F / 7))));
    return 3.01029995664F * exponent + 8.68588963807F * atanh;
}

/** The same of any power, down to the floor. */
INLINE float decibels(float power)
{
    const float level = ten_log10(power);
    const float finite_level = power <= GPUFFT_FLOOR_POWER ? GPUFFT_FLOOR_DB : level;
    return is_finite(power) ? finite_level : power;
}

const char *gpufft_fftw_version(void);
gpufft_status gpufft_cpu_plan_create(int ordinal, const gpufft_descriptor *descriptor, void **plan,
                                     size_t *work_bytes);
void gpufft_cpu_plan_destroy(int ordinal, void *plan);
void gpufft_cpu_execute(const void *plan, const void *input, void *output, void *work,
                        bool output_is_cached);
gpufft_status gpufft_cpu_transform(gpufft_queue queue, void *plan, const void *input, void *output,
                                   void *work);

gpufft_status gpufft_cpu_gather(gpufft_queue queue, const gpufft_gather *a);
gpufft_status gpufft_cpu_arrange(gpufft_queue queue, const gpufft_arrange *a);
gpufft_status gpufft_cpu_overlap(gpufft_queue queue, const gpufft_overlap_save *a);
gpufft_status gpufft_cpu_multiply(gpufft_queue queue, const gpufft_multiply *a);
gpufft_status gpufft_cpu_save(gpufft_queue queue, const gpufft_overlap_save *a);
void gpufft_cpu_spoil(const gpufft_reach *a);
gpufft_status gpufft_cpu_slice(gpufft_queue queue, const gpufft_slice *a);
gpufft_status gpufft_cpu_derotate(gpufft_queue queue, const gpufft_derotate *a);
gpufft_status gpufft_cpu_reduce(gpufft_queue queue, const gpufft_reduce *a);
gpufft_status gpufft_cpu_welch(gpufft_queue queue, const gpufft_welch *a);
gpufft_status gpufft_cpu_merge(gpufft_queue queue, const gpufft_merge *a);
gpufft_status gpufft_cpu_condense(gpufft_queue queue, const gpufft_condense *a);
gpufft_status gpufft_cpu_histogram(gpufft_queue queue, const gpufft_histogram *a);
gpufft_status gpufft_cpu_map(gpufft_queue queue, const gpufft_map *a);
gpufft_status gpufft_cpu_pick(gpufft_queue queue, const gpufft_pick *a);
gpufft_status gpufft_cpu_unpack(gpufft_queue queue, const gpufft_unpacking *a);
gpufft_status gpufft_cpu_sum(gpufft_queue queue, const gpufft_integrate *a);
gpufft_status gpufft_cpu_total(gpufft_queue queue, const gpufft_integrate *a);
gpufft_status gpufft_cpu_smooth(gpufft_queue queue, const gpufft_smooth *a);
gpufft_status gpufft_cpu_mix(gpufft_queue queue, const gpufft_mix *a);
gpufft_status gpufft_cpu_fir(gpufft_queue queue, const gpufft_fir *a);
gpufft_status gpufft_cpu_screen(gpufft_queue queue, const gpufft_screen *a);
gpufft_status gpufft_cpu_taper(gpufft_queue queue, const gpufft_taper *a);
gpufft_status gpufft_cpu_correlate(gpufft_queue queue, const gpufft_products *a);
gpufft_status gpufft_cpu_average(gpufft_queue queue, const gpufft_products *a);

/** VOLK picks each routine on its first call, without a lock. This makes those calls. */
void gpufft_cpu_choose_routines(void);

#endif
