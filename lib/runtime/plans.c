/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/plans.h"

#include "base/arithmetic.h"
#include "base/error.h"

/* A larger batch is not worth a work area above this, which every queue would need. */
#define MAX_WORK_BYTES ((size_t)64 << 20)

gpufft_status gpufft_plans_open(gpufft_plans *plans, gpufft_device *device,
                                const gpufft_descriptor *descriptor)
{
    const gpufft_backend *backend = device->backend;
    *plans = (gpufft_plans){.device = device,
                            .input_bytes = gpufft_frame_bytes(descriptor, false),
                            .output_bytes = gpufft_frame_bytes(descriptor, true)};

    /* Only the last launch of a sum may end off the boundary, so the largest must not. */
    size_t aligned = 1;
    while ((aligned * plans->input_bytes | aligned * plans->output_bytes) % GPUFFT_ALIGNMENT)
        aligned *= 2;
    const size_t worthwhile =
        device->capabilities.plan_bytes / max_size(plans->input_bytes, plans->output_bytes);
    const size_t largest = min_size(descriptor->frames, max_size(aligned, worthwhile));

    gpufft_descriptor batch = *descriptor;
    for (batch.frames = 1; batch.frames <= largest; batch.frames *= 2) {
        void *plan = NULL;
        size_t work_bytes = 0;
        TRY(backend->plan_create(device->ordinal, &batch, &plan, &work_bytes));
        device->allocations++;
        if (work_bytes > MAX_WORK_BYTES && batch.frames > aligned) {
            backend->plan_destroy(device->ordinal, plan);
            break;
        }
        plans->plans[plans->count++] = plan;
        plans->work_bytes = max_size(plans->work_bytes, work_bytes);
    }
    return GPUFFT_OK;
}

void gpufft_plans_close(gpufft_plans *plans)
{
    while (plans->count > 0)
        plans->device->backend->plan_destroy(plans->device->ordinal, plans->plans[--plans->count]);
}

gpufft_status gpufft_plans_run(const gpufft_plans *plans, gpufft_queue queue, const void *input,
                               void *output, size_t frames, void *work)
{
    size_t done = 0;
    for (size_t index = plans->count; index-- > 0;)
        for (const size_t batch = (size_t)1 << index; frames - done >= batch; done += batch)
            TRY(plans->device->backend->transform(
                queue, plans->plans[index], (const char *)input + done * plans->input_bytes,
                (char *)output + done * plans->output_bytes, work));
    return GPUFFT_OK;
}
