/* SPDX-License-Identifier: GPL-3.0-or-later */
/* With no usable GPU, "auto" works on the CPU, and both ways of asking give the reason in argv. */

#include "../../support/check.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    puts(gpufft_no_gpu_reason());
    CHECK(strstr(gpufft_no_gpu_reason(), argv[1]));

    gpufft_device *device = NULL;
    CHECK(gpufft_device_open(&device, "cuda") == GPUFFT_ERROR_NO_DEVICE);
    CHECK(strstr(gpufft_last_error(), argv[1]));

    gpufft_transform *transform = NULL;
    float data[] = {1, 0, 2, 0};
    OK(gpufft_device_open(&device, "auto"));
    CHECK(strcmp(gpufft_device_name(device), "cpu") == 0);
    OK(gpufft_transform_create(&transform, device, &(gpufft_transform_config){.shape = {2}}));
    OK(gpufft_transform_run(transform, data, data, 1));
    CHECK(data[0] == 3.0F && data[2] == -1.0F);
    gpufft_transform_destroy(transform);
    gpufft_device_close(device);
    return 0;
}
