/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/elementwise.h>

#include "dsp/step.h"
#include "internal/operations.h"

#include <stdlib.h>
#include <string.h>

/* A short vector of constants is repeated up to this length, so that the CPU's loops are long. */
enum { LEAST_PERIOD = 512 };

/* A frame is one value, so that a long vector does not make a large chunk. */
struct gpufft_elementwise {
    gpufft_step base;
    gpufft_map_shape shape; /* With the bytes that `real` gives. */
    gpufft_map_params map;  /* But for what each chunk adds. */
    size_t vector_length, constant_count;
    void *operands;
    gpufft_complex *last; /* For steps of angle. A chunk reads one, and writes the other. */
    size_t turn;          /* Which of them. */
};

size_t gpufft_operation_inputs(gpufft_operation operation)
{
    return gpufft_shape_of(operation).inputs;
}

static size_t output_count(const gpufft_elementwise *step)
{
    return step->shape.traits & GPUFFT_TWO_OUTPUTS ? 2 : 1;
}

static gpufft_status set_operands(gpufft_elementwise *step, const void *values)
{
    const size_t bytes = gpufft_elementwise_input_bytes(step);
    const size_t repeats = step->map.period / step->vector_length;
    char repeated[2 * LEAST_PERIOD * sizeof(gpufft_complex)];
    for (size_t i = 0; i < repeats && repeats > 1; i++)
        memcpy(repeated + i * bytes, values, bytes);
    return gpufft_pipeline_copy(step->base.pipeline, step->operands,
                                repeats > 1 ? repeated : values, repeats * bytes);
}

static gpufft_status set_constants(gpufft_elementwise *step, const float *constants, size_t count)
{
    REQUIRE(count == step->constant_count, "the constants must number %zu, not %zu",
            step->constant_count, count);
    REQUIRE(constants || count == 0, "constants must not be NULL");
    if (step->operands)
        return set_operands(step, constants);
    const size_t bytes =
        step->shape.traits & GPUFFT_OPERAND ? step->shape.input_bytes : count * sizeof(float);
    if (count > 0)
        memcpy(step->map.constants, constants, bytes);
    return GPUFFT_OK;
}

static gpufft_status set_swap(gpufft_elementwise *step, bool swap)
{
    REQUIRE(!swap || (step->shape.traits & GPUFFT_SWAPS && !step->map.real),
            "swap is only for pairs of integers of 8 or 16 bits, with a sign");
    step->map.swap = swap;
    return GPUFFT_OK;
}

static gpufft_status reset(gpufft_elementwise *step)
{
    return step->last
               ? gpufft_pipeline_copy(step->base.pipeline, step->last, NULL, 2 * sizeof *step->last)
               : GPUFFT_OK;
}

static gpufft_status configure(gpufft_elementwise *step, const gpufft_elementwise_config *config)
{
    const gpufft_operation operation = config->operation;
    const gpufft_map_shape shape = step->shape = gpufft_shape_of(operation);
    REQUIRE(shape.input_bytes, "operation must be a gpufft_operation, not %d", (int)operation);
    REQUIRE(config->vector_length <= GPUFFT_MAX_FFT_SIZE, "vlen must be at most %zu, not %zu",
            GPUFFT_MAX_FFT_SIZE, config->vector_length);
    const size_t needed = shape.inputs;
    REQUIRE(config->inputs <= GPUFFT_MAX_INPUTS, "inputs must number at most %d, not %zu",
            GPUFFT_MAX_INPUTS, config->inputs);
    REQUIRE(!needed || !config->inputs || config->inputs == needed,
            "inputs must number %zu for this operation, not %zu", needed, config->inputs);
    REQUIRE(!config->real || shape.traits & GPUFFT_HAS_REAL,
            "real is only to add, subtract, multiply, divide, or convert integers");
    const size_t length = step->vector_length = max_size(config->vector_length, 1);
    step->map = (gpufft_map_params){.operation = operation,
                                    .real = config->real,
                                    .inputs = config->inputs ? config->inputs
                                              : needed       ? needed
                                                             : 2,
                                    .period = divide_up(LEAST_PERIOD, length) * length};
    step->shape.input_bytes >>= config->real;
    step->shape.output_bytes >>= config->real;
    step->constant_count =
        shape.traits & GPUFFT_OPERAND && config->constant_count != 1 ? length : shape.constants;
    return set_swap(step, config->swap);
}

