/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CPU_WISDOM_H
#define GPUFFT_BACKENDS_CPU_WISDOM_H

/*
 * A file of what one of FFTW's planners has measured, shared with other processes as GNU Radio
 * shares it. It only saves time, so nothing here fails or waits. Callers hold the planner's lock.
 */

#include <limits.h>
#include <stddef.h>

typedef struct {
    char path[PATH_MAX];
    int (*read)(const char *path); /* FFTW's. It adds all of a file's entries, or none. */
    char *(*text)(void);           /* FFTW's. The caller frees it. */
    size_t saved_bytes;            /* The text's length when the file last held all of it. */
} gpufft_wisdom;

void gpufft_wisdom_load(gpufft_wisdom *wisdom);

/** Adds what is new to the file. If another process holds the file, a later call does. */
void gpufft_wisdom_save(gpufft_wisdom *wisdom);

#endif
