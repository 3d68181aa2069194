/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_SCENE_H
#define GPUFFT_FINDER_SCENE_H

/* All that is known of one window. */

#include "finder/receiver.h"
#include "finder/trains.h"

/* Points are read so many at a time, and so past the last. */
enum { MOST_POINTS = 1 << 15, POINT_LANES = 8 };

typedef struct {
    planes planes;
    receiver model;
    emitters known;
    bool real;
    double rbw_share;
    bool crowded; /* It held more signals than there was room for. */

    /* Scratch. */
    trains trains;
    uint16_t numbers[MOST_SIGHTINGS];
    float values[4][MOST_POINTS + POINT_LANES];
    pulse pulses[MOST_POINTS / 2];
} scene;

/** Whether a crowded window has had its share of work, which is some tens of times the usual. */
static inline bool scene_is_spent(const scene *self)
{
    return self->planes.cells_asked > 1024 * max_size(self->planes.length, 1 << 18);
}

static inline bool is_pulse(const sighting *seen)
{
    return seen->pause == 0 && is_plain(width_of(seen->time), sharp_core_of(seen));
}

/** The rows of a plane whose middles lie within a time, or else the nearest. */
static inline question rows_within(const scene *self, size_t p, extent time)
{
    const double hop = (double)plane_size(p) / 2, last = self->planes.each[p].rows - 1;
    double first = bounded(ceil(time.lo / hop - 1), 0, last);
    double end = bounded(floor(time.hi / hop - 1), 0, last) + 1;
    if (end <= first) {
        first = bounded(floor(middle_of(time) / hop - 0.5), 0, last);
        end = first + 1;
    }
    const size_t rows = (size_t)(end - first);
    return (question){
        .plane = p, .row = (size_t)first, .rows = rows, .box_rows = rows, .row_step = rows};
}

/** From the first of a question's frames to the last, by their middles and half a hop. */
static inline extent time_of(const question *asked)
{
    const double hop = (double)plane_size(asked->plane) / 2;
    return (extent){((double)asked->row + 0.5) * hop,
                    ((double)(asked->row + asked->rows) + 0.5) * hop};
}

/** Sets a question's columns to those nearest to a band, as one box. */
static inline void columns_over(question *asked, extent band)
{
    const double size = (double)plane_size(asked->plane);
    asked->column = (int64_t)floor(band.lo * size + 0.25);
    const double count = ceil(band.hi * size - 0.25) - (double)asked->column + 1;
    asked->box_columns = (size_t)bounded(count, 1, size);
    asked->across = 1;
}

/** Adds an emitter, unless there is no room. One that is part of the base casts no shade. */
static inline void scene_add(scene *self, const emitter *found, bool shades)
{
    if (self->known.times.count == MOST_SIGHTINGS) {
        self->crowded = true;
        return;
    }
    self->known.each[self->known.times.count] = *found;
    gpufft_calendar_add(&self->known.times, shades ? found->seen.time : (extent){INFINITY, 0});
}

#endif
