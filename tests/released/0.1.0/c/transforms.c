/* SPDX-License-Identifier: GPL-3.0-or-later */
/* status.h, device.h, sizes.h, transform.h, ring.h and flight.h */
#define _GNU_SOURCE
#include "check.h"

#include <sys/mman.h>
#include <unistd.h>

enum { N = 12, FRAMES = 3 };

/* A program may declare a function again. */
GPUFFT_API const char *gpufft_version(void);

static int locks, unlocks;

static void lock(void)
{
    locks++;
}

static void unlock(void)
{
    unlocks++;
}

static void statuses(void)
{
    const gpufft_status all[] = {GPUFFT_OK,           GPUFFT_ERROR_ARGUMENT, GPUFFT_ERROR_NO_DEVICE,
                                 GPUFFT_ERROR_MEMORY, GPUFFT_ERROR_DEVICE,   GPUFFT_ERROR_FILE};
    for (int i = 0; i < 6; i++)
        CHECK((int)all[i] == i && *gpufft_status_message(all[i]));
    unsigned major = 0, minor = 0, patch = 0;
    CHECK(sscanf(gpufft_version(), "%u.%u.%u", &major, &minor, &patch) == 3 && major + minor > 0);

    gpufft_device *device = NULL;
    CHECK(gpufft_device_open(&device, "abacus") == GPUFFT_ERROR_ARGUMENT && !device);
    CHECK(strstr(gpufft_last_error(), "abacus"));
    CHECK(gpufft_device_open(&device, "cuda:999") == GPUFFT_ERROR_NO_DEVICE);
}

static void devices(void)
{
    gpufft_device_info found[64];
    const size_t count = gpufft_devices(found, 64);
    CHECK(count >= 1 && count == gpufft_devices(NULL, 0));
    size_t cpus = 0;
    for (size_t i = 0; i < count; i++) {
        CHECK(*found[i].description && found[i].memory_bytes > 0);
        cpus += strcmp(found[i].name, "cpu") == 0;
    }
    CHECK(cpus == 1);
    CHECK((*gpufft_no_gpu_reason() == '\0') == (strncmp(found[0].name, "cuda", 4) == 0));
}

static void the_cpu_plans_under_the_programs_lock(void)
{
    gpufft_device *cpu = NULL;
    OK(gpufft_device_open(&cpu, "cpu"));
    SAME(gpufft_device_name(cpu), "cpu");
    CHECK(!gpufft_device_is_gpu(cpu));
    gpufft_transform *transform = NULL;
    OK(gpufft_transform_create(&transform, cpu, &(gpufft_transform_config){.shape = {N}}));
    const gpufft_device_counters counters = gpufft_device_read_counters(cpu);
    CHECK(counters.bytes_uploaded == 0 && counters.bytes_downloaded == 0);
    CHECK(counters.allocations > 0);
    gpufft_device_close(cpu);
    gpufft_transform_destroy(transform);
    CHECK(locks > 0 && locks == unlocks);
}

static void sizes(void)
{
    uint64_t size = 0;
    OK(gpufft_optimal_size(1009, &size));
    CHECK(size == 1024);
    CHECK(gpufft_optimal_size(UINT64_MAX, &size) == GPUFFT_ERROR_ARGUMENT);
    const uint64_t lengths[] = {210, 254, 131};
    const gpufft_size_class classes[] = {GPUFFT_SIZE_SMALL_PRIMES, GPUFFT_SIZE_OTHER_PRIMES,
                                         GPUFFT_SIZE_BLUESTEIN};
    for (int i = 0; i < 3; i++) {
        gpufft_size_class found;
        OK(gpufft_size_class_of(lengths[i], &found));
        CHECK(found == classes[i]);
    }
}

static void run_once(gpufft_device *device, gpufft_transform_config config, const void *input,
                     void *output, size_t frames)
{
    gpufft_transform *transform = NULL;
    OK(gpufft_transform_create(&transform, device, &config));
    OK(gpufft_transform_run(transform, input, output, frames));
    gpufft_transform_destroy(transform);
}

static void complex_transforms(gpufft_device *device)
{
    float complex x[FRAMES * N], y[FRAMES * N];
    fill(x, FRAMES * N);
    gpufft_transform_config config = {.rank = 1,
                                      .shape = {N},
                                      .kind = GPUFFT_KIND_C2C,
                                      .precision = GPUFFT_PRECISION_SINGLE,
                                      .shift = true,
                                      .threads = 2};
    run_once(device, config, x, y, FRAMES);
    for (int i = 0; i < FRAMES * N; i++)
        NEAR(y[i], dft(x + i / N * N, N, i % N - N / 2), 1e-5);
    config.inverse = true;
    run_once(device, config, y, y, FRAMES);
    for (int i = 0; i < FRAMES * N; i++)
        NEAR(y[i], N * x[i], 1e-4);

    run_once(device, (gpufft_transform_config){.rank = 3, .shape = {FRAMES, 1, N}}, x, y, 1);
    for (int i = 0; i < FRAMES * N; i++) {
        double complex sum = 0;
        for (int row = 0; row < FRAMES; row++)
            sum += dft(x + row * N, N, i % N) * turn(-(double)(i / N) * row / FRAMES);
        NEAR(y[i], sum, 1e-5);
    }
}

