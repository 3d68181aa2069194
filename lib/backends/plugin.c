/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The CUDA back end is loaded at run time, so that one build also runs where CUDA is missing. */

#include "backends/backend.h"
#include "base/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static char missing_reason[GPUFFT_ERROR_BYTES] = "gr-gpufft was built without CUDA";

static gpufft_status count_none(int *count)
{
    *count = 0;
    return FAIL(GPUFFT_ERROR_NO_DEVICE, "%s", missing_reason);
}

static const gpufft_backend missing = {
    .name = "cuda", .automatic = true, .numbered = true, .count = count_none};
static const gpufft_backend *backend = &missing;

static void load(void)
{
#ifdef GPUFFT_CUDA_PLUGIN
    void *library = dlopen(GPUFFT_CUDA_PLUGIN, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "gpufft_cuda_plugin") : NULL;
    if (!symbol) {
        snprintf(missing_reason, sizeof missing_reason, "the CUDA libraries did not load: %s",
                 dlerror());
        return;
    }
    gpufft_plugin *plugin = NULL;
    memcpy(&plugin, &symbol, sizeof plugin);
    backend = plugin(gpufft_set_error);
#endif
}

const gpufft_backend *gpufft_cuda_backend(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return backend;
}
