/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/selector.h>

#include "dsp/step.h"
#include "dsp/strides.h"

#include <stdlib.h>

struct gpufft_selector {
    gpufft_step base;
    size_t item_bytes, chunk_items;
    /* Of the job under way. */
    gpufft_selection selection;
    size_t repeats;
};

static gpufft_status init(gpufft_selector *selector, gpufft_device *device,
                          const gpufft_selector_config *config)
{
    const size_t bytes = selector->item_bytes = config->item_bytes;
    REQUIRE(bytes >= 1 && bytes <= GPUFFT_MAX_ITEM_BYTES,
            "an item must have from 1 to %zu bytes, not %zu", GPUFFT_MAX_ITEM_BYTES, bytes);
    const size_t frames = selector->chunk_items = gpufft_step_chunk_frames(device, bytes);
    return gpufft_step_open(&selector->base, device,
                            (gpufft_pipeline_config){.hop_bytes = {bytes},
                                                     .chunk_frames = frames,
                                                     .input_alignment = 1,
                                                     .output_alignment = 1,
                                                     .sizes.output_bytes = {frames * bytes}});
}

gpufft_status gpufft_selector_create(gpufft_selector **selector, gpufft_device *device,
                                     const gpufft_selector_config *config)
{
    CREATE(selector, init, gpufft_selector_destroy, device, config);
}

void gpufft_selector_destroy(gpufft_selector *selector)
{
    if (selector)
        gpufft_step_close(&selector->base, NULL, 0);
    free(selector);
}

size_t gpufft_selection_count(gpufft_selection selection, size_t count)
{
    const size_t kept = selection.kept, end = selection.phase + count;
    return selection.period == 0
               ? 0
               : end / selection.period * kept + min_size(end % selection.period, kept) -
                     min_size(selection.phase, kept);
}

static size_t given_before(const void *context, size_t frame)
{
    const gpufft_selector *selector = context;
    return gpufft_selection_count(selector->selection, frame) * selector->repeats;
}

/* A chunk may begin and end within a kept run. Between those lie whole runs. */
static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    const gpufft_selector *selector = context;
    const size_t bytes = selector->item_bytes, kept = selector->selection.kept,
                 period = selector->selection.period;
    const char *from = chunk->input[0];
    char *to = chunk->output[0];
    if (!from)
        return chunk->backend->zero(chunk->queue, to, chunk->items * bytes);
    if (kept == period)
        return gpufft_copy_strides(chunk, (gpufft_strides){from, to, chunk->frames, bytes, bytes,
                                                           bytes, selector->repeats});

    const size_t phase = (selector->selection.phase + chunk->first) % period;
    const size_t head = phase > 0 && phase < kept ? min_size(kept - phase, chunk->items) : 0;
    TRY(gpufft_copy_strides(chunk, (gpufft_strides){from, to, .count = 1, .bytes = head * bytes}));
    if (head == chunk->items)
        return GPUFFT_OK;
    const size_t runs = (chunk->items - head) / kept, tail = (chunk->items - head) % kept;
    from += (period - phase) % period * bytes;
    to += head * bytes;
    TRY(gpufft_copy_strides(chunk, (gpufft_strides){from, to, runs, kept * bytes, period * bytes,
                                                    .to_step = kept * bytes}));
    if (tail == 0)
        return GPUFFT_OK;
    return gpufft_copy_strides(chunk, (gpufft_strides){from + runs * period * bytes,
                                                       to + runs * kept * bytes, 1,
                                                       .bytes = tail * bytes});
}

/** `repeats` is at most a chunk, and 1 unless every item is kept. */
static gpufft_status run(gpufft_selector *selector, const void *items, size_t count,
                         gpufft_selection selection, size_t repeats, void *output)
{
    selector->selection = selection;
    selector->repeats = repeats;
    const size_t chunk_items = selector->chunk_items / repeats;
    const gpufft_job job = {.chunk_frames = chunk_items / selection.period * selection.period,
                            .unlimited = count <= INT32_MAX / repeats / selector->item_bytes,
                            .may_return_early = true,
                            .output = {output},
                            .item_bytes = {selector->item_bytes},
                            .items_before = given_before,
                            .compute = compute,
                            .context = selector};
    return gpufft_step_run(&selector->base, job, items ? &items : NULL, count);
}

static const gpufft_selection every_item = {.kept = 1, .period = 1};

static gpufft_status process(gpufft_selector *selector, const void *items, size_t step,
                             void *output, size_t count)
{
    REQUIRE(step >= 1, "step must be at least 1");
    REQUIRE(count <= SIZE_MAX / step, "the items must fit in memory");
    if (!items || count <= 1)
        return run(selector, items, count, every_item, 1, output);
    return run(selector, items, (count - 1) * step + 1, (gpufft_selection){1, step, 0}, 1, output);
}

gpufft_status gpufft_selector_process(gpufft_selector *selector, const void *items, size_t step,
                                      void *output, size_t count)
{
    RETURN_STEP_LOCKED(selector, process(selector, items, step, output, count));
}

static gpufft_status keep(gpufft_selector *selector, const void *items, size_t count,
                          gpufft_selection selection, void *output)
{
    REQUIRE(items || count == 0, "items must not be NULL");
    REQUIRE(selection.kept >= 1 && selection.kept <= selection.period &&
                selection.phase < selection.period && selection.period <= SIZE_MAX / 2,
            "kept must be from 1 to the period, and phase below it");
    const bool gives = gpufft_selection_count(selection, count) > 0;
    return run(selector, items, gives ? count : 0, selection, 1, output);
}

gpufft_status gpufft_selector_keep(gpufft_selector *selector, const void *items, size_t count,
                                   gpufft_selection selection, void *output)
{
    RETURN_STEP_LOCKED(selector, keep(selector, items, count, selection, output));
}

static gpufft_status repeat(gpufft_selector *selector, const char *items, size_t count,
                            size_t repeats, char *output)
{
    const size_t bytes = selector->item_bytes;
    REQUIRE((items && output) || count == 0, "items and output must not be NULL");
    REQUIRE(repeats >= 1, "repeats must be at least 1");
    REQUIRE(count <= SIZE_MAX / 2 / bytes / repeats, "the items must fit in memory");
    if (repeats <= selector->chunk_items)
        return run(selector, items, count, every_item, repeats, output);
    for (size_t given = 0, copies = 0; given < count * repeats; given += copies) {
        copies = min_size(repeats - given % repeats, selector->chunk_items);
        TRY(run(selector, items + given / repeats * bytes, 1, every_item, copies,
                output + given * bytes));
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_selector_repeat(gpufft_selector *selector, const void *items, size_t count,
                                     size_t repeats, void *output)
{
    RETURN_STEP_LOCKED(selector, repeat(selector, items, count, repeats, output));
}