static void real_transforms(gpufft_device *device)
{
    double x[N], back[N];
    double complex half[N / 2 + 1];
    for (int i = 0; i < N; i++)
        x[i] = cos(TAU * 2 * i / N);
    const gpufft_kind kind = GPUFFT_KIND_R2C;
    const gpufft_precision precision = GPUFFT_PRECISION_DOUBLE;
    gpufft_transform_config config = {.shape = {N}, .kind = kind, .precision = precision};
    run_once(device, config, x, half, 1);
    for (int k = 0; k <= N / 2; k++)
        NEAR(half[k], k == 2 ? N / 2 : 0, 1e-12);
    config.kind = GPUFFT_KIND_C2R;
    run_once(device, config, half, back, 1);
    for (int i = 0; i < N; i++)
        NEAR(back[i], N * x[i], 1e-12);
}

static void limits(gpufft_device *device)
{
    CHECK(GPUFFT_MAX_RANK >= 3 && GPUFFT_MAX_THREADS >= 256);
    CHECK(GPUFFT_MAX_TRANSFORM_POINTS >= (size_t)1 << 30);
    const gpufft_transform_config refused[] = {{.shape = {GPUFFT_MAX_TRANSFORM_POINTS + 1}},
                                               {.rank = GPUFFT_MAX_RANK + 1, .shape = {2, 2, 2}},
                                               {.shape = {N}, .threads = GPUFFT_MAX_THREADS + 1}};
    for (int i = 0; i < 3; i++) {
        gpufft_transform *transform = NULL;
        CHECK(gpufft_transform_create(&transform, device, &refused[i]) == GPUFFT_ERROR_ARGUMENT);
        CHECK(!transform);
    }
}

static void queued_work_comes_before_later_work(gpufft_device *device)
{
    void *memory = NULL;
    OK(gpufft_pinned_alloc(&memory, device, 3 * N * sizeof(float complex)));
    CHECK((uintptr_t)memory % 64 == 0);
    float complex *x = memory, *once = x + N, *twice = x + 2 * N;
    fill(x, N);
    gpufft_transform *transform = NULL;
    OK(gpufft_transform_create(&transform, device, &(gpufft_transform_config){.shape = {N}}));
    OK(gpufft_transform_enqueue(transform, x, once, 1, NULL));
    OK(gpufft_transform_run(transform, once, twice, 1));
    for (int i = 0; i < N; i++)
        NEAR(twice[i], N * x[(N - i) % N], 1e-4);
    gpufft_transform_destroy(transform);
    gpufft_pinned_free(memory, device);
}

static void a_flight_writes_across_the_end_of_a_ring(gpufft_device *device)
{
    const size_t bytes = 1 << 16;
    const int file = memfd_create("ring", 0), access = PROT_READ | PROT_WRITE;
    char *base = mmap(NULL, 2 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(file >= 0 && ftruncate(file, (off_t)bytes) == 0 && base != MAP_FAILED);
    for (size_t at = 0; at < 2 * bytes; at += bytes)
        CHECK(mmap(base + at, bytes, access, MAP_SHARED | MAP_FIXED, file, 0) == base + at);

    gpufft_ring *ring = NULL;
    OK(gpufft_ring_open(&ring, device, base, bytes));
    const gpufft_status pinned = gpufft_ring_pin(ring);
    CHECK(pinned == GPUFFT_OK || gpufft_device_is_gpu(device));
    OK(gpufft_ring_mirror(ring, true));

    gpufft_flight *flight = NULL;
    gpufft_transform *transform = NULL;
    OK(gpufft_flight_create(&flight, device, true));
    OK(gpufft_transform_create(&transform, device, &(gpufft_transform_config){.shape = {N}}));
    float complex x[2 * N], *wrapped = (float complex *)base;
    fill(x, 2 * N);
    gpufft_flight_board(flight);
    OK(gpufft_transform_run(transform, x, base + bytes - N * sizeof *x, 2));
    gpufft_flight_board(NULL);
    OK(gpufft_flight_wait(flight));
    for (int k = 0; k < N; k++)
        NEAR(wrapped[k], dft(x + N, N, k), 1e-5);

    gpufft_transform_destroy(transform);
    gpufft_flight_destroy(flight);
    gpufft_ring_close(ring);
}

int main(void)
{
    gpufft_set_planner_lock(lock, unlock);
    statuses();
    devices();
    the_cpu_plans_under_the_programs_lock();
    sizes();

    gpufft_device *device = NULL;
    OK(gpufft_device_open(&device, NULL));
    complex_transforms(device);
    real_transforms(device);
    limits(device);
    queued_work_comes_before_later_work(device);
    a_flight_writes_across_the_end_of_a_ring(device);
    gpufft_device_close(device);
    return 0;
}
