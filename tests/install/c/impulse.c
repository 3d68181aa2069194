/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/gpufft.h>

#include <stdio.h>

int main(void)
{
    enum { POINTS = 8 };
    float values[POINTS][2] = {{1, 0}};
    const gpufft_transform_config config = {.shape = {POINTS}};
    gpufft_device *device = NULL;
    gpufft_transform *transform = NULL;

    if (gpufft_device_open(&device, NULL) || gpufft_transform_create(&transform, device, &config) ||
        gpufft_transform_run(transform, values, values, 1))
        fprintf(stderr, "%s\n", gpufft_last_error());
    gpufft_transform_destroy(transform);
    gpufft_device_close(device);
    return values[POINTS - 1][0] == 1 ? 0 : 1;
}
