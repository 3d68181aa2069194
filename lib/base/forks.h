/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BASE_FORKS_H
#define GPUFFT_BASE_FORKS_H

/* A forked child has its parent's memory, with every lock as it was, but only one of its threads.
 */

#include <pthread.h>

/** The forks that led to this process. What noted another number was inherited from a parent. */
unsigned gpufft_forks(void);

/** Defines a mutex for a file's static data. A fork waits for it, so a child finds it free. */
#define PROCESS_MUTEX(name)                                                                        \
    static pthread_mutex_t name;                                                                   \
    static void name##_take(void)                                                                  \
    {                                                                                              \
        pthread_mutex_lock(&(name));                                                               \
    }                                                                                              \
    static void name##_give(void)                                                                  \
    {                                                                                              \
        pthread_mutex_unlock(&(name));                                                             \
    }                                                                                              \
    __attribute__((constructor)) static void name##_watch_forks(void)                              \
    {                                                                                              \
        pthread_atfork(name##_take, name##_give, name##_give);                                     \
    }                                                                                              \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER

#endif
