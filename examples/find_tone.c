/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Transforms a batch of frames with the C library alone, and finds the tone in each. */
#include <gpufft/gpufft.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FFT_SIZE = 4096, FRAMES = 4 };

static void make_tone(float complex *frame, size_t bin)
{
    const double turn = 2 * acos(-1.0);
    for (size_t n = 0; n < FFT_SIZE; n++)
        frame[n] = (float complex)cexp(turn * (double)(bin * n) / FFT_SIZE * (double complex)I);
}

static size_t strongest_bin(const float complex *spectrum)
{
    size_t strongest = 0;
    for (size_t bin = 1; bin < FFT_SIZE; bin++)
        if (cabsf(spectrum[bin]) > cabsf(spectrum[strongest]))
            strongest = bin;
    return strongest;
}

int main(void)
{
    static float complex frames[FRAMES][FFT_SIZE];
    for (size_t frame = 0; frame < FRAMES; frame++)
        make_tone(frames[frame], 100 * (frame + 1));

    const gpufft_transform_config config = {.shape = {FFT_SIZE}};
    gpufft_device *device = NULL;
    gpufft_transform *transform = NULL;
    gpufft_status status = gpufft_device_open(&device, "auto");
    if (status == GPUFFT_OK)
        status = gpufft_transform_create(&transform, device, &config);
    if (status == GPUFFT_OK)
        status = gpufft_transform_run(transform, frames, frames, FRAMES);

    if (status == GPUFFT_OK) {
        printf("On %s, the tones are in bins", gpufft_device_name(device));
        for (size_t frame = 0; frame < FRAMES; frame++)
            printf(" %zu", strongest_bin(frames[frame]));
        printf("\n");
    } else {
        (void)fprintf(stderr, "%s\n", gpufft_last_error());
    }

    gpufft_transform_destroy(transform);
    gpufft_device_close(device);
    return status == GPUFFT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
