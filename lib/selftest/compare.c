/* SPDX-License-Identifier: GPL-3.0-or-later */
#define GPUFFT_GPU_FORM /* For the list of the faster forms. */

#include "selftest/compare.h"

#include "base/error.h"
#include "kernels/forms.h"
#include "runtime/plans.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BUFFERS = GPUFFT_MAX_INPUTS + 2, TAIL = 8 };

#define FORM_ID(kernel, form, variant, fewest, most) form##_form_##variant,
enum { GPUFFT_FORMS(FORM_ID) FORM_COUNT };

typedef struct {
    contents kind;
    size_t count, bytes;
    void *given, *copy, *results[2]; /* The device's, and the body's. */
} trial_buffer;

static struct {
    const gpufft_trial *trial;
    gpufft_device *reference;
    gpufft_backend bodies; /* The CPU with no faster forms. */
    trial_buffer buffers[MOST_BUFFERS];
    size_t buffer_count, cases[GPUFFT_KERNEL_COUNT], form_cases[FORM_COUNT];
    uint32_t seed;
} state;

static void must(gpufft_status status)
{
    if (status == GPUFFT_OK)
        return;
    state.trial->fail(false);
    abort();
}

static void require(bool condition, const char *problem)
{
    must(condition ? GPUFFT_OK : FAIL(GPUFFT_ERROR_ARGUMENT, "%s", problem));
}

static void *zeroed(size_t bytes)
{
    void *memory = calloc(bytes, 1);
    require(memory, "out of host memory");
    return memory;
}

static void begin(gpufft_kernel kernel)
{
#define NAME(kernel, ...) #kernel,
    static const char *const names[] = { GPUFFT_KERNELS(NAME) };
    char subject[64];
    snprintf(subject, sizeof subject, "the %s kernel", names[kernel] + strlen("gpufft_"));
    state.trial->begin(subject);
}

static gpufft_status run_body(gpufft_queue queue, const gpufft_launch *launch)
{
    gpufft_cpu_run_body(launch);
    return GPUFFT_OK;
}

void begin_comparing(const gpufft_trial *trial)
{
    memset(&state, 0, sizeof state);
    state.trial = trial;
    must(gpufft_device_open(&state.reference, "cpu"));
    state.bodies = *state.reference->backend;
    state.bodies.launch = run_body;
    state.reference->backend = &state.bodies;
}

