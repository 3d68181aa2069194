/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/averaging.h>

#include "dsp/step.h"

#include <stdlib.h>

enum {
    MOST_STAGES = 4,
    TOP_TOTALS = 2 * GPUFFT_SLIDE_RUN, /* A window with more of a level's takes another level. */
    MOST_CASCADE_SPAN = 6000,          /* Three quarters of what the cascade's groups hold. */
    /* Work in place is launched in pieces of so many of the usual chunks. */
    PIECE_CHUNKS = 4
};

/** One stage's stream, of which the next output needs the `span` frames from the first. */
typedef struct {
    gpufft_slide_params params;
    size_t span;
    float *history, *totals;
} window;

struct gpufft_moving_sum {
    gpufft_step base;
    size_t floats, piece_frames;
    size_t stages, window_count; /* A cascade has all of its stages in one window. */
    window windows[MOST_STAGES];
    float *between; /* A piece, on its way from one window to the next. */
    float scale[2];
};

static void close_window(gpufft_moving_sum *sum, window *own)
{
    gpufft_device_free(sum->base.device, own->history);
    gpufft_device_free(sum->base.device, own->totals);
}

static size_t totals_bytes(const gpufft_slide_params *p)
{
    return p->levels ? p->period / (GPUFFT_SLIDE_RUN - 1) * sizeof(float) * p->floats : 0;
}

/** It is empty, and has room for `kept` frames, or what its span needs. Close it on failure too. */
static gpufft_status open_window(gpufft_moving_sum *sum, window *own, size_t length, size_t span,
                                 size_t kept)
{
    gpufft_device *device = sum->base.device;
    const bool cascade = sum->window_count < sum->stages;
    kept = max_size(kept, max_size(span - 1, 1));
    *own = (window){{.floats = sum->floats,
                     .capacity = kept + min_size(kept, sum->piece_frames),
                     .lead = cascade ? 0 : span - length,
                     .length = length,
                     .stages = cascade ? sum->stages : 1,
                     .scale = sum->stages > 1 ? (float)(1.0 / (double)length) : 1.0F},
                    .span = span};
    gpufft_slide_params *p = &own->params;
    const bool in_one_run =
        !device->capabilities.many_threads && sum->floats <= 2 && length <= GPUFFT_SLIDE_CPU_RUN;
    size_t top_frames = 1;
    for (; !cascade && !in_one_run && length > TOP_TOTALS * top_frames; p->levels++)
        top_frames *= GPUFFT_SLIDE_RUN;
    p->period = (divide_up(kept + sum->piece_frames, top_frames) + 1) * top_frames;
    TRY(gpufft_device_alloc(device, &own->history, sizeof(float) * p->capacity * p->floats));
    return gpufft_device_alloc(device, &own->totals, totals_bytes(p));
}

/** Gives every window the zeros that come before a stream. */
static gpufft_status clear(void *context, const gpufft_chunk *chunk)
{
    gpufft_moving_sum *sum = context;
    for (window *own = sum->windows; own < sum->windows + sum->window_count; own++) {
        gpufft_slide_params *p = &own->params;
        p->head = p->phase = 0;
        p->held = own->span - 1;
        if (p->held)
            TRY(chunk->backend->zero(chunk->queue, own->history,
                                     sizeof(float) * p->held * p->floats));
        if (p->levels)
            TRY(chunk->backend->zero(chunk->queue, own->totals, totals_bytes(p)));
    }
    return GPUFFT_OK;
}

static gpufft_status check_length(size_t length, size_t floats, size_t stages)
{
    const size_t most = GPUFFT_MAX_WINDOW_FLOATS / floats / stages;
    REQUIRE(length >= 1 && length <= most, "the length must be from 1 to %zu, not %zu", most,
            length);
    return GPUFFT_OK;
}

