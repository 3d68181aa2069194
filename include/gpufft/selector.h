/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_SELECTOR_H
#define GPUFFT_SELECTOR_H

#include <gpufft/device.h>
#include <gpufft/stream.h>

#define GPUFFT_MAX_ITEM_BYTES ((size_t)1 << 29)

/** Copies items of any type, all, some or repeated, between host and device memory. */
typedef struct gpufft_selector gpufft_selector;

typedef struct {
    size_t item_bytes;
} gpufft_selector_config;

/** Makes the object. On failure `*selector` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_selector_create(gpufft_selector **selector, gpufft_device *device,
                                                const gpufft_selector_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_selector_destroy(gpufft_selector *selector);

/** output[i] = items[i * step], for each i below `count`. NULL items give zeros. */
GPUFFT_API gpufft_status gpufft_selector_process(gpufft_selector *selector, const void *items,
                                                 size_t step, void *output, size_t count);

/** Item i is kept if (phase + i) mod period is below `kept`. */
typedef struct {
    size_t kept;
    size_t period;
    size_t phase; /**< Below the period. */
} gpufft_selection;

/** How many of `count` items are kept. */
GPUFFT_API size_t gpufft_selection_count(gpufft_selection selection, size_t count);

/** Gives those of `count` items that are kept, in their order. */
GPUFFT_API gpufft_status gpufft_selector_keep(gpufft_selector *selector, const void *items,
                                              size_t count, gpufft_selection selection,
                                              void *output);

/** Gives each of `count` items `repeats` times. */
GPUFFT_API gpufft_status gpufft_selector_repeat(gpufft_selector *selector, const void *items,
                                                size_t count, size_t repeats, void *output);

#endif
