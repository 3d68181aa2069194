/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_STRIDES_H
#define GPUFFT_DSP_STRIDES_H

#include "runtime/work.h"

/** A copy of `count` pieces of `bytes` each, in device memory. Steps are in bytes too. */
typedef struct {
    const char *from;
    char *to;
    size_t count, bytes, from_step, to_step;
    size_t repeats; /* How often each piece is written before the next. 0 means 1. */
} gpufft_strides;

gpufft_status gpufft_copy_strides(const gpufft_chunk *chunk, gpufft_strides copy);

#endif
