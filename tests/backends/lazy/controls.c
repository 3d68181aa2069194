/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The faults that a test can ask for. */

#include "base/error.h"
#include "lazy.h"
#include "parts.h"

pthread_mutex_t lazy_mutex = PTHREAD_MUTEX_INITIALIZER;
lazy_controls lazy_state;

static _Atomic long calls_to_failure;
static _Atomic bool has_failed;

void gpufft_lazy_reset(unsigned seed)
{
    LOCKED(lazy_seed(seed));
    gpufft_lazy_fail_call(0);
    lazy_state.refuses_pinning = lazy_state.ignores_waits = lazy_state.ignores_follows = false;
    gpufft_lazy_during_pinning(NULL);
    gpufft_lazy_limit_memory(0);
}

void gpufft_lazy_limit_memory(size_t bytes)
{
    lazy_state.memory_bytes = bytes;
}

void gpufft_lazy_fail_call(long call)
{
    has_failed = false;
    calls_to_failure = call;
}

bool gpufft_lazy_has_failed(void)
{
    return has_failed;
}

void gpufft_lazy_refuse_pinning(bool refuse)
{
    lazy_state.refuses_pinning = refuse;
}

void gpufft_lazy_during_pinning(void (*action)(void))
{
    lazy_state.during_pinning = action;
}

void gpufft_lazy_ignore(bool waits, bool follows)
{
    lazy_state.ignores_waits = waits;
    lazy_state.ignores_follows = follows;
}

long gpufft_lazy_live_objects(void)
{
    return lazy_state.live_objects;
}

gpufft_status lazy_call(const char *name)
{
    if (--calls_to_failure != 0)
        return GPUFFT_OK;
    has_failed = true;
    return FAIL(GPUFFT_ERROR_DEVICE, "injected failure in %s", name);
}
