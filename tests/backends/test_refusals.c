/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A kernel refuses what it does not implement, rather than give a wrong answer. */

#include "check.h"
#include "runtime/device.h"

#define REFUSED(call, words)                                                                       \
    CHECK((call) == GPUFFT_ERROR_ARGUMENT && strstr(gpufft_last_error(), words))

static void each_kernel_names_what_it_lacks(gpufft_device *device)
{
    const gpufft_backend *backend = device->backend;
    gpufft_queue queue = {device->ordinal, NULL};
    OK(backend->queue_create(&queue));
    const gpufft_gather plain = {.frames = 1, .size = 1024, .hop = 1024, .folds = 1};

    gpufft_welch welch = {.gather = plain};
    welch.gather.folds = 4;
    REFUSED(backend->welch(queue, &welch), "folds");
    welch.gather = plain;
    welch.gather.rotate = 1;
    REFUSED(backend->welch(queue, &welch), "rotates");
    for (int format = GPUFFT_FORMAT_F32; format < 8; format++) {
        welch.gather = plain;
        welch.gather.format = format;
        REFUSED(backend->welch(queue, &welch), "takes only cf32");
    }
    const size_t sizes[] = {backend->smallest_welch / 2, 1000, backend->largest_welch * 2};
    for (size_t i = 0; i < 3; i++) {
        welch.gather = plain;
        welch.gather.size = sizes[i];
        REFUSED(backend->welch(queue, &welch), "size");
    }

    gpufft_gather gather = plain;
    gather.format = 99;
    REFUSED(backend->gather(queue, &gather), "format");
    gather = plain;
    gather.folds = 2;
    REFUSED(backend->gather(queue, &gather), "window");
    gather = plain;
    gather.real_output = true;
    REFUSED(backend->gather(queue, &gather), "real");
    REFUSED(backend->arrange(queue, &(gpufft_arrange){.kind = 99}), "kind");
    REFUSED(backend->overlap(queue, &(gpufft_overlap_save){.format = 99}), "format");
    REFUSED(backend->save(queue, &(gpufft_overlap_save){.format = GPUFFT_FORMAT_CS8}), "format");
    REFUSED(backend->map(queue, &(gpufft_map){.operation = 99}), "operation");
    REFUSED(backend->unpack(queue, &(gpufft_unpacking){.parts = 1, .part_bytes = 8}), "type");
    REFUSED(backend->mix(queue, &(gpufft_mix){.format = 99}), "format");
    REFUSED(backend->fir(queue, &(gpufft_fir){.step = 3}), "step");
    REFUSED(backend->taper(queue, &(gpufft_taper){.detrend = 99}), "trend");
    REFUSED(backend->taper(queue, &(gpufft_taper){.real_output = true}), "real");
    backend->queue_destroy(queue);
}

int main(void)
{
    on_each_device(each_kernel_names_what_it_lacks);
    return 0;
}
