/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Runs any kernel, by its faster forms or its body. Each of those is a program of its own, so that
 * several can compile at once.
 */

#define GPUFFT_GPU_FORM

#include "backends/opencl/kernels.h"

#include "backends/launch.h"
#include "backends/opencl/memory.h"
#include "backends/opencl/programs.h"
#include "base/arithmetic.h"
#include "base/lock.h"
#include "base/workers.h"
#include "kernels/forms.h"

#include <stdatomic.h>
#include <stdio.h>

enum {
    MOST_BUFFERS = sizeof(gpufft_any_buffers) / sizeof(void *),
    GROUP_THREADS = 256,
    /* A GPU that drives a screen is reset if one launch takes seconds. */
    LAUNCH_THREADS = 1 << 22,
    LAUNCH_TERMS = 1 << 28,
    FEWEST_LAUNCH_THREADS = 1 << 12, /* Fewer would end no sooner. */
    MOST_STAND_IN_TERMS = 1 << 16,   /* For one thread, where a form would share them out. */
    MOST_COMPILERS = 8
};

typedef struct {
    const char *kernel_name, *form_name;
    size_t params_bytes, buffers;
    gpufft_kernel kernel;
    uint32_t thread_columns; /* Of a body. */
    uint32_t variant, fewest_threads, most_threads;
    gpufft_groups (*groups)(const gpufft_launch *launch, uint32_t threads); /* Of a form. */
} recipe;

#define GROUPS(name, form, variant, fewest, most)                                                  \
    static gpufft_groups form##_groups_##variant(const gpufft_launch *launch, uint32_t threads)    \
    {                                                                                              \
        return form##_groups(&launch->params.name, variant, threads);                              \
    }
GPUFFT_FORMS(GROUPS)

/* The last of the Welch kernel's is a CPU's plan. */
#define OF_KERNEL(name)                                                                            \
    .kernel = name##_id, .kernel_name = #name, .params_bytes = sizeof(name##_params),              \
    .buffers = sizeof(name##_buffers) / sizeof(void *) - (name##_id == gpufft_welch_id)
#define BODY(name, columns, cpu_columns)                                                           \
    {OF_KERNEL(name), .thread_columns = (columns), .fewest_threads = 1,                            \
     .most_threads = GROUP_THREADS},
#define FORM(name, form, which, fewest, most)                                                      \
    {OF_KERNEL(name),        .form_name = #form,                                                   \
     .variant = (which),     .fewest_threads = (fewest),                                           \
     .most_threads = (most), .groups = form##_groups_##which},

/* A body's place is its kernel's number. The Welch kernel's is the first that has no body. */
static const recipe recipes[] = {GPUFFT_BODIES(BODY) GPUFFT_FORMS(FORM)};
enum { FIRST_FORM = gpufft_welch_id, PROGRAMS = COUNT_OF(recipes) };

typedef struct {
    cl_kernel kernel;      /* NULL for a form that the device cannot run. */
    size_t threads;        /* Of a group. */
    size_t free_bytes;     /* Of a group's memory. */
    pthread_mutex_t mutex; /* A kernel holds its arguments, so threads launch it in turn. */
} built_kernel;

static built_kernel built[GPUFFT_OPENCL_MOST_DEVICES][PROGRAMS];

/** As in entry.cl. */
typedef struct {
    uint32_t first_group, threads, line_threads, columns;
    uint64_t offsets[MOST_BUFFERS];
} layout;

static gpufft_status compile(const gpufft_opencl_device *device, const recipe *wanted,
                             size_t threads, cl_kernel *kernel)
{
    char head[1024], form[256] = "\n";
    int length = snprintf(head, sizeof head,
                          "%s#define KERNEL(ending) %s##ending\n#define BUFFER_COUNT %zu\n"
                          "#define BUFFERS(X)",
                          device->doubles ? "" : "#define GPUFFT_NO_DOUBLES\n", wanted->kernel_name,
                          wanted->buffers);
    for (size_t i = 0; i < wanted->buffers; i++)
        length += snprintf(head + length, sizeof head - (size_t)length, " X(%zu)", i);
    if (wanted->form_name)
        snprintf(form, sizeof form,
                 "\n#define FORM %s_in\n#define VARIANT %u\n#define THREADS %zu\n",
                 wanted->form_name, wanted->variant, threads);

    cl_program program = NULL;
    const char *pieces[] = {head, form, (const char *)gpufft_opencl_source};
    TRY(gpufft_opencl_build(device, pieces, COUNT_OF(pieces), &program));
    cl_int code = CL_SUCCESS;
    *kernel = clCreateKernel(program, "run", &code);
    clReleaseProgram(program);
    return gpufft_opencl_check(code, "clCreateKernel");
}

/** What a kernel needs of the device may leave room for fewer threads, and for less memory. */
static gpufft_status measure(const gpufft_opencl_device *device, cl_kernel kernel, size_t *threads,
                             size_t *free_bytes)
{
    cl_ulong used_bytes = 0;
    TRY(CHECKED(clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                                         sizeof used_bytes, &used_bytes, NULL)));
    /* The driver's own come before a form's, which start on a boundary of 16 bytes. */
    *free_bytes =
        device->local_bytes - min_size(divide_up(used_bytes, 16) * 16, device->local_bytes);
    return CHECKED(clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                            sizeof *threads, threads, NULL));
}

