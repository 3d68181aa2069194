/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "lazy.h"

#include "base/error.h"
#include "parts.h"

#include <stdio.h>

static const gpufft_queue cpu_queue;

static gpufft_status count(int *devices)
{
    *devices = LAZY_INTEGRATED + 1;
    return GPUFFT_OK;
}

static gpufft_status describe(int ordinal, gpufft_device_info *info)
{
    TRY(CPU->describe(0, info));
    snprintf(info->description, sizeof info->description, "the tests' lazy back end");
    return GPUFFT_OK;
}

static gpufft_status open_device(int ordinal, gpufft_capabilities *capabilities)
{
    TRY(lazy_call(__func__));
    TRY(CPU->open(0, capabilities));
    const bool integrated = ordinal == LAZY_INTEGRATED;
    /* Chunks are small, so that short tests have many in flight. */
    *capabilities =
        (gpufft_capabilities){.asynchronous = true,
                              .many_threads = true,
                              .best_in_place = true,
                              .integrated = integrated,
                              .writes_pinned = true,
                              .opaque = integrated,
                              .doubles = true,
                              .buffer_bytes = integrated ? LAZY_INTEGRATED_BUFFER_BYTES : SIZE_MAX,
                              .chunk_bytes = 16 << 10,
                              .cache_bytes = 128 << 10,
                              .plan_bytes = 8 << 10,
                              .smallest_welch = 256,
                              .largest_welch = 4096};
    return GPUFFT_OK;
}

static void run_copy(const lazy_work *work)
{
    CPU->copy(cpu_queue, lazy_resolve(work->transfer.to), lazy_resolve(work->transfer.from),
              work->transfer.bytes);
}

static gpufft_status copy(gpufft_queue queue, void *to, const void *from, size_t bytes)
{
    TRY(lazy_require_on_device(queue, lazy_is_on_device(queue, to, bytes) ? to : from, bytes));
    return lazy_submit(
        __func__, queue,
        (lazy_work){.run = run_copy, .transfer = {.to = to, .from = from, .bytes = bytes}});
}

static void run_zero(const lazy_work *work)
{
    CPU->zero(cpu_queue, lazy_resolve(work->transfer.to), work->transfer.bytes);
}

static gpufft_status zero(gpufft_queue queue, void *memory, size_t bytes)
{
    TRY(lazy_require_on_device(queue, memory, bytes));
    return lazy_submit(__func__, queue,
                       (lazy_work){.run = run_zero, .transfer = {.to = memory, .bytes = bytes}});
}

/* It refuses some of each kind that the GPUs refuse. */
static bool takes(int ordinal, const gpufft_descriptor *descriptor)
{
    return descriptor->rank < GPUFFT_MAX_RANK && (descriptor->kind == GPUFFT_KIND_C2C ||
                                                  descriptor->shape[descriptor->rank - 1] % 2 == 0);
}

static gpufft_status plan_create(int ordinal, const gpufft_descriptor *descriptor, void **plan,
                                 size_t *work_bytes)
{
    TRY(lazy_call(__func__));
    TRY(CPU->plan_create(0, descriptor, plan, work_bytes));
    lazy_state.live_objects++;
    return GPUFFT_OK;
}

static void plan_destroy(int ordinal, void *plan)
{
    CPU->plan_destroy(0, plan);
    lazy_state.live_objects--;
}

static void run_transform(const lazy_work *work)
{
    const lazy_transfer *t = &work->transfer;
    CPU->transform(cpu_queue, t->plan, lazy_resolve(t->from), lazy_resolve(t->to), t->frames,
                   t->work);
}

static gpufft_status transform(gpufft_queue queue, void *plan, const void *input, void *output,
                               size_t frames, void *work)
{
    TRY(lazy_require_on_device(queue, input, 1));
    TRY(lazy_require_on_device(queue, output, 1));
    if (((uintptr_t)input | (uintptr_t)output) % (2 * sizeof(float)))
        return FAIL(GPUFFT_ERROR_DEVICE, "cuFFT needs real data aligned like complex");
    return lazy_submit(
        __func__, queue,
        (lazy_work){
            .run = run_transform,
            .transfer = {
                .plan = plan, .to = output, .from = input, .frames = frames, .work = work}});
}

static void run_launch(const lazy_work *work)
{
    if (work->launch.kernel == gpufft_welch_id)
        CPU->launch(cpu_queue, &work->launch);
    else
        lazy_run_threads(&work->launch);
}

/** A plan, the screen kernel's tiles, ports that are dealt to, and a filter's small output. */
static bool belongs_on_host(const gpufft_launch *launch, const void *buffer)
{
    const gpufft_kernel kernel = launch->kernel;
    if (kernel == gpufft_welch_id)
        return buffer == launch->buffers.gpufft_welch.plan;
    return lazy_place_of(lazy_resolve(buffer), 1) == GPUFFT_PINNED &&
           ((kernel == gpufft_deal_id && buffer != launch->buffers.gpufft_deal.input) ||
            (kernel == gpufft_screen_id && buffer == launch->buffers.gpufft_screen.power) ||
            (kernel == gpufft_resample_id && buffer == launch->buffers.gpufft_resample.output));
}

static gpufft_status run_kernel(gpufft_queue queue, const gpufft_launch *launch)
{
    lazy_work work = {.run = run_launch, .launch = *launch};
    for (size_t i = 0; i < launch->buffer_count; i++) {
        if (launch->buffers.each[i] && !belongs_on_host(launch, launch->buffers.each[i]))
            TRY(lazy_require_on_device(queue, launch->buffers.each[i], 1));
        work.launch.buffers.each[i] = lazy_resolve(launch->buffers.each[i]);
    }
    return lazy_submit(__func__, queue, work);
}

const gpufft_backend *gpufft_lazy_backend(void)
{
    static const gpufft_backend backend = {.name = "lazy",
                                           .numbered = true,
                                           .count = count,
                                           .describe = describe,
                                           .open = open_device,
                                           .spare_bytes = lazy_spare_bytes,
                                           .alloc = lazy_alloc,
                                           .release = lazy_release,
                                           .host_alloc = lazy_host_alloc,
                                           .host_release = lazy_release,
                                           .pin = lazy_pin,
                                           .unpin = lazy_release,
                                           .locate = lazy_locate,
                                           .queue_create = lazy_open_queue,
                                           .queue_destroy = lazy_close_queue,
                                           .wait = lazy_wait,
                                           .event_create = lazy_event_create,
                                           .event_destroy = lazy_event_destroy,
                                           .mark = lazy_set_mark,
                                           .follow = lazy_follow,
                                           .await = lazy_await,
                                           .copy = copy,
                                           .zero = zero,
                                           .takes = takes,
                                           .plan_create = plan_create,
                                           .plan_destroy = plan_destroy,
                                           .transform = transform,
                                           .launch = run_kernel};
    return &backend;
}

const gpufft_known_backend gpufft_backends[] = {{"cuda", gpufft_cuda_backend},
                                                {"opencl", gpufft_opencl_backend},
                                                {"cpu", gpufft_cpu_backend},
                                                {"lazy", gpufft_lazy_backend},
                                                {0}};
