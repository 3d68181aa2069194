/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/lock.h"

#include "base/forks.h"

PROCESS_MUTEX(renewing);

/* No thread of this process has taken the lock yet, so one that holds it was the parent's. */
static void renew(gpufft_lock *lock)
{
    if (lock->forks == gpufft_forks())
        return;
    if (pthread_mutex_trylock(&lock->held) == 0)
        pthread_mutex_unlock(&lock->held);
    else
        lock->abandoned = true;
    pthread_mutex_init(&lock->gate, NULL);
    pthread_mutex_init(&lock->held, NULL);
    lock->forks = gpufft_forks();
}

void gpufft_lock_take(gpufft_lock *lock)
{
    if (lock->forks != gpufft_forks())
        HOLDING(&renewing, renew(lock));
    pthread_mutex_lock(&lock->gate);
    pthread_mutex_lock(&lock->held);
    pthread_mutex_unlock(&lock->gate);
}
