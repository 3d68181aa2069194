/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "backends/cpu/planner.h"

#include "backends/cpu/wisdom.h"

#include <fftw3.h>

#include <limits.h>
#include <pthread.h>
#include <stdio.h>

/* Measuring finds faster plans than estimating, which is what FFTW falls back on at the limit. */
#define MEASURING_LIMIT_S 2.0

/* These are NULL before FFTW 3.3.9. */
__attribute__((weak)) int fftwf_planner_nthreads(void);
__attribute__((weak)) int fftw_planner_nthreads(void);

/* Each precision has a planner of its own. */
typedef struct {
    int (*init_threads)(void);
    int (*threads)(void);
    void (*set_threads)(int);
    void (*set_time_limit)(double);
    gpufft_wisdom wisdom;
    bool loaded;         /* Whether the wisdom file has been read. */
    int program_threads; /* To put back. */
} planner;

#define PLANNER(fftw)                                                                              \
    {                                                                                              \
        .init_threads = fftw##_init_threads, .threads = fftw##_planner_nthreads,                   \
        .set_threads = fftw##_plan_with_nthreads, .set_time_limit = fftw##_set_timelimit,          \
        .wisdom = {.read = fftw##_import_wisdom_from_filename,                                     \
                   .text = fftw##_export_wisdom_to_string},                                        \
    }

static planner planners[] = {
    [GPUFFT_PRECISION_SINGLE] = PLANNER(fftwf), [GPUFFT_PRECISION_DOUBLE] = PLANNER(fftw)};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*lock_for_program)(void), (*unlock_for_program)(void);

void gpufft_set_planner_lock(void (*lock)(void), void (*unlock)(void))
{
    pthread_mutex_lock(&mutex);
    lock_for_program = unlock ? lock : NULL;
    unlock_for_program = lock ? unlock : NULL;
    pthread_mutex_unlock(&mutex);
}

void gpufft_set_wisdom_file(const char *path)
{
    pthread_mutex_lock(&mutex);
    for (int i = GPUFFT_PRECISION_SINGLE; i <= GPUFFT_PRECISION_DOUBLE; i++) {
        char *kept = planners[i].wisdom.path;
        const char *suffix = i == GPUFFT_PRECISION_DOUBLE ? "_double" : "";
        if (!path || !*path || snprintf(kept, PATH_MAX, "%s%s", path, suffix) >= PATH_MAX)
            kept[0] = '\0';
        planners[i].loaded = false;
    }
    pthread_mutex_unlock(&mutex);
}

void gpufft_planner_lock(void)
{
    pthread_mutex_lock(&mutex);
    if (lock_for_program)
        lock_for_program();
}

void gpufft_planner_unlock(void)
{
    if (unlock_for_program)
        unlock_for_program();
    pthread_mutex_unlock(&mutex);
}

/* A fork waits for the plan in hand, or the child could neither make nor destroy one. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(gpufft_planner_lock, gpufft_planner_unlock, gpufft_planner_unlock);
}

void gpufft_planner_begin(gpufft_precision precision)
{
    planner *p = &planners[precision];
    gpufft_planner_lock();
    /* Wisdom fits only a planner with the same solvers, and starting FFTW's threads adds some. If
     * anything else came first, GNU Radio would reject its own file, and then overwrite it. */
    if (*p->wisdom.path && !p->loaded && p->init_threads()) {
        p->loaded = true;
        gpufft_wisdom_load(&p->wisdom);
    }
    /* Setting the count before anyone has started FFTW's threads would discard every plan. */
    p->program_threads = p->threads ? p->threads() : 1;
    if (p->loaded || p->program_threads > 1)
        p->set_threads(1);
    p->set_time_limit(MEASURING_LIMIT_S);
}

void gpufft_planner_end(gpufft_precision precision, bool may_be_new)
{
    planner *p = &planners[precision];
    p->set_time_limit(FFTW_NO_TIMELIMIT);
    if (p->program_threads > 1)
        p->set_threads(p->program_threads);
    if (p->loaded && may_be_new)
        gpufft_wisdom_save(&p->wisdom);
    gpufft_planner_unlock();
}
