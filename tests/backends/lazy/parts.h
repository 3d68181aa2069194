/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_TESTS_BACKENDS_LAZY_PARTS_H
#define GPUFFT_TESTS_BACKENDS_LAZY_PARTS_H

/* What the lazy back end's files share. */

#include "schedule.h"

#include <pthread.h>
#include <stdatomic.h>

#define CPU gpufft_cpu_backend()
#define LOCKED(statement)                                                                          \
    do {                                                                                           \
        pthread_mutex_lock(&lazy_mutex);                                                           \
        statement;                                                                                 \
        pthread_mutex_unlock(&lazy_mutex);                                                         \
    } while (0)

enum { LAZY_INTEGRATED = 2 }; /* An ordinal. */
#define LAZY_INTEGRATED_BUFFER_BYTES ((size_t)128 << 20)

/* controls.c */

extern pthread_mutex_t lazy_mutex;

typedef struct {
    _Atomic long live_objects;
    atomic_size_t memory_bytes;
    _Atomic bool refuses_pinning, ignores_waits, ignores_follows;
    void (*_Atomic during_pinning)(void);
} lazy_controls;

extern lazy_controls lazy_state;

/** Counts a call that can fail, and fails it if its turn has come. */
gpufft_status lazy_call(const char *name);

/* threads.c */

void lazy_run_threads(const gpufft_launch *launch);

/* regions.c */

size_t lazy_spare_bytes(int ordinal);
void lazy_release(int ordinal, void *memory);
gpufft_status lazy_alloc(int ordinal, size_t bytes, void **memory);
gpufft_status lazy_host_alloc(int ordinal, size_t bytes, void **memory);
gpufft_status lazy_pin(int ordinal, void *memory, size_t bytes);
gpufft_status lazy_locate(int ordinal, const void *memory, size_t bytes, gpufft_place *place,
                          char **address);
gpufft_place lazy_place_of(const void *memory, size_t bytes);

/** Where the bytes behind a pointer that work was given really lie. */
void *lazy_resolve(const void *memory);

/** A real GPU would fault on host memory, or on another GPU's. */
bool lazy_is_on_device(gpufft_queue queue, const void *memory, size_t bytes);
gpufft_status lazy_require_on_device(gpufft_queue queue, const void *memory, size_t bytes);

/* queues.c */

gpufft_status lazy_open_queue(gpufft_queue *queue);
void lazy_close_queue(gpufft_queue queue);
gpufft_status lazy_await(int ordinal, void *event);
gpufft_status lazy_wait(gpufft_queue queue);
gpufft_status lazy_event_create(int ordinal, bool sleeps, void **event);
void lazy_event_destroy(int ordinal, void *event);
gpufft_status lazy_set_mark(gpufft_queue queue, void *event);
gpufft_status lazy_submit(const char *name, gpufft_queue queue, lazy_work work);
gpufft_status lazy_follow(gpufft_queue queue, void *event);

#endif
