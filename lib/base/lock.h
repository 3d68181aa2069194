/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BASE_LOCK_H
#define GPUFFT_BASE_LOCK_H

#include <pthread.h>
#include <stdbool.h>

/**
 * A mutex that a waiter is sure to get. A streaming thread takes a plain mutex again before the
 * setter that it woke can run, and so can starve it; here it must first pass the setter's gate.
 */
typedef struct {
    pthread_mutex_t gate, held;
    _Atomic unsigned forks; /* Of the process that last took it. */
    bool abandoned;         /* A fork caught it held, so what it guards may be half changed. */
} gpufft_lock;

#define GPUFFT_LOCK_INITIALIZER                                                                    \
    ((gpufft_lock){.gate = PTHREAD_MUTEX_INITIALIZER, .held = PTHREAD_MUTEX_INITIALIZER})

/** In a forked child it also takes a lock that a thread of the parent held. */
void gpufft_lock_take(gpufft_lock *lock);

static inline void gpufft_lock_give(gpufft_lock *lock)
{
    pthread_mutex_unlock(&lock->held);
}

/** Runs `statement`, which does not return, while holding a plain mutex. */
#define HOLDING(mutex, statement)                                                                  \
    do {                                                                                           \
        pthread_mutex_lock(mutex);                                                                 \
        statement;                                                                                 \
        pthread_mutex_unlock(mutex);                                                               \
    } while (0)

/** Returns the status of `call`, made while holding the lock of `object`. */
#define RETURN_LOCKED(object, call)                                                                \
    do {                                                                                           \
        REQUIRE(object, #object " must not be NULL");                                              \
        gpufft_lock_take(&(object)->lock);                                                         \
        const gpufft_status locked_status =                                                        \
            (object)->lock.abandoned                                                               \
                ? FAIL(GPUFFT_ERROR_DEVICE,                                                        \
                       "the " #object " was in use when the process forked: make a new one")       \
                : (call);                                                                          \
        gpufft_lock_give(&(object)->lock);                                                         \
        return locked_status;                                                                      \
    } while (0)

#endif
