/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BASE_ERROR_H
#define GPUFFT_BASE_ERROR_H

#include <gpufft/status.h>

#include <stddef.h>

#define GPUFFT_ERROR_BYTES 512
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/** Sets the calling thread's last error. */
void gpufft_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/** Sets the last error, and is `status`. */
#define FAIL(status, ...) (gpufft_set_error(__VA_ARGS__), (status))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const gpufft_status try_status = (call);                                                   \
        if (try_status != GPUFFT_OK)                                                               \
            return try_status;                                                                     \
    } while (0)

/** Refuses an argument. The message names it and the rule. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return FAIL(GPUFFT_ERROR_ARGUMENT, __VA_ARGS__);                                       \
    } while (0)

/** Points `pointer` at `count` zeroed elements, or returns the failure. */
#define CALLOC(pointer, count)                                                                     \
    do {                                                                                           \
        (pointer) = calloc((count), sizeof *(pointer));                                            \
        if (!(pointer))                                                                            \
            return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");                                \
    } while (0)

/** The body of a create function, for an object that needs no device. */
#define CREATE_ON_HOST(result, init, destroy, config)                                              \
    do {                                                                                           \
        REQUIRE(result, #result " must not be NULL");                                              \
        *(result) = NULL;                                                                          \
        REQUIRE(config, "config must not be NULL");                                                \
        CALLOC(*(result), 1);                                                                      \
        const gpufft_status create_status = init(*(result), config);                               \
        if (create_status != GPUFFT_OK) {                                                          \
            destroy(*(result));                                                                    \
            *(result) = NULL;                                                                      \
        }                                                                                          \
        return create_status;                                                                      \
    } while (0)

/** Finds `name` among `names`, or refuses `argument` and lists them. */
gpufft_status gpufft_choose(const char *argument, const char *name, const char *const *names,
                            size_t count, size_t *index);

/** Refuses `argument` if one of its values is NaN or infinite. */
gpufft_status gpufft_require_finite(const char *argument, const float *values, size_t count);

#endif
