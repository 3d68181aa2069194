/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The GPUs' back ends are loaded at run time, so that one build also runs where they cannot. */

#include "backends/relay.h"
#include "base/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#ifndef GPUFFT_CUDA_PLUGIN
#define GPUFFT_CUDA_PLUGIN ""
#endif
#ifndef GPUFFT_OPENCL_PLUGIN
#define GPUFFT_OPENCL_PLUGIN ""
#endif

typedef struct {
    const char *maker, *file; /* No file means that it was not built. */
    const char *advice;       /* For that case. */
    bool relayed;
    gpufft_backend backend; /* Until the plug-in has loaded, it has only a name and `count`. */
    char missing_reason[GPUFFT_ERROR_BYTES];
} plugin;

static void load(plugin *self)
{
    void *library = self->file[0] ? dlopen(self->file, RTLD_NOW | RTLD_LOCAL) : NULL;
    void *symbol = library ? dlsym(library, "gpufft_backend_plugin") : NULL;
    gpufft_plugin *entry = NULL;
    memcpy(&entry, &symbol, sizeof entry);
    if (entry) {
        self->backend = *entry(gpufft_set_error);
        if (self->relayed)
            gpufft_relay_wrap(&self->backend);
    } else if (self->file[0]) {
        snprintf(self->missing_reason, GPUFFT_ERROR_BYTES, "the %s libraries did not load: %s",
                 self->maker, dlerror());
    } else {
        snprintf(self->missing_reason, GPUFFT_ERROR_BYTES, "gr-gpufft was built without %s%s",
                 self->maker, self->advice);
    }
}

#define PLUGIN(function, id, relayed, maker, file, advice)                                         \
    static gpufft_status id##_count(int *count);                                                   \
    static plugin id = {                                                                           \
        maker, file, advice, relayed, {.name = #id, .numbered = true, .count = id##_count}, ""};   \
    static gpufft_status id##_count(int *count)                                                    \
    {                                                                                              \
        *count = 0;                                                                                \
        return FAIL(GPUFFT_ERROR_NO_DEVICE, "%s", (id).missing_reason);                            \
    }                                                                                              \
    static void id##_load(void)                                                                    \
    {                                                                                              \
        load(&(id));                                                                               \
    }                                                                                              \
    const gpufft_backend *function(void)                                                           \
    {                                                                                              \
        static pthread_once_t once = PTHREAD_ONCE_INIT;                                            \
        pthread_once(&once, id##_load);                                                            \
        return &(id).backend;                                                                      \
    }

PLUGIN(gpufft_cuda_backend, cuda, true, "CUDA", GPUFFT_CUDA_PLUGIN, "")
PLUGIN(gpufft_opencl_backend, opencl, false, "OpenCL", GPUFFT_OPENCL_PLUGIN,
       ": install ocl-icd-opencl-dev and libvkfft-dev, and build again")
