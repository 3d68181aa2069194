/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "lazy.h"

#include "backends/refusals.h"
#include "base/error.h"
#include "schedule.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_WELCH = 256, LARGEST_WELCH = 4096 };

typedef struct region {
    struct region *next;
    char *memory;
    size_t bytes;
    int ordinal;
    gpufft_place place;
    bool in_place;
} region;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static region *regions;
static _Atomic long live_objects, calls_to_failure;
static _Atomic bool has_failed, refuses_pinning, ignores_waits, ignores_follows;
static void (*_Atomic during_pinning)(void);
static const gpufft_queue cpu_queue;

#define CPU gpufft_cpu_backend()
#define LOCKED(statement)                                                                          \
    do {                                                                                           \
        pthread_mutex_lock(&mutex);                                                                \
        statement;                                                                                 \
        pthread_mutex_unlock(&mutex);                                                              \
    } while (0)

void gpufft_lazy_reset(unsigned seed)
{
    LOCKED(lazy_seed(seed));
    gpufft_lazy_fail_call(0);
    refuses_pinning = ignores_waits = ignores_follows = false;
    gpufft_lazy_during_pinning(NULL);
}

void gpufft_lazy_fail_call(long call)
{
    has_failed = false;
    calls_to_failure = call;
}

bool gpufft_lazy_has_failed(void)
{
    return has_failed;
}

void gpufft_lazy_refuse_pinning(bool refuse)
{
    refuses_pinning = refuse;
}

void gpufft_lazy_during_pinning(void (*action)(void))
{
    during_pinning = action;
}

void gpufft_lazy_ignore(bool waits, bool follows)
{
    ignores_waits = waits;
    ignores_follows = follows;
}

long gpufft_lazy_live_objects(void)
{
    return live_objects;
}

size_t gpufft_lazy_pinned_bytes(void)
{
    size_t bytes = 0;
    LOCKED(for (const region *r = regions; r; r = r->next) bytes += r->in_place ? r->bytes : 0);
    return bytes;
}

static gpufft_status call(const char *name)
{
    if (--calls_to_failure != 0)
        return GPUFFT_OK;
    has_failed = true;
    return FAIL(GPUFFT_ERROR_DEVICE, "injected failure in %s", name);
}

static region find(const void *memory, size_t bytes)
{
    region found = {.place = GPUFFT_PAGEABLE};
    pthread_mutex_lock(&mutex);
    for (const region *r = regions; r; r = r->next) {
        const size_t offset = (uintptr_t)memory - (uintptr_t)r->memory;
        if (offset < r->bytes && bytes <= r->bytes - offset)
            found = *r;
    }
    pthread_mutex_unlock(&mutex);
    return found;
}

static gpufft_status add_region(region added)
{
    region *copy = NULL;
    CALLOC(copy, 1);
    *copy = added;
    LOCKED((copy->next = regions, regions = copy));
    live_objects++;
    return GPUFFT_OK;
}

static void remove_region(int ordinal, void *memory)
{
    pthread_mutex_lock(&mutex);
    region **link = &regions;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    region *removed = *link;
    if (!removed)
        abort();
    *link = removed->next;
    pthread_mutex_unlock(&mutex);
    if (!removed->in_place)
        CPU->release(0, memory);
    free(removed);
    live_objects--;
}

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
    TRY(call(__func__));
    return CPU->open(0);
}

static gpufft_status alloc_in(gpufft_place place, int ordinal, size_t bytes, void **memory)
{
    TRY(call("alloc"));
    TRY(CPU->alloc(0, bytes, memory));
    memset(*memory, 0xff, bytes); /* NaN, in either precision. */
    return add_region(
        (region){.memory = *memory, .bytes = bytes, .ordinal = ordinal, .place = place});
}

static gpufft_status alloc(int ordinal, size_t bytes, void **memory)
{
    return alloc_in(GPUFFT_ON_DEVICE, ordinal, bytes, memory);
}

static gpufft_status host_alloc(int ordinal, size_t bytes, void **memory)
{
    return alloc_in(GPUFFT_PINNED, ordinal, bytes, memory);
}

static gpufft_status pin(int ordinal, void *memory, size_t bytes)
{
    TRY(call(__func__));
    if (during_pinning)
        during_pinning();
    if (refuses_pinning || find(memory, 1).memory)
        return FAIL(GPUFFT_ERROR_DEVICE, "pinning refused");
    return add_region(
        (region){.memory = memory, .bytes = bytes, .place = GPUFFT_PINNED, .in_place = true});
}

static gpufft_status locate(int ordinal, const void *memory, size_t bytes, gpufft_place *place)
{
    TRY(call(__func__));
    const region found = find(memory, bytes);
    REQUIRE(found.place != GPUFFT_ON_DEVICE || found.ordinal == ordinal,
            "the data is on another device");
    *place = found.place;
    return GPUFFT_OK;
}

static gpufft_status queue_create(gpufft_queue *queue)
{
    TRY(call(__func__));
    LOCKED(queue->handle = lazy_queue_create());
    live_objects++;
    return GPUFFT_OK;
}

static void queue_destroy(gpufft_queue queue)
{
    LOCKED(lazy_queue_destroy(queue.handle));
    live_objects--;
}

static gpufft_status await(int ordinal, void *event)
{
    const lazy_mark *point = event;
    const gpufft_status status = call("wait");
    bool reached = true;
    if (status != GPUFFT_OK)
        LOCKED(lazy_discard(point->queue));
    else if (!ignores_waits)
        LOCKED(reached = lazy_reach(*point));
    return reached ? status : FAIL(GPUFFT_ERROR_DEVICE, "injected failure in earlier work");
}

