/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "backends/cpu/wisdom.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_BYTES = PATH_MAX + 8 };

static size_t text_bytes(const gpufft_wisdom *wisdom)
{
    char *text = wisdom->text();
    const size_t bytes = text ? strlen(text) : 0;
    free(text);
    return bytes;
}

void gpufft_wisdom_load(gpufft_wisdom *wisdom)
{
    wisdom->read(wisdom->path);
    wisdom->saved_bytes = text_bytes(wisdom);
}

/** The descriptor that holds PATH.lock until it is closed, or -1. Makes the folders on the way. */
static int try_lock(const char *path)
{
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s.lock", path);
    for (char *slash = strchr(name + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(name, 0777);
        *slash = '/';
    }
    const int lock = open(name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (lock < 0 || fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return lock;
    close(lock);
    return -1;
}

/** Takes in what others have added. False for a file that is not this FFTW's to replace. */
static bool merge(const gpufft_wisdom *wisdom, const struct stat *file)
{
    return S_ISREG(file->st_mode) && access(wisdom->path, W_OK) == 0 &&
           (file->st_size == 0 || wisdom->read(wisdom->path));
}

/* The file is replaced in one step, so a process that dies here loses no entry. */
static void replace(gpufft_wisdom *wisdom)
{
    struct stat old;
    char path[PATH_MAX], name[NAME_BYTES];
    const bool exists = realpath(wisdom->path, path) && stat(path, &old) == 0;
    if (exists && !merge(wisdom, &old))
        return;
    const char *target = exists ? path : wisdom->path;
    snprintf(name, sizeof name, "%s.new", target);
    FILE *file = fopen(name, "w");
    if (!file)
        return;
    /* Otherwise one run under sudo would take the file from its owner. */
    const bool alike = !exists || (fchown(fileno(file), old.st_uid, old.st_gid) == 0 &&
                                   fchmod(fileno(file), old.st_mode) == 0);
    char *text = wisdom->text();
    const bool written = alike && text && fputs(text, file) >= 0;
    if (fclose(file) == 0 && written && rename(name, target) == 0)
        wisdom->saved_bytes = strlen(text);
    else
        unlink(name);
    free(text);
}

void gpufft_wisdom_save(gpufft_wisdom *wisdom)
{
    if (text_bytes(wisdom) == wisdom->saved_bytes)
        return;
    const int lock = try_lock(wisdom->path);
    if (lock < 0)
        return;
    replace(wisdom);
    close(lock);
}