static gpufft_status build(const gpufft_opencl_device *device, size_t index)
{
    const recipe *wanted = &recipes[index];
    built_kernel *self = &built[device->ordinal][index];
    size_t most = device->group_threads;
    while (!self->kernel && most >= wanted->fewest_threads) {
        const size_t threads = floor_power_of_two(min_size(most, wanted->most_threads));
        cl_kernel kernel = NULL;
        TRY(compile(device, wanted, threads, &kernel));
        const gpufft_status status = measure(device, kernel, &most, &self->free_bytes);
        /* A form is compiled for one size of group, and so has to be compiled again for less. */
        if (status == GPUFFT_OK && (most >= threads || !wanted->form_name)) {
            self->threads = floor_power_of_two(min_size(most, threads));
            pthread_mutex_init(&self->mutex, NULL);
            self->kernel = kernel;
        } else {
            clReleaseKernel(kernel);
        }
        TRY(status);
    }
    return GPUFFT_OK;
}

typedef struct {
    const gpufft_opencl_device *device;
    atomic_size_t taken;
} building;

/* The forms take longest, and so go first. The device can do without one that fails. */
static void build_some(void *context, size_t lane)
{
    building *work = context;
    for (size_t taken = ++work->taken; taken <= PROGRAMS; taken = ++work->taken)
        if (build(work->device, PROGRAMS - taken) != GPUFFT_OK && PROGRAMS - taken < FIRST_FORM)
            return;
}

/* A body that another thread could not build is tried again here, where its error is wanted. */
gpufft_status gpufft_opencl_build_kernels(const gpufft_opencl_device *device)
{
    const size_t lanes = min_size(gpufft_cores(), MOST_COMPILERS);
    gpufft_workers *workers = NULL;
    TRY(gpufft_workers_create(&workers, lanes));
    gpufft_workers_run(workers, lanes, build_some, &(building){.device = device});
    gpufft_workers_destroy(workers);
    for (size_t index = 0; index < FIRST_FORM; index++)
        TRY(build(device, index));
    return GPUFFT_OK;
}

typedef enum { BY_BODY, BY_FORMS, BY_BODY_FOR_WANT_OF_A_FORM } way;

static way way_of(int ordinal, const gpufft_launch *launch)
{
    way chosen = BY_BODY;
    for (size_t index = FIRST_FORM; index < PROGRAMS; index++) {
        const recipe *form = &recipes[index];
        const built_kernel *self = &built[ordinal][index];
        if (form->kernel != launch->kernel)
            continue;
        const gpufft_groups groups =
            form->groups(launch, self->kernel ? self->threads : form->most_threads);
        if (!groups.lines)
            continue;
        if (!self->kernel || groups.shared_bytes > self->free_bytes)
            return BY_BODY_FOR_WANT_OF_A_FORM;
        chosen = BY_FORMS;
    }
    return chosen;
}

void gpufft_opencl_find_welch(int ordinal, gpufft_capabilities *capabilities)
{
    gpufft_launch launch = {.kernel = gpufft_welch_id,
                            .params.gpufft_welch = {.gather.size = GPUFFT_SMALLEST_WELCH,
                                                    .sum = {.pieces = 1, .segments = 1}}};
    capabilities->smallest_welch = GPUFFT_SMALLEST_WELCH;
    for (uint32_t *size = &launch.params.gpufft_welch.gather.size;
         way_of(ordinal, &launch) == BY_FORMS; *size *= 2)
        capabilities->largest_welch = *size;
    /* Those forms need the same of a device. */
    capabilities->spectrograms = capabilities->largest_welch == GPUFFT_LARGEST_WELCH;
}

