/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_LAUNCH_H
#define GPUFFT_RUNTIME_LAUNCH_H

#include "backends/launch.h"
#include "runtime/work.h"

/** Queues a kernel for a chunk: LAUNCH(chunk, gpufft_pick, params, buffers). */
#define LAUNCH(chunk, name, params, buffers)                                                       \
    gpufft_device_launch((chunk)->device, (chunk)->queue, &LAUNCH_OF(name, params, buffers))

/** Refuses what the kernel does not implement, so that no back end has to. */
gpufft_status gpufft_device_launch(const gpufft_device *device, gpufft_queue queue,
                                   const gpufft_launch *launch);

bool gpufft_device_has_welch(const gpufft_device *device, size_t size);

#endif