static gpufft_status init(gpufft_moving_sum *sum, gpufft_device *device,
                          const gpufft_moving_sum_config *config)
{
    const size_t floats = sum->floats = max_size(config->floats, 1),
                 length = max_size(config->length, 1);
    REQUIRE(floats <= 2 * GPUFFT_MAX_FFT_SIZE, "an item must hold at most %zu floats, not %zu",
            2 * GPUFFT_MAX_FFT_SIZE, floats);
    REQUIRE(config->dc_stages == 0 || config->dc_stages == 2 || config->dc_stages == MOST_STAGES,
            "dc_stages must be 0, 2 or 4, not %zu", config->dc_stages);
    const size_t stages = sum->stages = max_size(config->dc_stages, 1);
    TRY(check_length(length, floats, stages));
    const size_t span = stages * (length - 1) + 1, bytes = floats * sizeof(float);
    const bool on_gpu = device->capabilities.many_threads;
    sum->window_count = on_gpu && span <= MOST_CASCADE_SPAN ? 1 : stages;
    sum->scale[0] = 1;

    /* Several windows take many launches, and a CPU's vectors gain from whole runs. */
    const size_t usual = gpufft_step_chunk_frames(device, bytes);
    sum->piece_frames = usual * (on_gpu || usual < GPUFFT_SLIDE_RUN ? PIECE_CHUNKS : 1);
    const size_t frames = on_gpu && sum->window_count == 1 ? usual : sum->piece_frames;
    TRY(gpufft_step_open(&sum->base, device,
                         (gpufft_pipeline_config){.hop_bytes = {bytes},
                                                  .chunk_frames = frames,
                                                  .input_alignment = sizeof(float),
                                                  .output_alignment = sizeof(float),
                                                  .sizes.output_bytes = {frames * bytes}}));
    if (sum->window_count == 1) {
        TRY(open_window(sum, sum->windows, length, span, 0));
    } else {
        TRY(gpufft_device_alloc(device, &sum->between, sum->piece_frames * bytes));
        /* The first also delays the items from which the means are taken. */
        for (size_t i = 0; i < stages; i++)
            TRY(open_window(sum, &sum->windows[i], length, i ? length : span / 2 + 1, 0));
    }
    return gpufft_pipeline_once(sum->base.pipeline, clear, sum);
}

gpufft_status gpufft_moving_sum_create(gpufft_moving_sum **sum, gpufft_device *device,
                                       const gpufft_moving_sum_config *config)
{
    CREATE(sum, init, gpufft_moving_sum_destroy, device, config);
}

void gpufft_moving_sum_destroy(gpufft_moving_sum *sum)
{
    if (!sum)
        return;
    void *buffers[2 * MOST_STAGES + 1] = {sum->between};
    for (size_t i = 0; i < MOST_STAGES; i++) {
        buffers[2 * i + 1] = sum->windows[i].history;
        buffers[2 * i + 2] = sum->windows[i].totals;
    }
    gpufft_step_close(&sum->base, buffers, COUNT_OF(buffers));
    free(sum);
}

static gpufft_status launch(const gpufft_chunk *chunk, const window *own, gpufft_slide_pass pass,
                            const float *input, float *output)
{
    gpufft_slide_params params = own->params;
    params.pass = pass;
    const gpufft_slide_buffers buffers = {input, output, own->history, own->totals};
    return LAUNCH(chunk, gpufft_slide, params, buffers);
}

/** Takes a piece of input or gives one of output, or both. */
static gpufft_status slide(const gpufft_chunk *chunk, window *own, const float *input,
                           float *output, size_t frames)
{
    gpufft_slide_params *p = &own->params;
    p->frames = input ? frames : 0;
    p->count = output ? frames : 0;
    for (p->level = 1; p->level <= p->levels; p->level++)
        TRY(launch(chunk, own, GPUFFT_SLIDE_TOTALS, input, NULL));
    return launch(chunk, own, p->stages > 1 ? GPUFFT_SLIDE_CASCADE : GPUFFT_SLIDE_SUMS, input,
                  output);
}

/** Moves past the piece that slide() had. */
static void advance(gpufft_slide_params *p)
{
    p->head = (p->head + min_size(p->count, p->held)) % p->capacity;
    p->held += p->frames - p->count;
    p->phase = (p->phase + p->count) % p->period;
}

static gpufft_status run_piece(gpufft_moving_sum *sum, const gpufft_chunk *chunk,
                               const float *input, float *output, size_t frames)
{
    window *first = sum->windows;
    const bool turns = sum->scale[1] != 0;
    if (sum->stages == 1)
        first->params.scale = turns ? 1.0F : sum->scale[0];
    const float *from = input;
    for (size_t i = 0; i < sum->window_count; i++) {
        float *to = (sum->window_count - i) % 2 ? output : sum->between;
        TRY(slide(chunk, &sum->windows[i], from, to, frames));
        from = to;
    }
    if (sum->window_count > 1)
        TRY(launch(chunk, first, GPUFFT_SLIDE_SUBTRACT, input, output));
    if (turns) {
        first->params.scale = sum->scale[0];
        first->params.turn = sum->scale[1];
        TRY(launch(chunk, first, GPUFFT_SLIDE_TURN, input, output));
    }
    for (size_t i = 0; i < sum->window_count; i++)
        advance(&sum->windows[i].params);
    return GPUFFT_OK;
}

