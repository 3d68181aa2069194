/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERLEAVER_H
#define GPUFFT_INTERLEAVER_H

#include <gpufft/device.h>
#include <gpufft/stream.h>

/** Joins streams into one, by taking an item from each in turn, or deals one out to several. */
typedef struct gpufft_interleaver gpufft_interleaver;

typedef struct {
    size_t item_bytes;
    size_t streams; /**< At most 32 are joined. Any number are dealt to. */
    bool deals;
} gpufft_interleaver_config;

/** Makes the object. On failure `*interleaver` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_interleaver_create(gpufft_interleaver **interleaver,
                                                   gpufft_device *device,
                                                   const gpufft_interleaver_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_interleaver_destroy(gpufft_interleaver *interleaver);

/** One side has a pointer for each stream, to `count` items. The other has one, to all of them. */
GPUFFT_API gpufft_status gpufft_interleaver_process(gpufft_interleaver *interleaver,
                                                    const void *const *inputs, void *const *outputs,
                                                    size_t count);

#endif