static gpufft_status wait_for(gpufft_queue queue)
{
    if (!queue.handle) /* The default queue is only for users' own work, which they do at once. */
        return call("wait");
    lazy_mark end = {0};
    LOCKED(end = lazy_mark_now(queue.handle));
    return await(queue.ordinal, &end);
}

static gpufft_status event_create(int ordinal, bool sleeps, void **event)
{
    TRY(call(__func__));
    lazy_mark *made = NULL;
    CALLOC(made, 1);
    *event = made;
    live_objects++;
    return GPUFFT_OK;
}

static void event_destroy(int ordinal, void *event)
{
    free(event);
    live_objects--;
}

static gpufft_status mark(gpufft_queue queue, void *event)
{
    TRY(call(__func__));
    LOCKED(*(lazy_mark *)event = lazy_mark_now(queue.handle));
    return GPUFFT_OK;
}

static gpufft_status push(const char *name, gpufft_queue queue, lazy_work work)
{
    TRY(call(name));
    LOCKED(lazy_push(queue.handle, work));
    return GPUFFT_OK;
}

static gpufft_status follow(gpufft_queue queue, void *event)
{
    lazy_mark point = {0};
    if (!ignores_follows)
        LOCKED(point = *(lazy_mark *)event);
    return push(__func__, queue, (lazy_work){.after = point});
}

/** A real GPU would fault on host memory, or on another GPU's. */
static gpufft_status require_on_device(gpufft_queue queue, const void *memory, size_t bytes)
{
    const region found = find(memory, bytes);
    if (found.place != GPUFFT_ON_DEVICE || found.ordinal != queue.ordinal)
        return FAIL(GPUFFT_ERROR_DEVICE, "work was given memory that is not its device's");
    return GPUFFT_OK;
}

static void run_copy(const lazy_work *work)
{
    CPU->copy(cpu_queue, work->transfer.to, work->transfer.from, work->transfer.bytes);
}

static gpufft_status copy(gpufft_queue queue, void *to, const void *from, size_t bytes)
{
    TRY(require_on_device(queue, find(to, bytes).place == GPUFFT_ON_DEVICE ? to : from, bytes));
    return push(__func__, queue,
                (lazy_work){.run = run_copy, .transfer = {.to = to, .from = from, .bytes = bytes}});
}

static void run_zero(const lazy_work *work)
{
    CPU->zero(cpu_queue, work->transfer.to, work->transfer.bytes);
}

static gpufft_status zero(gpufft_queue queue, void *memory, size_t bytes)
{
    TRY(require_on_device(queue, memory, bytes));
    return push(__func__, queue,
                (lazy_work){.run = run_zero, .transfer = {.to = memory, .bytes = bytes}});
}

static gpufft_status plan_create(int ordinal, const gpufft_descriptor *descriptor, void **plan,
                                 size_t *work_bytes)
{
    TRY(call(__func__));
    TRY(CPU->plan_create(0, descriptor, plan, work_bytes));
    live_objects++;
    return GPUFFT_OK;
}

static void plan_destroy(int ordinal, void *plan)
{
    CPU->plan_destroy(0, plan);
    live_objects--;
}

static void run_transform(const lazy_work *work)
{
    const lazy_transfer *t = &work->transfer;
    CPU->transform(cpu_queue, t->plan, t->from, t->to, t->work);
}

static gpufft_status transform(gpufft_queue queue, void *plan, const void *input, void *output,
                               void *work)
{
    TRY(require_on_device(queue, input, 1));
    TRY(require_on_device(queue, output, 1));
    if (((uintptr_t)input | (uintptr_t)output) % (2 * sizeof(float)))
        return FAIL(GPUFFT_ERROR_DEVICE, "cuFFT needs real data aligned like complex");
    return push(__func__, queue,
                (lazy_work){.run = run_transform,
                            .transfer = {.plan = plan, .to = output, .from = input, .work = work}});
}

/* Queues run_name, after checking where it will read and write. */
#define QUEUED(name, type, source, target, reason)                                                 \
    static gpufft_status name(gpufft_queue queue, const type *a)                                   \
    {                                                                                              \
        REFUSE(gpufft_set_error, reason);                                                          \
        TRY(require_on_device(queue, a->source, 1));                                               \
        TRY(require_on_device(queue, a->target, 1));                                               \
        return push(#name, queue, (lazy_work){.run = run_##name, .name = *a});                     \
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

/* These run what a GPU's threads run, the last one first, since none may count on another. */

static void run_taper(const lazy_work *work)
{
    const gpufft_taper *a = &work->taper;
    const size_t fitted = a->detrend == GPUFFT_DETREND_NONE ? 0 : a->frames;
    for (size_t index = fitted * a->lanes; index-- > 0;)
        gpufft_sum_lane(a, (uint32_t)index);
    for (size_t index = fitted; index-- > 0;)
        gpufft_join_lanes(a, (uint32_t)index);
    for (size_t index = a->frames * a->fft_size; index-- > 0;)
        gpufft_taper_value(a, (uint32_t)index);
}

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

QUEUED(taper, gpufft_taper, samples, output, gpufft_taper_refusal(a))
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
                                           .alloc = alloc,
                                           .release = remove_region,
                                           .host_alloc = host_alloc,
                                           .host_release = remove_region,
                                           .pin = pin,
                                           .unpin = remove_region,
                                           .locate = locate,
                                           .queue_create = queue_create,
                                           .queue_destroy = queue_destroy,
                                           .wait = wait_for,
                                           .event_create = event_create,
                                           .event_destroy = event_destroy,
                                           .mark = mark,
                                           .follow = follow,
                                           .await = await,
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
