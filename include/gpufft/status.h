/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_STATUS_H
#define GPUFFT_STATUS_H

#ifdef __cplusplus
#define GPUFFT_API extern "C" __attribute__((visibility("default")))
#else
#define GPUFFT_API __attribute__((visibility("default")))
#endif

/** What every call that can fail returns. The library never prints and never exits. */
typedef enum {
    GPUFFT_OK = 0,
    GPUFFT_ERROR_ARGUMENT,  /**< A rule or a limit was broken. Nothing has changed. */
    GPUFFT_ERROR_NO_DEVICE, /**< The device that was named cannot be used here. */
    GPUFFT_ERROR_MEMORY,    /**< Host or device memory ran out. */
    GPUFFT_ERROR_DEVICE,    /**< A fault. The object refuses further work: destroy it. */
    GPUFFT_ERROR_FILE       /**< A file could not be made, read or written. */
} gpufft_status;

/** A few words for the kind of failure. The text is static. */
GPUFFT_API const char *gpufft_status_message(gpufft_status status);

/** The cause of the calling thread's latest failure, valid until its next call. */
GPUFFT_API const char *gpufft_last_error(void);

/** The library's version, as "major.minor.patch". */
GPUFFT_API const char *gpufft_version(void);

#endif
