/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BASE_LOCK_H
#define GPUFFT_BASE_LOCK_H

#include <pthread.h>

/**
 * A mutex that a waiter is sure to get. A streaming thread takes a plain mutex again before the
 * setter that it woke can run, and so can starve it; here it must first pass the setter's gate.
 */
typedef struct {
    pthread_mutex_t gate, held;
} gpufft_lock;

#define GPUFFT_LOCK_INITIALIZER                                                                    \
    ((gpufft_lock){PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER})

static inline void gpufft_lock_take(gpufft_lock *lock)
{
    pthread_mutex_lock(&lock->gate);
    pthread_mutex_lock(&lock->held);
    pthread_mutex_unlock(&lock->gate);
}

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
        const gpufft_status locked_status = (call);                                                \
        gpufft_lock_give(&(object)->lock);                                                         \
        return locked_status;                                                                      \
    } while (0)

#endif
