/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every call leaves the thread's CUDA context as it was, or leaves it with none. */

#include "scenarios.h"

#include <dlfcn.h>
#include <pthread.h>

static int (*get_context)(void **context);
static int (*create_context)(void **context, unsigned flags, int device);

static void find(void *library, const char *name, void *function_address)
{
    void *symbol = dlsym(library, name);
    CHECK(symbol);
    memcpy(function_address, &symbol, sizeof symbol);
}

static void check_context(const void *expected)
{
    void *context = NULL;
    CHECK(get_context(&context) == 0 && context == expected);
}

/* No call puts back what an earlier one changed, so a check after a run of calls covers each. */
static void *use_everything(void *wants_context)
{
    void *own = NULL;
    CHECK(!wants_context || create_context(&own, 0, 0) == 0);
    gpufft_device_info info;
    CHECK(gpufft_devices(&info, 1) > 1);
    gpufft_device *device = NULL;
    OK(gpufft_device_open(&device, "cuda"));
    check_context(own);
    gpufft_flight *flight = NULL;
    OK(gpufft_flight_create(&flight, device, true));
    for (int which = 0; which < 2 * SCENARIOS; which++) {
        trial t = begin_trial(which / 2, device, which % 2);
        gpufft_flight_board(flight);
        OK(try_trial(which / 2, &t));
        OK(gpufft_flight_wait(flight));
        CHECK(right_so_far(&t));
        end_trial(&t);
        check_context(own);
    }
    void *memory = floats(1 << 12);
    gpufft_ring *ring = NULL;
    OK(gpufft_ring_open(&ring, device, memory, 1 << 13));
    OK(gpufft_ring_pin(ring));
    OK(gpufft_ring_mirror(ring, true));
    gpufft_ring_close(ring);
    free(memory);
    CHECK(gpufft_pinned_alloc(&memory, device, SIZE_MAX / 2) != GPUFFT_OK);
    gpufft_flight_destroy(flight);
    gpufft_device_close(device);
    check_context(own);
    return NULL;
}

static void with_a_context_and_without(gpufft_device *device)
{
    if (strncmp(gpufft_device_name(device), "cuda", 4) != 0)
        return;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(library);
    find(library, "cuCtxGetCurrent", &get_context);
    find(library, "cuCtxCreate_v2", &create_context);
    check_context(NULL);
    for (int wants_context = 0; wants_context < 2; wants_context++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, use_everything, wants_context ? library : NULL) == 0);
        pthread_join(thread, NULL);
    }
}

int main(void)
{
    on_each_device(with_a_context_and_without);
    return 0;
}
