/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_FUNCTIONS_H
#define GPUFFT_KERNELS_FUNCTIONS_H

/* Functions of one value. None has a branch or calls a library, so that loops vectorize. */

#include "kernels/mix.h"

#define GPUFFT_PI 3.14159265359F

DEVICE float gpufft_absolute(float x)
{
    return gpufft_float_of(gpufft_bits_of(x) & 0x7fffffffU);
}

DEVICE gpufft_complex gpufft_quotient(gpufft_complex a, gpufft_complex b)
{
    const gpufft_complex product = gpufft_times(a, gpufft_conjugate(b));
    const float power = gpufft_power_of(b);
    return gpufft_complex_of(product.re / power, product.im / power);
}

/** n log10(max(x, FLT_MIN)) + k. To clamp first would keep the loop scalar. */
DEVICE float gpufft_logarithm(float x, float n, float k)
{
    const float level = gpufft_ten_log10(x), finite_level = gpufft_is_finite(x) ? level : x;
    const float least_level = -379.29779F;
    return n / 10 * (x < FLT_MIN ? least_level : finite_level) + k;
}

/** Within 4e-7 radians. The sign of a zero is ignored. It is 0 if each part is 0 or NaN. */
DEVICE float gpufft_angle_of(gpufft_complex a)
{
    const float x = gpufft_absolute(a.re), y = gpufft_absolute(a.im);
    const float z = (y < x ? y : x) / (y < x ? x : y), s = z * z, ss = s * s;
    /* Abramowitz and Stegun's 4.4.49, as two chains that run side by side. */
    const float even =
        1.0F +
        ss * (0.1999355085F + ss * (0.1065626393F + ss * (0.0429096138F + ss * 0.0028662257F)));
    const float odd =
        0.3333314528F + ss * (0.1420889944F + ss * (0.07528964F + ss * 0.0161657367F));
    const float octant = z * (even - s * odd);
    const float quadrant = y < x ? octant : GPUFFT_PI / 2 - octant;
    const float upper = a.re < 0 ? GPUFFT_PI - quadrant : quadrant;
    const float angle = a.im < 0 ? -upper : upper;
    return ((x > 0) | (y > 0)) ? angle : 0.0F;
}

/** In integers, whole turns drop out of even a large angle with no loss. */
DEVICE gpufft_complex gpufft_polar(float magnitude, float radians)
{
    const uint32_t kept = 0U - (uint32_t)(gpufft_absolute(radians) < 0x1p62F);
    const float bounded = gpufft_float_of(gpufft_bits_of(radians) & kept);
    /* In two halves, as few CPUs convert vectors of floats to 64 bits. */
    const int32_t high = (int32_t)(bounded * 0x1p-31F);
    const float lower = bounded - (float)high * 0x1p31F;
    const int32_t low = (int32_t)lower;
    const int32_t rest = (int32_t)((lower - (float)low) * (0x1p31F / GPUFFT_PI));
    const int64_t whole = (int64_t)high * ((int64_t)1 << 31) + low;
    const uint64_t radian = 0x28be60db9391054aUL; /* In 2^-64 turns. */
    return gpufft_scaled(gpufft_phasor((uint64_t)whole * radian + ((uint64_t)rest << 32)),
                         magnitude + radians * 0);
}

/** The nearest whole number, or the even one, in the low 22 bits. */
DEVICE uint32_t gpufft_rounded(float x)
{
    return gpufft_bits_of(x + 0x1.8p23F);
}

/** NaN gives `most`. */
DEVICE uint32_t gpufft_saturated(float x, float most)
{
    const float below = x < most ? x : most, least = -most - 1;
    return gpufft_rounded(below > least ? below : least);
}

/** NaN gives 0. */
DEVICE uint32_t gpufft_saturated_byte(float x)
{
    const float above = x > 0 ? x : 0.0F;
    return gpufft_rounded(above < 255 ? above : 255.0F);
}

/** NaN gives the least. */
DEVICE int32_t gpufft_saturated_int32(float x)
{
    const float above = x > -0x1p31F ? x : -0x1p31F;
    const int32_t whole = (int32_t)rintf(above < 0x1p31F ? above : 0.0F);
    return above < 0x1p31F ? whole : 0x7fffffff;
}

#endif
