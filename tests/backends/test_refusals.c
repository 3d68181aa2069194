/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A kernel refuses what it does not implement, rather than give a wrong answer. */

#include "check.h"
#include "runtime/launch.h"

/* Nothing runs, so it needs no queue and no buffers. */
#define REFUSED(words, name, ...)                                                                  \
    do {                                                                                           \
        const name##_params params = {__VA_ARGS__};                                                \
        const name##_buffers buffers = {0};                                                        \
        CHECK(LAUNCH(&chunk, name, params, buffers) == GPUFFT_ERROR_ARGUMENT &&                    \
              strstr(gpufft_last_error(), words));                                                 \
    } while (0)

static void each_kernel_names_what_it_lacks(gpufft_device *device)
{
    const gpufft_chunk chunk = {.device = device};
    REFUSED("folds", gpufft_welch, .gather = {.size = 1024, .folds = 4});
    REFUSED("rotates", gpufft_welch, .gather = {.size = 1024, .folds = 1, .rotate = 1});
    for (int format = GPUFFT_FORMAT_F32; format < 8; format++)
        REFUSED("takes only cf32", gpufft_welch,
                .gather = {.size = 1024, .folds = 1, .format = format});
    const size_t sizes[] = {device->capabilities.smallest_welch / 2, 1000,
                            device->capabilities.largest_welch * 2};
    for (size_t i = 0; i < 3; i++)
        REFUSED("size", gpufft_welch, .gather = {.size = sizes[i], .folds = 1});

    REFUSED("format", gpufft_gather, .folds = 1, .format = 99);
    REFUSED("window", gpufft_gather, .folds = 2);
    REFUSED("real", gpufft_gather, .folds = 1, .real_output = true);
    REFUSED("kind", gpufft_arrange, .kind = 99);
    REFUSED("format", gpufft_overlap, .format = 99);
    REFUSED("floats", gpufft_save, .parts = 3);
    REFUSED("term", gpufft_sum, .term = 99);
    REFUSED("term", gpufft_join, .sum.term = 99);
    REFUSED("operation", gpufft_map, .operation = 99);
    REFUSED("inputs", gpufft_map, .inputs = 99);
    REFUSED("waveform", gpufft_wave, .waveform = 99);
    REFUSED("lanes", gpufft_contest, .length = 2, .lanes = 3);
    REFUSED("words", gpufft_pick, .word_bytes = 3);
    REFUSED("type", gpufft_unpack, .parts = 1, .part_bytes = 8);
    REFUSED("format", gpufft_mix, .format = 99);
    REFUSED("step", gpufft_fir, .step = 3);
    REFUSED("trend", gpufft_taper, .detrend = 99);
    REFUSED("real", gpufft_taper, .real_output = true);
}

int main(void)
{
    on_each_device(each_kernel_names_what_it_lacks);
    return 0;
}
