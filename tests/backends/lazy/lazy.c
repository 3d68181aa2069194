/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "lazy.h"

#include "backends/refusals.h"
#include "base/error.h"
#include "parts.h"

#include <stdio.h>

enum { SMALLEST_WELCH = 256, LARGEST_WELCH = 4096 };

static const gpufft_queue cpu_queue;

static gpufft_status count(int *devices)
{
    *devices = 2;
    return GPUFFT_OK;
}

static gpufft_status describe(int ordinal, gpufft_device_info *info)
{
    TRY(CPU->describe(0, info));
    snprintf(info->description, sizeof info->description, "the tests' lazy back end");
    return GPUFFT_OK;
}

static gpufft_status open_device(int ordinal)
{
    TRY(lazy_call(__func__));
    return CPU->open(0);
}

static void run_copy(const lazy_work *work)
{
    CPU->copy(cpu_queue, work->transfer.to, work->transfer.from, work->transfer.bytes);
}

static gpufft_status copy(gpufft_queue queue, void *to, const void *from, size_t bytes)
{
    TRY(lazy_require_on_device(queue, lazy_place_of(to, bytes) == GPUFFT_ON_DEVICE ? to : from,
                               bytes));
    return lazy_submit(
        __func__, queue,
        (lazy_work){.run = run_copy, .transfer = {.to = to, .from = from, .bytes = bytes}});
}

static void run_zero(const lazy_work *work)
{
    CPU->zero(cpu_queue, work->transfer.to, work->transfer.bytes);
}

static gpufft_status zero(gpufft_queue queue, void *memory, size_t bytes)
{
    TRY(lazy_require_on_device(queue, memory, bytes));
    return lazy_submit(__func__, queue,
                       (lazy_work){.run = run_zero, .transfer = {.to = memory, .bytes = bytes}});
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
    CPU->transform(cpu_queue, t->plan, t->from, t->to, t->work);
}

static gpufft_status transform(gpufft_queue queue, void *plan, const void *input, void *output,
                               void *work)
{
    TRY(lazy_require_on_device(queue, input, 1));
    TRY(lazy_require_on_device(queue, output, 1));
    if (((uintptr_t)input | (uintptr_t)output) % (2 * sizeof(float)))
        return FAIL(GPUFFT_ERROR_DEVICE, "cuFFT needs real data aligned like complex");
    return lazy_submit(
        __func__, queue,
        (lazy_work){.run = run_transform,
                    .transfer = {.plan = plan, .to = output, .from = input, .work = work}});
}

/* Queues run_name, after checking where it will read and write. */
#define QUEUED(name, type, source, target, reason)                                                 \
    static gpufft_status name(gpufft_queue queue, const type *a)                                   \
    {                                                                                              \
        REFUSE(gpufft_set_error, reason);                                                          \
        TRY(lazy_require_on_device(queue, a->source, 1));                                          \
        TRY(lazy_require_on_device(queue, a->target, 1));                                          \
        return lazy_submit(#name, queue, (lazy_work){.run = run_##name, .name = *a});              \
    }

/* The same for the CPU's kernel. */
#define KERNEL(name, type, source, target, reason)                                                 \
    static void run_##name(const lazy_work *work)                                                  \
    {                                                                                              \
        CPU->name(cpu_queue, &work->name);                                                         \
    }                                                                                              \
    QUEUED(name, type, source, target, reason)

KERNEL(gather, gpufft_gather, samples, output, gpufft_gather_refusal(a))
KERNEL(arrange, gpufft_arrange, input, output, gpufft_arrange_refusal(a))
KERNEL(overlap, gpufft_overlap_save, samples, blocks, gpufft_overlap_refusal(a))
KERNEL(multiply, gpufft_multiply, response, data, NULL)
KERNEL(save, gpufft_overlap_save, samples, output, gpufft_save_refusal(a))
KERNEL(slice, gpufft_slice, responses, output, NULL)
KERNEL(derotate, gpufft_derotate, tuners, reach.output, NULL)
KERNEL(reduce, gpufft_reduce, spectra, good, NULL)
KERNEL(welch, gpufft_welch, gather.samples, reduce.good,
       gpufft_welch_refusal(a, SMALLEST_WELCH, LARGEST_WELCH))
KERNEL(merge, gpufft_merge, scale, after.good, NULL)
KERNEL(condense, gpufft_condense, input, output, NULL)
KERNEL(histogram, gpufft_histogram, spectra, counts, NULL)
KERNEL(map, gpufft_map, input[a->inputs - 1], output, gpufft_map_refusal(a))
KERNEL(pick, gpufft_pick, input, output, NULL)
KERNEL(unpack, gpufft_unpacking, input, output, gpufft_unpacking_refusal(a))
KERNEL(sum, gpufft_integrate, input, partial, NULL)
KERNEL(total, gpufft_integrate, partial, after, NULL)
KERNEL(smooth, gpufft_smooth, input, output, NULL)
KERNEL(mix, gpufft_mix, samples, output, gpufft_mix_refusal(a))
KERNEL(fir, gpufft_fir, input, output, gpufft_fir_refusal(a))
KERNEL(screen, gpufft_screen, levels, flags, NULL)
KERNEL(taper, gpufft_taper, samples, output, gpufft_taper_refusal(a))

/* These run what a GPU's threads run, the last one first, since none may count on another. */

static void run_correlate(const lazy_work *work)
{
    const gpufft_products *a = &work->correlate;
    for (size_t index = a->pieces.pieces * a->pieces.segments * a->bins; index-- > 0;)
        gpufft_correlate_bin(a, (uint32_t)index);
}

static void run_average(const lazy_work *work)
{
    const gpufft_products *a = &work->average;
    for (size_t index = a->pieces.pieces * a->bins * (a->y ? 2 : 1); index-- > 0;)
        gpufft_average_part(a, (uint32_t)index);
}

QUEUED(correlate, gpufft_products, x, partial, NULL)
QUEUED(average, gpufft_products, partial, output, NULL)

const gpufft_backend *gpufft_lazy_backend(void)
{
    /* Chunks are small, so that short tests have many in flight. */
    static const gpufft_backend backend = {.name = "lazy",
                                           .chunk_bytes = 16 << 10,
                                           .cache_bytes = 128 << 10,
                                           .plan_bytes = 8 << 10,
                                           .smallest_welch = SMALLEST_WELCH,
                                           .largest_welch = LARGEST_WELCH,
                                           .count = count,
                                           .describe = describe,
                                           .open = open_device,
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
                                           .plan_create = plan_create,
                                           .plan_destroy = plan_destroy,
                                           .transform = transform,
                                           .gather = gather,
                                           .arrange = arrange,
                                           .overlap = overlap,
                                           .multiply = multiply,
                                           .save = save,
                                           .slice = slice,
                                           .derotate = derotate,
                                           .reduce = reduce,
                                           .welch = welch,
                                           .merge = merge,
                                           .condense = condense,
                                           .histogram = histogram,
                                           .map = map,
                                           .pick = pick,
                                           .unpack = unpack,
                                           .sum = sum,
                                           .total = total,
                                           .smooth = smooth,
                                           .mix = mix,
                                           .fir = fir,
                                           .screen = screen,
                                           .taper = taper,
                                           .correlate = correlate,
                                           .average = average};
    return &backend;
}

static const gpufft_backend *backends[4];

static void list_backends(void)
{
    backends[0] = gpufft_cuda_backend();
    backends[1] = gpufft_cpu_backend();
    backends[2] = gpufft_lazy_backend();
}

const gpufft_backend *const *gpufft_backends(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_backends);
    return backends;
}
