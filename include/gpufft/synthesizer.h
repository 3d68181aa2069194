/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_SYNTHESIZER_H
#define GPUFFT_SYNTHESIZER_H

#include <gpufft/device.h>

/**
 * Gives a periodic wave, or turns samples by one. The caller keeps the phase, which is an integer
 * that wraps and so does not drift: after `count` values it has grown by count * step.
 */
typedef struct gpufft_synthesizer gpufft_synthesizer;

/** The real part. In a complex wave, the imaginary part follows a quarter of a turn later. */
typedef enum {
    GPUFFT_WAVEFORM_CONSTANT = 0, /**< 1, with no imaginary part. */
    GPUFFT_WAVEFORM_SINE,         /**< If it is complex, the same as the cosine. */
    GPUFFT_WAVEFORM_COSINE,
    GPUFFT_WAVEFORM_SQUARE,   /**< 0 for half a turn, and then 1. */
    GPUFFT_WAVEFORM_TRIANGLE, /**< Falls from 1 to 0, and rises again. */
    GPUFFT_WAVEFORM_SAWTOOTH  /**< Rises from 0 to 1, with its jump at half a turn. */
} gpufft_waveform;

/** Value n is amplitude * waveform(phase + n * step) + offset. */
typedef struct {
    uint64_t phase, step; /**< In 2^-64 turns, as gpufft_synthesizer_turns() gives them. */
    gpufft_waveform waveform;
    float amplitude;
    float offset[2]; /**< Its real and its imaginary part. */
} gpufft_oscillation;

typedef struct {
    bool real; /**< It gives floats, and cannot mix. */
} gpufft_synthesizer_config;

/** part / whole of a turn, such as a frequency over the sample rate. 0 if that is no number. */
GPUFFT_API uint64_t gpufft_synthesizer_turns(double part, double whole);

/** Makes the object. On failure `*synthesizer` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_synthesizer_create(gpufft_synthesizer **synthesizer,
                                                   gpufft_device *device,
                                                   const gpufft_synthesizer_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_synthesizer_destroy(gpufft_synthesizer *synthesizer);

/** Writes `count` values. Memory is as stream.h describes. */
GPUFFT_API gpufft_status gpufft_synthesizer_generate(gpufft_synthesizer *synthesizer,
                                                     const gpufft_oscillation *wave, void *output,
                                                     size_t count);

/** Turns complex sample n by phase + n * step. Memory is as stream.h describes. */
GPUFFT_API gpufft_status gpufft_synthesizer_mix(gpufft_synthesizer *synthesizer, uint64_t phase,
                                                uint64_t step, const void *samples, void *output,
                                                size_t count);

#endif