static gpufft_status init(gpufft_elementwise *step, gpufft_device *device,
                          const gpufft_elementwise_config *config)
{
    TRY(configure(step, config));
    const size_t input_bytes = step->shape.input_bytes, output_bytes = step->shape.output_bytes;
    const size_t frames = gpufft_step_chunk_frames(device, max_size(input_bytes, output_bytes));
    gpufft_pipeline_config pipeline = {.chunk_frames = frames,
                                       .input_alignment = input_bytes,
                                       .output_alignment = output_bytes,
                                       .threads = config->threads};
    for (size_t i = 0; i < step->map.inputs; i++)
        pipeline.hop_bytes[i] = input_bytes;
    for (size_t i = 0; i < output_count(step); i++)
        pipeline.sizes.output_bytes[i] = frames * output_bytes;
    TRY(gpufft_step_open(&step->base, device, pipeline));
    if (step->shape.traits & GPUFFT_OPERAND && step->constant_count > 1)
        TRY(gpufft_device_alloc(device, &step->operands, step->map.period * input_bytes));
    if (config->operation == GPUFFT_OPERATION_ANGLE_STEP)
        TRY(gpufft_device_alloc(device, &step->last, 2 * sizeof *step->last));
    TRY(reset(step));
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
        gpufft_step_close(&step->base, (void *[]){step->operands, step->last}, 2);
    free(step);
}

size_t gpufft_elementwise_input_bytes(const gpufft_elementwise *step)
{
    return step->vector_length * step->shape.input_bytes;
}

size_t gpufft_elementwise_output_bytes(const gpufft_elementwise *step)
{
    return step->vector_length * step->shape.output_bytes;
}

/** Where one launch cannot take all of the inputs, the next goes on from its output. */
static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    gpufft_elementwise *step = context;
    gpufft_map_buffers buffers = {
        chunk->output[0], step->operands, {chunk->input[0]}, chunk->output[1]};
    if (step->last) {
        buffers.operands = step->last + step->turn;
        buffers.second = step->last + (step->turn ^= 1);
    }
    gpufft_map_params map = step->map;
    map.count = chunk->frames;
    map.phase = chunk->first % map.period;
    size_t port = 1;
    do {
        for (map.inputs = 1; map.inputs < GPUFFT_MAP_INPUTS && port < step->map.inputs;)
            buffers.input[map.inputs++] = chunk->input[port++];
        TRY(LAUNCH(chunk, gpufft_map, map, buffers));
        buffers.input[0] = buffers.output;
    } while (port < step->map.inputs);
    return GPUFFT_OK;
}

static gpufft_status process(gpufft_elementwise *step, const void *const *inputs,
                             void *const *outputs, size_t items)
{
    REQUIRE(inputs && outputs, "inputs and outputs must not be NULL");
    REQUIRE(items <= SIZE_MAX / step->vector_length, "the items must fit in memory");
    const size_t values = items * step->vector_length;
    gpufft_job job = {.unlimited = values <= INT32_MAX / 2,
                      .may_return_early = true,
                      .compute = step->last ? NULL : compute,
                      .finish = step->last ? compute : NULL,
                      .context = step};
    for (size_t i = 0; i < output_count(step); i++) {
        job.output[i] = outputs[i];
        job.item_bytes[i] = step->shape.output_bytes;
    }
    return gpufft_step_run(&step->base, job, inputs, values);
}

gpufft_status gpufft_elementwise_process(gpufft_elementwise *step, const void *const *inputs,
                                         void *output, size_t items)
{
    return gpufft_elementwise_process_outputs(step, inputs, (void *[]){output, NULL}, items);
}

gpufft_status gpufft_elementwise_process_outputs(gpufft_elementwise *step,
                                                 const void *const *inputs, void *const *outputs,
                                                 size_t items)
{
    RETURN_STEP_LOCKED(step, process(step, inputs, outputs, items));
}

gpufft_status gpufft_elementwise_reset(gpufft_elementwise *step)
{
    RETURN_STEP_LOCKED(step, reset(step));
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
