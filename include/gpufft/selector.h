/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_SELECTOR_H
#define GPUFFT_SELECTOR_H

#include <gpufft/device.h>
#include <gpufft/stream.h>

#define GPUFFT_MAX_ITEM_BYTES ((size_t)1 << 29)

/** Copies items of any type, all or some, between host and device memory in any combination. */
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

#endif
