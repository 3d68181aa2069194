/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_KERNELS_H
#define GPUFFT_BACKENDS_KERNELS_H

/* The kernels' arguments. Pointers are device memory; a complex value is two floats. */

#include <gpufft/elementwise.h>
#include <gpufft/row.h>
#include <gpufft/stream_fft.h>
#include <gpufft/transform.h>
#include <gpufft/unpacker.h>

#include "base/arithmetic.h"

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
    bool real_output; /* For a real format. */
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
 * with zeros past the end, and in place of NaN, Inf and the first `silent` samples. `save` writes
 * every `decimation`th of the frames' last `hop` values, and NaN where one of the `taps` samples
 * behind it was not finite.
 */
typedef struct {
    const void *samples;
    float *blocks;
    float *output;
    size_t sample_count, frames, size, hop, taps, first_kept, decimation, output_count;
    size_t silent;
    gpufft_format format; /* `save` takes only floats. */
} gpufft_overlap_save;

/** Output i, of `output_floats`, depends on the `taps` samples up to first + i * decimation. */
typedef struct {
    const float *samples;
    float *output;
    size_t sample_count, sample_floats, taps, first, decimation, output_count, output_floats;
} gpufft_reach;

static inline size_t gpufft_overlap_parts(const gpufft_overlap_save *a)
{
    return a->format == GPUFFT_FORMAT_F32 || a->format == GPUFFT_FORMAT_S16 ? 1 : 2;
}

static inline gpufft_reach gpufft_save_reach(const gpufft_overlap_save *a)
{
    const gpufft_reach reach = {(const float *)a->samples,
                                a->output,
                                a->sample_count,
                                gpufft_overlap_parts(a),
                                a->taps,
                                a->size - a->hop + a->first_kept,
                                a->decimation,
                                a->output_count,
                                gpufft_overlap_parts(a)};
    return reach;
}

/** One channel of a down-converter. Its phase at sample n is phase + n * step, in 2^-64 turns. */
typedef struct {
    uint64_t step, phase;
    uint64_t bin; /* The nearest to its frequency. */
} gpufft_tuner;

/**
 * Takes each channel's `aliases` * `bins` bins from spectra of `size` points, multiplies them by
 * its response, which is in the order of an FFT's output, and folds them onto `bins`.
 */
typedef struct {
    const float *spectra; /* Of real frames, only the first size / 2 + 1 bins. */
    const float *responses;
    const gpufft_tuner *tuners;
    float *output; /* [frame][channel][bin] */
    size_t frames, channels, size, bins, aliases;
    bool real;
} gpufft_slice;

/**
 * Writes `hop` of each frame's `bins` values, from its `skip`th on, each turned back by its
 * channel's phase. Then it writes NaN wherever a sample that is not finite reaches.
 */
typedef struct {
    const float *input; /* [frame][channel][bin] */
    const gpufft_tuner *tuners;
    gpufft_reach reach;    /* Its output is [step][channel]. NULL samples are all finite. */
    uint64_t first_sample; /* The stream's count of the first step's sample. */
    size_t channels, bins, skip, hop;
} gpufft_derotate;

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

/** For a chunk that begins `open_frames` into a row. */
static inline gpufft_pieces gpufft_cut_pieces(size_t frames, uint64_t open_frames, uint64_t average,
                                              size_t segment_frames)
{
    gpufft_pieces p = {
        frames,        min_size(frames, average - open_frames), min_size(frames, average), 0, 0,
        segment_frames};
    p.pieces = 1 + divide_up(frames - p.lead, max_size(p.average, 1));
    p.segments = divide_up(p.average, segment_frames);
    return p;
}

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

/** One operation on `count` values of each input. */
typedef struct {
    const void *input[GPUFFT_MAX_INPUTS];
    float *output;
    size_t inputs, count;
    gpufft_operation operation;
    bool real, swap;
    float constants[2];   /* The operation's, unless they are a vector: */
    const float *factors; /* value i then takes factors[(phase + i) mod period]. */
    size_t period, phase;
} gpufft_map;

/** output[i] = input[i * step], for items of any size and alignment. */
typedef struct {
    const void *input;
    void *output;
    size_t count, item_bytes, step;
} gpufft_pick;

/** output[i][part] = (the number at input + i * stride_bytes + part * part_bytes - zero) * scale */
typedef struct {
    const uint8_t *input;
    float *output;
    size_t count, parts, part_bytes, stride_bytes;
    gpufft_number number;
    bool big_endian;
    double zero, scale;
} gpufft_unpacking;

static inline bool gpufft_can_unpack(gpufft_number number, size_t bytes)
{
    return number == GPUFFT_NUMBER_FLOAT
               ? bytes == 4 || bytes == 8
               : (unsigned)number < GPUFFT_NUMBER_FLOAT && bytes >= 1 && bytes <= 4;
}

/**
 * Sums frames of `floats`. `sum` fills `partial`. `total` joins each piece's segments, the first to
 * `before` if `resume`: the first `rows` pieces go to `output`, and one that is left over to
 * `after`.
 */
typedef struct {
    const float *input;
    float *partial; /* [segment][float] */
    const double *before;
    double *after;
    float *output;
    size_t floats, rows;
    gpufft_pieces pieces;
    bool resume;
} gpufft_integrate;

/** state = alpha * input + (1 - alpha) * state, frame by frame; each state is an output. */
typedef struct {
    const float *input;
    float *output;
    double *state;
    double *starts; /* Room for the state before each run of `segment_frames`. */
    size_t frames, floats, segment_frames;
    double alpha;
} gpufft_smooth;

#endif
