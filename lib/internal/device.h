/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_DEVICE_H
#define GPUFFT_INTERNAL_DEVICE_H

#include <gpufft/device.h>

/**
 * Says that the objects made from here on will have about so many bytes in flight at most, or any
 * number if it is 0. They then take no more memory than that needs. Larger calls only run slower.
 * On a GPU they also allocate on demand: all but their first slot, and all that serves only to
 * cross the bus, waits until a call needs it. Most blocks of a chain never do.
 */
GPUFFT_API void gpufft_device_expect(gpufft_device *device, size_t bytes);

/** The most bytes that the device holds in one buffer, or can pin as one. */
GPUFFT_API size_t gpufft_device_buffer_bytes(const gpufft_device *device);

/** Its memory that is free now or, if it cannot tell, all that it has. */
GPUFFT_API size_t gpufft_device_spare_bytes(const gpufft_device *device);

/** A line for the user if opening this device will first run a self-test, and else "". */
GPUFFT_API const char *gpufft_device_delay(const char *name);

/** Whether "auto" found a GPU or its driver at fault, and gave the CPU. It starts nothing. */
GPUFFT_API bool gpufft_refused_a_gpu(void);

/** Runs the self-test on a device that gpufft_devices() lists. "auto" goes by the new result. */
GPUFFT_API gpufft_status gpufft_device_test(const char *name);

#endif
