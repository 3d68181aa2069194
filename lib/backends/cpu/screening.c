/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "backends/cpu/cpu.h"

#include "base/arithmetic.h"
#include "base/vectorized.h"

enum { WORD_CELLS = 32 * GPUFFT_TILE };

GPUFFT_SHARED bool crosses(const float *power, const float *upper, const float *lower, size_t count)
{
    int outside = 0;
    for (size_t k = 0; k < count; k++)
        outside |= (power[k] > upper[k]) | (power[k] < lower[k]);
    return outside;
}

/** Screens the cells of one word of flags, from bin `first` on, and returns that word. */
VECTORIZED static uint32_t screen_word(const gpufft_screen *a, size_t row, size_t first,
                                       uint32_t *alarmed)
{
    const size_t count = min_size(WORD_CELLS, a->bins - first), offset = row * a->bins + first;
    float power[WORD_CELLS];
    gpufft_levels_to_power(power, a->levels + offset, count, a->db);
    if (row >= a->first_summed) {
        double *restrict sum = a->sum + first;
        const double weight = a->weight;
        for (size_t k = 0; k < count; k++)
            sum[k] += weight * power[k];
    }
    if (a->upper && !crosses(power, a->upper + first, a->lower + first, count))
        return 0;
    uint32_t flags = 0;
    for (size_t k = 0; k < count; k += GPUFFT_TILE) {
        const size_t cells = min_size(GPUFFT_TILE, count - k);
        if (a->upper && !crosses(power + k, a->upper + first + k, a->lower + first + k, cells))
            continue;
        flags |= 1U << k / GPUFFT_TILE;
        *alarmed |=
            a->upper && crosses(power + k, a->alarm + first + k, a->lower + first + k, cells);
        memcpy(a->power + offset + k, power + k, cells * sizeof *power);
    }
    return flags;
}

gpufft_status gpufft_cpu_screen(gpufft_queue queue, const gpufft_screen *a)
{
    const size_t words = gpufft_flag_words(a->bins);
    for (size_t row = 0; row < a->rows; row++) {
        uint32_t *flags = a->flags + row * (words + 1);
        flags[words] = 0;
        for (size_t word = 0; word < words; word++)
            flags[word] = screen_word(a, row, word * WORD_CELLS, &flags[words]);
    }
    return GPUFFT_OK;
}
