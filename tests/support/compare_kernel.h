/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_TESTS_SUPPORT_COMPARE_KERNEL_H
#define GPUFFT_TESTS_SUPPORT_COMPARE_KERNEL_H

/*
 * Runs a launch on a device, and as its body on the lazy back end, and compares all of its buffers.
 * Outputs start as noise too, and each buffer has a tail, so that a stray write shows.
 */

#include "check.h"
#include "runtime/launch.h"
#include "runtime/plans.h"

enum { MOST_BUFFERS = GPUFFT_MAX_INPUTS + 2, TAIL = 8 };

/** LONG_SUMS are doubles, of terms in single precision. BYTES must be equal. In COUNTS a few may
 * fall on the other side of an edge. */
typedef enum { FLOATS, DOUBLES, LONG_SUMS, BYTES, COUNTS, SCRATCH } contents;

typedef struct {
    contents kind;
    size_t count, bytes;
    void *given, *copy, *results[2]; /* The device's, and the body's. */
} trial_buffer;

static struct {
    gpufft_device *device, *reference;
    trial_buffer buffers[MOST_BUFFERS];
    size_t buffer_count, cases[GPUFFT_KERNEL_COUNT];
    unsigned seed;
} trial;

/** Seeded noise, which lasts until the next comparison has ended. */
static inline void *buffer(contents kind, size_t count)
{
    count += TAIL;
    const size_t bytes = count * (kind == FLOATS ? 4 : kind == BYTES || kind == SCRATCH ? 1 : 8);
    void *given = calloc(bytes, 1);
    CHECK(given && trial.buffer_count < MOST_BUFFERS);
    for (size_t i = 0; i < count && kind <= BYTES; i++) {
        const unsigned random = next_random(&trial.seed);
        if (kind == BYTES)
            ((uint8_t *)given)[i] = random >> 16;
        else
            gpufft_store_wide(kind != FLOATS, given, i, random / 8388607.5 - 1);
    }
    trial.buffers[trial.buffer_count++] =
        (trial_buffer){.kind = kind, .count = count, .bytes = bytes, .given = given};
    return given;
}

/** The Welch kernel has no body, but stands for three steps. */
static inline void run_welch(gpufft_chunk *chunk, gpufft_launch *launch, bool in_steps)
{
    const gpufft_welch_params *p = &launch->params.gpufft_welch;
    gpufft_welch_buffers *b = &launch->buffers.gpufft_welch;
    gpufft_device *device = (gpufft_device *)chunk->device;
    gpufft_plans plans;
    OK(gpufft_plans_open(&plans, device,
                         &(gpufft_descriptor){.rank = 1, .shape = {p->gather.size}, .frames = 1}));
    OK(gpufft_device_alloc(device, &b->work, plans.work_bytes));
    b->plan = plans.plans[0];
    if (in_steps) {
        OK(LAUNCH(chunk, gpufft_gather, p->gather, b->gather));
        OK(gpufft_plans_run(&plans, chunk->queue, b->gather.output, (void *)b->sum.x,
                            p->gather.frames, b->work));
        OK(LAUNCH(chunk, gpufft_sum, p->sum, b->sum));
    } else {
        OK(gpufft_device_launch(device, chunk->queue, launch));
    }
    OK(device->backend->wait(chunk->queue));
    gpufft_device_free(device, b->work);
    gpufft_plans_close(&plans);
}

static inline void run_on(bool reference, gpufft_launch launch)
{
    gpufft_device *device = reference ? trial.reference : trial.device;
    const gpufft_backend *backend = device->backend;
    gpufft_chunk chunk = {.device = device, .queue.ordinal = device->ordinal};
    OK(backend->queue_create(&chunk.queue));
    const gpufft_launch given = launch;
    for (trial_buffer *each = trial.buffers; each < trial.buffers + trial.buffer_count; each++) {
        OK(gpufft_device_alloc(device, &each->copy, each->bytes));
        OK(backend->copy(chunk.queue, each->copy, each->given, each->bytes));
        for (size_t k = 0; k < launch.buffer_count; k++)
            if (given.buffers.each[k] == each->given)
                launch.buffers.each[k] = each->copy;
    }
    if (launch.kernel == gpufft_welch_id)
        run_welch(&chunk, &launch, reference);
    else
        OK(gpufft_device_launch(device, chunk.queue, &launch));
    for (trial_buffer *each = trial.buffers; each < trial.buffers + trial.buffer_count; each++) {
        CHECK((each->results[reference] = malloc(each->bytes)));
        OK(backend->copy(chunk.queue, each->results[reference], each->copy, each->bytes));
        OK(backend->wait(chunk.queue));
        gpufft_device_free(device, each->copy);
    }
    backend->queue_destroy(chunk.queue);
}

/** Each value is judged by its own size or, where terms may have cancelled, by the typical one. */
static inline bool values_agree(contents kind, const void *result, const void *expected,
                                size_t count)
{
    const bool doubles = kind != FLOATS;
    double logarithms = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(gpufft_load_wide(doubles, expected, i));
        logarithms += size > 0 && size < 1e20 ? (known++, log(size)) : 0;
    }
    const double typical = exp(logarithms / fmax(known, 1)), share = kind == DOUBLES ? 1e-11 : 1e-5;
    for (size_t i = 0; i < count; i++) {
        const double got = gpufft_load_wide(doubles, result, i),
                     wanted = gpufft_load_wide(doubles, expected, i);
        const bool near =
            isfinite(wanted) && fabs(got - wanted) <= share * fmax(fabs(wanted), typical);
        if (!near && got != wanted && !(isnan(got) && isnan(wanted))) {
            fprintf(stderr, "value %zu is %.9g, and not %.9g\n", i, got, wanted);
            return false;
        }
    }
    return true;
}

static inline bool agree(contents kind, const void *result, const void *expected, size_t count)
{
    if (kind < BYTES)
        return values_agree(kind, result, expected, count);
    if (kind != COUNTS)
        return kind == SCRATCH || memcmp(result, expected, count) == 0;
    int64_t moved = 0, lost = 0, total = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t wanted = ((const int64_t *)expected)[i],
                      more = ((const int64_t *)result)[i] - wanted;
        moved += llabs(more);
        lost -= more;
        total += wanted;
    }
    return lost == 0 && moved <= total / 1000;
}

static inline void compare(const char *name, gpufft_launch launch)
{
    run_on(false, launch);
    run_on(true, launch);
    bool wrote = false;
    for (trial_buffer *each = trial.buffers; each < trial.buffers + trial.buffer_count; each++) {
        if (!agree(each->kind, each->results[0], each->results[1], each->count)) {
            fprintf(stderr, "%s on %s: buffer %td of case %zu differs from the body's\n", name,
                    trial.device->name, each - trial.buffers, trial.cases[launch.kernel]);
            abort();
        }
        wrote |= memcmp(each->results[1], each->given, each->bytes) != 0;
        free(each->results[0]);
        free(each->results[1]);
        free(each->given);
    }
    CHECK(wrote);
    trial.buffer_count = 0;
    trial.cases[launch.kernel]++;
}

#define COMPARE(name, params, buffers) compare(#name, LAUNCH_OF(name, params, buffers))

#endif
