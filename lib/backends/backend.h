/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_BACKEND_H
#define GPUFFT_BACKENDS_BACKEND_H

/* The one seam between the algorithms and a device. Every entry but two is mandatory. */

#include <gpufft/transform.h>

/** Runs work in order. A call that takes one may return before its work has run. */
typedef struct {
    int ordinal;
    void *handle;
} gpufft_queue;

typedef enum { GPUFFT_PAGEABLE, GPUFFT_PINNED, GPUFFT_ON_DEVICE } gpufft_place;

/** One batch of contiguous transforms. */
typedef struct {
    size_t rank;
    size_t shape[GPUFFT_MAX_RANK];
    gpufft_kind kind;
    gpufft_precision precision;
    bool inverse;
    size_t frames;
} gpufft_descriptor;

/** Transforms take both ends on this boundary, or a whole number of frames past it. */
#define GPUFFT_ALIGNMENT 16

/** What sets a device apart. */
typedef struct {
    bool asynchronous;   /* Work runs behind the calls that queue it, and not on their threads. */
    bool shares_memory;  /* It works on any memory of the host where that lies, with no copy. */
    bool many_threads;   /* A launch is costly, and needs much parallel work to be worth it. */
    bool best_in_place;  /* A transform is faster when its output is its input. */
    bool any_batch;      /* A plan transforms any count of frames, and not just its own. */
    bool slow_queues;    /* Each queue in use slows the others, so a job takes fewer. */
    bool integrated;     /* It works on pinned memory where that lies, since it has no other. */
    bool writes_pinned;  /* A kernel can write to pinned memory, where `locate` gives an address. */
    bool opaque;         /* The caller's own code can use neither its memory nor its queues. */
    bool spectrograms;   /* It has the faster forms of that kernel. */
    bool doubles;        /* It transforms in double precision. */
    size_t buffer_bytes; /* The most that one allocation holds, or that can be pinned as one. */
    size_t chunk_bytes;  /* The best size for a chunk's input or output. */
    size_t bus_bytes;    /* If not 0, a smaller one for work that must overlap its own copies. */
    size_t cache_bytes;  /* The best size for a chunk's intermediate results. */
    size_t plan_bytes;   /* The most data that gains from being one launch. */
    size_t smallest_welch, largest_welch; /* The powers of two that its Welch kernel is for. */
} gpufft_capabilities;

/** What the result of a device's self-test holds for. */
typedef struct {
    bool is_gpu;
    uint64_t key; /* Of the device, its driver's version and all that the driver compiles. */
} gpufft_identity;

typedef struct gpufft_launch gpufft_launch;

/** A failing entry sets the last error. Those that give something back cannot fail. */
typedef struct {
    const char *name;
    bool numbered; /* Whether its devices' names end in ":N". */

    gpufft_status (*count)(int *count);
    gpufft_status (*describe)(int ordinal, gpufft_device_info *info);
    /* Only where a driver must pass the self-test. The others leave it out. */
    gpufft_identity (*identify)(int ordinal);
    gpufft_status (*open)(int ordinal, gpufft_capabilities *capabilities);

    /* The device memory that is free or, if it cannot tell, all that it has. */
    size_t (*spare_bytes)(int ordinal);
    gpufft_status (*alloc)(int ordinal, size_t bytes, void **memory);
    void (*release)(int ordinal, void *memory);
    gpufft_status (*host_alloc)(int ordinal, size_t bytes, void **memory);
    void (*host_release)(int ordinal, void *memory);
    gpufft_status (*pin)(int ordinal, void *memory, size_t bytes);
    void (*unpin)(int ordinal, void *memory);
    /* If work can use the bytes where they lie, it sets *address to the pointer that work takes. */
    gpufft_status (*locate)(int ordinal, const void *memory, size_t bytes, gpufft_place *place,
                            char **address);

    gpufft_status (*queue_create)(gpufft_queue *queue);
    void (*queue_destroy)(gpufft_queue queue);
    gpufft_status (*wait)(gpufft_queue queue);
    gpufft_status (*event_create)(int ordinal, bool sleeps, void **event);
    void (*event_destroy)(int ordinal, void *event);
    /* `follow` holds a queue back until the work before the event's latest `mark` has run. */
    gpufft_status (*mark)(gpufft_queue queue, void *event);
    gpufft_status (*follow)(gpufft_queue queue, void *event);
    /* The same for the calling thread. It spins, as `wait` does, unless the event `sleeps`. */
    gpufft_status (*await)(int ordinal, void *event);

    /* Only with relay.h: whether this thread's calls on queues may reach the driver late. */
    void (*defer)(bool allowed);

    gpufft_status (*copy)(gpufft_queue queue, void *to, const void *from, size_t bytes);
    gpufft_status (*zero)(gpufft_queue queue, void *memory, size_t bytes);

    /* Whether it can plan this. It must take a complex transform of one axis. */
    bool (*takes)(int ordinal, const gpufft_descriptor *descriptor);
    gpufft_status (*plan_create)(int ordinal, const gpufft_descriptor *descriptor, void **plan,
                                 size_t *work_bytes);
    void (*plan_destroy)(int ordinal, void *plan);
    /* Queues may share a plan, each with its own work area. C2R overwrites its input. */
    gpufft_status (*transform)(gpufft_queue queue, void *plan, const void *input, void *output,
                               size_t frames, void *work);

    /* Runs a kernel's body over its grid, or a faster form that gives the same. */
    gpufft_status (*launch)(gpufft_queue queue, const gpufft_launch *launch);
} gpufft_backend;

/** A back end by its name. Nothing of it is loaded until its table is asked for. */
typedef struct {
    const char *name;
    const gpufft_backend *(*table)(void);
} gpufft_known_backend;

/** GPUs first. The last has no name. */
extern const gpufft_known_backend gpufft_backends[];

const gpufft_backend *gpufft_cpu_backend(void);

/** Always a table: if the plug-in cannot be loaded, its `count` fails and says why. */
const gpufft_backend *gpufft_cuda_backend(void);
const gpufft_backend *gpufft_opencl_backend(void);

/** What a plug-in exports, as gpufft_backend_plugin. It reports failures to `set_error`. */
typedef void gpufft_error_setter(const char *format, ...);
typedef const gpufft_backend *gpufft_plugin(gpufft_error_setter *set_error);

/** Bytes in one frame of a transform's input, or of its output. */
static inline size_t gpufft_frame_bytes(const gpufft_descriptor *descriptor, bool output)
{
    const size_t last = descriptor->shape[descriptor->rank - 1];
    size_t bytes = descriptor->precision == GPUFFT_PRECISION_DOUBLE ? 8 : 4;
    for (size_t axis = 0; axis + 1 < descriptor->rank; axis++)
        bytes *= descriptor->shape[axis];
    if (descriptor->kind == GPUFFT_KIND_C2C)
        return bytes * 2 * last;
    const bool real = output == (descriptor->kind == GPUFFT_KIND_C2R);
    return bytes * (real ? last : 2 * (last / 2 + 1));
}

#endif
