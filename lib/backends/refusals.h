/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_REFUSALS_H
#define GPUFFT_BACKENDS_REFUSALS_H

/*
 * What the kernels do not implement. Each back end asks here before it runs one, so that a new
 * format or option is an error until every kernel that meets it has been taught.
 *
 * Each function gives the reason, or NULL.
 */

#include "backends/kernels.h"

static inline const char *gpufft_gather_refusal(const gpufft_gather *a)
{
    if ((unsigned)a->format > GPUFFT_FORMAT_S16)
        return "the gather kernel does not know this format";
    if (!a->window && (a->folds != 1 || a->rotate_step || a->padding || a->silent))
        return "the gather kernel folds only with a window";
    const bool real = a->format == GPUFFT_FORMAT_F32 || a->format == GPUFFT_FORMAT_S16;
    if (a->real_output && !real)
        return "the gather kernel gives real frames only from real samples";
    return NULL;
}

static inline const char *gpufft_arrange_refusal(const gpufft_arrange *a)
{
    if ((unsigned)a->kind > GPUFFT_OUTPUT_DB)
        return "the arrange kernel does not know this kind of output";
    return a->map && a->shape[0] * a->shape[1] != 1 ? "the arrange kernel maps only one axis"
                                                    : NULL;
}

static inline const char *gpufft_overlap_refusal(const gpufft_overlap_save *a)
{
    return (unsigned)a->format > GPUFFT_FORMAT_S16 ? "the overlap kernel does not know this format"
                                                   : NULL;
}

static inline const char *gpufft_save_refusal(const gpufft_overlap_save *a)
{
    return a->format == GPUFFT_FORMAT_CF32 || a->format == GPUFFT_FORMAT_F32
               ? NULL
               : "the save kernel takes only the formats cf32 and f32";
}

/** `smallest` and `largest` are the back end's sizes. */
static inline const char *gpufft_welch_refusal(const gpufft_welch *a, size_t smallest,
                                               size_t largest)
{
    const gpufft_gather *frames = &a->gather;
    if ((unsigned)frames->format > GPUFFT_FORMAT_CU8 || frames->real_output)
        return "the Welch kernel takes only cf32, cs16, cs8 and cu8";
    if (frames->folds != 1 || frames->rotate || frames->rotate_step || frames->padding ||
        frames->silent)
        return "the Welch kernel neither folds nor rotates";
    if (frames->size < smallest || frames->size > largest || (frames->size & (frames->size - 1)))
        return "the Welch kernel is not made for this size";
    return NULL;
}

static inline const char *gpufft_map_refusal(const gpufft_map *a)
{
    return (unsigned)a->operation > GPUFFT_OPERATION_FROM_INT8
               ? "the map kernel does not know this operation"
               : NULL;
}

static inline const char *gpufft_unpacking_refusal(const gpufft_unpacking *a)
{
    return gpufft_can_unpack(a->number, a->part_bytes) && (a->parts == 1 || a->parts == 2)
               ? NULL
               : "the unpack kernel does not know this type of sample";
}

/** Returns from a back end's entry if there is a reason to. */
#define REFUSE(set_error, reason)                                                                  \
    do {                                                                                           \
        const char *refusal = (reason);                                                            \
        if (refusal) {                                                                             \
            set_error("%s", refusal);                                                              \
            return GPUFFT_ERROR_ARGUMENT;                                                          \
        }                                                                                          \
    } while (0)

#endif
