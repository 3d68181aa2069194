/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_KERNELS_H
#define GPUFFT_BACKENDS_KERNELS_H

/* The kernels' arguments. Pointers are device memory; a complex value is two floats. */

#include <gpufft/row.h>
#include <gpufft/stream_fft.h>
#include <gpufft/transform.h>

/** The most streams that one job, or one kernel, reads. */
#define GPUFFT_INPUTS 32

/**
 * Cuts a stream into frames, unpacked and windowed:
 *   output[f][n] = sum over t < folds of window[t * size + m] * samples[f * hop + t * size + m],
 * where m = (n + rotate + f * rotate_step) mod size. The terms of the first `padding` taps and of
 * the first `silent` samples are left out, so NaN there does no harm.
 */
typedef struct {
    const void *samples;
    const float *window; /* NULL means ones, for frames that do not overlap. */
    float *output;
    size_t frames, size, hop, folds, rotate, rotate_step, padding, silent;
    gpufft_format format;
    bool real_output; /* For a real format with one fold and no rotation. */
} gpufft_gather;

/**
 * Reorders complex frames of three axes and converts them to `kind`. Along each axis,
 * output[i] = input[(i + rotate) mod shape]; or, with a map, output[i] = input[map[i]].
 */
typedef struct {
    const float *input;
    float *output;
    size_t frames;
    size_t shape[GPUFFT_MAX_RANK], rotate[GPUFFT_MAX_RANK];
    const uint32_t *map; /* Needs the first two axes to be 1. */
    size_t map_count;
    gpufft_output kind;
} gpufft_arrange;

/**
 * A chunk of overlap-save. `overlap` cuts `samples` into frames of `size` that start `hop` apart,
 * with zeros past the end and in place of NaN and Inf. `save` writes every `decimation`th of the
 * frames' last `hop` values, and NaN where one of the `taps` samples behind it was not finite.
 */
typedef struct {
    const float *samples;
    float *blocks;
    float *output;
    size_t sample_count, frames, size, hop, taps, first_kept, decimation, output_count;
    size_t components; /* Floats in a sample. */
} gpufft_overlap_save;

/** data[f][k] *= response[k], complex. */
typedef struct {
    float *data;
    const float *response;
    size_t frames, bins;
} gpufft_multiply;

/**
 * How a chunk's frames fall into rows. A piece is the part of one row that lies in the chunk; the
 * first has `lead` frames. Each piece is cut into `segments` runs, some of them empty, that are
 * short enough to be summed in single precision and in parallel.
 */
typedef struct {
    size_t frames, lead, average, pieces, segments, segment_frames;
} gpufft_pieces;

/**
 * The power of each segment's frames: its sum, highest, lowest and count above the threshold.
 * NaN or Inf in a frame reaches every bin of its spectrum, so bin 0 tells which to leave out.
 */
typedef struct {
    const float *spectra;
    const float *threshold;
    float *partial[GPUFFT_MAX_TRACES]; /* [trace][segment][bin]; NULL for a trace not wanted. */
    uint32_t *good;                    /* [segment]: frames not left out. */
    size_t bins;
    gpufft_pieces pieces;
} gpufft_reduce;

/**
 * Gather, a forward complex transform and reduce, a frame at a time, so that the spectra are never
 * stored. gather.output and reduce.spectra have room for one frame, and `plan` transforms one.
 */
typedef struct {
    gpufft_gather gather;
    void *plan, *work;
    gpufft_reduce reduce;
} gpufft_welch;

/** A row that is still open, in double precision so that a long mean does not drift. */
typedef struct {
    double *trace[GPUFFT_MAX_TRACES];
    uint64_t *good;
} gpufft_open_row;

/**
 * Joins each piece's segments. The first piece goes on from `before`, if `resume`. The first
 * `rows` pieces become rows, scaled; one that is left over goes to `after`.
 */
typedef struct {
    gpufft_reduce reduced;
    gpufft_open_row before, after;
    const double *scale;
    float *output[GPUFFT_MAX_TRACES]; /* [trace][row][bin] */
    uint64_t *good;                   /* [row], or NULL. */
    size_t rows;
    bool resume, db;
} gpufft_merge;

/** Keeps the highest, or the lowest, of each group of bins. */
typedef struct {
    const float *input;
    float *output;
    size_t rows, bins, groups;
    bool lowest;
} gpufft_condense;

/** Adds each bin of each unspoiled frame to counts[level][group]. */
typedef struct {
    const float *spectra;
    const double *scale;
    uint64_t *counts;
    size_t frames, bins, groups, levels;
    float min_db, levels_per_db;
} gpufft_histogram;

#endif
