/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/stream_fft.h>

#include "base/error.h"
#include "base/lock.h"
#include "dsp/framer.h"
#include "dsp/window.h"

#include <stdlib.h>

struct gpufft_stream_fft {
    gpufft_lock lock;
    gpufft_framer framer;
    gpufft_output output;
    size_t spectrum_bytes;
};

static const char *const output_names[] = {"complex", "power", "db"};

gpufft_status gpufft_output_parse(const char *name, gpufft_output *output)
{
    size_t index = 0;
    TRY(gpufft_choose("output", name, output_names, COUNT_OF(output_names), &index));
    *output = (gpufft_output)index;
    return GPUFFT_OK;
}

static gpufft_status set_window(gpufft_stream_fft *fft, const gpufft_window *window)
{
    float *taps = NULL;
    TRY(gpufft_window_taps(window, fft->framer.size, fft->framer.folds, &taps));
    return gpufft_framer_set_window(&fft->framer, taps);
}

static gpufft_status init(gpufft_stream_fft *fft, gpufft_device *device,
                          const gpufft_stream_fft_config *config)
{
    gpufft_framer *framer = &fft->framer;
    fft->lock = GPUFFT_LOCK_INITIALIZER;
    TRY(gpufft_framer_overlap(framer, config->fft_size, config->format, config->overlap,
                              config->taps_per_bin));
    TRY(gpufft_window_check(&config->window, framer->size, framer->folds));
    framer->real = gpufft_format_is_real(config->format) && !config->two_sided;
    framer->inverse = config->inverse;
    framer->shift = config->shift;
    REQUIRE(!(framer->real && framer->inverse), "inverse needs a complex format, or two_sided");
    REQUIRE((size_t)config->output < COUNT_OF(output_names),
            "output must be a gpufft_output, not %d", (int)config->output);

    gpufft_framer_shape(framer);
    fft->output = config->output;
    fft->spectrum_bytes =
        framer->bins * sizeof(float) * (fft->output == GPUFFT_OUTPUT_COMPLEX ? 2 : 1);
    gpufft_framer_chunk(framer, device, fft->spectrum_bytes);
    const gpufft_slot_sizes sizes = {.output_bytes = {framer->chunk_frames * fft->spectrum_bytes}};
    TRY(gpufft_framer_open(framer, device, sizes, config->threads));
    return set_window(fft, &config->window);
}

gpufft_status gpufft_stream_fft_create(gpufft_stream_fft **fft, gpufft_device *device,
                                       const gpufft_stream_fft_config *config)
{
    CREATE(fft, init, gpufft_stream_fft_destroy, device, config);
}

void gpufft_stream_fft_destroy(gpufft_stream_fft *fft)
{
    if (fft)
        gpufft_framer_close(&fft->framer);
    free(fft);
}

size_t gpufft_stream_fft_bins(const gpufft_stream_fft *fft)
{
    return fft->framer.bins;
}

size_t gpufft_stream_fft_hop(const gpufft_stream_fft *fft)
{
    return fft->framer.hop;
}

static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    const gpufft_stream_fft *fft = context;
    const bool final = fft->output == GPUFFT_OUTPUT_COMPLEX && !fft->framer.rotate;
    void *spectra = final ? chunk->output[0] : NULL;
    TRY(gpufft_framer_transform(&fft->framer, chunk, (gpufft_phase){0}, &spectra));
    if (final)
        return GPUFFT_OK;
    const gpufft_arrange_buffers buffers = {.input = spectra, .output = chunk->output[0]};
    return gpufft_framer_arrange(&fft->framer, chunk, buffers, 0, fft->output);
}

static gpufft_status process(gpufft_stream_fft *fft, const void *samples, size_t sample_count,
                             void *spectra, size_t capacity, gpufft_progress *done)
{
    const gpufft_job outline = {.output = {spectra},
                                .item_bytes = {fft->spectrum_bytes},
                                .compute = compute,
                                .context = fft};
    return gpufft_framer_process(&fft->framer, samples, sample_count, outline, capacity, done);
}

gpufft_status gpufft_stream_fft_process(gpufft_stream_fft *fft, const void *samples,
                                        size_t sample_count, void *spectra, size_t capacity,
                                        gpufft_progress *done)
{
    RETURN_LOCKED(fft, process(fft, samples, sample_count, spectra, capacity, done));
}

gpufft_status gpufft_stream_fft_set_window(gpufft_stream_fft *fft, const gpufft_window *window)
{
    RETURN_LOCKED(fft, set_window(fft, window));
}

gpufft_status gpufft_stream_fft_set_threads(gpufft_stream_fft *fft, size_t threads)
{
    RETURN_LOCKED(fft, gpufft_pipeline_set_threads(fft->framer.pipeline, threads));
}

gpufft_status gpufft_stream_fft_reset(gpufft_stream_fft *fft)
{
    RETURN_LOCKED(fft, gpufft_pipeline_restart(fft->framer.pipeline, 0, NULL));
}
