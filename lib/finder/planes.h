/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_PLANES_H
#define GPUFFT_FINDER_PLANES_H

/*
 * A *window* of samples on the device, and its spectrogram at each resolution: a *plane*. The host
 * never sees a plane. It asks for sums of boxes, many questions at a time.
 *
 * Row r of a plane is the Hann frame that starts at sample r * size / 2. Column k is the frequency
 * k / size, and columns wrap. A cell is a density: white noise gives its own power in each.
 * Throughout the finder, times are in samples of the window, and frequencies are shares of the
 * rate.
 */

#include "dsp/encoding.h"
#include "runtime/plans.h"

enum { PLANES = 5, PLANE_STEP = 8, MOST_LAUNCHES = 24, MOST_ANSWERS = 1 << 19 };

static inline size_t plane_size(size_t plane)
{
    return (size_t)16 << 3 * (plane < PLANES ? plane : PLANES);
}

/** What all windows of a finder share. */
typedef struct {
    gpufft_device *device;
    gpufft_format format;
    gpufft_encoding packed; /* Unless its bits are 0, the samples, which unpack to the format. */
    size_t sample_bytes;
    gpufft_plans plans[PLANES];
    float *tapers[PLANES];
    size_t ready; /* The planes that have those two. */
} transforms;

static inline const gpufft_encoding *transforms_encoding(const transforms *self)
{
    return self->packed.bits ? &self->packed : gpufft_format_encoding(self->format);
}

typedef struct {
    uint32_t size, rows;
    uint32_t cells, weights, gains; /* Places in the store. */
} plane;

typedef struct {
    const transforms *shared;
    gpufft_slot_sizes sizes;
    gpufft_slot slot;
    gpufft_chunk chunk;
    char *samples; /* Its owner's, on the device. */
    float *store;
    gpufft_pool_job *jobs, *device_jobs;
    float *answers;
    /* Places in the store. */
    uint32_t tallies_at, tables_at, tiles_at, partials_at, answers_at;

    size_t length, count; /* Of the window, and of its planes. */
    plane each[PLANES];

    /* Jobs wait with the number of their launch in first_line. */
    gpufft_pool_job *waiting;
    size_t cells_asked; /* Since it was filled. */
    size_t job_count, answer_count, partial_count;
} planes;

/** Boxes of a plane, `down` by `across`, from a first row and column. */
typedef struct {
    size_t plane;
    size_t row, rows;          /* All that may be summed. */
    size_t box_rows, row_step; /* Equal, unless the boxes are short. A long one is 2^n, or all. */
    int64_t column;
    size_t box_columns, across;
    bool weighted;
} question;

/** The most entries in a plane's table of gains. */
enum { MOST_GAINS = 1024 };

/** Makes the first `count` planes ready. Close them after a failure too. */
gpufft_status gpufft_transforms_need(transforms *self, gpufft_pipeline *pipeline, size_t count);
void gpufft_transforms_close(transforms *self);

/** For windows of up to `length` samples and `count` planes. Close it after a failure too. */
gpufft_status gpufft_planes_open(planes *self, const transforms *shared, size_t length,
                                 size_t count);
void gpufft_planes_close(planes *self);

/** Queues the transforms of the first `length` of its samples, and the count of clipped ones. */
gpufft_status gpufft_planes_fill(planes *self, size_t length, size_t count);

/** Where the answer will be, row by row, until the next questions. NULL if there is no more room.
 */
const float *gpufft_planes_ask(planes *self, const question *asked);

/** The same for all that the tally kernel gives. */
const float *gpufft_planes_ask_tallies(planes *self);

/** Adds a job for the launch of this number. Its first_line is not read. */
void gpufft_planes_add(planes *self, size_t launch, gpufft_pool_job job);

/** Queues the jobs that wait. */
gpufft_status gpufft_planes_launch(planes *self);

/** The same, and spins until the answers are there: to sleep costs a tenth of the speed. */
gpufft_status gpufft_planes_answer(planes *self);

/** The floats from tables_at that hold every plane's weights and gains. */
static inline size_t planes_table_floats(const planes *self)
{
    return self->each[self->count - 1].gains + MOST_GAINS - self->tables_at;
}

#endif
