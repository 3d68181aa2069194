/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The cases of the resampling filter's kernels. */

#include "base/arithmetic.h"
#include "selftest/cases.h"

/** Long sums of these are exact in any order. */
static float *sixteenths(size_t count)
{
    float *values = buffer(FLOATS, count);
    for (size_t i = 0; i < count; i++)
        values[i] = roundf(16 * values[i]) / 16;
    return values;
}

/** A launch with no past is one that the CPU's form takes. */
static void resample(gpufft_resample_params p, bool has_past)
{
    const uint32_t parts = GPUFFT_SAMPLE_PARTS(p.kind), multiple = 8 / parts;
    p.width = divide_up(p.taps, multiple) * multiple;
    p.first.whole = 8 * p.phases + below(p.phases);
    if (p.kind != GPUFFT_FILTER_FFF && below(2)) {
        p.angle = 0xfedcba9876543210;
        p.angle_step = 0x123456789abcdef1;
    }
    const size_t span =
        gpufft_point_after(p.first, p.stride, p.count - 1).whole / p.phases + p.taps;
    const size_t bank = (size_t)(p.phases + 1) * p.width * GPUFFT_TAP_PARTS(p.kind);
    if (has_past) {
        p.past_count = 1 + below(p.taps + 7);
        p.keep_from = below(span);
        p.keep_count = min_size(span - p.keep_from, 300);
    }
    gpufft_resample_buffers b = {.past = has_past ? sixteenths(p.past_count * parts) : NULL,
                                 .keep = has_past ? complexes(p.keep_count + 1) : NULL,
                                 .output = complexes(p.count)};
    float *stream = sixteenths((span - p.past_count) * parts), *taps = sixteenths(bank);
    if (p.count > 4 * p.taps)
        stream[below((span - p.past_count) * parts)] = NAN;
    b.samples = stream;
    b.bank = taps;
    b.slopes = sixteenths(bank);
    COMPARE(gpufft_resample, p, b);
}

void of_resamplers(uint32_t count)
{
    for (uint32_t kind = 0; kind <= GPUFFT_FILTER_FCC; kind++) {
        for (uint32_t shape = 0; shape < 6; shape++) {
            const uint32_t between = shape / 2, phases = shape == 0 ? 1 : 1 + below(40);
            const gpufft_resample_params p = {
                .stride = {1 + below(70), shape > 1 ? below(1 << 24) << 8 : 0, 0},
                .count = count,
                .phases = phases,
                .taps = 1 + below(shape % 2 ? 12 : 100),
                .kind = kind,
                .between = between};
            resample(p, below(2));
        }
        const uint32_t phases = 1 + below(4), hop = 1 + below(count), first = below(9);
        const gpufft_spread_params cut = {3, count, hop, first, phases, 1 + 2 * hop / phases, kind};
        const gpufft_spread_buffers framed = {spoiled(2 * cut.sample_count), complexes(3 * count)};
        COMPARE(gpufft_spread, cut, framed);
    }
}

void of_long_resamplers(void)
{
    static const uint32_t strides[] = {100, 3, 1000, 37};
    for (uint32_t kind = 0; kind <= GPUFFT_FILTER_FCC; kind++) {
        const uint32_t stride = strides[kind];
        gpufft_resample_params p = {.stride = {stride, 0, 0},
                                    .count = 66000 / stride + 9,
                                    .phases = 1,
                                    .taps = stride * (kind % 2 ? 12 : 2) + 29,
                                    .kind = kind};
        resample(p, true);
        p.count = kind == GPUFFT_FILTER_CCC ? 9001 : 3;
        p.phases = 7;
        p.taps = kind == GPUFFT_FILTER_CCC ? 70 : 3000;
        resample(p, true);
    }
}
