/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/forks.h"

#include <stddef.h>

/* Written only while the process has one thread. */
static unsigned forks;

static void count_fork(void)
{
    forks++;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

unsigned gpufft_forks(void)
{
    return forks;
}