static void count_case(const gpufft_launch *launch)
{
    state.cases[launch->kernel]++;
#define COUNT(name, form, variant, fewest, most)                                                   \
    state.form_cases[form##_form_##variant] +=                                                     \
        launch->kernel == name##_id && form##_groups(&launch->params.name, variant, most).lines;
    GPUFFT_FORMS(COUNT)
}

/* The Welch and spectrogram kernels are only for the devices that have their forms. */
static void require_cases(gpufft_kernel kernel, size_t welch_size, size_t cases)
{
    begin(kernel);
    require(
        cases > 0 ||
            (kernel == gpufft_spectrogram_id && !state.trial->device->capabilities.spectrograms) ||
            (kernel == gpufft_welch_id &&
             !gpufft_device_has_welch(state.trial->device, welch_size)),
        "it has no case, or one of its forms has none");
}

void end_comparing(void)
{
    gpufft_device_close(state.reference);
    for (gpufft_kernel kernel = 0; kernel < GPUFFT_KERNEL_COUNT; kernel++)
        require_cases(kernel, GPUFFT_SMALLEST_WELCH, state.cases[kernel]);
#define REQUIRE_CASES(name, form, variant, fewest, most)                                           \
    require_cases(name##_id, variant, state.form_cases[form##_form_##variant]);
    GPUFFT_FORMS(REQUIRE_CASES)
}

uint32_t below(uint32_t limit)
{
    state.seed = state.seed * 1664525U + 1013904223U;
    return (state.seed >> 8) % limit;
}

/* Counts start just short of a carry into their upper half. */
#define FIRST_COUNT (UINT32_MAX - 1)

void *buffer(contents kind, size_t count)
{
    count += TAIL;
    const size_t bytes = count * (kind == FLOATS ? 4 : kind == BYTES || kind == SCRATCH ? 1 : 8);
    require(state.buffer_count < MOST_BUFFERS, "a case has too many buffers");
    void *given = zeroed(bytes);
    for (size_t i = 0; i < count && kind <= BYTES; i++) {
        const uint32_t random = below(1 << 24);
        if (kind == BYTES)
            ((uint8_t *)given)[i] = random >> 16;
        else
            gpufft_store_wide(kind != FLOATS, given, i, random / 8388607.5 - 1);
    }
    for (size_t i = 0; i < count && kind == COUNTS; i++)
        ((uint64_t *)given)[i] = FIRST_COUNT;
    state.buffers[state.buffer_count++] =
        (trial_buffer){.kind = kind, .count = count, .bytes = bytes, .given = given};
    return given;
}

/** The Welch kernel has no body, but stands for three steps. */
static void run_welch(gpufft_chunk *chunk, gpufft_launch *launch, bool in_steps)
{
    const gpufft_welch_params *p = &launch->params.gpufft_welch;
    gpufft_welch_buffers *b = &launch->buffers.gpufft_welch;
    gpufft_device *device = (gpufft_device *)chunk->device;
    gpufft_plans plans;
    must(gpufft_plans_open(
        &plans, device, &(gpufft_descriptor){.rank = 1, .shape = {p->gather.size}, .frames = 1}));
    must(gpufft_device_alloc(device, &b->work, plans.work_bytes));
    b->plan = plans.plans[0];
    if (in_steps) {
        must(LAUNCH(chunk, gpufft_gather, p->gather, b->gather));
        must(gpufft_plans_run(&plans, chunk->queue, b->gather.output, (void *)b->sum.x,
                              p->gather.frames, b->work));
        must(LAUNCH(chunk, gpufft_sum, p->sum, b->sum));
    } else {
        must(gpufft_device_launch(device, chunk->queue, launch));
    }
    must(device->backend->wait(chunk->queue));
    gpufft_device_free(device, b->work);
    gpufft_plans_close(&plans);
}

static void run_on(bool reference, gpufft_launch launch)
{
    gpufft_device *device = reference ? state.reference : state.trial->device;
    const gpufft_backend *backend = device->backend;
    gpufft_chunk chunk = {.device = device, .queue.ordinal = device->ordinal};
    must(backend->queue_create(&chunk.queue));
    const gpufft_launch given = launch;
    for (trial_buffer *each = state.buffers; each < state.buffers + state.buffer_count; each++) {
        must(gpufft_device_alloc(device, &each->copy, each->bytes));
        must(backend->copy(chunk.queue, each->copy, each->given, each->bytes));
        for (size_t k = 0; k < launch.buffer_count; k++)
            if (given.buffers.each[k] == each->given)
                launch.buffers.each[k] = each->copy;
    }
    if (launch.kernel == gpufft_welch_id)
        run_welch(&chunk, &launch, reference);
    else
        must(gpufft_device_launch(device, chunk.queue, &launch));
    for (trial_buffer *each = state.buffers; each < state.buffers + state.buffer_count; each++) {
        each->results[reference] = zeroed(each->bytes);
        must(backend->copy(chunk.queue, each->results[reference], each->copy, each->bytes));
        must(backend->wait(chunk.queue));
        gpufft_device_free(device, each->copy);
    }
    backend->queue_destroy(chunk.queue);
}

/**
 * Each value is judged by its own size or, where terms may have cancelled, by the typical one, or
 * by that of the other part of a complex value.
 */
static bool values_agree(contents kind, const void *result, const void *expected, size_t count)
{
    const bool doubles = kind != FLOATS;
    double logarithms = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(gpufft_load_wide(doubles, expected, i));
        logarithms += size > 0 && size < 1e20 ? (known++, log(size)) : 0;
    }
    const double typical = exp(logarithms / fmax(known, 1)),
                 share = state.trial->slack * (kind == DOUBLES ? 1e-11 : 1e-5);
    for (size_t i = 0; i < count; i++) {
        const double got = gpufft_load_wide(doubles, result, i),
                     wanted = gpufft_load_wide(doubles, expected, i);
        const double other = (i ^ 1) < count ? fabs(gpufft_load_wide(doubles, expected, i ^ 1)) : 0;
        const double size = fmax(fmax(fabs(wanted), typical), other < 1e20 ? other : 0);
        const bool near = isfinite(wanted) && fabs(got - wanted) <= share * size;
        if (!near && got != wanted && !(isnan(got) && isnan(wanted))) {
            gpufft_set_error("value %zu is %.9g, and not %.9g", i, got, wanted);
            return false;
        }
    }
    return true;
}

static bool agree(contents kind, const void *result, const void *expected, size_t count)
{
    if (kind < BYTES)
        return values_agree(kind, result, expected, count);
    gpufft_set_error("whole numbers differ");
    if (kind != COUNTS)
        return kind == SCRATCH || memcmp(result, expected, count) == 0;
    int64_t moved = 0, lost = 0, total = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t wanted = ((const int64_t *)expected)[i],
                      more = ((const int64_t *)result)[i] - wanted;
        moved += llabs(more);
        lost -= more;
        total += wanted - FIRST_COUNT;
    }
    return lost == 0 && moved <= total / 1000;
}

void compare(gpufft_launch launch)
{
    begin(launch.kernel);
    run_on(false, launch);
    run_on(true, launch);
    bool wrote = false;
    for (trial_buffer *each = state.buffers; each < state.buffers + state.buffer_count; each++) {
        if (!agree(each->kind, each->results[0], each->results[1], each->count)) {
            gpufft_set_error("in buffer %td of case %zu, %s", each - state.buffers,
                             state.cases[launch.kernel], gpufft_last_error());
            state.trial->fail(true);
        }
        wrote |= memcmp(each->results[1], each->given, each->bytes) != 0;
        free(each->results[0]);
        free(each->results[1]);
        free(each->given);
    }
    require(wrote, "a case writes nothing");
    state.buffer_count = 0;
    count_case(&launch);
}
