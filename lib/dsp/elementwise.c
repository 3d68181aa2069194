/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/elementwise.h>

#include "dsp/step.h"
#include "internal/operations.h"

#include <stdlib.h>
#include <string.h>

/* A frame is one value, so that a long vector does not make a large chunk. */
struct gpufft_elementwise {
    gpufft_step base;
    gpufft_map_params map;            /* But for what each chunk adds. */
    size_t input_bytes, output_bytes; /* Of one value. */
    size_t vector_length, constant_count;
    float *factors;
};

size_t gpufft_operation_inputs(gpufft_operation operation)
{
    return gpufft_shape_of(operation).inputs;
}

/** Whether its constant is a value like those of its input, or a vector of them. */
static bool takes_operand(gpufft_operation operation)
{
    const gpufft_map_shape shape = gpufft_shape_of(operation);
    return !shape.input_bytes && shape.constants > 0;
}

static gpufft_status set_constants(gpufft_elementwise *step, const float *constants, size_t count)
{
    REQUIRE(count == step->constant_count, "the constants must number %zu, not %zu",
            step->constant_count, count);
    REQUIRE(constants || count == 0, "constants must not be NULL");
    if (step->factors)
        return gpufft_pipeline_copy(step->base.pipeline, step->factors, constants,
                                    count * step->input_bytes);
    const size_t bytes =
        takes_operand(step->map.operation) ? step->input_bytes : count * sizeof(float);
    if (count > 0)
        memcpy(step->map.constants, constants, bytes);
    return GPUFFT_OK;
}

static gpufft_status set_swap(gpufft_elementwise *step, bool swap)
{
    REQUIRE(!swap || gpufft_shape_of(step->map.operation).swaps,
            "swap is only for pairs of integers");
    step->map.swap = swap;
    return GPUFFT_OK;
}

static gpufft_status configure(gpufft_elementwise *step, const gpufft_elementwise_config *config)
{
    const gpufft_operation operation = config->operation;
    const gpufft_map_shape shape = gpufft_shape_of(operation);
    REQUIRE(shape.known, "operation must be a gpufft_operation, not %d", (int)operation);
    REQUIRE(config->vector_length <= GPUFFT_MAX_FFT_SIZE, "vlen must be at most %zu, not %zu",
            GPUFFT_MAX_FFT_SIZE, config->vector_length);
    const size_t needed = shape.inputs, value_bytes = config->real ? 4 : 8;
    REQUIRE(config->inputs <= GPUFFT_MAX_INPUTS, "inputs must number at most %d, not %zu",
            GPUFFT_MAX_INPUTS, config->inputs);
    REQUIRE(!needed || !config->inputs || config->inputs == needed,
            "inputs must number %zu for this operation, not %zu", needed, config->inputs);
    REQUIRE(!config->real || !shape.input_bytes, "real is only to add or multiply");
    step->vector_length = max_size(config->vector_length, 1);
    step->map = (gpufft_map_params){.operation = operation,
                                    .real = config->real,
                                    .inputs = config->inputs ? config->inputs
                                              : needed       ? needed
                                                             : 2,
                                    .period = step->vector_length};
    step->input_bytes = shape.input_bytes ? shape.input_bytes : value_bytes;
    step->output_bytes = shape.output_bytes ? shape.output_bytes : value_bytes;
    step->constant_count = takes_operand(operation) && config->constant_count != 1
                               ? step->vector_length
                               : shape.constants;
    return set_swap(step, config->swap);
}

static gpufft_status init(gpufft_elementwise *step, gpufft_device *device,
                          const gpufft_elementwise_config *config)
{
    TRY(configure(step, config));
    const size_t frames =
        gpufft_step_chunk_frames(device, max_size(step->input_bytes, step->output_bytes));
    gpufft_pipeline_config pipeline = {.chunk_frames = frames,
                                       .input_alignment = step->input_bytes,
                                       .output_alignment = step->output_bytes,
                                       .sizes.output_bytes = {frames * step->output_bytes},
                                       .threads = config->threads};
    for (size_t i = 0; i < step->map.inputs; i++)
        pipeline.hop_bytes[i] = step->input_bytes;
    TRY(gpufft_step_open(&step->base, device, pipeline));
    if (takes_operand(config->operation) && step->constant_count > 1)
        TRY(gpufft_device_alloc(device, &step->factors, step->constant_count * step->input_bytes));
    return set_constants(step, config->constants, config->constant_count);
}

gpufft_status gpufft_elementwise_create(gpufft_elementwise **step, gpufft_device *device,
                                        const gpufft_elementwise_config *config)
{
    CREATE(step, init, gpufft_elementwise_destroy, device, config);
}

void gpufft_elementwise_destroy(gpufft_elementwise *step)
{
    if (step)
        gpufft_step_close(&step->base, (void *[]){step->factors}, 1);
    free(step);
}

size_t gpufft_elementwise_input_bytes(const gpufft_elementwise *step)
{
    return step->vector_length * step->input_bytes;
}

size_t gpufft_elementwise_output_bytes(const gpufft_elementwise *step)
{
    return step->vector_length * step->output_bytes;
}

static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    const gpufft_elementwise *step = context;
    gpufft_map_buffers buffers = {.factors = step->factors, .output = chunk->output[0]};
    memcpy(buffers.input, chunk->input, sizeof buffers.input);
    gpufft_map_params map = step->map;
    map.count = chunk->frames;
    map.phase = chunk->first % map.period;
    return LAUNCH(chunk, gpufft_map, map, buffers);
}

static gpufft_status process(gpufft_elementwise *step, const void *const *inputs, void *output,
                             size_t items)
{
    REQUIRE(inputs, "inputs must not be NULL");
    REQUIRE(items <= SIZE_MAX / step->vector_length, "the items must fit in memory");
    const size_t values = items * step->vector_length;
    const gpufft_job job = {.unlimited = values <= INT32_MAX,
                            .may_return_early = true,
                            .output = {output},
                            .item_bytes = {step->output_bytes},
                            .compute = compute,
                            .context = step};
    return gpufft_step_run(&step->base, job, inputs, values);
}

gpufft_status gpufft_elementwise_process(gpufft_elementwise *step, const void *const *inputs,
                                         void *output, size_t items)
{
    RETURN_STEP_LOCKED(step, process(step, inputs, output, items));
}

gpufft_status gpufft_elementwise_set_constants(gpufft_elementwise *step, const float *constants,
                                               size_t count)
{
    RETURN_STEP_LOCKED(step, set_constants(step, constants, count));
}

gpufft_status gpufft_elementwise_set_swap(gpufft_elementwise *step, bool swap)
{
    RETURN_STEP_LOCKED(step, set_swap(step, swap));
}