/** The groups that a program takes for a launch, which are none if it is not for that launch. */
static gpufft_groups lay_out(const recipe *wanted, const built_kernel *self,
                             const gpufft_launch *launch, layout *shape)
{
    if (wanted->form_name) {
        const gpufft_groups groups = wanted->groups(launch, self->threads);
        shape->columns = groups.columns;
        return groups;
    }
    shape->columns = launch->grid.columns;
    shape->line_threads = gpufft_line_threads(shape->columns, wanted->thread_columns);
    shape->threads = launch->grid.lines * shape->line_threads;
    return gpufft_groups_of(divide_up(shape->threads, self->threads), 1, 0);
}

static gpufft_status enqueue(gpufft_queue queue, const recipe *wanted, const built_kernel *self,
                             const gpufft_launch *launch)
{
    layout shape = {0};
    const gpufft_groups groups = lay_out(wanted, self, launch, &shape);
    if (!groups.lines)
        return GPUFFT_OK;
    TRY(CHECKED(clSetKernelArg(self->kernel, 0, wanted->params_bytes, &launch->params)));
    for (cl_uint i = 0; i < wanted->buffers; i++) {
        gpufft_opencl_spot spot;
        TRY(gpufft_opencl_reach(queue.ordinal, launch->buffers.each[i], &spot));
        shape.offsets[i] = spot.offset;
        TRY(CHECKED(clSetKernelArg(self->kernel, 2 + i, sizeof(cl_mem), &spot.buffer)));
    }
    const size_t shared_bytes = max_size(groups.shared_bytes, 16); /* No driver takes 0. */
    if (wanted->form_name)
        TRY(CHECKED(clSetKernelArg(self->kernel, 2 + wanted->buffers, shared_bytes, NULL)));

    const size_t layout_bytes = offsetof(layout, offsets) + wanted->buffers * sizeof(uint64_t);
    const size_t count = (size_t)groups.lines * groups.columns;
    const size_t terms = wanted->form_name ? 1 : max_size(launch->grid.terms, 1);
    const size_t quick = max_size(LAUNCH_TERMS / terms, FEWEST_LAUNCH_THREADS);
    const size_t at_once = min_size(quick, LAUNCH_THREADS) / self->threads;
    for (size_t first = 0; first < count; first += at_once) {
        shape.first_group = (uint32_t)first;
        const size_t threads = min_size(count - first, at_once) * self->threads;
        TRY(CHECKED(clSetKernelArg(self->kernel, 1, layout_bytes, &shape)));
        TRY(CHECKED(clEnqueueNDRangeKernel(queue.handle, self->kernel, 1, NULL, &threads,
                                           &self->threads, 0, NULL, NULL)));
    }
    return GPUFFT_OK;
}

static gpufft_status run(gpufft_queue queue, size_t index, const gpufft_launch *launch)
{
    built_kernel *self = &built[queue.ordinal][index];
    gpufft_status status = GPUFFT_OK;
    HOLDING(&self->mutex, status = enqueue(queue, &recipes[index], self, launch));
    return status;
}

gpufft_status gpufft_opencl_launch(gpufft_queue queue, const gpufft_launch *launch)
{
    const way chosen = way_of(queue.ordinal, launch);
    if (chosen == BY_BODY_FOR_WANT_OF_A_FORM && launch->grid.terms > MOST_STAND_IN_TERMS)
        return FAIL(GPUFFT_ERROR_DEVICE,
                    "opencl:%d cannot run the faster form of %s, and so takes at most %d values "
                    "together, not %u",
                    queue.ordinal, recipes[launch->kernel].kernel_name, MOST_STAND_IN_TERMS,
                    launch->grid.terms);
    if (chosen != BY_FORMS)
        return run(queue, launch->kernel, launch);
    for (size_t index = FIRST_FORM; index < PROGRAMS; index++)
        if (recipes[index].kernel == launch->kernel && built[queue.ordinal][index].kernel)
            TRY(run(queue, index, launch));
    return GPUFFT_OK;
}
