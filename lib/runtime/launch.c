/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/launch.h"

#include "base/arithmetic.h"
#include "base/error.h"

bool gpufft_device_has_welch(const gpufft_device *device, size_t size)
{
    return size == floor_power_of_two(size) && size >= device->capabilities.smallest_welch &&
           size <= device->capabilities.largest_welch;
}

gpufft_status gpufft_device_launch(const gpufft_device *device, gpufft_queue queue,
                                   const gpufft_launch *launch)
{
    const gpufft_grid *grid = &launch->grid;
    REQUIRE(!grid->refusal, "%s", grid->refusal);
    REQUIRE(launch->kernel != gpufft_welch_id || gpufft_device_has_welch(device, grid->columns),
            "the Welch kernel is not made for this size");
    return grid->lines && grid->columns ? device->backend->launch(queue, launch) : GPUFFT_OK;
}