static gpufft_status run_chunk(void *context, const gpufft_chunk *chunk)
{
    gpufft_moving_sum *sum = context;
    const float *input = chunk->input[0];
    float *output = chunk->output[0];
    for (size_t first = 0; first < chunk->frames; first += sum->piece_frames)
        TRY(run_piece(sum, chunk, input ? input + first * sum->floats : NULL,
                      output ? output + first * sum->floats : NULL,
                      min_size(sum->piece_frames, chunk->frames - first)));
    return GPUFFT_OK;
}

static gpufft_status process(gpufft_moving_sum *sum, const char *items, size_t count, char *output,
                             size_t capacity, gpufft_progress *done)
{
    TRY(gpufft_check_process(items, count, output, capacity, done));
    const size_t bytes = sum->floats * sizeof(float), usual = sum->windows[0].span - 1;
    for (size_t frames = 1; frames > 0;) {
        /* After a change of length it has too many frames, or too few. */
        const size_t held = sum->windows[0].params.held;
        const bool takes = held <= usual, gives = held >= usual;
        frames = min_size(takes ? count - done->consumed : held - usual,
                          gives ? capacity - done->produced : usual - held);
        const void *input = takes && frames ? items + done->consumed * bytes : NULL;
        const gpufft_job job = {
            .unlimited = true,
            .may_return_early = true,
            .output = {gives && frames ? output + done->produced * bytes : NULL},
            .item_bytes = {gives ? bytes : 0},
            .finish = run_chunk,
            .context = sum};
        TRY(gpufft_step_run(&sum->base, job, input ? &input : NULL, frames));
        done->consumed += takes ? frames : 0;
        done->produced += gives ? frames : 0;
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_moving_sum_process(gpufft_moving_sum *sum, const void *items,
                                        size_t item_count, void *output, size_t capacity,
                                        gpufft_progress *done)
{
    RETURN_STEP_LOCKED(sum, process(sum, items, item_count, output, capacity, done));
}

size_t gpufft_moving_sum_pending(gpufft_moving_sum *sum)
{
    if (!sum)
        return 0;
    gpufft_lock_take(&sum->base.lock);
    const size_t count = gpufft_excess(sum->windows[0].params.held + 1, sum->windows[0].span);
    gpufft_lock_give(&sum->base.lock);
    return count;
}

typedef struct {
    const window *from;
    window *to;
    size_t piece_frames;
} handover;

static gpufft_status hand_over(void *context, const gpufft_chunk *chunk)
{
    const handover *both = context;
    const gpufft_slide_params *old = &both->from->params;
    for (size_t first = 0, frames = 0; first < old->held; first += frames) {
        const size_t place = (old->head + first) % old->capacity;
        frames = min_size(min_size(old->held - first, old->capacity - place), both->piece_frames);
        TRY(slide(chunk, both->to, both->from->history + place * old->floats, NULL, frames));
        advance(&both->to->params);
    }
    return GPUFFT_OK;
}

static gpufft_status set_length(gpufft_moving_sum *sum, size_t length)
{
    TRY(check_length(length, sum->floats, 1));
    if (length == sum->windows[0].span)
        return GPUFFT_OK;
    window next;
    gpufft_status status = open_window(sum, &next, length, length, sum->windows[0].params.held);
    if (status == GPUFFT_OK)
        status = gpufft_pipeline_once(sum->base.pipeline, hand_over,
                                      &(handover){sum->windows, &next, sum->piece_frames});
    close_window(sum, status == GPUFFT_OK ? sum->windows : &next);
    if (status == GPUFFT_OK)
        sum->windows[0] = next;
    return status;
}

static gpufft_status set(gpufft_moving_sum *sum, size_t length, float scale_re, float scale_im)
{
    REQUIRE(sum->stages == 1, "a DC blocker cannot be changed");
    REQUIRE(scale_im == 0 || sum->floats % 2 == 0, "a complex scale needs complex items");
    TRY(set_length(sum, length));
    sum->scale[0] = scale_re;
    sum->scale[1] = scale_im;
    return GPUFFT_OK;
}

gpufft_status gpufft_moving_sum_set(gpufft_moving_sum *sum, size_t length, float scale_re,
                                    float scale_im)
{
    RETURN_STEP_LOCKED(sum, set(sum, length, scale_re, scale_im));
}

gpufft_status gpufft_moving_sum_reset(gpufft_moving_sum *sum)
{
    RETURN_STEP_LOCKED(sum, gpufft_pipeline_once(sum->base.pipeline, clear, sum));
}
